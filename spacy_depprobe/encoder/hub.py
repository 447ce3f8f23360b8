"""A model's files: which are needed, and fetching them from the Hugging Face hub."""

import json
from contextlib import suppress
from pathlib import Path

import huggingface_hub  # It imports each of its parts when that is first used.

from ..system.errors import DepProbeError, logger

#: In order of preference. The second is only ever read by torch's weights-only loader.
_WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")
_VOCABULARY_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
_TEXT_FILES = ("*.json", "*.txt", "*.model")


def weight_files(folder: Path) -> list[Path]:
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in _WEIGHT_FILES)), [])


def missing_part(folder: Path) -> str | None:
    if not (folder / "config.json").is_file():
        return "config.json"
    if not (weights := weight_files(folder)):
        return "weights (model.safetensors or pytorch_model.bin)"
    for index in (
        folder.glob(f"*{weights[0].suffix}.index.json") if "-of-" in weights[0].name else ()
    ):
        with suppress(ValueError, KeyError):  # The loader reports a damaged index.
            for name in json.loads(index.read_bytes())["weight_map"].values():
                if not (folder / name).is_file():
                    return str(name)
    if not any(path for pattern in _VOCABULARY_FILES for path in folder.glob(pattern)):
        return "tokenizer files"
    return None


def one_line(error: BaseException) -> str:
    """All of an error's text, since the hub gives its cause after a blank line."""
    text = " ".join(str(error).split()) or type(error).__name__
    return text if len(text) <= 600 else text[:600] + " [...]"


def _download(name: str, revision: str | None, *, cached_only: bool) -> Path:
    for weights in _WEIGHT_FILES:
        folder = huggingface_hub.snapshot_download(
            name,
            revision=revision,
            allow_patterns=[*_TEXT_FILES, weights],
            ignore_patterns=["*/*"],
            local_files_only=cached_only,
        )
        if weight_files(Path(folder)):
            break
    return Path(folder)


def _fetched_by_commit(name: str) -> Path | None:
    """Such a download is filed under no branch, so the hub's client does not find it offline."""
    try:
        repos = huggingface_hub.scan_cache_dir().repos
    except huggingface_hub.CacheNotFound:
        return None
    found = [
        (revision.last_modified, revision.snapshot_path)
        for repo in repos
        if (repo.repo_type, repo.repo_id) == ("model", name)
        for revision in repo.revisions
        if not revision.refs and missing_part(revision.snapshot_path) is None
    ]
    return max(found)[1] if found else None


def fetch(name: str, revision: str | None) -> Path:
    """The folder of a download, which is named for its commit."""
    with suppress(OSError, ValueError):  # Not downloaded yet.
        cached = _download(name, revision, cached_only=True)
        if missing_part(cached) is None:
            return cached
    try:
        return _download(name, revision, cached_only=False)
    except Exception as error:  # The hub's errors share no base class with its HTTP client's.
        if revision is None and (folder := _fetched_by_commit(name)):
            logger.warning("Cannot look up %s: using its downloaded commit %s.", name, folder.name)
            return folder
        raise DepProbeError(
            f"Cannot load the encoder {name!r}{f' at revision {revision}' if revision else ''}: "
            f"it is not a folder, not downloaded yet, and fetching it failed ({one_line(error)})"
        ) from None
