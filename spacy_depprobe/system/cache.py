"""The cache folder: stored features, and what lets a run resume."""

import os
import time
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

from .errors import DepProbeError
from .files import PARTIAL_SUFFIX, cache_folder, read_json, write_json

RUN_FILES = ("checkpoint", "weights", "scores")
#: Only these are ever removed, since DEPPROBE_CACHE may name a folder with other things in it.
_OWN_FILES = (
    "features/*/layer-*/*.shard",
    "tables/*.table",
    "dictionaries/*.dictionary",
    *(f"runs/*.{kind}" for kind in RUN_FILES),
)
_CONTENTS = {
    "runs": "checkpoints, and studies' probes and scores",
    "tables": "wordpiece tables",
    "dictionaries": "dictionaries of lemmas",
}
_PARTIAL_FILES = tuple(f"{f}/.*{PARTIAL_SUFFIX}" for f in ("features/*/layer-*", *_CONTENTS))
_ABANDONED_AFTER_SECONDS = 3600


def _checked_root() -> Path:
    """The cache folder, refused if a newer release has written to it."""
    root = cache_folder()
    marker = root / "store.json"
    if marker.exists() and marker.read_bytes().rstrip().endswith(b"}"):
        read_json(marker)
    else:
        write_json(marker, {})
    return root


def features_folder() -> Path:
    return _checked_root() / "features"


def table_file(name: str) -> Path:
    """Where a reduced wordpiece table is kept."""
    return _checked_root() / "tables" / f"{name}.table"


def dictionary_file(name: str) -> Path:
    """Where a language's indexed dictionary is kept."""
    return _checked_root() / "dictionaries" / f"{name}.dictionary"


def run_file(run: str, kind: str) -> Path:
    """Where a run keeps one of :data:`RUN_FILES`, so that repeating it resumes."""
    return _checked_root() / "runs" / f"{run}.{kind}"


def _files(patterns: tuple[str, ...]) -> dict[Path, os.stat_result]:
    root, found = _checked_root(), {}
    for path in (path for pattern in patterns for path in root.glob(pattern)):
        with suppress(FileNotFoundError):
            found[path] = path.stat()
    return found


def _describe(folder: Path) -> str:
    if folder.name in _CONTENTS:
        return _CONTENTS[folder.name]
    try:
        about = read_json(folder.parent / "encoder.json")
    except (OSError, DepProbeError):
        return folder.parent.name
    return f"{about['encoder']} ({about['precision']}, {folder.parent.name[:8]}) {folder.name}"


def cache_contents() -> dict[str, int]:
    """Bytes held for each encoder and layer."""
    sizes, describe = Counter[str](), cache(_describe)
    for path, status in _files(_OWN_FILES + _PARTIAL_FILES).items():
        sizes[describe(path.parent)] += status.st_size
    return dict(sorted(sizes.items()))


def trim_cache(max_bytes: int) -> int:
    """Keep the most recently used files that fit in ``max_bytes``; return the bytes freed."""
    # A young partial file may be another process's work in hand.
    abandoned, kept = time.time() - _ABANDONED_AFTER_SECONDS, 0
    doomed = {p: s.st_size for p, s in _files(_PARTIAL_FILES).items() if s.st_mtime < abandoned}
    for path, status in sorted(_files(_OWN_FILES).items(), key=lambda each: -each[1].st_mtime):
        kept += status.st_size
        if kept > max_bytes:
            doomed[path] = status.st_size
    for path in doomed:
        path.unlink(missing_ok=True)
    return sum(doomed.values())
