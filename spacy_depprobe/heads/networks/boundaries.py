"""Convolutions over the candidate token ends, and the choice among a token's readings."""

import numpy
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ...segment.candidates import CLASS_FEATURES, Candidates, Floats
from ...segment.doubts import DoubtFeatures
from ..base import HeadSpec
from ..batch import Ints
from ..spelling import LONG_PARTS, spelling_rows
from .base import Network, summed_rows

#: How far each convolution looks to either side, in candidates.
_REACHES = (1, 2, 4)
#: The share of encoded passages that hide their characters in training. The table could learn
#: the training text by heart, and would leave the encoder's weights nothing to learn from.
_BLINDED = 0.4


class BoundaryNetwork(Network):
    """``vectors`` has a row for each wordpiece. Only some passages of a batch may have any."""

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

    def states(self, candidates: Candidates, languages: Ints, vectors: Tensor | None) -> Tensor:
        """``[candidates, hidden]``, from the characters and wordpieces around each."""
        rows, owners = candidates.features(languages, len(self.table)), candidates.owners
        noise = self._feature_noise(rows)
        if vectors is None:
            states = self.enter(self._summed(rows, noise))
        else:
            before = candidates.pieces_at(candidates.ends - 1)
            after = candidates.pieces_at(candidates.next_starts)
            if noise is not None:
                is_blind = torch.rand(len(candidates.passages), device=noise.device) < _BLINDED
                is_hidden = is_blind[self.tensor(owners)] & self.tensor(before >= 0)
                noise[:, CLASS_FEATURES:] *= ~is_hidden[:, None]
            views = numpy.stack([3 * before + 2 * (before == after), 3 * after + 1], axis=1)
            shown = numpy.stack([before >= 0, before != after], axis=1)
            states = self.enter(self._summed(rows, noise))
            states = states + self._summed_views(self.around(vectors), views, shown)
        states = states.relu()
        for reach, layer in zip(_REACHES, self.convolutions, strict=True):
            # A candidate sees nothing of another passage.
            same = self.tensor(owners[reach:] == owners[:-reach])[:, None]
            dropped = self.drop(states)
            left, right = torch.zeros_like(states), torch.zeros_like(states)
            left[reach:], right[:-reach] = dropped[:-reach] * same, dropped[reach:] * same
            states = states + layer(torch.cat([left, dropped, right], dim=1)).relu()
        return states

    def ending_loss(self, states: Tensor, targets: Floats, counted: Floats) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(
            self.endings(states), self.tensor(targets), self.tensor(counted), reduction="sum"
        )

    def reading_scores(
        self, doubts: DoubtFeatures, states: Tensor, vectors: Tensor | None
    ) -> Tensor:
        """``[doubts, most readings]``, -inf where a token has fewer."""
        spelling = spelling_rows(doubts.forms, doubts.languages, len(self.table))
        readings, counts = doubts.reading_rows(len(self.table)), self.tensor(doubts.reading_counts)
        sides = nn.functional.embedding(self.tensor(doubts.sides), states).flatten(start_dim=1)
        spelling_noise, reading_noise = map(self._feature_noise, (spelling, readings))
        if spelling_noise is not None and reading_noise is not None:
            # As a new word would be: with none of its longer parts known.
            is_known = torch.rand(len(counts), device=counts.device) >= _BLINDED
            spelling_noise[:, LONG_PARTS] *= is_known[:, None]
            reading_noise[:, -1] *= is_known.repeat_interleave(counts, output_size=len(readings))
        spelt = self._summed(spelling, spelling_noise)
        hidden = self.token(torch.cat([self.drop(sides), spelt], dim=1))
        if vectors is not None:
            views = 2 * doubts.pieces + numpy.arange(2)
            hidden = hidden + self._summed_views(self.within(vectors), views, views >= 0)
        query = self.query(self.drop(hidden.relu()))
        keys = self._summed(readings, reading_noise)
        scores = (query.repeat_interleave(counts, dim=0, output_size=len(keys)) * keys).sum(dim=1)
        is_real = torch.arange(doubts.reading_counts.max(), device=counts.device) < counts[:, None]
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

    def _summed_views(self, projected: Tensor, views: Ints, shown: NDArray[numpy.bool_]) -> Tensor:
        """Each wordpiece is projected to several views, which are numbered through all pieces."""
        return nn.functional.embedding_bag(
            self.tensor(views * shown),
            projected.reshape(-1, self.enter.out_features),
            mode="sum",
            per_sample_weights=self.tensor(shown.astype(numpy.float32)),
        )
