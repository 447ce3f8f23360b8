"""Which words of a list fit around each candidate. Shipped weights depend on every detail."""

from collections.abc import Sequence

import numpy

from ..treebank.hashing import Hashes, Integers, span_hashes, string_hashes

#: In stretches between two candidates, which in Chinese are characters.
_LONGEST = 12


class Lexicon:
    """Words that a treebank is too small to show. They need not follow its conventions."""

    FEATURES = 2

    def __init__(self, words: Sequence[str]) -> None:
        self._hashes = numpy.sort(string_hashes(list(words)))
        self._longest = min(max(map(len, words)), _LONGEST)

    def features(self, text: str, starts: Integers, ends: Integers) -> Hashes:
        """``[candidates, 2]``, given the stretch that ends at each.

        They tell the longest word that ends there, that starts there and that crosses it.
        """
        count, sizes = len(ends), numpy.arange(2, self._longest + 1)
        lasts = numpy.arange(count)[:, None] + sizes - 1
        hashes = span_hashes(text, starts[:, None], ends[numpy.minimum(lasts, count - 1)])
        at = numpy.minimum(self._hashes.searchsorted(hashes), len(self._hashes) - 1)
        is_word = (self._hashes[at] == hashes) & (lasts < count)
        ending, starting, crossing, place = numpy.zeros((4, count), dtype=numpy.uint64)
        for size, column in zip(sizes.tolist(), is_word.T, strict=True):
            firsts = numpy.flatnonzero(column)
            ending[firsts + size - 1] = starting[firsts[firsts > 0] - 1] = size
            inner = firsts[:, None] + numpy.arange(size - 1)
            crossing[inner], place[inner] = size, numpy.arange(size - 1)
        starting[:-1] *= starts[1:] - ends[:-1] <= 1  # Not in the next passage.
        sides = ending * 16 + starting
        return numpy.stack([sides * 16 + crossing, crossing * 16 + place], axis=1)
