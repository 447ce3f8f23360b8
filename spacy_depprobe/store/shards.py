"""The feature store's file: one layer's vectors for some sentences, never changed once written.

A shard is an ``.npy`` table with a row for each sentence, followed by the sentences' vectors
as raw little-endian float16. A sentence whose values do not suit float16 is stored divided by a
power of two.
"""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy

from ..runtime.tensors import Floats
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
    size: int
    exponent: int
    checksum: int


def sentence_key(words: Words) -> bytes:
    return hashlib.blake2b(repr((*map(str.encode, words),)).encode(), digest_size=16).digest()


def checksum(key: bytes, vectors: memoryview, exponent: int) -> int:
    # Starting from the key ties the vectors to their sentence.
    return zlib.crc32(vectors, zlib.crc32(key + exponent.to_bytes(4, signed=True)))


def _exponent(vectors: Floats) -> int:
    largest = int(numpy.frexp(max(vectors.max(), -vectors.min()))[1])
    return 0 if largest in _PLAIN_EXPONENTS else largest - _PLAIN_EXPONENTS[-1]


def write_shard(folder: Path, sentences: Sequence[Words], vectors: Floats) -> Path:
    rows, parts = [], []
    split = numpy.split(vectors, numpy.cumsum(list(map(len, sentences)))[:-1])
    for words, part in zip(sentences, split, strict=True):
        key, exponent = sentence_key(words), _exponent(part)
        parts.append((numpy.ldexp(part, -exponent) if exponent else part).astype(FLOAT16).data)
        rows.append((key, len(words), exponent, checksum(key, parts[-1], exponent)))
    table = numpy.array(rows, dtype=_TABLE)
    path = folder / (hashlib.sha256(table.tobytes()).hexdigest()[:24] + SUFFIX)
    with atomic_file(path) as partial, partial.open("wb") as out:
        numpy.save(out, table, allow_pickle=False)
        out.writelines(parts)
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
        entries[key] = Entry(
            path, start, words * width * FLOAT16.itemsize, exponent, stored_checksum
        )
        start += entries[key].size
    return entries if start == size else None


def read_entries(entries: Sequence[Entry]) -> memoryview:
    """Their bytes, end to end. Nothing else of a shard is read, and nothing stays open."""
    offsets = [0, *accumulate(entry.size for entry in entries)]
    joined, by_shard = numpy.empty(offsets[-1], dtype=numpy.uint8).data, defaultdict(list)
    for entry, offset in zip(entries, offsets, strict=False):
        by_shard[entry.path].append((entry.start, joined[offset : offset + entry.size]))
    for path, parts in by_shard.items():
        with path.open("rb", buffering=0) as file:
            for start, target in parts:
                file.seek(start)
                if file.readinto(target) != len(target):
                    raise FileNotFoundError(f"{path} has been cut short")
    return joined
