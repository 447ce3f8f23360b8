"""Correlations and their tests. A statistic that the data cannot give is None."""

from collections.abc import Sequence

import numpy
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import stats

from .schema import Scores

Values = NDArray[numpy.float64]
_CELLS_AT_ONCE = 1 << 22


def can_correlate(*series: Values) -> bool:
    return all(len(values) >= 3 and numpy.ptp(values) > 0 for values in series)


def pearson(x: Values, y: Values) -> Scores | None:
    if not can_correlate(x, y):
        return None
    found = stats.pearsonr(x, y)
    return {"rho": float(found.statistic), "p": float(found.pvalue)}


def _top_weighted_tau(x: Values, y: Values) -> Values:
    """Kendall's τ with a pair weighted by 1/(1 + rank) of each end, ranked by x and then y."""
    weight = 1 / (1 + numpy.lexsort((-y, -x), axis=-1).argsort(axis=-1))
    of_x, of_y = (numpy.sign(v[:, :, None] - v[:, None, :]).astype(numpy.int8) for v in (x, y))
    both, only_x, only_y = (
        ((a * b).sum(axis=2) * weight).sum(axis=1)
        for a, b in ((of_x, of_y), (of_x, of_x), (of_y, of_y))
    )
    taus: Values = both / numpy.sqrt(numpy.maximum(only_x * only_y, 1e-300))
    return taus


def weighted_taus(rows: Values, y: Values) -> Values:
    """Vigna's τw, as scipy's ``weightedtau``, of each row with ``y``."""
    if len(y) > 100:
        return numpy.nan_to_num([stats.weightedtau(row, y).statistic for row in rows])
    # For short rows, one call to scipy for each of a thousand permutations is the whole cost.
    parts = numpy.array_split(rows, 1 + rows.size * len(y) // _CELLS_AT_ONCE)
    pairs = ((part, numpy.broadcast_to(y, part.shape)) for part in parts)
    return numpy.concatenate(
        [(_top_weighted_tau(a, b) + _top_weighted_tau(b, a)) / 2 for a, b in pairs]
    )


def weighted_tau(x: Values, y: Values) -> float:
    return float(weighted_taus(x[None], y)[0])


def two_sided_p(observed: float, null: Values) -> float:
    return float((1 + (numpy.abs(null) >= abs(observed) - 1e-12).sum()) / (1 + len(null)))


def shuffled_taus(x: Values, y: Values, count: int, rng: Generator) -> Values:
    return weighted_taus(rng.permuted(numpy.tile(x, (count, 1)), axis=1), y)


def rho_difference_p(a: Values, b: Values, y: Values) -> float | None:
    """Williams's test that two predictors of the same ``y`` correlate equally with it."""
    n, correlations = len(y), numpy.asarray(numpy.corrcoef([a, b, y]))
    ab, ay, by = correlations[0, 1], correlations[0, 2], correlations[1, 2]
    if n < 4:
        return None
    variance = (
        2 * (n - 1) / (n - 3) * numpy.linalg.det(correlations) + (ay + by) ** 2 / 4 * (1 - ab) ** 3
    )
    t = (ay - by) * numpy.sqrt((n - 1) * max(0, 1 + ab) / max(variance, 1e-12))
    return float(2 * stats.t.sf(abs(t), n - 3))


def tau_difference_p(a: Values, b: Values, y: Values, count: int, rng: Generator) -> float:
    """A permutation test that swaps the two predictors' ranks, pair by pair."""
    a, b = stats.rankdata(a), stats.rankdata(b)
    swap = rng.random((count, len(y))) < 0.5
    null = weighted_taus(numpy.where(swap, b, a), y) - weighted_taus(numpy.where(swap, a, b), y)
    return two_sided_p(weighted_tau(a, y) - weighted_tau(b, y), null)


def sign_flip_p(differences: Sequence[float], count: int, rng: Generator) -> float:
    null = (rng.choice([-1, 1], (count, len(differences))) * differences).mean(axis=1)
    return two_sided_p(float(numpy.mean(differences)), null)
