"""Convolutions over the candidate token ends, and the choice among a token's readings."""

from typing import Any

import numpy
import torch
from torch import Tensor, nn

from ...segment.candidates import SHAPE_FEATURES
from ..base import HeadSpec
from ..batch import Ints
from ..spelling import LONG_PARTS
from .base import Network, summed_rows

#: How far each convolution looks to either side, in candidates.
_REACHES = (1, 2, 4)
#: The share of encoded passages that hide their characters in training. The table could learn
#: the training text by heart, and would leave the encoder's weights nothing to learn from.
_BLINDED = 0.4


class BoundaryNetwork(Network):
    """``pieces`` arguments are rows of ``vectors``, or -1 for a passage that was not encoded."""

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__()
        hashed, hidden = spec.options["spelling_width"], spec.options["hidden_width"]
        self.table = nn.Parameter(torch.zeros(spec.options["buckets"], hashed))
        self.enter = nn.Linear(hashed, hidden)
        self.convolutions = nn.ModuleList(nn.Linear(3 * hidden, hidden) for _ in _REACHES)
        self.endings = nn.Linear(hidden, 2)
        self.token = nn.Linear(2 * hidden + hashed, hidden)
        self.query = nn.Linear(hidden, hashed)
        if spec.layers:
            # At a candidate: the piece before it, the one after, or the one that it lies inside.
            self.around = nn.Linear(spec.width, 3 * hidden)
            self.within = nn.Linear(spec.width, 2 * hidden)

    def states(self, rows: Ints, owners: Ints, vectors: Tensor | None, pieces: Any) -> Tensor:
        """``[candidates, hidden]``. ``pieces`` has those before and after each candidate."""
        weights = self._feature_noise(rows)
        if weights is not None and vectors is not None:
            blind = (
                torch.rand(owners[-1] + 1, device=weights.device)[self.tensor(owners)] < _BLINDED
            )
            weights[:, SHAPE_FEATURES:] *= ~(blind & self.tensor(pieces[0] >= 0))[:, None]
        states = self.enter(self._summed(rows, weights))
        if vectors is not None:
            before, after = pieces
            views = numpy.stack([3 * before + 2 * (before == after), 3 * after + 1], axis=1)
            shown = numpy.stack([before >= 0, before != after], axis=1)
            states = states + self._views(self.around(vectors), views, shown, states.shape[1])
        states = states.relu()
        for reach, layer in zip(_REACHES, self.convolutions, strict=True):
            # A candidate sees nothing of another passage.
            same = self.tensor(owners[reach:] == owners[:-reach])[:, None]
            dropped = self.drop(states)
            left, right = torch.zeros_like(states), torch.zeros_like(states)
            left[reach:], right[:-reach] = dropped[:-reach] * same, dropped[reach:] * same
            states = states + layer(torch.cat([left, dropped, right], dim=1)).relu()
        return states

    def ending_loss(self, states: Tensor, targets: Any, counted: Any) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(
            self.endings(states), self.tensor(targets), self.tensor(counted), reduction="sum"
        )

    def reading_scores(
        self, states: Tensor, vectors: Tensor | None, tokens: Any, readings: Any
    ) -> Tensor:
        """``[tokens, most readings]``, -inf where a token has fewer."""
        sides = nn.functional.embedding(self.tensor(tokens.candidates), states).flatten(start_dim=1)
        spelling_noise, reading_noise = map(self._feature_noise, (tokens.spelling, readings))
        counts = self.tensor(tokens.counts)
        if spelling_noise is not None and reading_noise is not None:
            # As a new word would be: with none of its longer parts known.
            is_known = torch.rand(len(counts), device=counts.device) >= _BLINDED
            spelling_noise[:, LONG_PARTS] *= is_known[:, None]
            reading_noise[:, -1] *= is_known.repeat_interleave(counts, output_size=len(readings))
        spelt = self._summed(tokens.spelling, spelling_noise)
        hidden = self.token(torch.cat([self.drop(sides), spelt], dim=1))
        if vectors is not None:
            views = 2 * tokens.pieces + numpy.arange(2)
            hidden = hidden + self._views(self.within(vectors), views, views >= 0, hidden.shape[1])
        query = self.query(self.drop(hidden.relu()))
        keys = self._summed(readings, reading_noise)
        scores = (query.repeat_interleave(counts, dim=0, output_size=len(keys)) * keys).sum(dim=1)
        is_real = torch.arange(tokens.counts.max(), device=counts.device) < counts[:, None]
        return scores.new_full(is_real.shape, -torch.inf).masked_scatter(is_real, scores)

    def reading_loss(self, scores: Tensor, targets: Ints) -> Tensor:
        return nn.functional.cross_entropy(
            scores, self.tensor(targets), ignore_index=-1, reduction="sum"
        )

    def _summed(self, rows: Ints, weights: Tensor | None) -> Tensor:
        return summed_rows(self.table, self.tensor(rows), weights)

    def _feature_noise(self, rows: Ints) -> Tensor | None:
        return (
            self.drop(torch.ones(rows.shape, device=self.table.device)) if self.training else None
        )

    def _views(self, projected: Tensor, rows: Ints, shown: Any, width: int) -> Tensor:
        return nn.functional.embedding_bag(
            self.tensor(rows * shown),
            projected.reshape(-1, width),
            mode="sum",
            per_sample_weights=self.tensor(shown.astype(numpy.float32)),
        )
