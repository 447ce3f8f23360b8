"""Candidate token ends, and their features. Shipped weights depend on every detail."""

from collections.abc import Sequence
from functools import cached_property

import numpy
from numpy.typing import NDArray

from ..treebank.characters import CLASS_OF, FIRST_SCRIPT, FOLDED
from ..treebank.hashing import Hashes, code_points, salted, span_hashes, table_rows
from .context import sentence_context
from .lexicon import Lexicon
from .passage import Passage

Ints = NDArray[numpy.intp]
Floats = NDArray[numpy.float32]
_MARGIN = "\n" * 5
_SPACE, _LETTER, _DIGIT = map(ord, " a0")
_SAME_DIGITS = str.maketrans("123456789", "0" * 9)
#: Spans around a candidate, of characters and of their classes.
_CHARACTER_SPANS = [
    (-1, 0), (0, 1), (-2, -1), (1, 2), (-2, 0), (-1, 1), (0, 2),
    (-3, 0), (-2, 1), (-1, 2), (0, 3), (-4, 0), (-2, 2), (0, 4),
]  # fmt: skip
_CLASS_SPANS = [(-1, 1), (-1, 2), (-2, 2), (-3, 0), (-1, 4), (-5, 2)]
#: The text from a candidate to the next space or candidate is a feature up to this length.
_LONGEST_STRETCH = 20
#: The characters' features that also count for one language: the nearest, and the stretches.
_OF_ONE_LANGUAGE = [0, 1, 5, 12, 14, 15, 16]
#: So many features, which come first, name only classes. The next name characters.
_CLASS_FEATURES = len(_CLASS_SPANS) + 3
CHARACTER_FEATURES = slice(
    _CLASS_FEATURES, _CLASS_FEATURES + len(_CHARACTER_SPANS) + 4 + len(_OF_ONE_LANGUAGE)
)


def scripts_within(classes: str) -> NDArray[numpy.uint32]:
    """For each two neighbours, the script that they share, or 0.

    The scripts that have capitals count as one, and digits as another.
    """
    codes = code_points(classes.replace("A", "a"))
    is_script = (codes >= FIRST_SCRIPT) | (codes == _LETTER) | (codes == _DIGIT)
    shared: NDArray[numpy.uint32] = (codes * is_script)[1:] * (codes[1:] == codes[:-1])
    return shared


