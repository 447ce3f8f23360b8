"""How well cheap predictors foretell a full parser's transfer scores."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy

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
from .matrices import files_in, read_matrices
from .provenance import header
from .results import check_output, save_result
from .schema import METRICS, CorrelateResult, Matrix, Predictor, PredictorTest

_Cell = tuple[str, str]


def _cells(*matrices: Matrix) -> list[_Cell]:
    cells = ({(source, target) for source, row in m.items() for target in row} for m in matrices)
    return sorted(set.intersection(*cells))


def _values(matrix: Matrix, cells: Sequence[_Cell]) -> Values:
    return numpy.array([matrix[source][target] for source, target in cells], dtype=float)


def _assess(name: str, predictor: Matrix, reference: Matrix, count: int) -> Predictor | None:
    cells, rng = _cells(predictor, reference), numpy.random.default_rng(0)
    x, y = _values(predictor, cells), _values(reference, cells)
    if missing := sorted(set(_cells(reference)) - set(cells) - {(s, s) for s in reference}):
        message = "%s lacks %d of the reference's pairs, such as %s on %s."
        logger.warning(message, name, len(missing), *missing[0])
    correlation = pearson(x, y)
    if correlation is None:
        message = "Leaving out %s: it needs three pairs in common, with scores that vary."
        logger.warning(message, name)
        return None
    tau = weighted_tau(x, y)
    found: Predictor = {
        "predictor": name,
        "pairs": len(cells),
        "rho": correlation["rho"],
        "rho_p": correlation["p"],
        "tau": tau,
        "tau_p": two_sided_p(tau, shuffled_taus(x, y, count, rng)),
        "targets": {},
    }
    shuffled = []
    for target in sorted({target for _, target in cells}):
        # A user chooses among the other languages' treebanks, so the diagonal is left out.
        own = [cell for cell in cells if cell[1] == target and cell[0] != target]
        x, y = _values(predictor, own), _values(reference, own)
        if correlation := pearson(x, y):
            found["targets"][target] = {
                "rho": correlation["rho"],
                "tau": weighted_tau(x, y),
                "pick": own[x.argmax()][0],
                "lost": float(y.max() - y[x.argmax()]),
            }
            shuffled.append(shuffled_taus(x, y, count, rng))
    if targets := found["targets"].values():
        found["target_rho"] = fmean(each["rho"] for each in targets)
        found["target_tau"] = fmean(each["tau"] for each in targets)
        found["target_lost"] = fmean(each["lost"] for each in targets)
        found["target_tau_p"] = two_sided_p(found["target_tau"], numpy.mean(shuffled, axis=0))
    return found


def _compare(
    first: Predictor, second: Predictor, matrices: dict[str, Matrix], reference: Matrix, count: int
) -> PredictorTest:
    three = (matrices[first["predictor"]], matrices[second["predictor"]], reference)
    a, b, y = (_values(matrix, _cells(*three)) for matrix in three)
    gaps = [
        found["tau"] - second["targets"][target]["tau"]
        for target, found in first["targets"].items()
        if target in second["targets"]
    ]
    usable, rng = can_correlate(a, b, y), numpy.random.default_rng(0)
    return {
        "a": first["predictor"],
        "b": second["predictor"],
        "rho_p": rho_difference_p(a, b, y) if usable else None,
        "tau_p": tau_difference_p(a, b, y, count, rng) if usable else None,
        "target_tau_p": sign_flip_p(gaps, count, rng) if gaps else None,
    }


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
    files = [file for given in (reference, *predictors) for file in files_in(Path(given))]
    # A parser without labels has no LAS, so its own metric was read.
    if files[0].suffix == ".json":
        metric = next((m for m in METRICS if reference_name.endswith(f" {m.upper()}")), metric)
    result: CorrelateResult = {
        "study": "correlate",
        **header(command, files),
        "reference": reference_name,
        "metric": metric,
        "permutations": permutations,
        "predictors": rows,
        "differences": [_compare(rows[0], row, matrices, truth, permutations) for row in rows[1:]],
    }
    save_result(output, result, ({k: v for k, v in row.items() if k != "targets"} for row in rows))
    return result
