"""What makes many languages trainable on a CPU: sparse tables, bfloat16 and emphasis."""

from dataclasses import replace

import pytest
from support import ENGLISH

from spacy_depprobe.config.settings import Settings
from spacy_depprobe.model.evaluation import dev_scores
from spacy_depprobe.training import Learner, TrainingData, fit
from spacy_depprobe.treebank import open_treebank

SETTINGS = Settings(
    parser="spelling", layers=(), options={"buckets": 2**17, "spelling_width": 16, "lstm_width": 16}
)
RECIPE = replace(SETTINGS.kind.recipe, epochs=3, min_batches=12, learn_rate=0.02, dropout=0.1)


@pytest.fixture(scope="module")
def data():
    return TrainingData.from_treebanks([open_treebank(ENGLISH)])


def trained(data, *, mixed_precision=False):
    model = fit(Learner(SETTINGS, RECIPE, 0, mixed_precision=mixed_precision), data)
    return model.head.get_weights()["table"], dev_scores(model, data.sentences, model.encoder)


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_it_learns_in_the_rows_that_are_read_and_no_others(data, mixed_precision):
    table, scores = trained(data, mixed_precision=mixed_precision)
    assert 0 < table.any(axis=1).mean() < 0.1
    assert scores["upos"] > 90  # With no encoder, only the table tells words apart.
