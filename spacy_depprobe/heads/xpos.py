"""A treebank's own tags, XPOS."""

from collections.abc import Sequence
from dataclasses import replace

import numpy
from torch import Tensor

from ..config.outputs import XPOS
from ..treebank.labels import grown
from ..treebank.languages import Facts
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK
from .batch import Batch
from .tagger import Tagger, WordScorer


class XposTagger(WordScorer):
    kind = replace(
        Tagger.kind,
        name="xpos",
        summary="A treebank's own tags from a frozen encoder and spelling",
        fills=("xpos",),
        main_metric="xpos",
        options={**Tagger.kind.options, "buckets": 2**14, "lstm_width": 64},
        recipe=replace(Tagger.kind.recipe, epochs=10),
    )

    @classmethod
    def survey(cls, sentences: Sequence[Sentence], options: Facts, known: Facts) -> Facts:
        seen = {tag for sentence in sentences for tag in sentence.fine_tags} - {BLANK}
        return {"tags": grown(known.get("tags", ()), seen), "features": [], "language_count": 1}

    def loss(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        ids = {tag: index for index, tag in enumerate(self.spec.survey["tags"])}
        gold = numpy.array([ids.get(tag, -1) for s in batch.sentences for tag in s.column(XPOS)])
        return self.summed_loss(self._scores(batch, vectors), gold) / batch.size

    def fill(self, batch: Batch, vectors: Tensor | None) -> list[Sentence]:
        best = self._scores(batch, vectors).argmax(dim=1).tolist()
        tags = tuple(self.spec.survey["tags"][index] for index in best)
        rows = zip(batch.sentences, batch.slices(), strict=True)
        return [replace(sentence, fine_tags=tags[own]) for sentence, own in rows]

    def _scores(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        one_language = numpy.zeros(len(batch.sentences), dtype=numpy.intp)
        return self.tags(self.encode(batch, vectors, one_language)[1])
