"""A table of results, as text and as LaTeX."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from ..analysis.measurements import Estimate
from ..analysis.schema import Rows

_MACROS = str.maketrans(
    {sign: f"\\{sign}" for sign in "{}$&#_%"}
    # At the start of a row, LaTeX would read these two as part of the line break before it.
    | {"[": "{[}", "*": "{*}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"ρ": r"$\rho$", "τ": r"$\tau$", "±": r"$\pm$", "−": "$-$", "–": "--"}
    | {"↓": r"$\downarrow$", "→": r"$\rightarrow$"}
)


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""
    decimals: int = 1

    @classmethod
    def of(
        cls, records: Rows, columns: Mapping[str, str], title: str = "", decimals: int = 1
    ) -> Self:
        """``columns`` gives the heading for each key to show. A score brings its interval."""

        def cell(record: Mapping[str, object], key: str) -> object:
            value = record.get(key)
            return Estimate.of(record, key) if isinstance(value, float) else value

        rows = [[cell(record, key) for key in columns] for record in records]
        return cls(list(columns.values()), rows, title, decimals)

    @property
    def text_columns(self) -> list[bool]:
        columns = zip(*self.rows or [self.header], strict=True)
        return [any(isinstance(cell, str) for cell in column) for column in columns]


def printable(text: str) -> str:
    """Control characters in a name must not reach a terminal or a file as commands."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def format_cell(cell: object, decimals: int = 1) -> str:
    if isinstance(cell, Estimate):
        value, low, high = (format_cell(part, decimals) for part in cell)
        return value if cell.low is None else f"{value} [{low}, {high}]"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return f"{cell:,.{decimals}f}"
    if isinstance(cell, int):
        return f"{cell:,}"
    if isinstance(cell, list):
        return " ".join(format_cell(part, decimals) for part in cell)
    return "–" if cell is None else str(cell)


def _latex_cell(cell: object, decimals: int) -> str:
    text = printable(format_cell(cell, decimals))
    if not isinstance(cell, str):
        text = text.replace("-", "−")
    # Two hyphens in a name are not a dash.
    return "{}".join(part.translate(_MACROS) for part in re.split("(?<=-)(?=-)", text))


def as_latex(table: Table, caption: str) -> str:
    """A ``tabular``, for the booktabs package."""
    header, *rows = (
        " & ".join(_latex_cell(cell, table.decimals) for cell in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    columns = "".join("l" if is_text else "r" for is_text in table.text_columns)
    start = [f"% depprobe: {printable(caption)}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
    return "\n".join([*start, header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])
