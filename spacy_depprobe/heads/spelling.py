"""A word's spelling as rows of a hashed table. Shipped weights depend on every detail."""

from collections.abc import Sequence

import numpy
from numpy.typing import NDArray

from ..treebank.characters import CLASS_OF, FOLDED, plain_form
from ..treebank.hashing import Hashes, Integers, salted, span_hashes, table_rows

_PREFIXES, _SUFFIXES = numpy.arange(1, 6), numpy.arange(1, 7)
#: The whole word, its first two letters and its last two and three also count for one language.
_OF_ONE_LANGUAGE = [0, 2, 7, 8]
#: The columns that tell the very word, which training drops together.
WHOLE_WORD = [0, -len(_OF_ONE_LANGUAGE)]
#: Those, and the parts of three letters or more.
LONG_PARTS = [*WHOLE_WORD, 3, 4, 5, 8, 9, 10, 11, -1]


def spelling_hashes(words: Sequence[str]) -> Hashes:
    """``[words, features]``: the word, its prefixes, its suffixes and its shape."""
    text = "\n".join(words)
    if not text.isascii():
        words = list(map(plain_form, words))
        text = "\n".join(words)
    lengths = numpy.fromiter(map(len, words), numpy.intp, len(words))[:, None]
    ends = numpy.cumsum(lengths + 1, axis=0) - 1
    starts = ends - lengths

    def spans(of: str, prefixes: Integers, suffixes: Integers) -> Hashes:
        """The whole word comes first."""
        lows = [starts.repeat(1 + len(prefixes), axis=1), numpy.maximum(ends - suffixes, starts)]
        highs = [ends, numpy.minimum(starts + prefixes, ends), ends.repeat(len(suffixes), axis=1)]
        return span_hashes(of, numpy.concatenate(lows, axis=1), numpy.concatenate(highs, axis=1))

    letters = spans(text.translate(FOLDED), _PREFIXES, _SUFFIXES)
    shapes = spans(text.translate(CLASS_OF), _PREFIXES[:2], _SUFFIXES[:1])
    return numpy.concatenate([letters, shapes], axis=1)


def spelling_rows(hashes: Hashes, languages: Integers, size: int) -> NDArray[numpy.int64]:
    """For each of a word's hashes, and then for those that also count for its language."""
    own = salted(hashes[:, _OF_ONE_LANGUAGE], languages)
    return table_rows(numpy.concatenate([hashes, own], axis=1), size)
