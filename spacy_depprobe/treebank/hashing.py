"""Rows of an embedding table for many spans of a text at once. Shipped weights depend on it."""

import numpy
from numpy.typing import NDArray

Hashes = NDArray[numpy.uint64]
Integers = NDArray[numpy.integer]
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
_MIXERS = numpy.uint64(0xBF58476D1CE4E5B9), numpy.uint64(0x94D049BB133111EB)


def code_points(text: str) -> NDArray[numpy.uint32]:
    return numpy.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


def span_hashes(text: str, starts: Integers, ends: Integers) -> Hashes:
    """A polynomial hash of each ``text[start:end]``, from running sums that wrap at 64 bits."""
    powers = numpy.full(len(text), _BASE, dtype=numpy.uint64).cumprod()
    inverses = numpy.full(len(text) + 1, _INVERSE, dtype=numpy.uint64).cumprod()
    sums = numpy.zeros(len(text) + 1, dtype=numpy.uint64)
    numpy.cumsum(code_points(text) * powers, out=sums[1:])
    hashes: Hashes = (sums[ends] - sums[starts]) * inverses[starts]
    return hashes


def string_hashes(strings: list[str]) -> Hashes:
    ends = numpy.cumsum([0, *map(len, strings)])
    return span_hashes("".join(strings), ends[:-1], ends[1:])


def salted(hashes: Hashes, salts: Integers) -> Hashes:
    """Other hashes for each salt, such as a language's number. One salt for each row."""
    return hashes + (salts[:, None] + 1).astype(numpy.uint64) * _MIXERS[1]


def table_rows(hashes: Hashes, size: int) -> NDArray[numpy.int64]:
    """``[items, features]``. The same text in two columns gets unrelated rows."""
    mixed = hashes + numpy.arange(hashes.shape[1], dtype=numpy.uint64) * _MIXERS[0]
    for mixer in _MIXERS:
        mixed ^= mixed >> numpy.uint64(29)
        mixed *= mixer
    # The top 32 bits, as a fraction of the size.
    return ((mixed >> numpy.uint64(32)) * numpy.uint64(size) >> numpy.uint64(32)).view(numpy.int64)
