"""A treebank's own tags, XPOS."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy

from ..config.outputs import XPOS
from ..treebank.labels import grown
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK
from .batch import Batch
from .neural import NeuralHead
from .tagger import Tagger

if TYPE_CHECKING:
    from torch import Tensor

    from .networks.tagging import TaggingNetwork


class XposTagger(NeuralHead["TaggingNetwork"]):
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
    def survey(
        cls, sentences: Sequence[Sentence], options: Mapping[str, Any], known: Mapping[str, Any]
    ) -> dict[str, Any]:
        seen = {tag for sentence in sentences for tag in sentence.fine_tags} - {BLANK}
        return {"tags": grown(known.get("tags", ()), seen), "features": [], "language_count": 1}

    def build(self) -> "TaggingNetwork":
        from .networks.tagging import TaggingNetwork

        return TaggingNetwork(self.spec)

    def loss(self, network: "TaggingNetwork", batch: Batch, vectors: "Tensor | None") -> "Tensor":
        ids = {tag: index for index, tag in enumerate(self.spec.survey["tags"])}
        gold = numpy.array([ids.get(tag, -1) for s in batch.sentences for tag in s.column(XPOS)])
        scores = self._scores(network, batch, vectors)
        return network.summed_loss(scores, network.tensor(gold)) / batch.size

    def fill(
        self, network: "TaggingNetwork", batch: Batch, vectors: "Tensor | None"
    ) -> list[Sentence]:
        best = self._scores(network, batch, vectors).argmax(dim=1).tolist()
        tags = tuple(self.spec.survey["tags"][index] for index in best)
        rows = zip(batch.sentences, batch.slices(), strict=True)
        return [replace(sentence, fine_tags=tags[own]) for sentence, own in rows]

    def _scores(
        self, network: "TaggingNetwork", batch: Batch, vectors: "Tensor | None"
    ) -> "Tensor":
        one_language = numpy.zeros(len(batch.sentences), dtype=numpy.int64)
        return network.encode(batch, vectors, one_language)[1]
