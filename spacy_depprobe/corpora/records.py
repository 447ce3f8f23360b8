"""Files of records, one of whose fields is a document's text: JSON Lines, CSV and TSV."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any

from ..system.errors import DepProbeError
from ..system.files import MAX_LINE_CHARACTERS, Lines

_ID_FIELD = "id"
_DELIMITERS = ",;\t|"
#: A table of one column has no delimiter, and its commas may be bare.
_NO_DELIMITER = "\x1f"
#: A table's header may lie under a title and empty rows.
_LINES_TO_FIND_A_HEADER = 20
_LONGEST_HEADER = 100_000
_LINE_END = re.compile("\r\n?|\n")
_SURROGATE = re.compile("[\ud800-\udfff]")


def whole_characters(text: str) -> str:
    """A text that was cut short within an emoji ends in half of a surrogate pair."""
    return _SURROGATE.sub("\ufffd", text)


def as_text(value: object) -> str:
    """A field's value, as JSON unless it is a string or null."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _on_one_line(value: object) -> str:
    return " ".join(as_text(value).split())


@dataclass(frozen=True)
class Record:
    #: Where it starts in its file.
    line: int
    #: Its place among the file's rows, from 0, as pandas numbers them.
    index: int
    text: str
    #: All but the text.
    fields: dict[str, Any]

    def key(self, field: str) -> str | None:
        """Its own spelling of a field's name."""
        like = (name for name in self.fields if _plain(name) == _plain(field))
        return field if field in self.fields else next(like, None)

    def value(self, field: str) -> str:
        return "" if (key := self.key(field)) is None else _on_one_line(self.fields[key])

    @property
    def name(self) -> str:
        return self.value(_ID_FIELD) or str(self.line)

    def comments(self) -> list[str]:
        """Its other fields, for CoNLL-U. The prefix keeps them apart from UD's own comments."""
        id_field = self.key(_ID_FIELD)
        return [
            f"meta::{_on_one_line(name).replace('=', '_')} = {text}"
            for name, value in self.fields.items()
            if name != id_field and (text := _on_one_line(value))
        ]

    def lines(self) -> list[tuple[int, str]]:
        """As if it were a file, with a blank line after it."""
        return [(self.line, line) for line in (*_LINE_END.split(self.text), "")]


def _no_such_field(where: str, field: str, fields: Sequence[str]) -> DepProbeError:
    shown = [name[:40] for name in fields[:20]]
    return DepProbeError(f"{where}: has no field {field!r}, only {shown}; choose with --field")


def read_json_lines(lines: Lines, source: str, field: str) -> Iterator[Record]:
    for index, (number, line) in enumerate(each for each in lines if each[1].strip()):
        where = f"{source}, line {number}"
        if line.lstrip().startswith("["):
            raise DepProbeError(
                f"{where}: this is a JSON array; save it as JSON Lines, an object on each line"
            )
        try:
            fields = json.loads(line, parse_constant=lambda _: None)  # Python writes NaN.
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise DepProbeError(
                f"{where}: not one JSON object ({reason}); JSON Lines has a whole one on each line"
            ) from None
        if not isinstance(fields, dict):
            raise DepProbeError(f'{where}: expected a JSON object, such as {{"{field}": "..."}}')
        if field not in fields:
            raise _no_such_field(where, field, list(fields))
        if not isinstance(text := fields.pop(field), str | None):
            raise DepProbeError(f"{where}: {field!r} is {json.dumps(text)[:40]}, not a string")
        yield Record(number, index, whole_characters(text or ""), fields)


def _plain(name: str) -> str:
    return name.strip().casefold()


def _header(line: str, delimiter: str) -> list[str]:
    reader = csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True)
    return list(map(_plain, next(reader, [])))


def header_delimiter(line: str, field: str) -> str | None:
    """What separates the cells of a line, if there are several and one is the field's name."""
    headers = {delimiter: _header(line, delimiter) for delimiter in _DELIMITERS}
    fitting = (d for d, names in headers.items() if len(names) > 1 and _plain(field) in names)
    return next(fitting, None)


def _with_spaces(row: list[str], lines: list[str], delimiter: str) -> list[str]:
    """With the spaces that its cells start with, unless those stand before a quoted cell."""
    if not any(line.startswith(" ") or f"{delimiter} " in line for line in lines):
        return row
    with suppress(csv.Error):
        spaced = next(csv.reader(lines, delimiter=delimiter))
        if [cell.lstrip(" ") for cell in spaced] == [cell.lstrip(" ") for cell in row]:
            return spaced
    return row


def table_rows(
    lines: Lines, source: str, delimiter: str, *, keep_spaces: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each with its first line, since a quoted cell may have several. A blank one has no cells."""
    held: list[tuple[int, str]] = []

    def noted() -> Iterator[str]:
        for each in lines:
            held.append(each)
            yield each[1] if each[1].endswith(("\r", "\n")) else each[1] + "\n"

    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    reader = csv.reader(noted(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        try:
            if (row := next(reader, None)) is None:
                return
        except csv.Error as error:
            if delimiter != "\t" or len(held) > 1:
                raise DepProbeError(
                    f"{source}, line {held[0][0]}: a cell that opens with a quotation mark does "
                    f'not close with one ({error}); within such a cell, write each as ""'
                ) from None
            # Only spreadsheets quote the cells of a TSV.
            row = held[0][1].rstrip("\r\n").split("\t")
        if keep_spaces:
            row = _with_spaces(row, [line for _, line in held], delimiter)
        yield held[0][0], row if held[0][1].strip(" \r\n") else []
        held.clear()


def read_table(lines: Lines, source: str, field: str) -> Iterator[Record]:
    """CSV or TSV. The header is the first row with the field's name; it shows the delimiter."""
    first = list(islice(lines, _LINES_TO_FIND_A_HEADER))
    if not first:
        return iter(())
    for place, (_, line) in enumerate(first):
        is_alone = _header(line, _NO_DELIMITER) == [_plain(field)]
        if delimiter := _NO_DELIMITER if is_alone else header_delimiter(line, field):
            # Offsets count a text's opening spaces, unless the header shows them to be layout.
            keep = f"{delimiter} " not in line
            rows = table_rows(chain(first[place:], lines), source, delimiter, keep_spaces=keep)
            return _records(rows, source, _plain(field))
    headers = [_header(first[0][1], delimiter) for delimiter in _DELIMITERS]
    raise _no_such_field(f"{source}, line 1", field, max(headers, key=len))


def _field_names(header: Sequence[str]) -> list[str]:
    """A column with no name, or with an earlier one's, gets its number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, start=1):
        name = cell.strip() or f"column_{number}"
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def _records(rows: Iterator[tuple[int, list[str]]], source: str, field: str) -> Iterator[Record]:
    number, header = next(rows)
    names = list(map(_plain, header))
    if names.count(field) > 1:
        raise DepProbeError(f"{source}, line {number}: several columns are named {field!r}")
    while not names[-1]:
        names.pop()
    own_names = _field_names(header[: len(names)])
    text_name = own_names[names.index(field)]
    for index, (number, row) in enumerate(each for each in rows if each[1]):
        if any(map(str.strip, row[len(names) :])):
            raise DepProbeError(
                f"{source}, line {number}: has more cells than the header has names; "
                "a cell with the delimiter in it needs quotation marks around it"
            )
        if any(map(str.strip, row)):
            cells = dict(zip(own_names, chain(row, repeat("")), strict=False))
            yield Record(number, index, cells.pop(text_name), cells)
