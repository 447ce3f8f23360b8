"""A parse's scores, with one of its sentences to draw in the report."""

from collections.abc import Sequence
from typing import NamedTuple

from ..scoring.metrics import Counts
from ..treebank.sentence import Sentence
from ..treebank.trees import Tree
from .schema import Arcs, Sample, Scores

_READABLE_LENGTH = 9


class Outcome(NamedTuple):
    scores: Scores
    counts: Counts
    sample: Sample


def choose_sample(gold: Sequence[Sentence]) -> int:
    """Chosen by length alone, so it says nothing of how well it was parsed."""
    return min(range(len(gold)), key=lambda index: abs(len(gold[index]) - _READABLE_LENGTH))


def _arcs(tree: Tree) -> Arcs:
    return {"heads": list(tree.heads), "labels": list(tree.labels_as_read or tree.labels)}


def sample_record(gold: Sentence, predicted: Tree) -> Sample:
    return {"words": list(gold.words), "gold": _arcs(gold.tree), "predicted": _arcs(predicted)}
