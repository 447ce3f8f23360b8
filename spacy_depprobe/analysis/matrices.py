"""Source-by-target matrices from saved results and from users' CSV files."""

import csv
import math
import re
from collections.abc import Iterable
from pathlib import Path

from ..system.errors import DepProbeError, logger
from ..system.files import read_lines
from .measurements import Estimate
from .results import FORMULA_STARTS, find_results, read_result
from .schema import METRICS, Matrix, RankResult, TransferResult

_NO_VALUE = ("", "-", "–", "—", "na", "n/a", "nan")
_GROUPED_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2},[0-9]{3}")
_SUMMARY = re.compile(
    r"(?i)(grand |sub-?|macro[- ]|micro[- ])?"
    r"(totals?|sum|mean|average|avg|median|overall|std(dev)?)[.:]?( \(.*\))?"
)
_LIKE_A_NUMBER = re.compile(r"[-−+]?[.,0-9]+([eE][-+]?[0-9]+)? ?%?")
_MOST_TITLE_ROWS = 10
_Row = tuple[int, list[str]]


def _name(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def _width(cells: list[str]) -> int:
    return max(place for place, cell in enumerate(cells, start=1) if cell)


def _without_titles(rows: list[_Row]) -> list[_Row]:
    """A title has one cell, or is narrower than a row of names below it."""
    while rows and not any(rows[0][1][1:]):
        rows = rows[1:]
    for place, (_, cells) in enumerate(rows[1:_MOST_TITLE_ROWS], start=1):
        has_names = any(cell.lower() not in _NO_VALUE for cell in cells[1:])
        is_header = cells[0].lower() == "source" or not any(map(_LIKE_A_NUMBER.fullmatch, cells))
        if has_names and is_header and all(_width(c) < _width(cells) for _, c in rows[:place]):
            return rows[place:]
    return rows


def _lacks_corner(header: list[str], rows: list[_Row]) -> bool:
    """R writes no cell above its row names."""
    names = {cell.lower() for cell in header}
    return (
        bool(header[0])
        and ("source" not in names or "target" in names)
        and all(len(cells) == len(header) + 1 for _, cells in rows)
        and any(cells[-1] for _, cells in rows)
    )


def _read_rows(path: Path) -> tuple[list[_Row], str]:
    """The table's rows from its header on, and their delimiter."""
    lines = [line + "\n" for _, line in read_lines(path)]
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    if not any(delimiter in line for line in lines):
        delimiter = " "  # R's write.table
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise DepProbeError(f"{path}, line {reader.line_num}: {error}") from None
    rows = _without_titles([(number, cells) for number, cells in rows if any(cells)])
    if len(rows) < 2:
        raise DepProbeError(f"{path}: expected a header of targets and a row for each source")
    return rows, delimiter


def _number(cell: str, *, delimiter: str, where: str) -> float:
    text = cell.removesuffix("%").strip().replace("−", "-")
    if delimiter != ";" and _GROUPED_THOUSANDS.fullmatch(text):
        raise DepProbeError(f"{where}: the comma in {cell!r} is ambiguous; write a decimal point")
    try:
        if math.isfinite(value := float(text.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise DepProbeError(f"{where}: {cell!r} is not a number")


def read_csv_matrix(path: str | Path, *, metric: str) -> Matrix:
    """Sources down and targets across; or the columns ``source``, ``target`` and a score."""
    ((_, header), *rows), delimiter = _read_rows(Path(path))
    if _lacks_corner(header, rows):
        logger.warning("%s: the header is a cell short, so %r heads column 2.", path, header[0])
        header = ["", *header]
    columns, matrix, summaries = [cell.lower() for cell in header], Matrix(), set[str]()
    is_long = "source" in columns and "target" in columns
    names = columns.index("source") if "source" in columns else 0
    scores = [name for name in columns if name not in ("source", "target", "")]
    if is_long and metric not in scores and len(scores) != 1:
        raise DepProbeError(f"{path}: expected one score column, or one named {metric}")
    for number, cells in rows:
        where = f"{path}, line {number}"
        if any(cells[len(header) :]) or any(header[len(cells) :]):
            raise DepProbeError(f"{where}: {len(cells)} cells, but the header has {len(header)}")
        entries = [(cells[names], *pair) for pair in zip(header, cells, strict=False)]
        del entries[names]
        if is_long:
            wanted = ("source", "target", metric if metric in scores else scores[0])
            source, target, cell = (cells[columns.index(name)] for name in wanted)
            entries = [(source, target, cell)]
        for source, target, cell in (
            entry for entry in entries if entry[2].lower() not in _NO_VALUE
        ):
            if found := set(filter(_SUMMARY.fullmatch, (source, target))):
                summaries |= found
                continue
            row = matrix.setdefault(_name(source), {})
            if not source or not target:
                raise DepProbeError(f"{where}: {cell!r} has no source or no target")
            if _name(target) in row:
                raise DepProbeError(f"{where}: {source} on {target} is given twice")
            row[_name(target)] = _number(cell, delimiter=delimiter, where=where)
    if summaries:
        logger.warning("%s: leaving out the summary %s.", path, ", ".join(sorted(summaries)))
    return matrix


def files_in(path: Path) -> list[Path]:
    """A folder stands for its ``transfer`` result, or else for all the ``rank`` results in it."""
    if not path.is_dir():
        return [path]
    return list(path.glob("transfer.json")) or find_results(path, "rank")


def _from_rankings(results: Iterable[RankResult]) -> Matrix:
    matrix, targets = Matrix(), set()
    for result in results:
        if (target := result["target"]) in targets:
            logger.warning("%s is ranked more than once: reading the first result found.", target)
            continue
        targets.add(target)
        for row in result["ranking"]:
            matrix.setdefault(str(row["source"]), {})[target] = Estimate.of(row, "score").value
    return matrix


def _from_transfer(result: TransferResult, metric: str) -> dict[str, Matrix]:
    parser, own = result["parser"], result["metric"]
    if own == "las" or metric in ("uas", "uuas"):
        own = next((each for each in METRICS if each == metric), own)
    matrices = {f"{parser} {own.upper()}": result[own]}
    if result.get("agreement"):
        matrices[f"{parser} agreement"] = result["agreement"]
    for kind, angles in result["angles"].items():
        negated = {s: {t: -angle for t, angle in row.items()} for s, row in angles.items()}
        matrices[f"{parser} {kind} angle"] = negated
    return matrices | ({"lang2vec": result["lang2vec"]} if result["lang2vec"] else {})


def read_matrices(path: str | Path, *, metric: str) -> dict[str, Matrix]:
    """Every predictor in a CSV file, a ``transfer`` result or a folder of ``rank`` results.

    The parser's own scores come first. Higher means better, so angles are negated.
    """
    path = Path(path)
    if not path.is_dir() and path.suffix.lower() != ".json":
        return {path.stem: read_csv_matrix(path, metric=metric)}
    results = [read_result(file) for file in files_in(path)]
    if not results:
        raise DepProbeError(f"{path} holds neither transfer.json nor any rank.json")
    if (first := results[0])["study"] == "transfer":
        return _from_transfer(first, metric)
    if not path.is_dir():
        raise DepProbeError(f"{path} is not the result of `depprobe transfer`")
    return {path.absolute().name: _from_rankings(r for r in results if r["study"] == "rank")}
