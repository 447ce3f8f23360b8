"""An encoder with no layers: a model's wordpiece table alone."""

import hashlib
from collections.abc import Sequence
from itertools import chain

import numpy
from numpy.typing import NDArray

from ..system.files import digest
from ..system.locking import locked, made_once
from ..system.timing import stage
from ..treebank.sentence import Words
from .base import TABLE_PREFIX, VECTOR_RECIPE, Identity, Vectors, WordpieceEncoder
from .reduced_table import ReducedTable, reduced_table
from .wordpieces import POOLED_PIECES, Wordpiecer

#: The vectors of this many word types are kept, in 25 MB.
_KEPT_WORDS = 32768


class TableEncoder(WordpieceEncoder):
    """``table:NAME``. A word's vector is the same in every sentence, and is layer 0."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._rows: dict[str, int] = {}
        self._kept = numpy.empty((0, 0), dtype=numpy.float32)

    @locked
    def __getstate__(self) -> dict[str, object]:
        return {**super().__getstate__(), "_rows": {}, "_kept": self._kept[:0]}

    @made_once
    def table(self) -> ReducedTable:
        return reduced_table(self.name.removeprefix(TABLE_PREFIX), self.revision)

    @made_once
    def checkpoint(self) -> Identity:
        source = self.table.source
        fingerprint = digest(TABLE_PREFIX, source.weights_fingerprint)
        return Identity(TABLE_PREFIX + source.name, source.revision, fingerprint)

    @property
    def depth(self) -> int:
        return 0

    @property
    def width(self) -> int:
        return int(self.table.vectors.shape[1])

    @made_once
    def wordpiecer(self) -> Wordpiecer:
        return Wordpiecer(self.table.vocabulary, name=self.name, tokenisation=self.tokenisation)

    @made_once
    def fingerprint(self) -> str:
        pieces = hashlib.sha256(self.table.vocabulary.to_files()["tokenizer.json"]).hexdigest()
        weights = self.checkpoint.weights_fingerprint
        return digest(weights, pieces, self.pooling, self.wordpiecer.space, VECTOR_RECIPE)

    @locked
    def encode(self, sentences: Sequence[Words], layers: Sequence[int]) -> Vectors:
        self.check_layers(layers)
        if not layers:
            return {}
        with stage("encoder"):
            words = list(chain.from_iterable(sentences))
            self._keep(dict.fromkeys(words))
            rows = numpy.fromiter(map(self._rows.__getitem__, words), numpy.intp, len(words))
            return {0: self.ops.asarray(self._kept.take(rows, axis=0))}

    def count_parameters(self, layers: Sequence[int]) -> int:
        return int(self.table.vectors.size)

    def to_bytes(self, layers: Sequence[int]) -> bytes:
        return self.table.to_bytes()

    @locked
    def from_bytes(self, data: bytes, *, depth: int) -> None:
        self.table = ReducedTable.from_bytes(data)

    def _keep(self, distinct: dict[str, None]) -> None:
        """Give each word a row. Once the rows run out, they are all forgotten."""
        new = [word for word in distinct if word not in self._rows]
        if len(self._rows) + len(new) >= len(self._kept):
            self._rows, new = {}, list(distinct)
            self._kept = numpy.empty((max(_KEPT_WORDS, len(new)), self.width), numpy.float32)
        if new:
            rows = range(len(self._rows), len(self._rows) + len(new))
            self._kept[rows.start : rows.stop] = self._pool(tuple(new))
            self._rows.update(zip(new, rows, strict=True))

    def _pool(self, words: Words) -> NDArray[numpy.floating]:
        split = [pieces[POOLED_PIECES[self.pooling]] for pieces in self.wordpiecer.split([words])]
        counts = numpy.array([len(pieces) for pieces in split])
        pieces = self.table.vectors[list(chain.from_iterable(split))].astype(numpy.float32)
        return numpy.add.reduceat(pieces, counts.cumsum() - counts) / counts[:, None]
