"""Results on stdout."""

import json
from collections.abc import Sequence

from ..report.tables import Table, format_cell, printable


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=1))


def _print_table(table: Table) -> None:
    rows = [
        [printable(format_cell(cell, table.decimals)) for cell in row]
        for row in (table.header, *table.rows)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if table.title:
        print(printable(table.title))
    for row in rows:
        cells = zip(row, widths, table.text_columns, strict=True)
        print("  ".join(c.ljust(w) if left else c.rjust(w) for c, w, left in cells).rstrip())


def print_tables(tables: Sequence[Table], *conclusions: str) -> None:
    for index, table in enumerate(tables):
        if index:
            print()
        _print_table(table)
    for conclusion in filter(None, conclusions):
        print(f"\n{printable(conclusion)}")


def print_answer(record: object, *tables: Table, note: str = "", as_json: bool) -> None:
    if as_json:
        print_json(record)
    else:
        print_tables(tables, note)
