"""Reading text, and writing files so that a reader sees all of one or none of it."""

import gzip
import hashlib
import io
import json
import os
import re
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from .errors import DepProbeError

FORMAT_VERSION = 1
PARTIAL_SUFFIX = ".partial"
#: Several books. It bounds the memory that one line, cell or record of a file can take.
MAX_LINE_CHARACTERS = 10_000_000
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_GZIP = b"\x1f\x8b"
#: Each with its number in its file, and without its ending.
Lines = Iterator[tuple[int, str]]


def cache_folder() -> Path:
    chosen = os.environ.get("DEPPROBE_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("spacy-depprobe")


def source_name(path: str | Path) -> str:
    return "stdin" if str(path) == "-" else str(path)


def is_stream(path: str | Path) -> bool:
    return str(path) == "-" or (Path(path).exists() and not Path(path).is_file())


def is_gzip_name(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".gz"


def plain_suffix(path: str | Path) -> str:
    """``.txt`` for both ``a.TXT`` and ``a.txt.gz``."""
    return Path(Path(path).stem if is_gzip_name(path) else path).suffix.lower()


def read_lines(path: str | Path, *, keep_ends: bool = False) -> Lines:
    """The one way to read a user's text: UTF-8, gzipped or not. ``-`` is stdin."""
    name, is_stdin = source_name(path), str(path) == "-"
    with open(sys.stdin.fileno() if is_stdin else path, "rb", closefd=not is_stdin) as raw:
        data = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
        text = io.TextIOWrapper(data, encoding="utf-8", errors="surrogateescape", newline="")
        lines = _checked(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 2), ""), name)
        try:
            yield from lines if keep_ends else without_ends(lines)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DepProbeError(f"{name} is a damaged gzip file: {error}") from None


def without_ends(lines: Lines) -> Lines:
    return ((number, line.rstrip("\r\n")) for number, line in lines)


def _checked(lines: Iterable[str], name: str) -> Lines:
    for number, line in enumerate(lines, start=1):
        if "\0" in line or (not line.isascii() and _UNDECODED_BYTE.search(line)):
            cause = " (it has a NUL, as UTF-16 and binary files do)" if "\0" in line else ""
            raise DepProbeError(f"{name}, line {number}: not UTF-8 text{cause}; save it as UTF-8")
        if len(line.rstrip("\r\n")) > MAX_LINE_CHARACTERS:
            raise too_large(f"{name}, line {number}", "the line")
        # Files that were joined have a byte-order mark at each joint.
        yield number, line.removeprefix("\ufeff")


def too_large(where: str, what: str) -> DepProbeError:
    return DepProbeError(
        f"{where}: {what} is over the limit of {MAX_LINE_CHARACTERS:,} characters; split it"
    )


def checksum(path: Path) -> str | None:
    """Of a file, or of all that a folder holds. A stream has none."""
    if path.is_dir():
        return digest({child.name: checksum(child) for child in path.iterdir()})
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing_to(path: str | Path) -> Iterator[None]:
    """The system's errors in writing, such as a full disk, name no file or a hidden one of ours."""
    try:
        yield
    except OSError as error:
        name = str(error.filename or "")
        if error.errno and (not name or PARTIAL_SUFFIX in name or name.endswith(".depprobe")):
            error.filename = str(path)
        raise


def _partial_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:12]}{PARTIAL_SUFFIX}")


@contextmanager
def atomic_file(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path. The file or folder made there replaces ``path`` if all goes well."""
    path = Path(path)
    with writing_to(path):
        if path.exists() and not (path.is_file() or path.is_dir()):
            yield path  # A device or pipe is written to, never replaced.
            return
        partial, previous = _partial_beside(path := path.resolve()), _partial_beside(path)
        try:
            yield partial
            if not partial.is_dir():
                with partial.open("rb+") as written:
                    os.fsync(written.fileno())
            elif path.exists():
                path.rename(previous)  # No system replaces a folder in one step.
            partial.replace(path)
        finally:
            if previous.exists() and not path.exists():
                previous.rename(path)
            for leftover in filter(Path.exists, (partial, previous)):
                (shutil.rmtree if leftover.is_dir() else os.remove)(leftover)


def encoded(pieces: Iterable[str], name: str | Path) -> Iterator[bytes]:
    """As UTF-8, and gzipped for a file whose name ends in ``.gz``."""
    # A file's name need not be UTF-8. Such an escape of one is also JSON's.
    chunks = (piece.encode(errors="backslashreplace") for piece in pieces)
    return (gzip.compress(chunk, 6, mtime=0) for chunk in chunks) if is_gzip_name(name) else chunks


def write_text(path: str | Path, pieces: Iterable[str]) -> None:
    with atomic_file(path) as partial, partial.open("wb") as file:
        file.writelines(encoded(pieces, path))


def check_version(
    record: Mapping[str, object], source: str | Path, *, newest: int = FORMAT_VERSION
) -> None:
    version = record.get("format_version")
    if not isinstance(version, int):
        raise DepProbeError(f"{source} was not written by spacy-depprobe: it has no format version")
    if version > newest:
        raise DepProbeError(
            f"{source} has format version {version}, and this release reads up to "
            f"{newest}: upgrade spacy-depprobe"
        )


def write_json(path: str | Path, record: Mapping[str, object]) -> None:
    versioned = {"format_version": FORMAT_VERSION, **record}
    write_text(path, [json.dumps(versioned, ensure_ascii=False, indent=1, allow_nan=False), "\n"])


def read_json(path: str | Path) -> dict[str, Any]:
    try:
        record = json.loads("\n".join(line for _, line in read_lines(path)))
    except json.JSONDecodeError as error:
        raise DepProbeError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from None
    check_version(record if isinstance(record, dict) else {}, path)
    return dict(record)


def digest(*parts: object) -> str:
    """A short name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]
