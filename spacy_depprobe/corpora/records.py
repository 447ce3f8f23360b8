"""Files of records, one of whose fields is a document's text: JSON Lines, CSV and TSV."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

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


@dataclass(frozen=True)
class Record:
    #: Where it starts in its file.
    line: int
    text: str
    id: str = ""

    @property
    def name(self) -> str:
        return " ".join(self.id.split()) or str(self.line)

    def lines(self) -> list[tuple[int, str]]:
        """As if it were a file, with a blank line after it."""
        return [(self.line, line) for line in (*_LINE_END.split(self.text), "")]


def _no_such_field(where: str, field: str, fields: Sequence[str]) -> DepProbeError:
    shown = [name[:40] for name in fields[:20]]
    return DepProbeError(f"{where}: has no field {field!r}, only {shown}; choose with --field")


def read_json_lines(lines: Lines, source: str, field: str) -> Iterator[Record]:
    for number, line in (each for each in lines if each[1].strip()):
        where = f"{source}, line {number}"
        if line.lstrip().startswith("["):
            raise DepProbeError(
                f"{where}: this is a JSON array; save it as JSON Lines, an object on each line"
            )
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise DepProbeError(
                f"{where}: not one JSON object ({reason}); JSON Lines has a whole one on each line"
            ) from None
        if not isinstance(fields, dict):
            raise DepProbeError(f'{where}: expected a JSON object, such as {{"{field}": "..."}}')
        if field not in fields:
            raise _no_such_field(where, field, list(fields))
        text, name = ("" if fields.get(key) is None else fields[key] for key in (field, _ID_FIELD))
        if not isinstance(text, str):
            raise DepProbeError(f"{where}: {field!r} is {json.dumps(text)[:40]}, not a string")
        # A text that was cut short within an emoji ends in half of a surrogate pair.
        yield Record(number, _SURROGATE.sub("\ufffd", text), str(name))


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


def table_rows(lines: Lines, source: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each with its first line, since a quoted cell may have several."""
    held: list[tuple[int, str]] = []

    def noted() -> Iterator[str]:
        for each in lines:
            held.append(each)
            yield each[1] + "\n"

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
            row = held[0][1].split("\t")  # Only spreadsheets quote the cells of a TSV.
        yield held[0][0], row
        held.clear()


def read_table(lines: Lines, source: str, field: str) -> Iterator[Record]:
    """CSV or TSV. The header is the first row with the field's name; it shows the delimiter."""
    first = list(islice(lines, _LINES_TO_FIND_A_HEADER))
    if not first:
        return iter(())
    for place, (_, line) in enumerate(first):
        is_alone = _header(line, _NO_DELIMITER) == [_plain(field)]
        if delimiter := _NO_DELIMITER if is_alone else header_delimiter(line, field):
            rows = table_rows(chain(first[place:], lines), source, delimiter)
            return _records(rows, source, _plain(field))
    headers = [_header(first[0][1], delimiter) for delimiter in _DELIMITERS]
    raise _no_such_field(f"{source}, line 1", field, max(headers, key=len))


def _records(rows: Iterator[tuple[int, list[str]]], source: str, field: str) -> Iterator[Record]:
    number, header = next(rows)
    names = list(map(_plain, header))
    if names.count(field) > 1:
        raise DepProbeError(f"{source}, line {number}: several columns are named {field!r}")
    while not names[-1]:
        names.pop()
    for number, row in rows:
        if any(map(str.strip, row[len(names) :])):
            raise DepProbeError(
                f"{source}, line {number}: has more cells than the header has names; "
                "a cell with the delimiter in it needs quotation marks around it"
            )
        if any(map(str.strip, row)):
            cells = dict(zip(names, row, strict=False))
            yield Record(number, cells.get(field, ""), cells.get(_ID_FIELD, ""))
