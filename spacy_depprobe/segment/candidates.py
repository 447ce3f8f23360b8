"""Candidate token ends, and their features. Shipped weights depend on every detail."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy

from ..treebank.characters import CLASS_OF, FIRST_SCRIPT, FOLDED
from ..treebank.hashing import code_points, salted, span_hashes, table_rows
from .passage import Passage

_MARGIN = "\n" * 5
_SPACE, _UPPER, _LOWER, _DIGIT = map(ord, " Aa0")
_SAME_DIGITS = str.maketrans("123456789", "0" * 9)
#: Spans around a candidate, of characters and of their classes.
_LETTERS = numpy.array([
    (-1, 0), (0, 1), (-2, -1), (1, 2), (-2, 0), (-1, 1), (0, 2),
    (-3, 0), (-2, 1), (-1, 2), (0, 3), (-4, 0), (-2, 2), (0, 4),
]).T  # fmt: skip
_CLASSES = numpy.array([(-1, 1), (-1, 2), (-2, 2), (-3, 0), (-1, 4), (-5, 2)]).T
#: The text from a candidate to the next space or candidate is a feature up to this length.
_LONGEST_RUN = 20
#: The features that also count for one language: nearest characters, and the runs.
_OF_ONE_LANGUAGE = [0, 1, 5, 12, 14, 15, 16]
#: So many features name characters. The rest, which come first, name only their classes.
SHAPE_FEATURES = len(_CLASSES.T) + 3


def _kinds(classes: str) -> Any:
    """Each character's script, with the cased ones as one; or digit; or 0 for anything else."""
    codes = code_points(classes.replace("A", "a"))
    return codes * ((codes >= FIRST_SCRIPT) | (codes == _LOWER) | (codes == _DIGIT))


def count_splits(passages: Sequence[Passage]) -> dict[str, tuple[int, int]]:
    """For each kind of letter: how often a token ends between two, and how often two meet."""
    split, met = Counter[int](), Counter[int]()
    for passage in passages:
        kinds = _kinds(passage.text.translate(CLASS_OF))
        inside = kinds[1:] * (kinds[1:] == kinds[:-1])
        met.update(inside.tolist())
        split.update(inside[numpy.array(passage.token_ends[:-1], dtype=int) - 1].tolist())
    return {chr(kind): (split[kind], count) for kind, count in met.items() if kind}


class Candidates:
    """Of some passages laid end to end. Within a run of letters there are candidates only if the
    language splits such runs, which leaves English little more than one candidate for each word.
    """

    def __init__(self, passages: Sequence[Passage], splits: Sequence[str]) -> None:
        self.text = _MARGIN + _MARGIN.join(p.text for p in passages) + _MARGIN
        self.classes = self.text.translate(CLASS_OF)
        sizes = numpy.array([len(passage.text) + len(_MARGIN) for passage in passages])
        #: Where each passage starts.
        self.offsets = sizes.cumsum() - sizes + len(_MARGIN)
        kinds = _kinds(self.classes)
        self.is_space = code_points(self.classes) == _SPACE
        glued = (kinds[1:] == kinds[:-1]) & (kinds[1:] > 0)
        for start, size, split in zip(self.offsets.tolist(), sizes.tolist(), splits, strict=True):
            for kind in split:
                glued[start : start + size - 1] &= kinds[start : start + size - 1] != ord(kind)
        #: Each candidate is the offset at which a token would end.
        self.ends = numpy.flatnonzero(~(glued | self.is_space[:-1])) + 1
        #: The passage that each candidate is in.
        self.owners = self.offsets.searchsorted(self.ends, side="right") - 1
        #: Where the next token would start.
        self.nexts = self.ends + self.is_space[self.ends]

    def features(self, languages: Any, size: int) -> Any:
        """``[candidates, features]``: rows of a table, given each passage's language's number."""
        ends, nexts, spaces = self.ends, self.nexts, numpy.flatnonzero(self.is_space)
        # Back to a space, on to a space, back to the last candidate, and on to the next.
        starts = [
            spaces[spaces.searchsorted(ends) - 1] + 1,
            ends,
            numpy.append(0, nexts[:-1]),
            ends,
        ]
        stops = [ends, spaces[spaces.searchsorted(nexts)], ends, numpy.append(ends[1:], 0)]
        first, last = numpy.stack(starts, axis=1), numpy.stack(stops, axis=1)
        first[:, 2] = numpy.maximum(first[:, 2], first[:, 0])
        last[:, 3] = numpy.where(
            last[:, 3] > ends, numpy.minimum(last[:, 3], last[:, 1]), last[:, 1]
        )
        last = numpy.where(last - first > _LONGEST_RUN, first, last)

        def hashes(text: str, around: Any, runs: int) -> Any:
            low, high = (ends[:, None] + side for side in around)
            return span_hashes(
                text, numpy.hstack([low, first[:, :runs]]), numpy.hstack([high, last[:, :runs]])
            )

        letters = hashes(self.text.translate(FOLDED).translate(_SAME_DIGITS), _LETTERS, 4)
        shapes = hashes(self.classes, _CLASSES, 1)
        own = numpy.hstack([shapes[:, [0, 1]], letters[:, _OF_ONE_LANGUAGE]])
        own = salted(own, languages[self.owners])
        return table_rows(numpy.hstack([shapes, own[:, :2], letters, own[:, 2:]]), size)

    def pieces_at(self, passages: Sequence[Passage], offsets: Any) -> Any:
        """The wordpiece that holds or follows each character, counted through all passages.

        -1 where the passage has no wordpieces.
        """
        ends = [numpy.array([end for _, end in p.pieces], dtype=numpy.intp) for p in passages]
        counts = numpy.array([len(each) for each in ends])
        owners = self.offsets.searchsorted(offsets, side="right") - 1
        joined = numpy.concatenate(ends) + numpy.repeat(self.offsets, counts)
        found = numpy.minimum(
            joined.searchsorted(offsets, side="right"), counts.cumsum()[owners] - 1
        )
        return numpy.where(counts[owners] > 0, found, -1)
