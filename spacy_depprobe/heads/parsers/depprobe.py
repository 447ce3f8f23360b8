"""DepProbe (Müller-Eberstein, van der Goot and Plank, ACL 2022)."""

import numpy

from ...config.recipes import PROBE_RECIPE
from ...config.registry import HeadKind
from ...system.timing import stage
from ...treebank.sentence import Sentence
from ..base import Weights
from ..batch import Batch, Dropout
from ..losses import HOST, label_loss, log_softmax
from .base import Parser
from .structural import (
    block_distances,
    distance_loss,
    first_map,
    nearness_confidence,
    spanning_trees,
)


class DepProbe(Parser):
    """‖B·hᵢ - B·hⱼ‖² stands for tree distance, and softmax(L·hᵢ) gives word i's relation.

    The root is the word with the highest probability of ``root``, and Prim's algorithm grows
    the tree from it. B is ``[width, rank]`` and L is ``[width, labels]``.
    """

    kind = HeadKind(
        name="depprobe",
        summary="DepProbe (ACL 2022): a distance probe and a relation probe, decoded by Prim",
        layers=(6, 7),
        options={"rank": 128},
        recipe=PROBE_RECIPE,
    )
    inputs = ("structure", "relations")
    subspaces = {"structural": "B", "relation": "L"}
    needs_whole_trees = False

    def initial_weights(self, rng: numpy.random.Generator) -> Weights:
        return {
            "B": first_map(self.spec, rng, self.spec.options["rank"]),
            "L": first_map(self.spec, rng, len(self.spec.labels)),
        }

    def learn(self, batch: Batch, dropout: Dropout | None) -> float:
        points, backprop_points = self.project(batch, "structure", ["B"], dropout)
        logits, backprop_logits = self.project(batch, "relations", ["L"], dropout)
        structure, d_points = distance_loss(batch, points)
        relations, d_logits = label_loss(batch, logits, self.gold_label_ids(batch.trees))
        if dropout is not None:
            backprop_points(d_points)
            backprop_logits(d_logits)
        return float(structure + relations)

    def predict(self, batch: Batch) -> list[Sentence]:
        points, _ = self.project(batch, "structure", ["B"])
        logits, _ = self.project(batch, "relations", ["L"])
        logits, *distances = batch.to_host([logits, *block_distances(batch, points)])
        with stage("decoding"):
            rootness = log_softmax(HOST, logits.astype(numpy.float64))[:, self.root_id]
            heads = spanning_trees(batch, distances, rootness)
            confidence = nearness_confidence(batch, distances, rootness, heads)
            return self.assemble(batch, heads, confidence, logits)
