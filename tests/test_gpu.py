"""These run only where there is a CUDA device and cupy."""

import json

import numpy
import pytest
import spacy
import torch
from support import ENGLISH, SAMPLE, SMALL, TEST, TRAIN, arcs, trained_pipeline
from test_upstream import shared_pipeline
from thinc.api import has_cupy, require_cpu

from spacy_depprobe.config.registry import PARSERS
from spacy_depprobe.encoder import transformer as encoder_module
from spacy_depprobe.encoder.transformer import TransformerEncoder
from spacy_depprobe.pipeline.corpus import read_examples
from spacy_depprobe.treebank import read_sentences

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not (has_cupy and torch.cuda.is_available()), reason="no GPU"),
]
SENTENCES = [sentence.words for sentence in read_sentences(TRAIN)]
TEXT = "The baker opens the shop early. We think that the road is safe."


@pytest.fixture(autouse=True)
def _on_gpu():
    spacy.require_gpu()
    yield
    require_cpu()


@pytest.mark.parametrize("name", PARSERS)
def test_a_pipeline_trained_on_the_gpu_parses_alike_on_the_cpu(name, tiny, tmp_path):
    nlp = trained_pipeline(tiny, name)
    parser = nlp.get_pipe(name).parsing_model.parser
    assert all(
        type(parser.get_param(key)).__module__.startswith("cupy")
        for key in parser.holder.param_names
    )
    on_gpu = arcs(nlp(TEXT))
    nlp.to_disk(tmp_path)
    require_cpu()
    assert arcs(spacy.load(tmp_path)(TEXT)) == on_gpu


@pytest.mark.parametrize("name", ["depprobe", "arcprobe", "dirprobe"])
def test_probes_learn_the_same_on_both_devices(name, tiny):
    on_gpu = trained_pipeline(tiny, name, steps=3, mix=True)
    loss = on_gpu.update(list(read_examples(TRAIN, on_gpu.vocab)))[name]
    require_cpu()
    on_cpu = trained_pipeline(tiny, name, steps=3, mix=True)
    assert on_cpu.update(list(read_examples(TRAIN, on_cpu.vocab)))[name] == pytest.approx(
        loss, rel=1e-2
    )


def test_hidden_states_reach_cupy_without_a_copy(tiny, monkeypatch):
    addresses, convert = [], encoder_module.torch2xp
    monkeypatch.setattr(
        encoder_module, "torch2xp", lambda x: addresses.append(x.data_ptr()) or convert(x)
    )
    assert [TransformerEncoder(tiny).encode(SENTENCES, [2])[2].data.ptr] == addresses


@pytest.mark.parametrize("precision", ["float16", "bfloat16"])
def test_half_precision_is_close_to_float32(tiny, precision):
    exact, half = (
        TransformerEncoder(tiny, precision=p).encode(SENTENCES, [2])[2].get()
        for p in ("float32", precision)
    )
    assert 0 < numpy.linalg.norm(half - exact) < 0.03 * numpy.linalg.norm(exact)


def test_an_upstream_transformer(tiny):
    nlp, losses = shared_pipeline(tiny, ["tagger", "depprobe"], steps=8)
    assert losses[-1]["depprobe"] < losses[0]["depprobe"]
    assert nlp(TEXT).has_annotation("DEP", require_complete=True)


def test_the_commands_take_a_gpu_id(cli, tiny, tmp_path, cache):
    require_cpu()
    sizes = [f"--set={key}={value}" for key, value in SMALL["biaffine"].items()]
    cli(
        "train",
        ENGLISH,
        "-o",
        tmp_path / "model",
        "--encoder",
        tiny,
        "-g",
        0,
        "--parser",
        "biaffine",
        "--set",
        "epochs=1",
        *sizes,
    )
    assert (
        cli("parse", TEST, "-m", tmp_path / "model", "-g", 0, "--precision", "float16").out.count(
            "\troot\t"
        )
        == 6
    )
    assert (
        len(
            json.loads(
                cli(
                    "transfer", SAMPLE, "-o", tmp_path / "out", "--encoder", tiny, "-g", 0, "--json"
                ).out
            )["las"]
        )
        == 3
    )
