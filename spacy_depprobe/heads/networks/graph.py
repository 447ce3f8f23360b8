"""Kiperwasser and Goldberg's (2016) graph-based parser."""

import torch
from torch import Tensor, nn

from ..base import HeadSpec
from ..batch import Batch
from .arc_factored import ArcFactoredNetwork
from .word_representation import WordRepresentation

#: The hidden layer has a vector for each pair of words, so it is built this many at a time.
_PAIRS_AT_ONCE = 100_000


class GraphNetwork(ArcFactoredNetwork):
    """An arc scores v·tanh(W·[dependent; head]); a second such layer gives its label."""

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__()
        hidden = spec.options["hidden_width"]
        self.words = WordRepresentation(spec)
        self.root = nn.Parameter(torch.randn(self.words.width) * 0.1)
        self.arc_dependent = nn.Linear(self.words.width, hidden)
        self.arc_head = nn.Linear(self.words.width, hidden, bias=False)
        self.arc_output = nn.Linear(hidden, 1, bias=False)
        self.label_hidden = nn.Linear(2 * self.words.width, hidden)
        self.label_output = nn.Linear(hidden, len(spec.labels))

    def represent(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        states: Tensor = self.words(batch, vectors, self)
        return states

    def arc_views(self, states: Tensor) -> tuple[Tensor, Tensor]:
        return self.arc_dependent(states), self.arc_head(states)

    def score_arcs(self, dependents: Tensor, heads: Tensor) -> Tensor:
        rows = max(1, _PAIRS_AT_ONCE // (heads.shape[0] * heads.shape[1]))
        scores = [
            self.arc_output(torch.tanh(some[:, :, None] + heads[:, None]))[..., 0]
            for some in dependents.split(rows, dim=1)
        ]
        return torch.cat(scores, dim=1)

    def score_labels(self, dependents: Tensor, heads: Tensor) -> Tensor:
        hidden = torch.tanh(self.label_hidden(torch.cat([dependents, heads], dim=1)))
        logits: Tensor = self.label_output(self.drop(hidden))
        return logits
