"""The Polar Probe (Diego-Simón, d'Ascoli, Chemla, Lakretz and King, NeurIPS 2024)."""

import numpy

from ...config.recipes import PROBE_RECIPE
from ...config.registry import HeadKind
from ...system.timing import stage
from ...treebank.sentence import Sentence
from ...treebank.trees import ancestry
from ..base import Weights
from ..batch import Array, Batch, Dropout, Ints
from .base import Parser
from .structural import (
    block_distances,
    distance_loss,
    first_map,
    nearness_confidence,
    spanning_trees,
)

#: Makes scores of cosines. Only the confidences depend on it, and those are then calibrated.
_SHARPNESS = 10.0
_SHORTEST = 1e-12
#: A label's sum forgets all but about so many arcs, since a learned mix of layers moves under it.
_ARCS_REMEMBERED = 1000


def _lengths(vectors: Array) -> Array:
    return ((vectors * vectors).sum(axis=1, keepdims=True) + _SHORTEST) ** 0.5


def angle_loss(arcs: Array, members: Array) -> tuple[Array, Array]:
    """The mean over all pairs of arcs of (cosine - 1)² if they share a label, and cosine² if not.

    ``members`` is ``[labels, arcs]``, and 1 where an arc has a label. With the square multiplied
    out, no matrix of pairs is needed.
    """
    lengths = _lengths(arcs)
    units, pairs = arcs / lengths, len(arcs) ** 2
    products, sums, counts = units.T @ units, members @ units, members.sum(axis=1)
    loss = ((products**2).sum() - 2 * (sums**2).sum() + (counts**2).sum()) / pairs
    d_units = (units @ products - members.T @ sums) * (4 / pairs)
    return loss, (d_units - units * (d_units * units).sum(axis=1, keepdims=True)) / lengths


class PolarProbe(Parser):
    """One map B. The length of B·(hᵢ - hⱼ) gives the arcs, and its direction their labels.

    A label's direction is that of its mean arc late in training. ``arc_sums`` is not learnt:
    it adds those arcs up before B, and so holds however B changes.
    """

    kind = HeadKind(
        name="polar",
        summary="The Polar Probe (NeurIPS 2024): distance gives an arc, and direction its label",
        layers=(7,),
        options={"rank": 128, "angle_weight": 10.0},
        recipe=PROBE_RECIPE,
    )
    inputs = ("structure",)
    subspaces = {"structural": "B"}
    needs_whole_trees = False

    def initial_weights(self, rng: numpy.random.Generator) -> Weights:
        return {
            "B": first_map(self.spec, rng, self.spec.options["rank"]),
            "arc_sums": numpy.zeros((len(self.spec.labels), self.spec.width), dtype=numpy.float32),
        }

    def count_parameters(self) -> int:
        return super().count_parameters() - int(self.get_param("arc_sums").size)

    def learn(self, batch: Batch, dropout: Dropout | None) -> float:
        ops, labels = self.ops, self.gold_label_ids(batch.trees)
        points, backprop = self.project(batch, "structure", ["B"], dropout)
        loss, d_points = distance_loss(batch, points)
        if len(words := numpy.flatnonzero((batch.heads > 0) & (labels >= 0))):
            has_label = numpy.arange(len(self.spec.labels))[:, None] == labels[words]
            members = ops.asarray(has_label.astype(numpy.float32))
            below, above = ops.asarray(words), ops.asarray(batch.head_rows(batch.heads)[words])
            of_angles, d_arcs = angle_loss(points[above] - points[below], members)
            loss = loss + self.spec.options["angle_weight"] * of_angles
            d_arcs *= self.spec.options["angle_weight"]
            d_points[below] -= d_arcs
            ops.scatter_add(d_points, above, d_arcs)
            if dropout is not None:
                vectors, _ = self.read(batch, "structure", None)
                sums = self.get_param("arc_sums")
                sums *= (1 - 1 / _ARCS_REMEMBERED) ** members.sum(axis=1, keepdims=True)
                sums += members @ (vectors[above] - vectors[below])
        if dropout is not None:
            backprop(d_points)
        return float(loss)

    def predict(self, batch: Batch) -> list[Sentence]:
        """Arcs point away from the root under which they lie closest to their labels."""
        points, _ = self.project(batch, "structure", ["B"])
        of_labels = self.get_param("arc_sums") @ self.get_param("B")
        points, directions, *distances = batch.to_host(
            [points, of_labels, *block_distances(batch, points)]
        )

        def label_scores(heads: Ints) -> Array:
            arcs = points[batch.head_rows(heads)] - points
            return _SHARPNESS * (arcs / _lengths(arcs)) @ (directions / _lengths(directions)).T

        with stage("decoding"):
            rootness = numpy.zeros(batch.size, dtype=numpy.float32)
            heads = spanning_trees(batch, distances, rootness)
            scores = label_scores(heads)
            # Making a word the root turns round the arcs above it, which negates their cosines.
            gains = (-scores).max(axis=1) - scores.max(axis=1)
            for block in batch.blocks:
                totals = ancestry(heads[block.rows] * block.mask) @ gains[block.rows][:, :, None]
                rootness[block.rows[block.mask]] = totals[block.mask, 0]
            heads = spanning_trees(batch, distances, rootness)
            confidence = nearness_confidence(batch, distances, rootness, heads)
            return self.assemble(batch, heads, confidence, label_scores(heads))
