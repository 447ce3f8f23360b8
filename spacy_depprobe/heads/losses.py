"""Losses with their gradients, on numpy or cupy arrays alike."""

from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy

from .batch import Array, Batch, Ints

if TYPE_CHECKING:
    from thinc.api import Ops

#: Stands for thinc's ops where arrays are known to be numpy's.
HOST: "Ops" = SimpleNamespace(xp=numpy)
#: Low enough to vanish in a softmax, yet finite, so a one-word sentence gives no NaN.
EXCLUDED = -1e9


def log_softmax(ops: "Ops", logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - ops.xp.log(ops.xp.exp(shifted).sum(axis=-1, keepdims=True))


def cross_entropy(ops: "Ops", logits: Array, targets: Ints, weights: Array) -> tuple[Array, Array]:
    """The weighted sum of -log softmax(logits)[target] over rows, and its gradient."""
    log_probabilities = log_softmax(ops, logits)
    rows = ops.xp.arange(len(targets))
    gradient = ops.xp.exp(log_probabilities)
    gradient[rows, targets] -= 1
    gradient *= weights[:, None]
    return -(log_probabilities[rows, targets] * weights).sum(), gradient


def label_loss(batch: Batch, logits: Array, targets: Ints) -> tuple[Array, Array]:
    """Cross-entropy averaged over the batch's words. A target of -1 adds nothing."""
    share = ((targets >= 0) / batch.size).astype(numpy.float32)
    return cross_entropy(batch.ops, logits, batch.ops.asarray(targets), batch.ops.asarray(share))


def absolute_gap(ops: "Ops", values: Array, targets: Array, weights: Array) -> tuple[Array, Array]:
    """The weighted sum of |value - target|, and its gradient."""
    gap = values - targets
    gradient = ops.xp.sign(gap) * weights
    return (gap * gradient).sum(), gradient


def squared_distances(left: Array, right: Array) -> Array:
    """‖leftᵢ - rightⱼ‖² from the Gram matrix: ``[b, n, k]`` twice gives ``[b, n, n]``."""
    distances = left @ right.swapaxes(1, 2)
    distances *= -2
    distances += (left * left).sum(axis=2)[:, :, None]
    distances += (right * right).sum(axis=2)[:, None, :]
    return distances


def backprop_distances(d_distances: Array, left: Array, right: Array) -> Array:
    """The gradient of :func:`squared_distances` with respect to ``left``."""
    return 2 * (d_distances.sum(axis=2)[:, :, None] * left - d_distances @ right)
