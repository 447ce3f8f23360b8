"""Reading a user's lexicon: a table of forms, lemmas and perhaps tags."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from ..system.errors import DepProbeError
from ..system.files import read_lines, source_name
from ..treebank.characters import composed, plain_form
from ..treebank.labels import UD_TAGS
from ..treebank.lexicon import ANY_TAG, UserLexicon
from ..treebank.trees import BLANK
from .records import table_rows

_COLUMNS = {"form": "form", "word": "form", "token": "form", "lemma": "lemma"}
_COLUMNS |= {"upos": "upos", "pos": "upos", "tag": "upos"}
_UNNAMED = ("form", "lemma", "upos")
#: A header may lie under a title and empty rows.
_FIRST_LINES, _LONGEST_SAMPLE = 50, 10_000
#: A comment, or the line that tells a spreadsheet the delimiter.
_NO_ENTRY = re.compile(r"\s*#( |$)|sep=.$")
Row = tuple[int, list[str]]


def _delimiter(lines: Sequence[tuple[int, str]]) -> str:
    """The one that most lines have. A word is likelier to hold a comma than any of the others."""
    sample = [line[:_LONGEST_SAMPLE] for _, line in lines[:_FIRST_LINES]]
    return max(
        "\t;|,",
        key=lambda d: sum(len(next(csv.reader([line], delimiter=d), [])) > 1 for line in sample),
    )


def _header(rows: Sequence[Row]) -> tuple[Sequence[str], Sequence[Row]]:
    """Each column's name, and the rows of entries."""
    for place, (_, cells) in enumerate(rows[:_FIRST_LINES]):
        names = [_COLUMNS.get(cell.casefold(), "") for cell in cells]
        if {"form", "lemma"} <= set(names):
            return names, [row for row in rows[place + 1 :] if row[1] != cells]
    return _UNNAMED, rows


def _entry(names: Sequence[str], cells: Sequence[str], where: str) -> tuple[str, str, str]:
    if any(cells[len(names) :]):
        raise DepProbeError(
            f"{where}: has more than {len(names)} cells. To have other columns, "
            "give the file a header that names form, lemma and upos"
        )
    named = dict(reversed(list(zip(names, cells, strict=False))))
    form, lemma, tag = (named.get(name, "") for name in _UNNAMED)
    if not form or not lemma:
        raise DepProbeError(
            f"{where}: expected a form and its lemma with a tab or a comma between them, "
            f"not {' '.join(cells).strip()[:60]!r}"
        )
    if tag not in (ANY_TAG, BLANK) and tag.upper() not in UD_TAGS:
        raise DepProbeError(f"{where}: the tag {tag[:20]!r} is none of {' '.join(UD_TAGS)}")
    return plain_form(form), ANY_TAG if tag == BLANK else tag.upper(), composed(lemma)


def read_lexicon(path: str | Path) -> UserLexicon:
    source = source_name(path)
    try:
        lines = [each for each in read_lines(path) if not _NO_ENTRY.match(each[1])]
    except OSError as error:
        raise DepProbeError(f"Cannot read the lexicon {source}: {error.strerror}") from None
    rows = table_rows(iter(lines), source, _delimiter(lines))
    # A lemma goes into a CoNLL-U cell, which holds no tab or line break.
    tidy = [(number, [" ".join(cell.split()) for cell in cells]) for number, cells in rows]
    names, tidy_rows = _header([row for row in tidy if any(row[1])])
    entries: dict[str, dict[str, str]] = {}
    for number, cells in tidy_rows:
        form, tag, lemma = _entry(names, cells, where := f"{source}, line {number}")
        if (earlier := entries.setdefault(form, {}).setdefault(tag, lemma)) != lemma:
            raise DepProbeError(
                f"{where}: {form!r} has the lemma {earlier!r} in an earlier line, and {lemma!r} "
                "here. Remove one, or give them different tags"
            )
    if not entries:
        raise DepProbeError(f"The lexicon {source} has no entries")
    return UserLexicon(entries)
