"""The unlabelled probes: Hewitt and Manning's (2019), and DirProbe (Kulmizev et al., 2020)."""

from collections.abc import Sequence

import numpy

from ...config.recipes import PROBE_RECIPE
from ...config.registry import HeadKind
from ...system.timing import stage
from ...treebank.sentence import Sentence
from ..base import Weights
from ..batch import Batch, Dropout, Ints
from ..decoding import Scores, chu_liu_edmonds, tree_around, with_roots
from .base import Parser
from .geometry import (
    block_distances,
    depth_loss,
    distance_loss,
    first_map,
    nearness_confidence,
    spanning_trees,
)


class StructuralProbe(Parser):
    """‖B·hᵢ - B·hⱼ‖² stands for tree distance and ‖C·hᵢ‖² for depth.

    The probe's tree is the minimum spanning tree, which has no direction. To be written
    down, it hangs from the shallowest word.
    """

    kind = HeadKind(
        name="structural",
        summary="Hewitt and Manning's distance and depth probes; no labels",
        layers=(6, 7),
        main_metric="uuas",
        options={"rank": 128},
        recipe=PROBE_RECIPE,
    )
    inputs = ("structure", "depth")
    subspaces = {"structural": "B", "depth": "C"}
    needs_whole_trees = False

    def initial_weights(self, rng: numpy.random.Generator) -> Weights:
        return {name: first_map(self.spec, rng, self.spec.options["rank"]) for name in "BC"}

    def learn(self, batch: Batch, dropout: Dropout | None) -> float:
        total = 0.0
        for name, matrix, measure in (
            ("structure", "B", distance_loss),
            ("depth", "C", depth_loss),
        ):
            points, backprop = self.project(batch, name, [matrix], dropout)
            loss, d_points = measure(batch, points)
            total += float(loss)
            if dropout is not None:
                backprop(d_points)
        return total

    def measure(self, batch: Batch) -> tuple[Sequence[Scores], Scores]:
        """Predicted distances for each block, and the predicted depth of each word."""
        points, _ = self.project(batch, "structure", ["B"])
        heights, _ = self.project(batch, "depth", ["C"])
        depths, *distances = batch.to_host(
            [(heights * heights).sum(axis=1), *block_distances(batch, points)]
        )
        return distances, depths

    def decode(self, batch: Batch, distances: Sequence[Scores], depths: Scores) -> Ints:
        return spanning_trees(batch, distances, -depths)

    def predict(self, batch: Batch) -> list[Sentence]:
        distances, depths = self.measure(batch)
        with stage("decoding"):
            heads = self.decode(batch, distances, depths)
            confidence = nearness_confidence(batch, distances, -depths, heads)
            no_preference = numpy.zeros((batch.size, len(self.spec.labels)))
            return self.assemble(batch, heads, confidence, no_preference)


class DirProbe(StructuralProbe):
    """The same two maps. An arc scores -distance, and may only lead from a shallower word."""

    kind = HeadKind(
        name="dirprobe",
        summary="DirProbe: distance and depth probes, decoded by Chu-Liu-Edmonds; no labels",
        layers=(7,),
        main_metric="uas",
        options={"rank": 128},
        recipe=PROBE_RECIPE,
    )

    def decode(self, batch: Batch, distances: Sequence[Scores], depths: Scores) -> Ints:
        heads = numpy.empty(batch.size, dtype=numpy.intp)
        for block, matrices in zip(batch.blocks, distances, strict=True):
            for place, sentence, rows in block.spans():
                depth = depths[rows]
                matrix = matrices[place, : len(depth), : len(depth)]
                arcs = numpy.where(depth[None, :] < depth[:, None], -matrix, -numpy.inf)
                roots = numpy.where(depth == depth.min(), 0, -numpy.inf)
                if batch.keep and not (given := batch.trees[sentence]).is_blank:
                    heads[rows] = tree_around(with_roots(arcs, roots), given)
                else:
                    heads[rows] = chu_liu_edmonds(arcs, roots)
        return heads
