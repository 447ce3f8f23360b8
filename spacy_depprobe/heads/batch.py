"""What every head reads: the word vectors of some sentences, laid end to end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy
from numpy.typing import NDArray

from ..treebank.hashing import Hashes
from ..treebank.sentence import Sentence
from .spelling import spelling_hashes

if TYPE_CHECKING:
    from thinc.api import Ops

#: On a GPU, cupy's arrays stand in for numpy's.
Array = NDArray[numpy.floating]
Ints = NDArray[numpy.intp]
#: Padding this many word pairs costs about as much as starting another block.
_CPU_SPARE_PAIRS, _GPU_SPARE_PAIRS = 6_000, 1_000_000
_DROPOUT_MASKS = 4096


@dataclass(frozen=True)
class Block:
    """Sentences of like length, padded to ``[sentences, longest]``."""

    sentences: list[int]
    lengths: Ints
    #: Each word's row in the batch. Padding repeats the sentence's last word.
    rows: Ints
    mask: NDArray[numpy.bool_]

    @classmethod
    def of(cls, sentences: list[int], starts: Ints, lengths: Ints) -> "Block":
        own = lengths[sentences, None]
        position = numpy.arange(own.max())
        rows = starts[sentences, None] + numpy.minimum(position, own - 1)
        return cls(sentences, own[:, 0], rows, position < own)

    def spans(self) -> Iterator[tuple[int, int, slice]]:
        """For each sentence: its place in the block and in the batch, and its rows."""
        for place, (sentence, length) in enumerate(zip(self.sentences, self.lengths, strict=True)):
            yield place, sentence, slice(self.rows[place, 0], self.rows[place, 0] + length)

    def put(self, ops: "Ops", flat: Array, padded: Array) -> None:
        """Write the real words of ``padded`` to their rows of ``flat``."""
        real = ops.asarray(numpy.flatnonzero(self.mask))
        flat[ops.asarray(self.rows[self.mask])] = padded.reshape(self.mask.size, -1)[real]

    def other_words(self) -> NDArray[numpy.bool_]:
        """``[b, n, n]``: true where word j is real and is not word i."""
        return self.mask[:, None, :] & ~numpy.eye(self.mask.shape[1], dtype=bool)


class Batch:
    """``vectors[layer]`` is ``[words, width]``. Prediction reads only the words, bar ``keep``."""

    def __init__(
        self,
        ops: "Ops",
        sentences: Sequence[Sentence],
        vectors: dict[int, Array],
        *,
        keep: bool = False,
    ) -> None:
        self.ops, self.sentences, self.vectors = ops, sentences, vectors
        #: Whether a parser's trees must hold the heads and labels that the sentences have.
        self.keep = keep
        self.words = [sentence.words for sentence in sentences]
        self.trees = [sentence.tree for sentence in sentences]
        self.lengths: Ints = numpy.array([len(words) for words in self.words])
        self.starts: Ints = numpy.cumsum(self.lengths) - self.lengths
        self.size = int(self.lengths.sum())
        #: Set this to a dict to have ``learn`` add the gradient of each layer's vectors to it.
        self.gradients: dict[int, Array] | None = None

    @cached_property
    def blocks(self) -> list[Block]:
        """Pairs of words are scored a block at a time, so one long sentence pads no others."""
        spare = _CPU_SPARE_PAIRS if self.ops.device_type == "cpu" else _GPU_SPARE_PAIRS
        lengths = self.lengths.tolist()
        groups: list[list[int]] = []
        padding = 0
        for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
            if groups:
                padding += lengths[groups[-1][0]] ** 2 - lengths[index] ** 2
            if not groups or padding > spare:
                groups.append([])
                padding = 0
            groups[-1].append(index)
        return [Block.of(group, self.starts, self.lengths) for group in groups]

    @cached_property
    def heads(self) -> Ints:
        """Negative where a head is missing."""
        return numpy.array([head for tree in self.trees for head in tree.heads])

    @cached_property
    def spelling(self) -> Hashes:
        return spelling_hashes([word for words in self.words for word in words])

    def slices(self) -> Iterator[slice]:
        """Each sentence's rows."""
        return map(slice, self.starts.tolist(), (self.starts + self.lengths).tolist())

    def block_heads(self, block: Block) -> Ints:
        return self.heads[block.rows] * block.mask

    def head_rows(self, heads: Ints) -> Ints:
        """The row of each word's head. A word that has none gets its own row."""
        first = numpy.repeat(self.starts, self.lengths)
        return numpy.where(heads > 0, first + heads - 1, numpy.arange(self.size))

    def to_host(self, arrays: Sequence[Array]) -> list[NDArray[numpy.float32]]:
        """Bring several arrays back from the device in one transfer."""
        joined = self.ops.to_numpy(self.ops.xp.concatenate([array.ravel() for array in arrays]))
        parts = numpy.split(joined, numpy.cumsum([array.size for array in arrays])[:-1])
        return [part.reshape(array.shape) for part, array in zip(parts, arrays, strict=True)]


@lru_cache(maxsize=4)
def _dropout_masks(ops: "Ops", rate: float, width: int) -> Array:
    kept = numpy.random.default_rng(0).random((_DROPOUT_MASKS, width)) >= rate
    return ops.asarray((kept / (1 - rate)).astype(numpy.float32))


@dataclass(frozen=True)
class Dropout:
    """Training noise from a generator of its own, so other components' draws do not shift."""

    rate: float
    rng: numpy.random.Generator

    def mask(self, ops: "Ops", words: int, width: int) -> Array:
        # Drawing a number for every value would take longer than a probe's matrix products.
        chosen = self.rng.integers(_DROPOUT_MASKS, size=words)
        return _dropout_masks(ops, self.rate, width)[ops.asarray(chosen)]
