"""One layer's folder of shards, which other processes add to and remove from."""

import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..system.errors import logger
from .shards import SUFFIX, Entry, checksum, read_entries, read_table


class StoredLayer:
    """Holds where each sentence is, but neither its words nor its vectors."""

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
