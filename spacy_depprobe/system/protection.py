"""Refusing to write over an input, or over a file of another kind."""

import os
import re
from collections.abc import Iterable
from enum import Enum
from pathlib import Path

from .errors import DepProbeError
from .files import unzipped

_BYTES_TO_TELL_A_KIND = 1 << 20


class Kind(Enum):
    """What the commands write: its name in messages, and how such a file starts."""

    CONLLU = "CoNLL-U", rb"(\xef\xbb\xbf)?(#[^\n]*\n|\s)*[0-9][-.0-9]*(\t[^\t\n]*){9}(\n|\Z)"
    RESULT = "a saved result", rb'(\xef\xbb\xbf)?\s*\{\s*"format_version"'
    TABLE = "a saved result's table", rb"\xef\xbb\xbf[^\n]*,"
    HTML = "a depprobe report", rb"(?is)<!doctype html>.{0,500}<title>[^<]*depprobe"
    PNG = "a PNG figure", rb"\x89PNG"
    SVG = "an SVG figure", rb"<\?xml[^>]*>\s*<!DOCTYPE svg"
    TEX = "a depprobe table", rb"% depprobe"
    PDF = "a PDF figure", rb"%PDF"


def require_file_name(output: str | Path) -> None:
    path = Path(output)
    if path.is_dir() or str(output).endswith(("/", os.sep)):
        raise DepProbeError(f"{output} names a folder, and this output is one file: give its name")
    if blocking := next((p for p in path.parents if p.is_file()), None):
        raise DepProbeError(f"Cannot write {path}: {blocking} is a file, not a folder")


def protect_other_kinds(output: str | Path, kind: Kind) -> None:
    """For the files that we name, in a folder of results. Call it before slow work."""
    require_file_name(output)
    path, (name, start) = Path(output), kind.value
    if not path.is_file():
        return
    with unzipped(path.absolute()) as existing:
        first_bytes = existing.read(_BYTES_TO_TELL_A_KIND)
    if first_bytes.strip() and not re.match(start, first_bytes):
        raise DepProbeError(
            f"{path} exists and is not {name}, so it is not replaced: "
            "choose another path, or delete it"
        )


def protect_inputs(output: str | Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse to write over an input, or over a folder that holds one."""
    if not Path(output).exists():
        return
    for given in (Path(path) for path in inputs if path and Path(path).exists()):
        if any(place.samefile(output) for place in (given, *given.resolve().parents)):
            raise DepProbeError(
                f"Writing {output} would destroy the input {given}: choose another path"
            )
