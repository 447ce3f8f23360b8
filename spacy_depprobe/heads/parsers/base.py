"""What the heads that fill in a tree share: their labels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import ClassVar, Self

import numpy

from ...treebank.labels import ROOT, without_subtype
from ...treebank.sentence import Sentence
from ...treebank.trees import BLANK, NO_HEAD, Tree
from ..base import Head, HeadSpec
from ..batch import Array, Batch, Ints


class Parser(Head):
    """``predict`` gives each sentence one tree, with uncalibrated confidences."""

    #: The matrices that span each kind of information, for comparing languages.
    subspaces: ClassVar[Mapping[str, str]] = {}
    #: Whether it can neither learn from a part of a tree, nor parse around one.
    needs_whole_trees: ClassVar[bool] = True

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__(spec)
        self.label_ids = {label: index for index, label in enumerate(spec.labels)}
        self.root_id = self.label_ids[ROOT]

    def with_labels(self, spec: HeadSpec) -> Self:
        """This parser with more labels. A new subtype starts with the weights of its relation."""
        larger, smaller = type(self)(spec), self.get_weights()
        larger.grow_from(smaller)
        weights = larger.get_weights()
        for index in range(len(self.spec.labels), len(spec.labels)):
            relation = self.label_ids.get(without_subtype(spec.labels[index]))
            for name, value in weights.items() if relation is not None else ():
                for axis in numpy.flatnonzero(numpy.not_equal(value.shape, smaller[name].shape)):
                    by_label = numpy.moveaxis(value, axis, 0)
                    by_label[index] = by_label[relation]
        larger.set_weights(weights)
        return larger

    def gold_label_ids(self, trees: Iterable[Tree]) -> Ints:
        """-1 stands for a missing label, or one that the parser lacks, as dev data may hold."""
        ids = self.label_ids
        return numpy.array(
            [
                ids[label] if label in ids else ids.get(without_subtype(label), -1)
                for tree in trees
                for label in tree.labels
            ]
        )

    def labels_awaiting_heads(self, batch: Batch) -> tuple[Ints, Ints]:
        """The rows and ids of the labels to keep whose heads are still to be found."""
        ids = self.gold_label_ids(batch.trees)
        rows = numpy.flatnonzero((batch.heads == NO_HEAD) & (ids >= 0))
        return rows, ids[rows]

    def best_labels(self, heads: Ints, label_logits: Array) -> Ints:
        """The root is ``root``, and no other word is."""
        return numpy.where(heads == 0, self.root_id, self._below_root(label_logits).argmax(axis=1))

    def _below_root(self, label_logits: Array) -> Array:
        logits = label_logits.astype(numpy.float32)
        logits[:, self.root_id] = -numpy.inf if len(self.spec.labels) > 1 else 0
        return logits

    def assemble(
        self,
        batch: Batch,
        heads: Ints,
        head_confidence: Array,
        label_logits: Array,
        label_ids: Ints | None = None,
    ) -> list[Sentence]:
        """Parses from host arrays over all words, with the best labels unless others are chosen.

        The confidence in a kept label is the parser's own, as it is for any other.
        """
        ids = self.best_labels(heads, label_logits) if label_ids is None else label_ids
        labels = [self.spec.labels[index] for index in ids.tolist()]
        if batch.keep:
            given = [label for tree in batch.trees for label in tree.labels]
            labels = [own if x == BLANK else x for own, x in zip(labels, given, strict=True)]
            ids = numpy.where([x == BLANK for x in given], ids, self.gold_label_ids(batch.trees))
        logits = self._below_root(label_logits)
        odds = numpy.exp(logits - logits.max(axis=1, keepdims=True))
        own_odds = numpy.where(ids >= 0, odds[numpy.arange(len(ids)), ids], 0)
        label_confidence = own_odds / odds.sum(axis=1)
        label_confidence = numpy.where(heads == 0, head_confidence, label_confidence)
        all_heads = heads.tolist()
        return [
            replace(
                sentence,
                tree=Tree(tuple(all_heads[s]), tuple(labels[s])),
                head_confidence=head_confidence[s],
                label_confidence=label_confidence[s],
            )
            for s, sentence in zip(batch.slices(), batch.sentences, strict=True)
        ]
