"""What makes many languages trainable on a CPU: sparse tables, bfloat16 and emphasis."""

from dataclasses import replace

import numpy
import pytest
from support import ENGLISH

from spacy_depprobe.config.settings import Settings
from spacy_depprobe.model import ParsingModel
from spacy_depprobe.model.evaluation import dev_scores
from spacy_depprobe.training import TrainingData, state, train
from spacy_depprobe.treebank import open_treebank

SETTINGS = Settings(
    parser="spelling", layers=(), options={"buckets": 2**17, "spelling_width": 16, "lstm_width": 16}
)
RECIPE = replace(SETTINGS.kind.recipe, epochs=3, min_batches=12, learn_rate=0.02, dropout=0.1)


@pytest.fixture(scope="module")
def data():
    return TrainingData.from_treebanks([open_treebank(ENGLISH)])


def trained(data, *, mixed_precision=False):
    model = ParsingModel.create(SETTINGS, data.sentences, seed=0)
    model.head.mixed_precision = mixed_precision
    train(model, data, RECIPE, seed=0)
    return model.head.get_weights()["table"], dev_scores(model, data.sentences, model.encoder)


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_it_learns_in_the_rows_that_are_read_and_no_others(data, mixed_precision):
    table, scores = trained(data, mixed_precision=mixed_precision)
    assert 0 < table.any(axis=1).mean() < 0.1
    assert scores["upos"] > 90  # With no encoder, only the table tells words apart.


def test_a_resumed_run_ends_with_the_same_table(data, cache, monkeypatch, caplog):
    unbroken, _ = trained(data)
    save = state.RunState.save_if_due

    def save_and_stop(run):
        run._last_saved = -1e9
        save(run)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(state.RunState, "save_if_due", save_and_stop)
        trained(data)
    with caplog.at_level("INFO", "spacy_depprobe"):
        resumed, _ = trained(data)
    assert "Resuming after epoch 1." in caplog.messages
    assert numpy.array_equal(resumed, unbroken)


def test_emphasis_multiplies_a_treebanks_share(data):
    some = data.sentences[:20]
    assert TrainingData({"a": some, "b": some}, [], {"a": 3}).quotas() == [30, 10]
