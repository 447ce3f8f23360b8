"""Turning a parser's own probabilities into the chance of being right, as measured on dev."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy
from numpy.typing import NDArray

from ..scoring.metrics import scored_labels
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK, NO_HEAD, Tree

Curve = tuple[float, float, float]
Floats = NDArray[numpy.float64]
_IDENTITY: Curve = (1.0, 1.0, 0.0)


def _features(probabilities: Floats) -> Floats:
    p = numpy.clip(probabilities.astype(numpy.float64), 1e-6, 1 - 1e-6)
    return numpy.stack([numpy.log(p), -numpy.log1p(-p), numpy.ones_like(p)], axis=1)


def _apply(curve: Sequence[float], probabilities: Floats) -> Floats:
    return (1 + numpy.tanh(_features(probabilities) @ curve / 2)) / 2


def _fit(probabilities: Floats, correct: NDArray[numpy.bool_]) -> Curve:
    """Logistic regression, pulled towards the identity so that a tiny dev set does no harm."""
    from scipy.optimize import minimize

    features = _features(probabilities)

    def loss_and_gradient(curve: Floats) -> tuple[float, Floats]:
        logits, pull = features @ curve, curve - _IDENTITY
        loss = (numpy.logaddexp(0, logits) - logits * correct).sum() + pull @ pull / 2
        return loss, ((1 + numpy.tanh(logits / 2)) / 2 - correct) @ features + pull

    rising = [(0, None), (0, None), (None, None)]
    a, b, c = minimize(loss_and_gradient, _IDENTITY, jac=True, bounds=rising).x.tolist()
    return a, b, c


@dataclass(frozen=True)
class Calibration:
    """Beta calibration: p becomes sigmoid(a·log p - b·log(1 - p) + c), for (a, b, c)."""

    head: Curve = _IDENTITY
    label: Curve = _IDENTITY

    @classmethod
    def fit(
        cls, gold: Sequence[Tree], parses: Sequence[Sentence], *, keep_subtypes: bool
    ) -> "Calibration":
        trees = [parse.tree for parse in parses]
        heads = [numpy.concatenate([tree.heads for tree in side]) for side in (gold, trees)]
        labels = numpy.array([scored_labels(x, keep_subtypes=keep_subtypes) for x in (gold, trees)])
        of_heads = numpy.concatenate([parse.head_confidence for parse in parses])
        of_labels = numpy.concatenate([parse.label_confidence for parse in parses])
        has_head, has_label = heads[0] != NO_HEAD, labels[0] != BLANK
        return cls(
            _fit(of_heads[has_head], (heads[0] == heads[1])[has_head]),
            _fit(of_labels[has_label], (labels[0] == labels[1])[has_label]),
        )

    def apply(self, parses: Sequence[Sentence]) -> list[Sentence]:
        heads = _apply(self.head, numpy.concatenate([p.head_confidence for p in parses]))
        labels = _apply(self.label, numpy.concatenate([p.label_confidence for p in parses]))
        ends = numpy.cumsum([len(parse.tree) for parse in parses]).tolist()
        return [
            replace(parse, head_confidence=heads[start:end], label_confidence=labels[start:end])
            for parse, start, end in zip(parses, [0, *ends], ends, strict=False)
        ]
