"""Writing a table with a row for each word: CSV, TSV, JSON Lines or Parquet."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from ..system.errors import DepProbeError, logger, missing_extra
from ..system.files import is_gzip_name, plain_suffix, writing_to
from ..system.outputs import Output
from ..treebank.chunks import chunked
from .entries import COLUMNS, Entry
from .formats import FORMAT_OF_SUFFIX
from .records import as_text

#: Each column's name and type.
Header = dict[str, type]
Batches = Iterable[list[Sequence[Any]]]
#: Rows are written about so many characters at a time.
_BATCH_CHARACTERS = 4_000_000
#: Quotes before the sign count too, so that taking one off always gives the text back.
_FORMULA = re.compile(r"['\s]*[-=+@－＝＋＠]")
_HARMLESS = re.compile(r"-[0-9.,]*")


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value):
        return "'" + value
    return value


def _write_delimited(output: Output, header: Header, batches: Batches, **dialect: Any) -> None:
    def text_of(rows: Iterable[Iterable[Any]]) -> str:
        text = io.StringIO()
        csv.writer(text, **dialect).writerows(map(_spreadsheet_cell, row) for row in rows)
        return text.getvalue()

    # Without a byte-order mark, Excel takes the file for another encoding.
    output.write_text(chain(["\ufeff" + text_of([header])], map(text_of, batches)))


def _write_json_lines(output: Output, header: Header, batches: Batches) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    output.write_text(
        "".join(encode(dict(zip(header, row, strict=True))) + "\n" for row in rows)
        for rows in batches
    )


def _write_parquet(output: Output, header: Header, batches: Batches) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    types = {str: "string", int: "int64", float: "float64", bool: "bool"}
    schema = pyarrow.schema([(name, types[kind]) for name, kind in header.items()])
    with output.writing() as path, path.open("wb") as file, ParquetWriter(file, schema) as writer:
        for rows in batches:
            writer.write_table(pyarrow.table(list(zip(*rows, strict=True)), schema=schema))


_WRITERS: dict[str, Callable[[Output, Header, Batches], None]] = {
    # Some spreadsheets also split at semicolons, but not within quotation marks.
    "csv": partial(_write_delimited, quoting=csv.QUOTE_NONNUMERIC),
    "tsv": partial(_write_delimited, delimiter="\t"),
    "jsonl": _write_json_lines,
    "Parquet": _write_parquet,
}


def table_format(path: str | Path | None) -> str | None:
    """That of the table that an output's name asks for, if any. It raises if none can be made."""
    name = FORMAT_OF_SUFFIX.get(plain_suffix(path or ""))
    if name == "Parquet" and is_gzip_name(path or ""):
        raise DepProbeError(f"Parquet is compressed already: leave .gz out of {path}")
    if name == "Parquet" and not find_spec("pyarrow"):
        raise missing_extra("parquet", "Writing Parquet")
    return name if name in _WRITERS else None


def _types_that_hold(value: object) -> set[type]:
    if value is None:
        return {bool, int, float}
    if isinstance(value, bool | float):
        return {type(value)}
    if isinstance(value, int) and abs(value) < 2**63:
        return {int, float} if abs(value) <= 2**53 else {int}
    return set()


class _Columns:
    """Those that some entry has. A field is text, unless another type holds all its values."""

    def __init__(self) -> None:
        self._types: dict[str, set[type]] = {}
        self._filled, self._ours = set[str](), {"sentence"}

    def add(self, entry: Entry) -> None:
        self._ours.update(entry["about"], *entry["sentences"])
        for name, value in entry["fields"].items():
            types = _types_that_hold(value)
            self._types[name] = self._types.get(name, types) & types
            if value is not None:
                self._filled.add(name)

    def fields(self) -> Header:
        return {
            name: next((t for t in (bool, int, float) if t in types and name in self._filled), str)
            for name, types in self._types.items()
        }

    def ours(self) -> list[str]:
        return [name for name in COLUMNS if name in self._ours]


def _header(fields: Header, ours: Iterable[str]) -> Header:
    """A field keeps its name, and a column of ours gives way. Databases ignore case."""
    header, taken = dict(fields), set(map(str.casefold, fields))
    for name in ours:
        free = name
        while free in taken:
            free = f"parsed_{free}"
        if free != name:
            logger.warning("The records have a field %r, so the parse's is named %r.", name, free)
        header[free] = COLUMNS[name]
    return header


def _rows(
    entries: Iterable[Entry], fields: Header, ours: Sequence[str], *, keeps_types: bool
) -> Iterator[tuple[int, Sequence[Any]]]:
    """Each with a guess at its size. A record with no words has one row."""
    document, number = None, 0
    for entry in entries:
        about, cells = entry["about"], list(map(entry["fields"].get, fields))
        if not keeps_types:
            typed = zip(cells, fields.values(), strict=True)
            cells = [as_text(x) if kind is str and x is not None else x for x, kind in typed]
        size = len(str(cells)) + 10 * len(ours)
        if document != (document := (about.get("file"), about.get("record"))):
            number = 0
        if not entry["sentences"]:
            yield size, (*cells, *map(about.get, ours))
        for words in entry["sentences"]:
            number += 1
            same = {**about, "sentence": number}
            columns = (words.get(name) or repeat(same.get(name)) for name in ours)
            yield from ((size, (*cells, *row)) for row in zip(*columns, strict=False))


def write_table(pieces: Iterable[str], output: Output) -> None:
    """``pieces`` are whole lines of entries. They wait on disk until every column is known."""
    name, columns = table_format(output.path), _Columns()
    folder = output.path.parent
    folder.mkdir(parents=True, exist_ok=True)
    with writing_to(output.path), TemporaryFile(dir=folder) as waiting:
        for piece in pieces:
            waiting.write(lines := piece.encode())
            for line in lines.splitlines():
                columns.add(json.loads(line))
        waiting.seek(0)
        fields, ours = columns.fields(), columns.ours()
        rows = _rows(map(json.loads, waiting), fields, ours, keeps_types=name == "jsonl")
        batches = chunked(rows, words=_BATCH_CHARACTERS, size=lambda each: each[0])
        write = _WRITERS[str(name)]
        write(output, _header(fields, ours), ([row for _, row in some] for some in batches))
