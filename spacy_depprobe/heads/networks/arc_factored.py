"""Training and decoding for networks that score each arc by itself."""

import numpy
import torch
from torch import Tensor, nn

from ...system.timing import stage
from ..batch import Batch, Block, Ints, other_words
from ..decoding import decode_blocks, with_roots
from ..losses import EXCLUDED
from .base import Decoded, ParserNetwork


class ArcFactoredNetwork(ParserNetwork):
    """Each word chooses among the other words and the root, by a softmax."""

    root: nn.Parameter

    def represent(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        """``[words, d]``"""
        raise NotImplementedError

    def arc_views(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Each row as a dependent and as a head."""
        raise NotImplementedError

    def score_arcs(self, dependents: Tensor, heads: Tensor) -> Tensor:
        """``[b, n, k]`` and ``[b, m, k]`` give ``[b, n, m]``."""
        raise NotImplementedError

    def score_labels(self, dependents: Tensor, heads: Tensor) -> Tensor:
        """``[words, d]`` twice gives ``[words, labels]``."""
        raise NotImplementedError

    def loss(self, batch: Batch, vectors: Tensor | None, labels: Ints) -> Tensor:
        return self.tree_loss(batch, self.represent(batch, vectors), labels)

    def decode(self, batch: Batch, vectors: Tensor | None) -> Decoded:
        return self.best_trees(batch, self.represent(batch, vectors))

    def tree_loss(self, batch: Batch, states: Tensor, labels: Ints) -> Tensor:
        """A word with no head adds nothing, as its label is scored from both ends of its arc."""
        states = self._with_root(states)
        views = self.arc_views(states)
        total = nn.functional.cross_entropy(
            self._label_logits(batch, states, batch.heads),
            self.tensor(numpy.where(batch.heads < 0, -1, labels)),
            ignore_index=-1,
            reduction="sum",
        )
        for block in batch.blocks:
            targets = numpy.where(block.mask, batch.heads[block.rows], -1)
            total = total + nn.functional.nll_loss(
                self._head_log_probabilities(block, *views).flatten(end_dim=1),
                self.tensor(targets.ravel()),
                ignore_index=-1,
                reduction="sum",
            )
        return total / batch.size

    def best_trees(self, batch: Batch, states: Tensor) -> Decoded:
        states = self._with_root(states)
        views = self.arc_views(states)
        scores = [self._head_log_probabilities(b, *views).cpu().numpy() for b in batch.blocks]
        with stage("decoding"):
            heads, chosen = decode_blocks(
                batch, (with_roots(x[..., 1:], x[..., 0]) for x in scores)
            )
        return heads, numpy.exp(chosen), self._label_logits(batch, states, heads).cpu().numpy()

    def _with_root(self, states: Tensor) -> Tensor:
        """The words' states, and the root's as the last row."""
        return torch.cat([states, self.root[None]])

    def _head_log_probabilities(self, block: Block, dependents: Tensor, heads: Tensor) -> Tensor:
        candidates = numpy.insert(block.rows, 0, len(heads) - 1, axis=1)
        allowed = numpy.insert(other_words(block), 0, True, axis=2)
        scores = self.score_arcs(
            nn.functional.embedding(self.tensor(block.rows), dependents),
            nn.functional.embedding(self.tensor(candidates), heads),
        )
        return scores.float().masked_fill(self.tensor(~allowed), EXCLUDED).log_softmax(dim=2)

    def _label_logits(self, batch: Batch, states: Tensor, heads: Ints) -> Tensor:
        rows = numpy.where(heads > 0, batch.head_rows(heads), batch.size)
        # Unlike indexing, `embedding` adds up the gradients of repeated rows in a fixed order.
        return self.score_labels(states[:-1], nn.functional.embedding(self.tensor(rows), states))
