"""Kiperwasser and Goldberg's (2016) graph-based parser."""

import torch
from torch import Tensor, nn

from ...config.registry import HeadKind
from ..batch import Batch
from ..neural import NEURAL_RECIPE
from .arc_factored import ArcFactoredParser
from .kiperwasser import BiLstmParser, WordRepresentation

#: The hidden layer has a vector for each pair of words, so it is built this many at a time.
_PAIRS_AT_ONCE = 100_000


class GraphParser(BiLstmParser, ArcFactoredParser):
    """An arc scores v·tanh(W·[dependent; head]); a second such layer gives its label."""

    kind = HeadKind(
        name="graph",
        summary="Kiperwasser and Goldberg's arc-factored BiLSTM parser",
        layers=(4, 8),
        mix=True,
        options={
            "word_width": 100,
            "char_width": 100,
            "vectors": None,
            "lstm_layers": 2,
            "lstm_width": 200,
            "hidden_width": 200,
        },
        recipe=NEURAL_RECIPE,
    )

    def build(self) -> None:
        hidden = self.spec.options["hidden_width"]
        self.words = WordRepresentation(self.spec)
        self.root = nn.Parameter(torch.randn(self.words.width) * 0.1)
        self.arc_dependent = nn.Linear(self.words.width, hidden)
        self.arc_head = nn.Linear(self.words.width, hidden, bias=False)
        self.arc_output = nn.Linear(hidden, 1, bias=False)
        self.build_labeller()

    def represent(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        return self.words(batch, vectors, self)

    def arc_views(self, states: Tensor) -> tuple[Tensor, Tensor]:
        return self.arc_dependent(states), self.arc_head(states)

    def score_arcs(self, dependents: Tensor, heads: Tensor) -> Tensor:
        rows = max(1, _PAIRS_AT_ONCE // (heads.shape[0] * heads.shape[1]))
        scores = [
            self.arc_output(torch.tanh(some[:, :, None] + heads[:, None]))[..., 0]
            for some in dependents.split(rows, dim=1)
        ]
        return torch.cat(scores, dim=1)
