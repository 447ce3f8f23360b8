"""Which format a file is in: by its suffix, or else by how it starts."""

import re
from itertools import chain
from pathlib import Path

from ..system.errors import DepProbeError, logger
from ..system.files import (
    MAX_LINE_CHARACTERS,
    Lines,
    plain_suffix,
    read_lines,
    source_name,
    without_ends,
)
from .records import header_delimiter, read_json_lines, read_table

TEXT, CONLLU = "text", "conllu"
RECORD_READERS = {"jsonl": read_json_lines, "csv": read_table, "tsv": read_table}
FORMATS = (TEXT, CONLLU, *RECORD_READERS)
#: Those that are not among :data:`FORMATS` are known only to be refused by name.
_SUFFIXES = {
    CONLLU: ".conllu .conll .conllup",
    "jsonl": ".jsonl .ndjson .json",
    "csv": ".csv",
    "tsv": ".tsv .tab",
    "HTML": ".html .htm .xhtml",
    "XML": ".xml",
    "RTF": ".rtf",
    "PDF": ".pdf",
    "a word processor's file": ".docx .doc .odt",
    "a workbook": ".xlsx .xls .ods",
    "a presentation": ".pptx .ppt .odp",
    "an e-book": ".epub",
    "an image": ".png .jpg .jpeg .gif .tif .tiff .webp",
    "Parquet": ".parquet",
    "an archive": ".zip .tar .tgz .bz2 .xz .zst .7z",
}
FORMAT_OF_SUFFIX = {suffix: name for name, some in _SUFFIXES.items() for suffix in some.split()}
#: Loose on purpose: a broken first row should get the reader's error, not be parsed as prose.
_FIRST_ROW = re.compile(
    r"(1|1-[0-9]+|0\.1)((\t[^\t]*){3,}|( +\S+){5} +([0-9]+|_) +\S+ +\S*[_:]\S* +\S+ *)$"
)
_STARTS = {
    CONLLU: rf"# *(sent_id|text|global\.columns) *=|# *new(doc|par)\b|{_FIRST_ROW.pattern}",
    "jsonl": r'(\[\s*)?\{\s*"[^"]*"\s*:|(\[\s*)?\{$|\[$|\[\s*".*"\s*\]$',
    "HTML": r"(?i)<(!doctype html|html|head|body|div|p|h[1-6])[\s>]",
    "XML": r"<\?xml",
    "RTF": r"\{\\rtf",
    "PDF": "%PDF-",
}
#: A word and its tags, as in CoNLL-2003. A few such lines in a row are no prose.
_TAGGED_WORD, _TAGGED_LINES = re.compile(r"\S+(\t\S+){1,3}"), 3


def _prose(lines: Lines, source: str, start: int) -> Lines:
    """Lines that were taken for text, which raise an error if CoNLL-U follows among them."""
    tagged = 0
    for number, line in lines:
        tagged = tagged + 1 if _TAGGED_WORD.fullmatch(line) else 0
        if tagged == _TAGGED_LINES and number == start + tagged - 1:
            logger.warning(
                "%s starts with columns, and is read as text, every column as a word. "
                "If it has a word a line, save it as CoNLL-U.",
                source,
            )
        if _FIRST_ROW.match(line):
            raise DepProbeError(
                f"{source}, line {start}: this is text, but line {number} is a row of CoNLL-U; "
                "remove the text or start its lines with #, or give --format text"
            )
        yield number, line


def _by_its_start(lines: Lines, source: str, field: str) -> tuple[str, Lines]:
    seen, size, number = [], 0, 1
    for number, line in lines:
        seen.append((number, line))
        line = line.rstrip("\r\n")
        for name, start in _STARTS.items():
            if re.match(start, line.strip(" ")):
                return name, chain(seen, lines)
        # Prose has a space after its commas, as in "Images, text, and more".
        if (delimiter := header_delimiter(line, field)) and f"{delimiter} " not in line:
            return "csv", chain(seen, lines)
        size += len(line) + 100
        if (line.strip() and not line.startswith("#")) or size > MAX_LINE_CHARACTERS:
            break
    return TEXT, _prose(without_ends(chain(seen, lines)), source, number)


def open_format(path: str | Path, declared: str | None, field: str) -> tuple[str, Lines]:
    """One of :data:`FORMATS`, and the file's lines. A table's keep their ends, for its cells."""
    lines = read_lines(path, keep_ends=True)
    name = declared or FORMAT_OF_SUFFIX.get(plain_suffix(path))
    if name is None:
        name, lines = _by_its_start(lines, source_name(path), field)
    if name not in FORMATS:
        raise DepProbeError(
            f"{source_name(path)} is {name}, which is not read: save it as plain text or CSV. "
            "To parse it as it is, give --format text"
        )
    return name, lines if name in ("csv", "tsv") else without_ends(lines)
