"""The unlabelled probes: Hewitt and Manning's (2019), and DirProbe (Kulmizev et al., 2020).

Tree distance and depth are linear maps. DepProbe builds on the first.
"""

from collections.abc import Sequence

import numpy
from numpy.typing import NDArray

from ...config.recipes import PROBE_RECIPE
from ...config.registry import HeadKind
from ...system.timing import stage
from ...treebank.sentence import Sentence
from ...treebank.trees import NO_HEAD, ancestry, path_lengths
from ..base import HeadSpec, Weights, random_matrix
from ..batch import Array, Batch, Dropout, Ints
from ..decoding import Scores, decode_blocks, may_be_root, rooted_prim, tree_around, with_roots
from ..losses import (
    EXCLUDED,
    HOST,
    absolute_gap,
    backprop_distances,
    log_softmax,
    squared_distances,
)
from .base import Parser

#: What a small treebank does not train away of the first weights stays as noise in the distances.
_SMALL_START = 0.05


def first_map(spec: HeadSpec, rng: numpy.random.Generator, columns: int) -> NDArray[numpy.float32]:
    """As in the paper; or much smaller, where the layers are normalised."""
    return random_matrix(rng, spec.width, columns) * (_SMALL_START if spec.normalise else 1)


def block_distances(batch: Batch, points: Array) -> list[Array]:
    """Squared distances between the words of each sentence: ``[b, n, n]`` for each block."""
    padded = (points[batch.ops.asarray(block.rows)] for block in batch.blocks)
    return [squared_distances(each, each) for each in padded]


def _least_path_lengths(heads: Ints) -> tuple[NDArray[numpy.float32], NDArray[numpy.bool_]]:
    """The shortest that each path can be in partial trees, and where given arcs make all of it.

    A path between two fragments climbs to the top of one of them, which is not the root's.
    """
    above = ancestry(heads)
    is_joined = above @ above.swapaxes(1, 2) > 0
    way_out = numpy.where(_reach_root(above, heads), heads.shape[1], above.sum(axis=2))
    between = numpy.minimum(way_out[:, :, None], way_out[:, None, :])
    return numpy.where(is_joined, path_lengths(heads), between).astype(numpy.float32), is_joined


def _reach_root(above: NDArray[numpy.float32], heads: Ints) -> NDArray[numpy.bool_]:
    return numpy.asarray((above * (heads == 0)[:, None, :]).any(axis=2))


def distance_loss(batch: Batch, points: Array) -> tuple[Array, Array]:
    """| ‖pᵢ - pⱼ‖² - path length |, averaged over each sentence's N² pairs, then sentences.

    Where missing heads leave a path unknown, only falling short of its least length counts.
    """
    ops = batch.ops
    total, gradient = ops.xp.zeros((), dtype="float32"), ops.xp.empty_like(points)
    for block in batch.blocks:
        padded = points[ops.asarray(block.rows)]
        share = block.mask / (block.lengths[:, None] * len(batch.lengths) ** 0.5)
        share = ops.asarray(share.astype(numpy.float32))
        distances, weights = squared_distances(padded, padded), share[:, :, None] * share[:, None]
        heads = batch.block_heads(block)
        if NO_HEAD in heads:
            least, is_exact = (ops.asarray(each) for each in _least_path_lengths(heads))
            weights = weights * (is_exact | ((least > 1) & (distances < least)))
        else:
            least = ops.asarray(path_lengths(heads))
        loss, d_distances = absolute_gap(ops, distances, least, weights)
        total = total + loss
        # The matrix is symmetric, so each point counts alike on both sides.
        block.put(ops, gradient, 2 * backprop_distances(d_distances, padded, padded))
    return total, gradient


def depth_loss(batch: Batch, points: Array) -> tuple[Array, Array]:
    """| ‖pᵢ‖² - depth |, averaged over each sentence's words, then sentences.

    A word counts only if given arcs join it to the root.
    """
    gold, is_known = numpy.empty((2, batch.size), dtype=numpy.float32)
    for block in batch.blocks:
        heads, rows = batch.block_heads(block), block.rows[block.mask]
        above = ancestry(heads)
        gold[rows] = above.sum(axis=2)[block.mask] - 1
        is_known[rows] = _reach_root(above, heads)[block.mask]
    share = is_known * numpy.repeat(1 / (batch.lengths * len(batch.lengths)), batch.lengths)
    loss, d_depths = absolute_gap(
        batch.ops,
        (points * points).sum(axis=1),
        batch.ops.asarray(gold),
        batch.ops.asarray(share.astype(numpy.float32)),
    )
    return loss, 2 * d_depths[:, None] * points


def spanning_trees(batch: Batch, distances: Sequence[Scores], rootness: Scores) -> Ints:
    """Minimum spanning trees, each rooted at its word of greatest ``rootness``."""
    heads = numpy.empty(batch.size, dtype=numpy.intp)
    for block, matrix in zip(batch.blocks, distances, strict=True):
        # Padding repeats the last word, and argmax takes the first of equals.
        found = rooted_prim(matrix, rootness[block.rows].argmax(axis=1), block.lengths)
        heads[block.rows[block.mask]] = found[block.mask]
        for place, sentence, rows in block.spans() if batch.keep else ():
            if not (given := batch.trees[sentence]).is_blank:
                root = numpy.where(may_be_root(given), rootness[rows], -numpy.inf).argmax()
                roots = numpy.where(numpy.arange(len(given)) == root, 0, -numpy.inf)
                arcs = -matrix[place, : len(given), : len(given)]
                heads[rows] = tree_around(with_roots(arcs, roots), given)
    return heads


def nearness_confidence(
    batch: Batch, distances: Sequence[Scores], rootness: Scores, heads: Ints
) -> NDArray[numpy.float32]:
    """A softmax of -distance at each chosen head, and of ``rootness`` at the root."""
    confidence = numpy.empty(batch.size, dtype=numpy.float32)
    for block, matrix in zip(batch.blocks, distances, strict=True):
        chosen = heads[block.rows]
        of_head = log_softmax(HOST, numpy.where(block.other_words(), -matrix, EXCLUDED))
        of_head = numpy.take_along_axis(of_head, chosen[:, :, None] - 1, axis=2)[:, :, 0]
        of_root = log_softmax(HOST, numpy.where(block.mask, rootness[block.rows], EXCLUDED))
        either = numpy.where(chosen == 0, of_root, of_head)
        confidence[block.rows[block.mask]] = numpy.exp(either[block.mask])
    return confidence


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
        scores = []
        for block, matrices in zip(batch.blocks, distances, strict=True):
            depth = depths[block.rows]
            arcs = numpy.where(depth[:, None, :] < depth[:, :, None], -matrices, -numpy.inf)
            roots = numpy.where(depth == depth.min(axis=1, keepdims=True), 0, -numpy.inf)
            scores.append(with_roots(arcs, roots))
        return decode_blocks(batch, scores)[0]
