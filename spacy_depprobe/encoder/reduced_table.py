"""A model's wordpiece table, cut to its principal components once and then kept in the cache."""

import os
import re
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy
import srsly
from numpy.typing import NDArray

from ..system.cache import table_file
from ..system.errors import DepProbeError, logger
from ..system.files import atomic_file, digest
from .base import Identity
from .checkpoint import Checkpoint, file_digest
from .vocabulary import Vocabulary

#: Shipped weights depend on this and on :func:`principal_components`: neither may change.
COLUMNS = 192
_BLOCK_ROWS = 8192


def principal_components(table: NDArray[numpy.floating], columns: int) -> NDArray[numpy.float16]:
    """``table`` on its ``columns`` main axes, in float16, centred and with a mean square of 1.

    Sums are in float64, and each axis has its largest entry positive, so machines agree.
    """
    blocks = numpy.split(table, range(_BLOCK_ROWS, len(table), _BLOCK_ROWS))
    mean = table.mean(axis=0, dtype=numpy.float64)
    covariance = sum(part.T @ part for part in (block - mean for block in blocks)) / len(table)
    variances, axes = numpy.linalg.eigh(covariance)
    variances, axes = variances[::-1][:columns], axes[:, ::-1][:, :columns]
    signs = numpy.sign(axes[abs(axes).argmax(axis=0), numpy.arange(axes.shape[1])])
    axes = axes * signs / numpy.sqrt(variances.mean())
    return numpy.vstack([((block - mean) @ axes).astype("<f2") for block in blocks])


@dataclass(frozen=True)
class ReducedTable:
    source: Identity
    vocabulary: Vocabulary
    vectors: NDArray[numpy.float16]

    def to_bytes(self) -> bytes:
        """A checksum, the length of a header, the header, and the vectors."""
        about = {"source": asdict(self.source), "tokenizer": self.vocabulary.to_files()}
        header = srsly.msgpack_dumps({**about, "width": self.vectors.shape[1]})
        body = len(header).to_bytes(4) + header + self.vectors.tobytes()
        return zlib.crc32(body).to_bytes(4) + body

    @classmethod
    def from_bytes(cls, data: bytes) -> "ReducedTable":
        start = 8 + int.from_bytes(data[4:8])
        if start == 8 or zlib.crc32(memoryview(data)[4:]).to_bytes(4) != data[:4]:
            raise DepProbeError("The wordpiece table is damaged")
        header = srsly.msgpack_loads(data[8:start])
        vectors = numpy.frombuffer(data, "<f2", offset=start).reshape(-1, header["width"])
        return cls(
            Identity(**header["source"]), Vocabulary.from_files(header["tokenizer"]), vectors
        )


def _cached(path: Path) -> ReducedTable | None:
    try:
        table = ReducedTable.from_bytes(path.read_bytes())
    except FileNotFoundError:
        return None
    except DepProbeError:
        logger.warning("%s is damaged: it will be made again.", path)
        return None
    with suppress(OSError):
        os.utime(path)  # Trimming removes the least recently used first.
    return table


def reduced_table(name: str, revision: str | None) -> ReducedTable:
    # A commit says all there is to say, so its table opens without the hub or the model's files.
    is_commit = re.fullmatch("[0-9a-f]{40}", revision or "")
    if is_commit and (table := _cached(table_file(digest(name, revision)))):
        return table
    found = Checkpoint.find(name, revision)
    files = (file for file in sorted(found.folder.iterdir()) if file.is_file())
    path = table_file(digest(found.name, found.revision or list(map(file_digest, files))))
    if table := _cached(path):
        return table
    logger.info("Reducing the wordpiece table of %s. This is done once.", name)
    whole = found.load_module(1).get_input_embeddings().weight.detach().numpy()
    table = ReducedTable(
        Identity(found.name, found.revision, found.weights_fingerprint),
        found.load_vocabulary(),
        principal_components(whole, COLUMNS),
    )
    with atomic_file(path) as partial:
        partial.write_bytes(table.to_bytes())
    return table
