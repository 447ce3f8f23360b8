"""A BiLSTM over the encoder's vectors and hashed spelling, which tags, and may parse too."""

from itertools import count
from typing import Any

import numpy
import torch
from torch import Tensor, nn

from ..base import HeadSpec
from ..batch import Batch, Ints
from ..spelling import WHOLE_WORD, spelling_rows
from .arc_factored import ArcFactoredNetwork
from .base import BiLstm, Network, summed_rows

#: The share of words that lose one of their two inputs in training, and that lose their identity.
_INPUT_DROPOUT, _WORD_DROPOUT = 0.15, 0.25
#: Arcs longer than this count as one length.
_FARTHEST = 8


def _repeats(words: list[str], languages: Ints, vectors: Tensor | None) -> tuple[Ints, Ints] | None:
    """Each distinct word's first place, and each word's number among them.

    None unless a word's inputs are the same wherever it stands, as they are from a table.
    """
    if (vectors is not None and not vectors.is_cpu) or (languages != languages[0]).any():
        return None
    seen: dict[str, int] = {}
    places = numpy.fromiter(map(seen.setdefault, words, count()), numpy.intp, len(words))
    if vectors is not None and not torch.equal(vectors, vectors[places]):
        return None
    firsts = numpy.fromiter(seen.values(), numpy.intp, len(seen))
    return firsts, firsts.searchsorted(places)


class TaggingNetwork(Network):
    def __init__(self, spec: HeadSpec) -> None:
        super().__init__()
        options, survey = spec.options, spec.survey
        read = min(spec.width, options["input_width"])
        inputs = read + options["spelling_width"]
        # A feature that training never saw stays at zero, and so says nothing.
        self.table = nn.Parameter(torch.zeros(options["buckets"], options["spelling_width"]))
        self.languages = nn.Parameter(torch.zeros(survey["language_count"], inputs))
        self.project = nn.Linear(spec.width, read) if read < spec.width else nn.Identity()
        self.lstm = BiLstm(inputs, width=options["lstm_width"], layers=options["lstm_layers"])
        self.tag_view = nn.Linear(self.lstm.width + inputs, options["hidden_width"])
        self.tags = nn.Linear(options["hidden_width"], len(survey["tags"]))
        self.features = nn.Linear(options["hidden_width"], max(1, len(survey["features"])))
        self._part_count = len(survey["tags"]) + len(survey["features"])

    def encode(
        self, batch: Batch, vectors: Tensor | None, languages: Ints
    ) -> tuple[Tensor, Tensor]:
        """Each word's state, and its scores for all tags and then all features."""
        languages = numpy.repeat(languages, batch.lengths)
        words = [word for sentence in batch.words for word in sentence]
        kinds = None
        if not self.training and (repeats := _repeats(words, languages, vectors)):
            firsts, kinds = repeats
            words, languages = [words[first] for first in firsts.tolist()], languages[firsts]
            vectors = None if vectors is None else vectors[firsts]
        rows, weights = self.tensor(spelling_rows(words, languages, len(self.table))), None
        if self.training:
            weights = self._kept(rows.shape, self.dropout_rate / 2)
            weights[:, WHOLE_WORD] *= self._kept((len(rows), 1), _WORD_DROPOUT)
        parts = [summed_rows(self.table, rows, weights)]
        if vectors is not None:
            parts.append(self.project(vectors))
        if self.training and vectors is not None:
            parts = [part * self._kept((len(part), 1), _INPUT_DROPOUT) for part in parts]
        own = nn.functional.embedding(self.tensor(languages), self.languages)
        inputs = torch.cat(parts, dim=1) + own
        states = self.lstm(inputs, batch.lengths, self.dropout_rate, kinds)
        inputs = inputs if kinds is None else inputs.index_select(0, self.tensor(kinds))
        hidden = self.view(self.tag_view, torch.cat([states, inputs], dim=1))
        scores = torch.cat([self.tags(hidden), self.features(hidden)], dim=1)
        return states, scores[:, : self._part_count]

    def view(self, layer: nn.Linear, states: Tensor) -> Tensor:
        return self.drop(nn.functional.leaky_relu(layer(states), 0.1))

    def summed_parts(self, scores: Tensor, parts: Tensor) -> Tensor:
        """In float32: in bfloat16 each language's shapes would be compiled anew in each batch."""
        with torch.autocast(scores.device.type, enabled=False):
            return scores.float() @ parts

    def summed_loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy(scores, targets, ignore_index=-1, reduction="sum")

    def _kept(self, shape: Any, rate: float) -> Tensor:
        return (torch.rand(shape, device=self.table.device) >= rate) / (1 - rate)


class SpellingNetwork(TaggingNetwork, ArcFactoredNetwork):
    """An arc scores d·h over two views, plus the dependent's own score for the arc's length."""

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__(spec)
        states, hidden = self.lstm.width, spec.options["hidden_width"]
        self.root = nn.Parameter(torch.randn(states) * 0.1)
        self.arc_dependent, self.arc_head = nn.Linear(states, hidden), nn.Linear(states, hidden)
        self.arc_form = nn.Linear(hidden, hidden + 2 * _FARTHEST + 1)
        self.label_dependent, self.label_head = nn.Linear(states, hidden), nn.Linear(states, hidden)
        self.labels = nn.Linear(2 * hidden, len(spec.labels))
        nn.init.zeros_(self.arc_form.weight)

    def arc_views(self, states: Tensor) -> tuple[Tensor, Tensor]:
        dependents = self.arc_form(self.view(self.arc_dependent, states))
        return dependents, self.view(self.arc_head, states)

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
        scores: Tensor = self.labels(self.drop(joined))
        return scores
