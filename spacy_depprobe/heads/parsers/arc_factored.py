"""Training and decoding for the neural parsers that score each arc by itself."""

import numpy
import torch
from torch import Tensor, nn

from ...system.timing import stage
from ...treebank.sentence import Sentence
from ..batch import Batch, Block, Ints
from ..decoding import Scores, decode_blocks, with_roots
from ..losses import EXCLUDED
from ..neural import NeuralHead
from .base import Parser


class ArcFactoredParser(NeuralHead, Parser):
    """Each word chooses among the other words and the root, by a softmax."""

    needs_whole_trees = False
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

    def loss(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        return self.tree_loss(batch, self.represent(batch, vectors))

    def fill(self, batch: Batch, vectors: Tensor | None) -> list[Sentence]:
        states = self.represent(batch, vectors)
        heads, confidence, logits, _ = self.best_trees(batch, states)
        return self.assemble(batch, heads, confidence, logits)

    def tree_loss(self, batch: Batch, states: Tensor) -> Tensor:
        """A word with no head adds nothing, as its label is scored from both ends of its arc."""
        states = torch.cat([states, self.root[None]])
        views = self.arc_views(states)
        labels = numpy.where(batch.heads < 0, -1, self.gold_label_ids(batch.trees))
        total = self.summed_loss(self._label_logits(batch, states, batch.heads), labels)
        for block in batch.blocks:
            targets = numpy.where(block.mask, batch.heads[block.rows], -1)
            scores = self._head_scores(block, *views)
            total = total + self.summed_loss(scores.flatten(end_dim=1), targets.ravel())
        return total / batch.size

    def best_trees(self, batch: Batch, states: Tensor) -> tuple[Ints, Scores, Scores, list[Scores]]:
        """For every word: its head, that head's probability, and its label logits.

        Then each sentence's log probabilities for all heads, with the root on the diagonal.
        """
        states = torch.cat([states, self.root[None]])
        views = self.arc_views(states)
        scores = [self._head_scores(b, *views).log_softmax(2).cpu().numpy() for b in batch.blocks]
        with stage("decoding"):
            scores = [with_roots(each[..., 1:], each[..., 0]) for each in scores]
            heads, chosen = decode_blocks(batch, scores)
        arcs = {
            sentence: own[:length, :length]
            for block, padded in zip(batch.blocks, scores, strict=True)
            for sentence, length, own in zip(block.sentences, block.lengths, padded, strict=True)
        }
        logits = self._label_logits(batch, states, heads).cpu().numpy()
        return heads, numpy.exp(chosen), logits, [arcs[sentence] for sentence in sorted(arcs)]

    def _head_scores(self, block: Block, dependents: Tensor, heads: Tensor) -> Tensor:
        """``[b, n, 1 + n]``. The root is the last row of the views, and the first candidate."""
        candidates = numpy.insert(block.rows, 0, len(heads) - 1, axis=1)
        allowed = numpy.insert(block.other_words(), 0, True, axis=2)
        below, above = self.rows_of(dependents, block.rows), self.rows_of(heads, candidates)
        return self.score_arcs(below, above).float().masked_fill(self.tensor(~allowed), EXCLUDED)

    def _label_logits(self, batch: Batch, states: Tensor, heads: Ints) -> Tensor:
        rows = numpy.where(heads > 0, batch.head_rows(heads), batch.size)
        return self.score_labels(states[:-1], self.rows_of(states, rows))
