"""What other machines do differently, as far as this one can imitate it."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import thinc.api
import torch
from support import SMALL, TRAIN, make_encoder

from spacy_depprobe.config.registry import PARSERS
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.encoder.transformer import TransformerEncoder
from spacy_depprobe.heads import Dropout
from spacy_depprobe.model import ParsingModel
from spacy_depprobe.store.features import FeatureStore
from spacy_depprobe.treebank import read_sentences

SENTENCES = read_sentences(TRAIN)[:8]
WORDS = [sentence.words for sentence in SENTENCES]


def after_a_step(parser, encoder):
    """The loss of one step of training, and the parses that follow."""
    settings = Settings(parser=parser, encoder=encoder, options=SMALL.get(parser, {}))
    model = ParsingModel.create(settings, SENTENCES, seed=0)
    torch.manual_seed(0)
    loss = model.learn(
        SENTENCES, FeatureStore(model.encoder), Dropout(0.1, numpy.random.default_rng(0))
    )
    model.finish_update(thinc.api.Adam(0.01))
    return loss, [sentence.tree for sentence in model.parse(WORDS)]


def with_32_bit_default(make):
    def make_narrow(*arguments, **options):
        array = make(*arguments, **options)
        is_ours = sys._getframe(1).f_globals["__name__"].startswith("spacy_depprobe")
        is_chosen = "dtype" in options or isinstance(arguments[0], numpy.ndarray)
        is_default = is_ours and not is_chosen and array.ndim and array.dtype == numpy.int64
        return array.astype(numpy.int32) if is_default else array

    return make_narrow


@pytest.mark.parametrize("parser", PARSERS)
def test_numpys_default_integers_may_have_32_bits(parser, tiny, monkeypatch):
    expected = after_a_step(parser, tiny)
    for name in ("array", "asarray", "arange", "cumsum"):
        monkeypatch.setattr(numpy, name, with_32_bit_default(getattr(numpy, name)))
    assert after_a_step(parser, tiny) == expected


@pytest.mark.parametrize("parser", ["graph", "biaffine_finetuned"])
def test_a_macs_gpu_leaves_everything_on_the_cpu(parser, tiny):
    expected = after_a_step(parser, tiny)
    with thinc.api.use_ops("mps"):
        assert after_a_step(parser, tiny) == expected


def test_a_new_thread_keeps_to_the_device_that_a_head_was_made_on(tiny, monkeypatch):
    settings = Settings(parser="graph", encoder=tiny, options=SMALL["graph"])
    model = ParsingModel.create(settings, SENTENCES, seed=0)
    expected = [sentence.tree for sentence in model.parse(WORDS)]
    monkeypatch.setattr("thinc.util.get_torch_default_device", lambda: torch.device("meta"))
    with ThreadPoolExecutor(1) as pool:
        assert [sentence.tree for sentence in pool.submit(model.parse, WORDS).result()] == expected


@pytest.mark.parametrize("precision", ["float32", "float16"])
@pytest.mark.parametrize("family", ["bert", "xlm-roberta", "distilbert"])
def test_the_runtime_keeps_all_its_tensors_on_its_device(family, precision, tmp_path, monkeypatch):
    """torch refuses to mix the CPU's tensors with those of "meta", as with a GPU's."""
    monkeypatch.setattr("spacy_depprobe.encoder.base.torch_device", lambda: torch.device("meta"))
    encoder = TransformerEncoder(make_encoder(tmp_path, family), precision=precision)
    [batch] = encoder.lay_out(WORDS).batches
    assert batch.is_padded
    states = encoder._frozen_runner(2)(batch)
    assert [(x.device.type, x.dtype) for x in states] == [("meta", torch.float32)] * 3
