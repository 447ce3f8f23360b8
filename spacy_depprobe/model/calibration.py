"""Turning a head's own probabilities into the chance of being right, as measured on dev."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy
from numpy.typing import NDArray

from ..config.outputs import UPOS
from ..scoring.metrics import scored_labels
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK, NO_HEAD

Curve = tuple[float, float, float]
Floats = NDArray[numpy.float64]
_IDENTITY: Curve = (1.0, 1.0, 0.0)


def _features(probabilities: Floats) -> Floats:
    p = probabilities.astype(numpy.float64).clip(1e-6, 1 - 1e-6)
    return numpy.array([numpy.log(p), -numpy.log1p(-p), numpy.ones(len(p))]).T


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
    tag: Curve = _IDENTITY

    @classmethod
    def fit(
        cls, gold: Sequence[Sentence], parses: Sequence[Sentence], *, keep_subtypes: bool
    ) -> "Calibration":
        """A curve for each confidence that the parses have, from the words that gold annotates."""

        def values(name: str, sentences: Sequence[Sentence]) -> NDArray[numpy.generic]:
            if name == "label":
                trees = [sentence.tree for sentence in sentences]
                return numpy.array(scored_labels(trees, keep_subtypes=keep_subtypes))
            rows = (s.tree.heads if name == "head" else s.column(UPOS) for s in sentences)
            return numpy.concatenate(list(rows))

        curves = {}
        for name, missing in (("head", NO_HEAD), ("label", BLANK), ("tag", BLANK)):
            if own := _having(name, parses):
                wanted, found = (values(name, [side[n] for n in own]) for side in (gold, parses))
                chances, is_given = numpy.concatenate(list(own.values())), wanted != missing
                curves[name] = _fit(chances[is_given], (wanted == found)[is_given])
        return cls(**curves)

    def apply(self, parses: Sequence[Sentence]) -> list[Sentence]:
        changes: list[dict[str, Any]] = [{} for _ in parses]
        for name, curve in vars(self).items():
            if own := _having(name, parses):
                chances, start = _apply(curve, numpy.concatenate(list(own.values()))), 0
                for index, raw in own.items():
                    changes[index][f"{name}_confidence"] = chances[start : start + len(raw)]
                    start += len(raw)
        return [replace(p, **new) if new else p for p, new in zip(parses, changes, strict=True)]


def _having(name: str, parses: Sequence[Sentence]) -> dict[int, Floats]:
    """One kind of confidence, by the index of each parse that has it."""
    found = (getattr(parse, f"{name}_confidence") for parse in parses)
    return {index: chances for index, chances in enumerate(found) if chances is not None}
