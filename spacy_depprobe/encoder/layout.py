"""Laying out sentences' wordpieces in batches that a transformer can take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy

from ..runtime.tensors import Ints, PaddedBatch
from ..treebank.sentence import Words
from .wordpieces import Wordpiecer

_CPU_BATCH_PIECES, _GPU_BATCH_PIECES = 512, 16384
#: On a CPU a batch this large multiplies at full speed, so it is closed rather than padded further.
_EFFICIENT_PIECES = 160
_TOLERATED_PADDING = 0.005


@dataclass(frozen=True)
class Layout:
    """Batches, and where each word's wordpieces lie once their outputs are laid end to end."""

    batches: list[PaddedBatch]
    piece_rows: Ints
    pieces_per_word: Ints

    def bags(self, pooling: str) -> tuple[Ints, Ints]:
        """The rows to take means of, and where among them each word's begin."""
        ends = self.pieces_per_word.cumsum()
        starts = ends - self.pieces_per_word
        if pooling == "mean":
            return self.piece_rows, starts
        return self.piece_rows[starts if pooling == "first" else ends - 1], numpy.arange(len(ends))


class Window(NamedTuple):
    """The pieces that one row of a batch encodes, and those that take their vectors from it."""

    start: int
    end: int
    kept_start: int
    kept_end: int


def windows(start: int, end: int, size: int) -> Iterator[Window]:
    """Windows that overlap by half. Each piece is kept from the one it is most central in."""
    starts = [*range(start, end - size, max(1, size // 2)), max(start, end - size)]
    borders = [(left + right + size) // 2 for left, right in pairwise(starts)]
    for first, kept in zip(starts, pairwise([start, *borders, end]), strict=True):
        yield Window(first, min(first + size, end), *kept)


def _group_by_length(lengths: list[int], *, on_cpu: bool) -> Iterator[list[int]]:
    most = _CPU_BATCH_PIECES if on_cpu else _GPU_BATCH_PIECES
    group: list[int] = []
    real = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if group:
            padded = lengths[group[0]] * (len(group) + 1)
            padding = padded - real - lengths[index]
            tolerated = _TOLERATED_PADDING * padded if real >= _EFFICIENT_PIECES else 8
            if padded > most or (on_cpu and padding > tolerated):
                yield group
                group, real = [], 0
        group.append(index)
        real += lengths[index]
    yield group


def _padded(ids: Ints, starts: Ints, lengths: Ints, wordpiecer: Wordpiecer) -> PaddedBatch:
    """``lengths`` count the opening and closing pieces too."""
    place, opening = numpy.arange(lengths.max()), wordpiecer.opening
    padded = ids.take(starts[:, None] + place - len(opening), mode="clip")
    padded[:, : len(opening)] = opening
    for back, piece in enumerate(reversed(wordpiecer.closing), start=1):
        padded[numpy.arange(len(lengths)), lengths - back] = piece
    padded[place >= lengths[:, None]] = wordpiecer.padding
    return PaddedBatch(padded, lengths)


def lay_out(
    sentences: Sequence[Words], wordpiecer: Wordpiecer, *, window: int, on_cpu: bool
) -> Layout:
    """A sentence of more than ``window`` pieces takes several rows."""
    split = wordpiecer.split(sentences)
    per_word = numpy.fromiter(map(len, split), numpy.intp, len(split))
    ids = numpy.fromiter(chain.from_iterable(split), numpy.intp)
    borders = [0, *per_word.cumsum()[numpy.cumsum(list(map(len, sentences))) - 1].tolist()]
    added = len(wordpiecer.opening) + len(wordpiecer.closing)
    rows = [row for span in pairwise(borders) for row in windows(*span, size=window - added)]
    starts, ends, kept_starts, kept_ends = numpy.array(rows, dtype=numpy.intp).T
    lengths, first_rows = ends - starts + added, numpy.empty_like(starts)
    batches, offset = [], 0
    for group in _group_by_length(lengths.tolist(), on_cpu=on_cpu):
        batches.append(_padded(ids, starts[group], lengths[group], wordpiecer))
        first_rows[group] = offset + batches[-1].ids.shape[1] * numpy.arange(len(group))
        offset += batches[-1].ids.size
    shifts = numpy.repeat(first_rows + len(wordpiecer.opening) - starts, kept_ends - kept_starts)
    return Layout(batches, numpy.arange(len(ids)) + shifts, per_word)
