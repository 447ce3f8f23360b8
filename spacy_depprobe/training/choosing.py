"""Choosing a parser and its starting weights by their scores on held-out sentences."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from ..config.settings import FOLDS
from ..treebank.languages import GENERAL
from ..weights import shipped_names
from ..weights.languages import shipped_code
from .folds import HeldOut, Learner, split_into_folds
from .loop import TrainingData

#: About a point of LAS can be told on this many words, since every parser gets the same ones.
_ENOUGH_HELD_OUT_WORDS = 2000
#: With fewer, a BiLSTM that starts from nothing is slow to train and behind the probe.
_FEWEST_WORDS_FOR_A_NETWORK = 5000


def starting_points(language: str, words: int) -> Iterator[tuple[str, str | None]]:
    """Parsers worth trying, each with what ``--init-from`` would name."""
    yield "arcprobe", None
    if words >= _FEWEST_WORDS_FOR_A_NETWORK:
        yield "spelling", None
    for name in ("arcprobe-multilingual", f"arcprobe-{language}"):
        if name in shipped_names():
            yield "arcprobe", name
    yield "spelling", shipped_code(language) or GENERAL


def compare(
    learners: Sequence[Learner], data: TrainingData, *, seed: int
) -> list[dict[str, float]]:
    """Each learner's scores on the same folds, as few of them as hold enough words.

    Subtypes do not count, since only some parsers have them.
    """
    distinct = len({sentence.words for sentence in data.sentences if sentence.has_heads})
    splits = split_into_folds(data, max(2, min(FOLDS, distinct)), seed=seed)
    totals = accumulate(sum(map(len, split.dev)) for split in splits)
    splits = splits[: 1 + sum(total < _ENOUGH_HELD_OUT_WORDS for total in totals)]
    return [HeldOut.of(each, splits, seed=seed).scores(keep_subtypes=False) for each in learners]
