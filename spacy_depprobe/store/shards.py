"""The feature store's file: one layer's vectors for some sentences, never changed once written.

A shard is an ``.npy`` table with a row for each sentence, followed by the sentences' vectors
as raw little-endian float16. A sentence whose values do not suit float16 is stored divided by a
power of two.
"""

import hashlib
import mmap
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from ..system.files import atomic_file
from ..treebank.sentence import Words

SUFFIX = ".shard"
FLOAT16 = numpy.dtype("<f2")
_TABLE = numpy.dtype([("key", "V16"), ("words", "<u4"), ("exponent", "<i4"), ("checksum", "<u4")])
#: Values are stored as they are if the largest has a binary exponent in this range.
_PLAIN_EXPONENTS = range(-2, 16)


class Entry(NamedTuple):
    """Where one sentence's vectors lie, in bytes."""

    path: Path
    start: int
    end: int
    exponent: int
    checksum: int


def sentence_key(words: Words) -> bytes:
    return hashlib.blake2b(repr((*map(str.encode, words),)).encode(), digest_size=16).digest()


def checksum(key: bytes, vectors: Any, exponent: int = 0) -> int:
    # Starting from the key ties the vectors to their sentence.
    return zlib.crc32(vectors, zlib.crc32(key + exponent.to_bytes(4, signed=True)))


def _exponent(vectors: Any) -> int:
    largest = int(numpy.frexp(max(vectors.max(), -vectors.min()))[1])
    return 0 if largest in _PLAIN_EXPONENTS else largest - _PLAIN_EXPONENTS[-1]


def write_shard(folder: Path, sentences: Sequence[Words], vectors: NDArray[numpy.float32]) -> Path:
    keys = [sentence_key(words) for words in sentences]
    lengths = [len(words) for words in sentences]
    parts = numpy.split(vectors, numpy.cumsum(lengths)[:-1])
    exponents = list(map(_exponent, parts))
    parts = [
        (numpy.ldexp(part, -exponent) if exponent else part).astype(FLOAT16)
        for part, exponent in zip(parts, exponents, strict=True)
    ]
    checksums = map(checksum, keys, parts, exponents)
    table = numpy.array(list(zip(keys, lengths, exponents, checksums, strict=True)), dtype=_TABLE)
    path = folder / (hashlib.sha256(table.tobytes()).hexdigest()[:24] + SUFFIX)
    with atomic_file(path) as partial, partial.open("wb") as out:
        numpy.save(out, table, allow_pickle=False)
        out.writelines(part.data for part in parts)
    return path


def read_table(path: Path, *, width: int) -> dict[bytes, Entry] | None:
    """A shard's entries, or None if it is damaged."""
    try:
        with path.open("rb") as file:
            table = numpy.lib.format.read_array(file, allow_pickle=False)
            start, size = file.tell(), file.seek(0, 2)
    except OSError:
        raise
    except Exception:  # A damaged header fails in whichever way its bytes suggest.
        return None
    if table.dtype != _TABLE or table.ndim != 1:
        return None
    entries = {}
    for key, words, exponent, stored_checksum in table.tolist():
        end = start + words * width * FLOAT16.itemsize
        entries[key] = Entry(path, start, end, exponent, stored_checksum)
        start = end
    return entries if start == size else None


class ShardReader:
    """Reads through memory maps, dropping them often enough that memory use stays flat."""

    _MAX_BYTES, _MAX_FILES = 64 << 20, 128

    def __init__(self) -> None:
        self._maps: dict[Path, memoryview] = {}
        self._bytes_read = 0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return ShardReader, ()  # Maps cannot pass to another process.

    def read(self, entry: Entry) -> memoryview:
        if self._bytes_read > self._MAX_BYTES or len(self._maps) > self._MAX_FILES:
            self.release()
        mapped = self._maps.get(entry.path)
        if mapped is None:
            with entry.path.open("rb") as file:
                mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            self._maps[entry.path] = mapped
        self._bytes_read += entry.end - entry.start
        return mapped[entry.start : entry.end]

    def release(self) -> None:
        self._maps.clear()
        self._bytes_read = 0
