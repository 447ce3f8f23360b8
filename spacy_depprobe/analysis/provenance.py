"""What it takes to reproduce a result: the command, versions, encoders and data."""

import os
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from ..system.code import code_fingerprint
from ..system.files import checksum
from ..system.version import __version__
from .schema import Header

_LIBRARIES = ("numpy", "scipy", "spacy", "thinc", "tokenizers", "torch", "transformers")


def _text(name: str | Path) -> str:
    """A name on disk need not be UTF-8, and JSON must be."""
    return os.fsencode(name).decode(errors="backslashreplace")


def header(
    command: Sequence[str], files: Iterable[str | Path], encoders: Iterable[dict[str, object]] = ()
) -> Header:
    """The fields that every result starts with. A call from Python has no ``command``."""
    return {
        "version": __version__,
        "provenance": {
            "command": list(map(_text, command)) or None,
            "versions": {"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
            "code": code_fingerprint(),
            "data": {_text(file): checksum(Path(file)) for file in dict.fromkeys(files)},
            "encoders": list(encoders),
        },
    }
