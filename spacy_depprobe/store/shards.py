"""The store's files. Each has one layer's vectors for some sentences, and never changes.

A shard is an ``.npy`` table with a row for each sentence, followed by the sentences' vectors
as raw little-endian float16. A sentence whose values do not suit float16 is stored divided by a
power of two.
"""

import hashlib
import os
import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy

from ..runtime.tensors import Floats
from ..system.errors import logger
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


class StoredLayer:
    """One layer's folder of shards, which other processes add to and remove from.

    It holds where each sentence is, but neither its words nor its vectors.
    """

    def __init__(self, width: int) -> None:
        #: By sentence key, for the sentences that were asked for and found intact.
        self.verified: dict[bytes, Entry] = {}
        self._width = width
        self._seen: set[str] = set()
        self._listed: dict[bytes, Entry] = {}

    def missing(self, folder: Path, keys: Collection[bytes]) -> set[bytes]:
        """Look on disk for the sentences not yet verified. Returns those absent or damaged."""
        if wanted := [key for key in keys if key not in self.verified]:
            self._refresh(folder)
        by_shard: dict[Path, dict[bytes, Entry]] = defaultdict(dict)
        for key in wanted:
            if entry := self._listed.get(key):
                by_shard[entry.path][key] = entry
        for path, entries in by_shard.items():
            with suppress(FileNotFoundError):  # Another process may trim as we look.
                self._verify(path, entries)
        return {key for key in wanted if key not in self.verified}

    def add(self, shard: Path) -> None:
        """Take in a shard that this process has just written."""
        self._seen.add(shard.name)
        for key, entry in (read_table(shard, width=self._width) or {}).items():
            self.verified.setdefault(key, entry)

    def _refresh(self, folder: Path) -> None:
        names = set()
        with suppress(FileNotFoundError):
            names = {path.name for path in os.scandir(folder) if path.name.endswith(SUFFIX)}
        if not self._seen <= names:  # What a lost shard held may be in others too.
            self._seen, self._listed = set(), {}
        for name in sorted(names - self._seen):
            with suppress(FileNotFoundError):
                if (table := read_table(folder / name, width=self._width)) is None:
                    self._discard(folder / name)
                    continue
                self._seen.add(name)
                for key, entry in table.items():
                    self._listed.setdefault(key, entry)

    def _verify(self, path: Path, entries: dict[bytes, Entry]) -> None:
        vectors = read_entries(list(entries.values()))
        for key, entry in entries.items():
            if checksum(key, vectors[: entry.size], entry.exponent) != entry.checksum:
                return self._discard(path)
            vectors = vectors[entry.size :]
        self.verified |= entries
        with suppress(PermissionError):
            os.utime(path)  # Trimming removes the least recently used first.

    def _discard(self, path: Path) -> None:
        logger.warning("%s is damaged: its sentences will be encoded again.", path)
        path.unlink()
