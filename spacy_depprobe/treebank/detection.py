"""Telling CoNLL-U from plain text."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

Lines = Iterator[tuple[int, str]]
_SUFFIXES = (".conllu", ".conll")
#: Loose on purpose: a broken first row should get the reader's error, not be parsed as prose.
_FIRST_ROW = re.compile(
    r"(1|1-[0-9]+|0\.1)((\t[^\t]*){5,}|( +\S+){5} +([0-9]+|_) +\S+ +\S*[_:]\S* +\S+ *)"
)
_STANDARD_COMMENT = re.compile(r"# *(sent_id|text) *=|# *new(doc|par)\b")


def looks_like_conllu(path: str | Path, lines: Lines, declared: str | None) -> tuple[bool, Lines]:
    """Decide by the file's suffix or its first row, and give back the lines read to do so."""
    if declared is not None or Path(path).suffix.lower() in _SUFFIXES:
        return declared != "text", lines
    seen = []
    for number, line in lines:
        seen.append((number, line))
        if _STANDARD_COMMENT.match(line) or (line.strip() and not line.startswith("#")):
            return bool(line.startswith("#") or _FIRST_ROW.fullmatch(line)), chain(seen, lines)
    return False, iter(seen)
