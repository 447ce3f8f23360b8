"""Shipped weights stay small when a user saves them, and no weights lose a bit."""

import shutil

import numpy
import pytest
import spacy

from spacy_depprobe import load, to_conllu, weights
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.model.finding import find_model
from spacy_depprobe.model.packing import dequantised, quantise, unpack, weight_names
from spacy_depprobe.model.storage import GROUP


def dequantise(arrays):
    return {name: dequantised(arrays, name) for name in weight_names(arrays)}


def test_a_saved_language_is_small_and_parses_the_same(tmp_path):
    nlp, text = load("es"), "Vamos al cine del barrio. ¿Dónde está la pág. 4?"
    nlp.to_disk(tmp_path)
    assert sum(file.stat().st_size for file in tmp_path.rglob("*")) < 20e6
    saved, doc = spacy.load(tmp_path), nlp(text)
    assert saved.get_pipe("tagger_parser").parsing_model.languages == ["es"]
    assert to_conllu(saved(text)) == to_conllu(doc)
    assert [t._.head_confidence for t in saved(text)] == [t._.head_confidence for t in doc]


def test_a_fast_language_is_saved_with_its_own_groups_weights_alone(tmp_path):
    nlp, text = load("ru", fast=True), "Мы читаем новую книгу."
    nlp.to_disk(tmp_path)
    file = tmp_path / "tagger_parser" / weights.WEIGHTS_FILE
    saved, _ = unpack(file.read_bytes(), file)
    shipped, header = unpack(weights.best_shipped("fast", "ru").read_bytes(), "ru")
    own = shipped[f"{GROUP}{header['groups']['ru']}/tag_view.weight"]
    assert numpy.array_equal(saved["tag_view.weight"], own)
    assert not numpy.array_equal(shipped["tag_view.weight"], own)
    assert not any(name.startswith(GROUP) for name in saved)
    assert to_conllu(spacy.load(tmp_path)(text)) == to_conllu(nlp(text))


def test_a_copy_of_the_shipped_file_still_gives_a_groups_weights(tmp_path):
    copy = shutil.copy(weights.best_shipped("fast", "de"), tmp_path)
    one, other = (
        find_model(name).load(Settings(parser="spelling"), "de").head.get_param("tag_view.weight")
        for name in (copy, "fast-multilingual")
    )
    assert numpy.array_equal(one, other)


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
