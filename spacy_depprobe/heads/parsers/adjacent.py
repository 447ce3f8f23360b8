"""A control that knows only word order."""

from collections.abc import Sequence

import numpy

from ...config.recipes import Recipe
from ...config.registry import HeadKind
from ...treebank.languages import Facts
from ...treebank.sentence import Sentence
from ..base import Weights
from ..batch import Batch, Dropout, Ints
from .base import Parser


class AdjacentWords(Parser):
    """Each word takes its neighbour as head, on the side that is commoner in training."""

    kind = HeadKind(
        name="adjacent",
        summary="A control with no encoder: each word attaches to its neighbour",
        layers=(),
        main_metric="uas",
        recipe=Recipe(epochs=1),
    )

    @classmethod
    def survey(cls, sentences: Sequence[Sentence], options: Facts, known: Facts) -> Facts:
        offsets = [
            head - word
            for sentence in sentences
            for word, head in enumerate(sentence.tree.heads, start=1)
            if head
        ]
        return {"offset": 1 if offsets.count(1) >= offsets.count(-1) else -1}

    def initial_weights(self, rng: numpy.random.Generator) -> Weights:
        return {}

    def learn(self, batch: Batch, dropout: Dropout | None) -> float:
        """There is nothing to adjust; the loss is the share of wrong heads."""
        return float((self._heads(batch) != batch.heads).mean())

    def predict(self, batch: Batch) -> list[Sentence]:
        no_preference = numpy.zeros((batch.size, len(self.spec.labels)))
        return self.assemble(batch, self._heads(batch), numpy.full(batch.size, 0.5), no_preference)

    def _heads(self, batch: Batch) -> Ints:
        word = numpy.arange(1, batch.size + 1) - numpy.repeat(batch.starts, batch.lengths)
        return (word + self.spec.survey["offset"]) % numpy.repeat(batch.lengths + 1, batch.lengths)
