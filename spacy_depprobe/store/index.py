"""Finding sentences among one layer's shards, which other processes add to and remove."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..system.errors import logger
from .shards import SUFFIX, Entry, ShardReader, checksum, read_table


class ShardIndex:
    """Reads a shard's table when it first sees it, and again only for sentences that it holds."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._seen: set[str] = set()
        self._shard_of: dict[bytes, str] = {}

    def find(self, folder: Path, keys: Iterable[bytes]) -> dict[bytes, Entry]:
        """The entries of those sentences that are stored and intact."""
        self._refresh(folder)
        wanted, found = defaultdict(list), dict[bytes, Entry]()
        for key in keys:
            if key in self._shard_of:
                wanted[self._shard_of[key]].append(key)
        for name, its_keys in wanted.items():
            with suppress(FileNotFoundError):  # Another process may trim as we look.
                found |= self._verify(folder / name, its_keys)
        return found

    def _refresh(self, folder: Path) -> None:
        names = set()
        with suppress(FileNotFoundError):
            names = {path.name for path in os.scandir(folder) if path.name.endswith(SUFFIX)}
        if not self._seen <= names:  # What a lost shard held may be in others too.
            self._seen, self._shard_of = set(), {}
        for name in sorted(names - self._seen):
            with suppress(FileNotFoundError):
                if (table := read_table(folder / name, width=self._width)) is None:
                    self._discard(folder / name)
                    continue
                self._seen.add(name)
                for key in table:
                    self._shard_of.setdefault(key, name)

    def _verify(self, path: Path, keys: list[bytes]) -> dict[bytes, Entry]:
        table, reader = read_table(path, width=self._width) or {}, ShardReader()
        for key in keys:
            entry = table.get(key)
            if not entry or checksum(key, reader.read(entry), entry.exponent) != entry.checksum:
                reader.release()
                self._discard(path)
                return {}
        with suppress(PermissionError):
            os.utime(path)  # Trimming removes the least recently used first.
        return {key: table[key] for key in keys}

    def _discard(self, path: Path) -> None:
        logger.warning("%s is damaged: its sentences will be encoded again.", path)
        path.unlink()
