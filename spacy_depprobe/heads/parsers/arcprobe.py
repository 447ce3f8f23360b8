"""ArcProbe: this project's own probe. Linear like DepProbe, but trained to choose arcs."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy

from ...config.recipes import Recipe
from ...config.registry import HeadKind
from ...system.timing import stage
from ...treebank.sentence import Sentence
from ..base import FAST_RATE, Weights, random_matrix
from ..batch import Array, Batch, Block, Dropout, Ints
from ..decoding import decode_blocks, with_roots
from ..losses import (
    EXCLUDED,
    HOST,
    backprop_distances,
    cross_entropy,
    label_loss,
    log_softmax,
    squared_distances,
)
from .base import Parser

if TYPE_CHECKING:
    from thinc.api import Ops

MAX_OFFSET = 16
_OFFSETS = 2 * MAX_OFFSET + 1
#: Tuned on dev, as were the recipe and the size of the first weights.
_RATES = {"U": 0.5, "V": 0.5, "W": 5.0, "p": FAST_RATE, "P": FAST_RATE}
_INITIAL_SCALE = 0.3
#: There is a number for each pair of words and each label, so they are made this many at a time.
_CPU_CELLS, _GPU_CELLS = 1 << 19, 1 << 26
_SMALLEST_SUM = 1e-30


def _offset_ids(offsets: Ints) -> Ints:
    return numpy.clip(offsets, -MAX_OFFSET, MAX_OFFSET) + MAX_OFFSET


class ArcProbe(Parser):
    """With x the mean of the layers, h the last of them, u = U·x and v = V·x:

    - word i takes head j with label l by one softmax, over both, of
      -‖uᵢ - vⱼ‖² / √rank + p[j - i] + (L·hᵢ + W·[uᵢ; vᵢ] + M·hⱼ + P[j - i])[l];
    - softmax(L·hᵢ) gives the probability that word i is the root.
    """

    kind = HeadKind(
        name="arcprobe",
        summary="ArcProbe: linear like DepProbe and no larger, but trained to choose arcs",
        layers=(6, 7),
        options={"rank": 42},
        recipe=Recipe(
            epochs=10,
            batch_size=32,
            min_batches=30,
            learn_rate=2e-3,
            dropout=0.25,
            schedule="one_cycle",
        ),
    )
    inputs = ("structure", "relations")
    subspaces = {"structural": "UV", "relation": "L"}
    needs_whole_trees = False

    def assign_layers(self) -> dict[str, tuple[int, ...]]:
        layers = self.spec.layers
        if self.spec.mix or not layers:
            return super().assign_layers()
        return {"structure": layers, "relations": layers[-1:]}

    def initial_weights(self, rng: numpy.random.Generator) -> Weights:
        width, rank, labels = self.spec.width, self.spec.options["rank"], len(self.spec.labels)
        zeros = {"L": (width, labels), "M": (width, labels), "W": (2 * rank, labels)}
        shapes = {**zeros, "p": (_OFFSETS,), "P": (_OFFSETS, labels)}
        return {
            **{name: _INITIAL_SCALE * random_matrix(rng, width, rank) for name in "UV"},
            **{name: numpy.zeros(shape, dtype=numpy.float32) for name, shape in shapes.items()},
        }

    def rate_of(self, weight: str) -> float:
        return _RATES.get(weight) or super().rate_of(weight)

    def learn(self, batch: Batch, dropout: Dropout | None) -> float:
        """Cross-entropies of the head, of the label given the head, and of L alone."""
        ops, xp = self.ops, self.ops.xp
        points, backprop_points = self.project(batch, "structure", ["U", "V"], dropout)
        logits, backprop_logits = self.project(batch, "relations", ["L", "M"], dropout)
        alone, own, of_head = self._label_parts(points, logits)
        labels, head_rows = self.gold_label_ids(batch.trees), batch.head_rows(batch.heads)
        offsets = ops.asarray1i(_offset_ids(head_rows - numpy.arange(batch.size)))
        head_rows = ops.asarray1i(head_rows)
        total, d_alone = label_loss(batch, alone, labels)
        of_labels, d_labels = label_loss(
            batch,
            own + of_head[head_rows] + self.get_param("P")[offsets],
            numpy.where((labels == self.root_id) | (batch.heads < 0), -1, labels),
        )
        total += of_labels
        gradients = [xp.empty_like(part) for part in (points, own, of_head)]
        for block in batch.blocks:
            scores, backprop = self._head_scores(block, points, own, of_head)
            gold = batch.block_heads(block).ravel()
            share = ops.asarray(((gold > 0) / batch.size).astype(numpy.float32))
            of_heads, d_scores = cross_entropy(
                ops, scores.reshape(len(gold), -1), ops.asarray(gold.clip(min=1) - 1), share
            )
            total += of_heads
            if dropout is not None:
                for flat, padded in zip(gradients, backprop(d_scores), strict=True):
                    block.put(ops, flat, padded)
        if dropout is not None:
            d_points, d_own, d_of_head = gradients
            d_own += d_labels
            ops.scatter_add(d_of_head, head_rows, d_labels)
            d_table = ops.alloc2f(_OFFSETS, d_labels.shape[1])
            ops.scatter_add(d_table, offsets, d_labels)
            self.inc_grad("P", d_table)
            self.inc_grad("W", points.T @ d_own)
            backprop_logits(xp.concatenate([d_alone + d_own, d_of_head], axis=1))
            backprop_points(d_points + d_own @ self.get_param("W").T)
        return float(total)

    def predict(self, batch: Batch) -> list[Sentence]:
        points, _ = self.project(batch, "structure", ["U", "V"])
        alone, *parts = self._label_parts(points, self.project(batch, "relations", ["L", "M"])[0])
        if batch.keep:
            parts[0] = parts[0] + self.ops.asarray(self._other_labels_excluded(batch))
        scores = [
            log_softmax(self.ops, self._head_scores(block, points, *parts)[0])
            for block in batch.blocks
        ]
        alone, own, of_head, table, *scores = batch.to_host(
            [alone, *parts, self.get_param("P"), *scores]
        )
        with stage("decoding"):
            is_root = log_softmax(HOST, alone.astype(numpy.float64))[:, self.root_id]
            not_root = numpy.log1p(-numpy.exp(numpy.minimum(is_root, -1e-12)))
            heads, chosen = decode_blocks(
                batch,
                (
                    with_roots(arcs + not_root[block.rows, None], is_root[block.rows])
                    for block, arcs in zip(batch.blocks, scores, strict=True)
                ),
            )
            head_rows = batch.head_rows(heads)
            offsets = _offset_ids(head_rows - numpy.arange(batch.size))
            logits = own + of_head[head_rows] + table[offsets]
            return self.assemble(batch, heads, numpy.exp(chosen), logits)

    def _other_labels_excluded(self, batch: Batch) -> Array:
        """A label that is kept says much about which head to choose."""
        excluded = numpy.zeros((batch.size, len(self.spec.labels)), dtype=numpy.float32)
        rows, labels = self.labels_awaiting_heads(batch)
        excluded[rows] = EXCLUDED
        excluded[rows, labels] = 0
        return excluded

    def _label_parts(self, points: Array, logits: Array) -> tuple[Array, Array, Array]:
        """L·h, and what each word adds to an arc's label logits as dependent and as head."""
        alone, of_head = self.ops.xp.hsplit(logits, 2)
        own = alone + points @ self.get_param("W")
        own[:, self.root_id] = EXCLUDED
        return alone, own, of_head

    def _head_scores(
        self, block: Block, points: Array, own: Array, of_head: Array
    ) -> tuple[Array, Callable[[Array], tuple[Array, Array, Array]]]:
        """``[b, n, n]`` with the labels summed out, and a callback for the arguments' gradients."""
        ops, rank = self.ops, self.spec.options["rank"]
        rows, position = ops.asarray(block.rows), numpy.arange(block.rows.shape[1])
        offsets = ops.asarray(_offset_ids(position - position[:, None]))
        dependents, heads = points[rows, :rank], points[rows, rank:]
        labels = LabelEvidence(ops, own[rows], of_head[rows], self.get_param("P"), offsets)
        scores = labels.scores + self.get_param("p")[offsets]
        scores -= squared_distances(dependents, heads) * rank**-0.5
        scores = ops.xp.where(ops.asarray(block.other_words()), scores, numpy.float32(EXCLUDED))

        def backprop(d_scores: Array) -> tuple[Array, Array, Array]:
            d_scores = d_scores.reshape(scores.shape)
            d_own, d_of_head, d_table = labels.backprop(d_scores)
            self.inc_grad("P", d_table)
            self.inc_grad("p", d_table.sum(axis=1))
            d_distances = d_scores * -(rank**-0.5)
            d_dependents = backprop_distances(d_distances, dependents, heads)
            d_heads = backprop_distances(d_distances.swapaxes(1, 2), heads, dependents)
            return ops.xp.concatenate([d_dependents, d_heads], axis=2), d_own, d_of_head

        return scores, backprop


