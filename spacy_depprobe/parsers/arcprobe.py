"""ArcProbe: this project's own probe. Linear like DepProbe, but trained to choose heads."""

from typing import Any

import numpy

from ..decoding import chu_liu_edmonds
from ..losses import backprop_distances, cross_entropy, log_softmax, squared_distances
from ..timing import stage
from ..trees import Parse
from .base import FAST_RATE, Parser, Weights, random_matrix
from .batch import Array, Batch, Block, Dropout, Ints
from .geometry import EXCLUDED, HOST, label_loss, other_words

MAX_OFFSET = 16
_OFFSETS = 2 * MAX_OFFSET + 1


def _offset_ids(offsets: Any) -> Ints:
    ids: Ints = numpy.clip(offsets, -MAX_OFFSET, MAX_OFFSET) + MAX_OFFSET
    return ids


def _pair_offset_ids(length: int) -> Ints:
    return _offset_ids(numpy.arange(length) - numpy.arange(length)[:, None])


class ArcProbe(Parser):
    """With x the mean of the layers and h the last of them:

    - word i takes head j by a softmax of -‖U·xᵢ - V·xⱼ‖² / √rank + p[j - i];
    - softmax(L·hᵢ) gives the probability that word i is the root;
    - L·hᵢ + M·hⱼ + P[j - i] are the logits of the arc's label.
    """

    inputs = ("structure", "relations")
    subspaces = {"structural": "UV", "relation": "L"}

    def assign_layers(self) -> dict[str, tuple[int, ...]]:
        layers = self.spec.layers
        if self.spec.mix or not layers:
            return super().assign_layers()
        return {"structure": layers, "relations": layers[-1:]}

    def initial_weights(self, rng: numpy.random.Generator) -> Weights:
        width, labels = self.spec.width, len(self.spec.labels)
        return {
            **{name: random_matrix(rng, width, self.spec.options["rank"]) for name in "UV"},
            **{name: numpy.zeros((width, labels), dtype=numpy.float32) for name in "LM"},
            "p": numpy.zeros(_OFFSETS, dtype=numpy.float32),
            "P": numpy.zeros((_OFFSETS, labels), dtype=numpy.float32),
        }

    def rate_of(self, weight: str) -> float:
        return FAST_RATE if weight in ("p", "P") else super().rate_of(weight)

    def learn(self, batch: Batch, dropout: Dropout | None) -> float:
        ops, count = self.ops, len(self.spec.labels)
        points, backprop_points = self.project(batch, "structure", ["U", "V"], dropout)
        logits, backprop_logits = self.project(batch, "relations", ["L", "M"], dropout)
        of_heads, d_points, d_p = self._head_loss(batch, points)
        labels, head_rows = self.gold_label_ids(batch.trees), batch.head_rows(batch.heads)
        offsets = ops.asarray1i(_offset_ids(head_rows - numpy.arange(batch.size)))
        head_rows = ops.asarray1i(head_rows)
        alone, d_alone = label_loss(batch, logits[:, :count], labels)
        of_arcs, d_arcs = label_loss(
            batch,
            logits[:, :count] + logits[head_rows, count:] + self.get_param("P")[offsets],
            numpy.where(batch.heads > 0, labels, -1),
        )
        if dropout is not None:
            d_as_head, d_by_offset = ops.xp.zeros_like(d_arcs), ops.alloc2f(_OFFSETS, count)
            ops.scatter_add(d_as_head, head_rows, d_arcs)
            ops.scatter_add(d_by_offset, offsets, d_arcs)
            backprop_logits(ops.xp.concatenate([d_alone + d_arcs, d_as_head], axis=1))
            backprop_points(d_points)
            self.inc_grad("p", d_p)
            self.inc_grad("P", d_by_offset)
        return float(of_heads + alone + of_arcs)

    def parse(self, batch: Batch) -> list[Parse]:
        points, _ = self.project(batch, "structure", ["U", "V"])
        logits, _ = self.project(batch, "relations", ["L", "M"])
        scores = [log_softmax(self.ops, self._head_scores(b, points)[0]) for b in batch.blocks]
        logits, by_offset, *scores = batch.to_host([logits, self.get_param("P"), *scores])
        with stage("decoding"):
            own, as_head = numpy.hsplit(logits, 2)
            is_root = log_softmax(HOST, own.astype(numpy.float64))[:, self.root_id]
            not_root = numpy.log1p(-numpy.exp(numpy.minimum(is_root, -1e-12)))
            heads, chosen = numpy.empty(batch.size, dtype=numpy.intp), numpy.empty(batch.size)
            for block, padded in zip(batch.blocks, scores, strict=True):
                for place, _, rows in block.spans():
                    length = block.lengths[place]
                    arcs = padded[place, :length, :length] + not_root[rows, None]
                    heads[rows] = chu_liu_edmonds(arcs, is_root[rows])
                    chosen[rows] = arcs[numpy.arange(length), heads[rows] - 1]
            confidence = numpy.exp(numpy.where(heads == 0, is_root, chosen))
            head_rows = batch.head_rows(heads)
            offsets = _offset_ids(head_rows - numpy.arange(batch.size))
            return self.assemble(
                batch, heads, confidence, own + as_head[head_rows] + by_offset[offsets]
            )

    def _head_scores(self, block: Block, points: Array) -> tuple[Array, Array, Array]:
        ops, rank = self.ops, self.spec.options["rank"]
        rows = ops.asarray(block.rows)
        dependents, heads = points[rows, :rank], points[rows, rank:]
        by_offset = self.get_param("p")[ops.asarray(_pair_offset_ids(rows.shape[1]))]
        scores = by_offset - squared_distances(dependents, heads) * rank**-0.5
        scores = ops.xp.where(ops.asarray(other_words(block)), scores, numpy.float32(EXCLUDED))
        return scores, dependents, heads

    def _head_loss(self, batch: Batch, points: Array) -> tuple[Array, Array, Array]:
        ops, total = self.ops, 0
        d_points, d_p = ops.xp.empty_like(points), ops.alloc1f(_OFFSETS)
        for block in batch.blocks:
            scores, dependents, heads = self._head_scores(block, points)
            gold, length = batch.block_heads(block).ravel(), scores.shape[1]
            share = ops.asarray(((gold > 0) / batch.size).astype(numpy.float32))
            loss, d_scores = cross_entropy(
                ops, scores.reshape(-1, length), ops.asarray(gold - 1), share
            )
            total += loss
            d_scores = d_scores.reshape(scores.shape)
            pairs = ops.asarray(_pair_offset_ids(length).ravel())
            d_p += ops.xp.bincount(pairs, d_scores.sum(axis=0).ravel(), _OFFSETS).astype("float32")
            d_distances = d_scores * -(self.spec.options["rank"] ** -0.5)
            d_dependents = backprop_distances(d_distances, dependents, heads)
            d_heads = backprop_distances(d_distances.swapaxes(1, 2), heads, dependents)
            block.put(ops, d_points, ops.xp.concatenate([d_dependents, d_heads], axis=2))
        return total, d_points, d_p
