"""One network for the tree, tags, features and lemmas, in any number of languages."""

from dataclasses import replace

import numpy
import torch
from torch import Tensor, nn

from ...config.outputs import TAGS, TREE
from ...config.registry import HeadKind
from ...treebank.labels import without_subtype
from ...treebank.sentence import Sentence
from ..batch import Batch
from ..decoding import Scores
from ..morphology import Morphology
from ..tagger import Tagger
from .arc_factored import ArcFactoredParser

#: Arcs longer than this count as one length.
_FARTHEST = 8


class SpellingParser(Tagger, ArcFactoredParser):
    """An arc scores d·h over two views, plus the dependent's own score for the arc's length."""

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

    def build(self) -> None:
        super().build()
        states, hidden = self.lstm.width, self.spec.options["hidden_width"]
        self.root = nn.Parameter(torch.randn(states) * 0.1)
        self.arc_dependent, self.arc_head = nn.Linear(states, hidden), nn.Linear(states, hidden)
        self.arc_form = nn.Linear(hidden, hidden + 2 * _FARTHEST + 1)
        self.label_dependent, self.label_head = nn.Linear(states, hidden), nn.Linear(states, hidden)
        self.labels = nn.Linear(2 * hidden, len(self.spec.labels))
        nn.init.zeros_(self.arc_form.weight)

    def loss(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        states, scores = self.encode(batch, vectors, self.some_hidden(self.language_numbers(batch)))
        return self.tag_loss(batch, scores) + self.tree_loss(batch, states)

    def fill(self, batch: Batch, vectors: Tensor | None) -> list[Sentence]:
        states, scores = self.encode(batch, vectors, self.language_numbers(batch))
        heads, confidence, logits = self.best_trees(batch, states)
        if self.spec.survey["language_count"] > 2:
            for morphology, rows in self.by_language(batch):
                logits[rows] = self._within_language(logits[rows], morphology)
        return self.tagged(self.assemble(batch, heads, confidence, logits), batch, scores)

    def arc_views(self, states: Tensor) -> tuple[Tensor, Tensor]:
        dependents = self.arc_form(self.hidden(self.arc_dependent, states))
        return dependents, self.hidden(self.arc_head, states)

    def score_arcs(self, dependents: Tensor, heads: Tensor) -> Tensor:
        sentences, words, width = len(heads), dependents.shape[1], heads.shape[2]
        places = torch.arange(words + 1, device=heads.device)
        lengths = (places - places[1:, None]).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST
        lengths[:, 0] = _FARTHEST  # No word heads itself, so the root takes that place.
        by_length = dependents[:, :, width:].gather(2, lengths.expand(sentences, -1, -1))
        return by_length.baddbmm(
            dependents[:, :, :width], heads.transpose(1, 2), alpha=width**-0.25
        )

    def score_labels(self, dependents: Tensor, heads: Tensor) -> Tensor:
        below, above = self.label_dependent(dependents), self.label_head(heads)
        joined = torch.cat([(below + above).relu(), below * above.tanh()], dim=1)
        return self.labels(self.drop(joined))

    def _within_language(self, logits: Scores, morphology: Morphology) -> Scores:
        """Another treebank's subtype gives its probability to the plain relation."""
        own, ids = set(morphology.facts["labels"]), self.label_ids
        targets = [ids[x] if x in own else ids.get(without_subtype(x), ids[x]) for x in ids]
        folding = numpy.eye(len(ids), dtype=numpy.float32)[targets]
        return numpy.log(numpy.exp(logits - logits.max(axis=1, keepdims=True)) @ folding + 1e-30)