class LabelEvidence:
    """How well an arc fits any label, which lets a head and a label be chosen together.

    ``scores[b, i, j]`` = log Σ_labels exp(own[b, i] + of_head[b, j] + table[ids[i, j]]).
    The exponential is taken of the three parts, not of their sum, which is far larger.
    """

    def __init__(self, ops: "Ops", own: Array, of_head: Array, table: Array, ids: Ints) -> None:
        self._ops, self._ids = ops, ids
        peaks = [part.max(axis=-1, keepdims=True) for part in (own, of_head, table)]
        self._own, self._of_head, self._table = (
            ops.xp.exp(part - peak) for part, peak in zip((own, of_head, table), peaks, strict=True)
        )
        sums = [(terms @ self._own[:, rows, :, None])[..., 0] for rows, terms in self._terms()]
        self._sums = ops.xp.concatenate(sums, axis=1) + _SMALLEST_SUM
        self.scores = ops.xp.log(self._sums) + peaks[0] + peaks[1].swapaxes(1, 2) + peaks[2][ids, 0]

    def backprop(self, d_scores: Array) -> tuple[Array, Array, Array]:
        """The gradients of ``own``, ``of_head`` and ``table``."""
        xp, weights = self._ops.xp, d_scores / self._sums
        d_own, d_of_head, d_table = map(xp.zeros_like, (self._own, self._of_head, self._table))
        for rows, terms in self._terms():
            d_own[:, rows] = (weights[:, rows, None] @ terms)[:, :, 0]
            terms *= xp.einsum("bij,bil->bijl", weights[:, rows], self._own[:, rows])
            d_of_head += terms.sum(axis=1)
            in_row = xp.arange(len(d_table))[:, None] == self._ids[rows].ravel()
            d_table += in_row.astype("float32") @ terms.sum(axis=0).reshape(in_row.shape[1], -1)
        return d_own * self._own, d_of_head, d_table

    def _terms(self) -> Iterator[tuple[slice, Array]]:
        """The head's part times the table's, for some dependents: ``[b, i, j, label]``."""
        cells = _CPU_CELLS if self._ops.device_type == "cpu" else _GPU_CELLS
        step = max(1, cells // self._of_head.size)
        for start in range(0, len(self._ids), step):
            rows = slice(start, start + step)
            yield rows, self._of_head[:, None] * self._table[self._ids[rows]]
