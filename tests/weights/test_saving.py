"""Shipped weights stay small when a user saves them, and no weights lose a bit."""

import numpy
import pytest
import spacy

from spacy_depprobe import load, to_conllu, weights
from spacy_depprobe.model.packing import dequantise, quantise, unpack


def test_a_saved_language_is_small_and_parses_the_same(tmp_path):
    nlp, text = load("es"), "Vamos al cine del barrio. ¿Dónde está la pág. 4?"
    nlp.to_disk(tmp_path)
    assert sum(file.stat().st_size for file in tmp_path.rglob("*")) < 20e6
    saved, doc = spacy.load(tmp_path), nlp(text)
    assert saved.get_pipe("tagger_parser").parsing_model.languages == ["es"]
    assert to_conllu(saved(text)) == to_conllu(doc)
    assert [t._.head_confidence for t in saved(text)] == [t._.head_confidence for t in doc]


@pytest.mark.parametrize("name", weights.shipped_names())
def test_shipped_matrices_are_written_again_in_the_same_bits(name):
    path = weights.FOLDER / f"{name}{weights.SUFFIX}"
    stored, _ = unpack(path.read_bytes(), path)
    again = quantise(dequantise(stored), lossy=False)
    assert again.keys() == stored.keys()
    assert all(numpy.array_equal(again[key], stored[key]) for key in stored)


@pytest.mark.parametrize("name", ["table", "matrix"])
def test_one_changed_weight_is_not_rounded_away(name):
    matrix = numpy.random.default_rng(0).normal(size=(128, 64)).astype("float32")
    rounded = dequantise(quantise({name: matrix}, lossy=True))
    rounded[name][5, 5] += 1e-5
    assert numpy.array_equal(dequantise(quantise(rounded, lossy=False))[name], rounded[name])
