"""What lies beyond the sight of the convolutions. Shipped weights depend on every detail."""

import numpy
from numpy.typing import NDArray

from ..treebank.characters import FIRST_SCRIPT
from ..treebank.hashing import Hashes, Integers, code_points

_SPACE, _CAPITAL, _SMALL, _DIGIT, _MARK, _QUOTE, _OPENING, _CLOSING = map(ord, ' Aa0."()')
#: One class for all the scripts without capitals, so that a new one is like those that were seen.
_CASELESS = FIRST_SCRIPT - 1
#: Distances in characters count only by which of these they exceed.
_DISTANCES = numpy.array([3, 6, 12, 24, 48, 96, 200])
_NEAR = 200


def sentence_context(
    classes: str, edges: Integers, ends: Integers, word_starts: Integers
) -> tuple[Hashes, Hashes]:
    """Features for all languages, and those for one. ``edges`` lie between and around passages.

    They tell how the sentence so far began, since without a capital there a small letter after a
    full stop means little; how far off other final marks are; and whether a quotation is open.
    """
    codes = numpy.minimum(code_points(classes), _CASELESS).astype(numpy.int64)
    is_letter = (codes == _SMALL) | (codes == _CAPITAL) | (codes == _CASELESS)
    following = numpy.roll(codes, -1)
    here = (codes[ends - 1] << 16) + (codes[ends] << 8) + following[ends]

    def places(wanted: NDArray[numpy.bool_]) -> Integers:
        wanted[edges] = True
        return numpy.flatnonzero(wanted)

    marks = places((codes == _MARK) & (following != _SMALL) & (following != _DIGIT))
    # The marks at the candidate itself are not among the others.
    last_mark = marks[marks.searchsorted(ends - 3) - 1]
    next_mark = marks[marks.searchsorted(ends + 1)]
    letters = places(is_letter.copy())
    opener = codes[letters[letters.searchsorted(last_mark, side="right")]]
    since, until = (
        _DISTANCES.searchsorted(ends - last_mark),
        _DISTANCES.searchsorted(next_mark - ends),
    )

    is_apostrophe = numpy.roll(is_letter, 1) & (following == _SMALL)
    signs = places((codes == _OPENING) | (codes == _CLOSING) | ((codes == _QUOTE) & ~is_apostrophe))
    shapes = codes[signs] * 4 + (codes[signs - 1] == _SPACE) * 2 + (following[signs] == _SPACE)
    at = signs.searchsorted(ends)
    last_sign = shapes[at - 1] * (ends - signs[at - 1] < _NEAR)
    next_sign = shapes[at] * (signs[at] - ends < _NEAR)

    # At a full stop, the length of the word before it.
    lengths = numpy.minimum(ends - word_starts, 6)
    length = numpy.where(codes[ends - 1] == _MARK, numpy.roll(lengths, 1), lengths)
    length *= is_letter[ends - 1] | is_letter[ends - 2]
    shared = [(codes[ends - 2] << 8) + length, (opener << 8) + since]
    own = [(since << 8) + until, (last_sign << 10) + next_sign]
    found = ((numpy.stack([*shared, *own], axis=1) << 24) + here[:, None]).astype(numpy.uint64)
    return found[:, :2], found[:, 2:]
