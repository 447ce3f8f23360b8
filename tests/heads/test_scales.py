"""A layer's scale, and a few huge dimensions, make no difference to what a probe learns."""

from dataclasses import replace

import numpy
import pytest
import spacy
from support import ENGLISH, trained_pipeline

from spacy_depprobe import training
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.encoder.opening import make_encoder
from spacy_depprobe.heads.base import unit_scales
from spacy_depprobe.model import load_weights, save_weights
from spacy_depprobe.studies.similarity import mean_angles
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.training import Learner, TrainingData
from spacy_depprobe.treebank import open_treebank

DATA = TrainingData.from_treebanks([open_treebank(ENGLISH)])


class Scaled:
    """Stands for the store, with every layer multiplied."""

    def __init__(self, encoder, factor):
        self.encoder, self.factor = encoder, numpy.float32(factor)

    def require(self, sentences, layers):
        pass

    def encode(self, sentences, layers):
        return {n: x * self.factor for n, x in self.encoder.encode(sentences, layers).items()}


def fit(settings, factor=1):
    recipe = replace(settings.kind.recipe, epochs=2, min_batches=3)
    source = Scaled(make_encoder(settings), factor)
    model = training.fit(Learner(settings, recipe, 1), DATA, store=source)
    return model, model.loss(DATA.dev, source)


def huge_dimensions(tiny):
    factor = numpy.ones(fit(Settings(encoder=tiny))[0].encoder.width)
    factor[:2] = 1024
    return factor


@pytest.mark.parametrize(
    ("parser", "mix"), [("depprobe", False), ("dirprobe", False), ("arcprobe", True)]
)
def test_scale_changes_nothing(parser, mix, tiny):
    settings = Settings(parser=parser, encoder=tiny, mix=mix)
    _, expected = fit(settings)
    for factor in (100, 0.01, huge_dimensions(tiny)):
        assert fit(settings, factor)[1] == pytest.approx(expected, rel=1e-3)
    assert fit(replace(settings, normalise=False), 100)[1] > 2 * expected


def test_dead_dimensions_are_not_blown_up():
    vectors = numpy.array([[2, 2, 2, 1e-9, 0, 1e30]] * 3, dtype="float32")
    numpy.testing.assert_allclose(unit_scales(vectors), [0.5, 0.5, 0.5, 5, 0.5, 1e-30], rtol=1e-5)
    assert (unit_scales(0 * vectors) == 1).all()


@pytest.mark.parametrize("normalise", [True, False])
def test_weights_keep_their_scaling(normalise, tiny, tmp_path):
    model, loss = fit(Settings(encoder=tiny, normalise=normalise))
    save_weights(model, tmp_path / "w")
    loaded = load_weights(tmp_path / "w", Settings())
    assert loaded.loss(DATA.dev, loaded.encoder) == loss
    with pytest.raises(DepProbeError, match="not trained with normalise"):
        load_weights(tmp_path / "w", Settings(normalise=not normalise))

    onward = Learner(Settings(keep_subtypes=False), loaded.head.kind.recipe, 1, lambda: loaded)
    training.fit(onward, DATA, store=Scaled(loaded.encoder, 2))
    before, after = (each.head.get_weights() for each in (model, loaded))
    assert {name for name in after if (before[name] != after[name]).any()} == {"B", "L"}


def test_a_pipeline_measures_its_layers(tiny, model):
    for nlp in (trained_pipeline(tiny), spacy.load(model)):
        head = nlp.pipeline[-1][1].parsing_model.head
        assert head.spec.normalise
        assert not head.lacks_scales


def test_angles_are_between_maps_of_the_raw_vectors(tiny):
    one, other = (fit(Settings(encoder=tiny, options={"rank": 2}))[0].parser for _ in "ab")
    weights, layer = other.get_weights(), other.spec.layers[0]
    shift = numpy.linspace(1, 9, other.spec.width)
    name = f"layer_scale_{layer}"
    other.set_weights({name: weights[name] * shift, "B": weights["B"] / shift[:, None]})
    assert mean_angles({"a": [one], "b": [other]})["structural"]["a"]["b"] < 0.01
