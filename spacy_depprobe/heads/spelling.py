"""A word's spelling as rows of a hashed table. Shipped weights depend on every detail."""

from collections.abc import Sequence

import numpy
from numpy.typing import NDArray

from ..treebank.characters import CLASS_OF, FOLDED, plain_form
from ..treebank.hashing import Hashes, salted, span_hashes, table_rows
from .batch import Ints

_PREFIXES, _SUFFIXES = numpy.arange(1, 6), numpy.arange(1, 7)
#: The whole word, its first two letters and its last two and three also count for one language.
_OF_ONE_LANGUAGE = [0, 2, 7, 8]
#: The columns that tell the very word, which training drops together.
WHOLE_WORD = [0, -len(_OF_ONE_LANGUAGE)]
#: Those, and the parts of three letters or more.
LONG_PARTS = [*WHOLE_WORD, 3, 4, 5, 8, 9, 10, 11, -1]


def spelling_rows(words: Sequence[str], languages: Ints, size: int) -> NDArray[numpy.int64]:
    """``[words, features]``: the word, its prefixes, its suffixes and its shape."""
    text = "\n".join(words)
    if not text.isascii():
        words = list(map(plain_form, words))
        text = "\n".join(words)
    lengths = numpy.fromiter(map(len, words), numpy.intp, len(words))[:, None]
    ends = numpy.cumsum(lengths + 1, axis=0) - 1
    starts = ends - lengths

    def spans(of: str, prefixes: Ints, suffixes: Ints) -> list[Hashes]:
        return [
            span_hashes(of, starts, numpy.hstack([ends, numpy.minimum(starts + prefixes, ends)])),
            span_hashes(of, numpy.maximum(ends - suffixes, starts), ends),
        ]

    letters = numpy.hstack(spans(text.translate(FOLDED), _PREFIXES, _SUFFIXES))
    shapes = spans(text.translate(CLASS_OF), _PREFIXES[:2], _SUFFIXES[:1])
    own = salted(letters[:, _OF_ONE_LANGUAGE], languages)
    return table_rows(numpy.hstack([letters, *shapes, own]), size)
