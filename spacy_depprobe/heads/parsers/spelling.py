"""One network for the tree, tags, features and lemmas, in any number of languages."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy

from ...config.outputs import TAGS, TREE
from ...config.registry import HeadKind
from ...treebank.labels import without_subtype
from ...treebank.sentence import Sentence
from ..batch import Batch
from ..morphology import Morphology
from ..tagger import Tagger
from .base import Parser


class SpellingParser(Tagger, Parser):
    kind = HeadKind(
        name="spelling",
        summary="A BiLSTM over a frozen encoder and hashed spelling, which parses and tags",
        layers=(6, 7),
        fills=(TAGS, TREE),
        keep_subtypes=True,
        options={**Tagger.kind.options, "lstm_layers": 2, "lstm_width": 192},
        recipe=replace(Tagger.kind.recipe, epochs=25),
        adapting=Tagger.kind.adapting,
    )
    needs_whole_trees = False

    def build(self) -> Any:
        from ..networks.tagging import SpellingNetwork

        return SpellingNetwork(self.spec)

    def more_loss(self, network: Any, batch: Batch, states: Any) -> Any:
        return network.tree_loss(batch, states, self.gold_label_ids(batch.trees))

    def fill_more(self, network: Any, batch: Batch, states: Any) -> Sequence[Sentence]:
        heads, confidence, logits = network.best_trees(batch, states)
        if self.spec.survey["language_count"] > 2:
            for morphology, rows in self.by_language(batch):
                logits[rows] = self._within_language(logits[rows], morphology)
        return self.assemble(batch, heads, confidence, logits)

    def _within_language(self, logits: Any, morphology: Morphology) -> Any:
        """Another treebank's subtype gives its probability to the plain relation."""
        own, ids = set(morphology.facts["labels"]), self.label_ids
        targets = [ids[x] if x in own else ids.get(without_subtype(x), ids[x]) for x in ids]
        folding = numpy.eye(len(ids), dtype=numpy.float32)[targets]
        return numpy.log(numpy.exp(logits - logits.max(axis=1, keepdims=True)) @ folding + 1e-30)
