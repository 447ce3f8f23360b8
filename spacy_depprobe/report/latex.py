"""A table as a LaTeX ``tabular``, for the booktabs package."""

import re

from .tables import Table, format_cell, printable

_MACROS = str.maketrans(
    {sign: f"\\{sign}" for sign in "{}$&#_%"}
    # At the start of a row, LaTeX would read these two as part of the line break before it.
    | {"[": "{[}", "*": "{*}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"ρ": r"$\rho$", "τ": r"$\tau$", "±": r"$\pm$", "−": "$-$", "–": "--"}
    | {"↓": r"$\downarrow$", "→": r"$\rightarrow$"}
)


def _cell(cell: object, decimals: int) -> str:
    text = printable(format_cell(cell, decimals))
    if not isinstance(cell, str):
        text = text.replace("-", "−")
    # Two hyphens in a name are not a dash.
    return "{}".join(part.translate(_MACROS) for part in re.split("(?<=-)(?=-)", text))


def as_latex(table: Table, caption: str) -> str:
    header, *rows = (
        " & ".join(_cell(cell, table.decimals) for cell in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    columns = "".join("l" if is_text else "r" for is_text in table.text_columns)
    start = [f"% depprobe: {printable(caption)}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
    return "\n".join([*start, header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])
