"""The tokens that may be several words, and the features of their readings."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy

from ..treebank.characters import FOLDED
from ..treebank.hashing import salted, string_hashes, table_rows
from .candidates import Candidates, Ints
from .expansion import Expander, Reading
from .passage import Passage

#: The one feature of a reading that names its stem, and the last that the first version had.
STEM_FEATURE = 9


class Doubt(NamedTuple):
    """A token, by its passage's number and its end there, with its readings."""

    owner: int
    end: int
    form: str
    readings: list[Reading]

    def gold(self, passage: Passage) -> int:
        """The right reading, or -1 if it is not among them, as in dev data."""
        words = tuple(word.translate(FOLDED) for word in passage.expansions.get(self.end, ()))
        return next((n for n, r in enumerate(self.readings) if not words or r.words == words), -1)


def _is_name(form: str, before: str) -> bool:
    """The network reads no capitals, and would take the Italian `a Lavello` for `lave` and `lo`."""
    return before.isalpha() and form.isalpha() and form.istitle()


def find_doubts(passages: Sequence[Passage], expanders: Sequence[Expander]) -> list[Doubt]:
    doubts = []
    for owner, (passage, expander) in enumerate(zip(passages, expanders, strict=True)):
        if expander:
            folded = passage.text.translate(FOLDED)
            before = ""
            for start, end in passage.token_spans():
                form, key = passage.text[start:end], folded[start:end]
                if (readings := expander.readings(key)) and (
                    expander.has_seen_split(key) or not _is_name(form, before)
                ):
                    doubts.append(Doubt(owner, end, form, readings))
                before = form
    return doubts


class DoubtFeatures:
    """What the network reads of some doubts. Shipped weights depend on every detail."""

    def __init__(self, doubts: Sequence[Doubt], candidates: Candidates, languages: Ints) -> None:
        owners = numpy.array([doubt.owner for doubt in doubts])
        self.forms = [doubt.form for doubt in doubts]
        self.languages = languages[owners]
        self.reading_counts = numpy.array([len(doubt.readings) for doubt in doubts])
        # Each token's first and last character.
        edges = numpy.array([(doubt.end - len(doubt.form), doubt.end - 1) for doubt in doubts])
        edges += candidates.offsets[owners, None]
        #: ``[doubts, 2]``: each token's first and last wordpiece.
        self.pieces = candidates.pieces_at(edges)
        #: ``[doubts, 2]``: the candidate before each token, if its passage has one, and its last.
        self.sides = candidates.ends.searchsorted(edges, side="right")
        self.sides[:, 0] = numpy.maximum(
            self.sides[:, 0] - 1, candidates.owners.searchsorted(owners)
        )

        readings = [reading for doubt in doubts for reading in doubt.readings]
        own_edges = edges.repeat(self.reading_counts, axis=0)
        stem_edges = own_edges + [(len(each.front.old), -len(each.back.old)) for each in readings]
        # An edit that counts a syllable's consonant and vowel apart may be longer than its token.
        stem_edges = stem_edges.clip(own_edges[:, :1] - 1, own_edges[:, 1:] + 1)
        inside = candidates.pieces_at(stem_edges)
        outside = candidates.pieces_at(stem_edges + numpy.array([-1, 1]))
        # At each edge of a stem: 0 with no wordpieces, 1 within one, and 2 between two.
        breaks = (inside >= 0) * (1 + (inside != outside))
        strings = [x for row in map(_describe, readings, *breaks.T.tolist()) for x in row]
        self._hashes = string_hashes(strings).reshape(len(readings), -1)

    def reading_rows(self, table_size: int) -> Ints:
        """``[readings, features]``: rows of a table."""
        languages = self.languages.repeat(self.reading_counts)
        return table_rows(salted(self._hashes, languages), table_size)


@lru_cache(maxsize=2**13)
def _describe(reading: Reading, *breaks: int) -> tuple[str, ...]:
    front, stem, back, words, support, listed = reading
    before, after, split_at = (
        "\n".join(front),
        "\n".join(back),
        f"{bool(front.old)}{bool(back.old)}",
    )
    edits = (before, after, f"{before}{breaks[0]}", f"{after}{breaks[1]}")
    sizes = (f"{split_at}{support}", f"{split_at}{min(len(stem), 6)}")
    joints = (f"{before}{stem[:1]}", f"{stem[-2:]}{after}", words[-1] if back.new else "")
    of_lists = (f"{split_at}{listed}", f"{split_at}{listed}{support}{len(words)}")
    return (*edits, *sizes, stem[:1], stem[-1:], stem[:2], stem, *joints, *of_lists)
