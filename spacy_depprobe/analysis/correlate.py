"""How well cheap predictors foretell a full parser's transfer scores."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy

from ..config.registry import METRICS
from ..system.errors import DepProbeError, logger
from .correlation import (
    Values,
    can_correlate,
    pearson,
    rho_difference_p,
    shuffled_taus,
    sign_flip_p,
    tau_difference_p,
    two_sided_p,
    weighted_tau,
)
from .matrices import read_matrices
from .provenance import header
from .results import check_output, save_result
from .schema import CorrelateResult, Matrix, Row

_Cell = tuple[str, str]


def _cells(*matrices: Matrix) -> list[_Cell]:
    cells = ({(source, target) for source, row in m.items() for target in row} for m in matrices)
    return sorted(set.intersection(*cells))


def _values(matrix: Matrix, cells: Sequence[_Cell]) -> Values:
    return numpy.array([matrix[source][target] for source, target in cells], dtype=float)


def _by_target(predictor: Matrix, reference: Matrix, count: int, rng: Any) -> Row:
    """A user chooses among the other languages' treebanks, so the diagonal is left out."""
    cells, targets, nulls = _cells(predictor, reference), Row(), []
    for target in sorted({target for _, target in cells}):
        own = [cell for cell in cells if cell[1] == target and cell[0] != target]
        x, y = _values(predictor, own), _values(reference, own)
        if correlation := pearson(x, y):
            targets[target] = {
                "rho": correlation["rho"],
                "tau": weighted_tau(x, y),
                "pick": own[x.argmax()][0],
                "lost": float(y.max() - y[x.argmax()]),
            }
            nulls.append(shuffled_taus(x, y, count, rng))
    if not targets:
        return {"targets": {}}
    means = {
        f"target_{name}": fmean(t[name] for t in targets.values())
        for name in ("rho", "tau", "lost")
    }
    p = two_sided_p(means["target_tau"], numpy.mean(nulls, axis=0))
    return {**means, "target_tau_p": p, "targets": targets}


def _assess(name: str, predictor: Matrix, reference: Matrix, count: int) -> Row | None:
    cells, rng = _cells(predictor, reference), numpy.random.default_rng(0)
    x, y = _values(predictor, cells), _values(reference, cells)
    if missing := sorted(set(_cells(reference)) - set(cells) - {(s, s) for s in reference}):
        logger.warning(
            "%s lacks %d of the reference's pairs, such as %s on %s.",
            name,
            len(missing),
            *missing[0],
        )
    correlation = pearson(x, y)
    if correlation is None:
        logger.warning(
            "Leaving out %s: it needs three pairs in common, with scores that vary.", name
        )
        return None
    tau = weighted_tau(x, y)
    return {
        "predictor": name,
        "pairs": len(cells),
        "rho": correlation["rho"],
        "rho_p": correlation["p"],
        "tau": tau,
        "tau_p": two_sided_p(tau, shuffled_taus(x, y, count, rng)),
        **_by_target(predictor, reference, count, rng),
    }


def _compare(
    rows: Sequence[Row], matrices: dict[str, Matrix], reference: Matrix, count: int
) -> Row:
    first, second = (matrices[row["predictor"]] for row in rows)
    cells, rng = _cells(first, second, reference), numpy.random.default_rng(0)
    a, b, y = (_values(matrix, cells) for matrix in (first, second, reference))
    gaps = [
        found["tau"] - rows[1]["targets"][target]["tau"]
        for target, found in rows[0]["targets"].items()
        if target in rows[1]["targets"]
    ]
    usable = can_correlate(a, b, y)
    return {
        "a": rows[0]["predictor"],
        "b": rows[1]["predictor"],
        "rho_p": rho_difference_p(a, b, y) if usable else None,
        "tau_p": tau_difference_p(a, b, y, count, rng) if usable else None,
        "target_tau_p": sign_flip_p(gaps, count, rng) if gaps else None,
    }


def _files_in(given: str | Path) -> list[Path]:
    path = Path(given)
    if not path.is_dir():
        return [path]
    return sorted(path.glob("transfer.json")) or sorted(path.rglob("rank.json"))


def correlate(
    reference: str | Path,
    predictors: Sequence[str | Path],
    output: str | Path | None = None,
    *,
    metric: str = "las",
    permutations: int = 1999,
    command: Sequence[str] = (),
) -> CorrelateResult:
    """``result["predictors"]``: ρ and τw over all pairs, and per target with the score lost.

    ``result["differences"]`` tests the first predictor against each of the others.
    """
    check_output(output, "correlate", [reference, *predictors])
    reference_name, truth = next(iter(read_matrices(reference, metric=metric).items()))
    matrices: dict[str, Matrix] = {}
    for given in predictors:
        for name, matrix in read_matrices(given, metric=metric).items():
            if matrices.get(name) != matrix:
                matrices[f"{name} ({given})" if name in matrices else name] = matrix
    rows = [row for name, m in matrices.items() if (row := _assess(name, m, truth, permutations))]
    if not rows:
        raise DepProbeError(
            f"No predictor has three (source, target) pairs in common with {reference}: "
            "both must use the treebank folders' names"
        )
    files = [file for given in (reference, *predictors) for file in _files_in(given)]
    # A parser without labels has no LAS, so its own metric was read.
    if files[0].suffix == ".json":
        metric = next((m for m in METRICS if reference_name.endswith(f" {m.upper()}")), metric)
    result: CorrelateResult = {
        **header("correlate", command, files),
        "reference": reference_name,
        "metric": metric,
        "permutations": permutations,
        "predictors": rows,
        "differences": [
            _compare((rows[0], row), matrices, truth, permutations) for row in rows[1:]
        ],
    }
    save_result(output, result, ({k: v for k, v in row.items() if k != "targets"} for row in rows))
    return result
