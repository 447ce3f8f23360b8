"""How well cheap predictors foretell a full parser's transfer scores."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy

from ..system.errors import DepProbeError, logger
from . import correlation
from .correlation import Values, pearson, weighted_tau
from .matrices import files_in, read_matrices
from .results import check_output, header, save_result
from .schema import METRICS, CorrelateResult, Matrix, Record


class _Assessed(NamedTuple):
    row: Record
    matrix: Matrix
    #: τw for each target.
    taus: dict[str, float]


def _cells(*matrices: Matrix) -> list[tuple[str, str]]:
    """The pairs of a source and a target that they all have."""
    cells = ({(source, target) for source, row in m.items() for target in row} for m in matrices)
    return sorted(set.intersection(*cells))


def _values(cells: Sequence[tuple[str, str]], *matrices: Matrix) -> Values:
    return numpy.array([[m[source][target] for source, target in cells] for m in matrices], float)


def _assess(name: str, predictor: Matrix, reference: Matrix, count: int) -> _Assessed | None:
    cells, rng = _cells(predictor, reference), numpy.random.default_rng(0)
    if missing := sorted(set(_cells(reference)) - set(cells) - {(s, s) for s in reference}):
        message = "%s lacks %d of the reference's pairs, such as %s on %s."
        logger.warning(message, name, len(missing), *missing[0])
    x, y = _values(cells, predictor, reference)
    if not (linear := pearson(x, y)):
        message = "Leaving out %s: it needs three pairs in common, with scores that vary."
        logger.warning(message, name)
        return None
    tau, null = weighted_tau(x, y), correlation.shuffled_taus(x, y, count, rng)
    row: Record = {"predictor": name, "pairs": len(cells), "rho": linear["rho"]}
    row |= {"rho_p": linear["p"], "tau": tau, "tau_p": correlation.two_sided_p(tau, null)}
    targets, picks, nulls = {}, {}, []
    for target in sorted({target for _, target in cells}):
        # A user chooses among the other languages' treebanks, so the diagonal is left out.
        own = [cell for cell in cells if cell[1] == target and cell[0] != target]
        x, y = _values(own, predictor, reference)
        if linear := pearson(x, y):
            picks[target], lost = own[x.argmax()][0], float(y.max() - y[x.argmax()])
            targets[target] = {"rho": linear["rho"], "tau": weighted_tau(x, y), "lost": lost}
            nulls.append(correlation.shuffled_taus(x, y, count, rng))
    row["targets"] = {target: {**targets[target], "pick": pick} for target, pick in picks.items()}
    taus = {target: each["tau"] for target, each in targets.items()}
    if targets:
        for key in ("rho", "tau", "lost"):
            row[f"target_{key}"] = fmean(each[key] for each in targets.values())
        row["target_tau_p"] = correlation.two_sided_p(fmean(taus.values()), numpy.mean(nulls, 0))
    return _Assessed(row, predictor, taus)


def _compare(first: _Assessed, second: _Assessed, reference: Matrix, count: int) -> Record:
    three = first.matrix, second.matrix, reference
    a, b, y = _values(_cells(*three), *three)
    gaps = [tau - second.taus[name] for name, tau in first.taus.items() if name in second.taus]
    usable, rng = correlation.can_correlate(a, b, y), numpy.random.default_rng(0)
    return {
        "a": first.row["predictor"],
        "b": second.row["predictor"],
        "rho_p": correlation.rho_difference_p(a, b, y) if usable else None,
        "tau_p": correlation.tau_difference_p(a, b, y, count, rng) if usable else None,
        "target_tau_p": correlation.sign_flip_p(gaps, count, rng) if gaps else None,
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
    found = list(filter(None, (_assess(n, m, truth, permutations) for n, m in matrices.items())))
    if not found:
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
        "predictors": [each.row for each in found],
        "differences": [_compare(found[0], each, truth, permutations) for each in found[1:]],
    }
    save_result(output, result, result["predictors"])
    return result