class Candidates:
    """The offsets at which a token may end, in some passages laid end to end.

    There is none between two letters of one script, unless it is among the passage's
    ``split_scripts``. That leaves English little more than one for each word.
    """

    def __init__(self, passages: Sequence[Passage], split_scripts: Sequence[str]) -> None:
        self.passages = passages
        self._text = _MARGIN + _MARGIN.join(passage.text for passage in passages) + _MARGIN
        self._classes = self._text.translate(CLASS_OF)
        self._is_space = code_points(self._classes) == _SPACE
        sizes = numpy.array([len(passage) + len(_MARGIN) for passage in passages])
        #: Where each passage starts.
        self.offsets: Ints = sizes.cumsum() - sizes + len(_MARGIN)
        glue = scripts_within(self._classes)
        for start, passage, scripts in zip(self.offsets, passages, split_scripts, strict=True):
            for script in scripts:
                own = glue[start : start + len(passage)]
                own[own == ord(script)] = 0
        self.ends: Ints = numpy.flatnonzero((glue == 0) & ~self._is_space[:-1]) + 1
        #: For each candidate: where the next token would start, and which passage it is in.
        self.next_starts: Ints = self.ends + self._is_space[self.ends]
        self.owners = self._owners(self.ends)

    def features(
        self, languages: Ints, table_size: int, lexicons: Sequence[Lexicon | None] | None
    ) -> Ints:
        """``[candidates, features]``: rows of a table.

        Each passage has its language's number, and perhaps a lexicon. With None for the lexicons,
        the features are the first version's, which say nothing of the wider context either.
        """
        ends, spaces = self.ends, numpy.flatnonzero(self._is_space)
        last_space = spaces[spaces.searchsorted(ends) - 1] + 1
        next_space = spaces[spaces.searchsorted(self.next_starts)]
        last_candidate = numpy.maximum(numpy.append(0, self.next_starts[:-1]), last_space)
        next_candidate = numpy.minimum(numpy.append(ends[1:], len(self._text)), next_space)
        # Four stretches of text: back to a space, on to one, back to a candidate, and on to one.
        starts = numpy.stack([last_space, ends, last_candidate, ends], axis=1)
        stops = numpy.stack([ends, next_space, ends, next_candidate], axis=1)
        stops = numpy.where(stops - starts > _LONGEST_STRETCH, starts, stops)

        def hashes(text: str, spans: list[tuple[int, int]], stretches: int) -> Hashes:
            low, high = (ends[:, None] + side for side in numpy.transpose(spans))
            low = numpy.hstack([low, starts[:, :stretches]])
            return span_hashes(text, low, numpy.hstack([high, stops[:, :stretches]]))

        classes = hashes(self._classes, _CLASS_SPANS, stretches=1)
        folded = self._text.translate(FOLDED).translate(_SAME_DIGITS)
        characters = hashes(folded, _CHARACTER_SPANS, stretches=4)
        own_classes = salted(classes[:, :2], languages[self.owners])
        own_characters = salted(characters[:, _OF_ONE_LANGUAGE], languages[self.owners])
        columns = [classes, own_classes, characters, own_characters]
        if lexicons is not None:
            edges = numpy.append(self.offsets, len(self._text)) - 3  # In each margin.
            shared, own = sentence_context(self._classes, edges, ends, last_candidate)
            own = numpy.hstack([own, self._listed_words(folded, last_candidate, lexicons)])
            columns += [shared, salted(own, languages[self.owners])]
        return table_rows(numpy.hstack(columns), table_size)

    def _listed_words(self, text: str, starts: Ints, lexicons: Sequence[Lexicon | None]) -> Hashes:
        found = numpy.zeros((len(starts), Lexicon.FEATURES), dtype=numpy.uint64)
        for lexicon in filter(None, set(lexicons)):
            own = numpy.array([each is lexicon for each in lexicons])[self.owners]
            found[own] = lexicon.features(text, starts[own], self.ends[own])
        return found

    def pieces_at(self, offsets: Ints) -> Ints:
        """The wordpiece that holds or follows each character, counted through all passages.

        -1 where the passage has no wordpieces.
        """
        piece_ends, counts = self._pieces
        owners = self._owners(offsets)
        found = piece_ends.searchsorted(offsets, side="right")
        return numpy.where(counts[owners], numpy.minimum(found, counts.cumsum()[owners] - 1), -1)

    def by_passage(self, chances: Floats) -> list[tuple[Ints, Floats]]:
        """Each passage's candidates, as offsets in its own text, and their rows of ``chances``."""
        bounds = self.ends.searchsorted(self.offsets[1:])
        ends = self.ends - self.offsets[self.owners]
        return list(zip(numpy.split(ends, bounds), numpy.split(chances, bounds), strict=True))

    def gold(self) -> tuple[Floats, Floats]:
        """``[candidates, 2]`` twice: whether a token and a sentence end, and if that counts."""
        gold = numpy.zeros((len(self._text), 2), dtype=numpy.float32)
        counted = numpy.ones_like(gold)
        for passage, offset in zip(self.passages, self.offsets, strict=True):
            gold[offset + passage.token_ends, 0] = gold[offset + passage.sentence_ends, 1] = 1
            counted[offset + len(passage)] = 0
        return gold[self.ends], counted[self.ends]

    def _owners(self, offsets: Ints) -> Ints:
        return self.offsets.searchsorted(offsets, side="right") - 1

    @cached_property
    def _pieces(self) -> tuple[Ints, Ints]:
        """Where each wordpiece ends, and how many each passage has."""
        counts = numpy.array([len(passage.pieces) for passage in self.passages])
        ends = [end for passage in self.passages for _, end in passage.pieces]
        return numpy.array(ends, dtype=numpy.intp) + self.offsets.repeat(counts), counts
