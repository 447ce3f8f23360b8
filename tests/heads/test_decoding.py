from functools import cache
from itertools import product

import networkx
import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from support import random_heads

from spacy_depprobe.heads.decoding import (
    best_trees,
    chu_liu_edmonds,
    keep_arcs,
    rooted_prim,
    with_roots,
)
from spacy_depprobe.heads.parsers.arc_hybrid import SWAP, State, oracle
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.trees import NO_HEAD, Tree, depths, find_defect, path_lengths

TIES = st.integers(-2, 2).map(float)
REALS = st.floats(-50, 50, width=32)
ANYTHING = st.one_of(TIES, st.floats(width=32))


def scores(values, longest):
    """Arc scores, with the root's as the last column."""
    return st.integers(1, longest).flatmap(
        lambda n: arrays(float, (n, n + 1), elements=values, fill=st.nothing())
    )


def total(matrix, heads):
    return sum(matrix[word, head - 1] for word, head in enumerate(heads))


def decode(matrix):
    return chu_liu_edmonds(matrix[:, :-1], matrix[:, -1]).tolist()


@given(scores(ANYTHING, 9))
def test_any_scores_give_one_tree(matrix):
    prim = rooted_prim(matrix[None, :, :-1], numpy.array([0]), numpy.array([len(matrix)]))
    assert find_defect(decode(matrix)) is None
    assert find_defect(prim[0].tolist()) is None


@cache
def every_tree(length):
    every = product(range(length + 1), repeat=length)
    return [heads for heads in every if find_defect(heads) is None]


def holds(heads, kept):
    return all(given in (NO_HEAD, head) for head, given in zip(heads, kept, strict=True))


def square(matrix):
    return with_roots(matrix[:, :-1], matrix[:, -1])


@given(
    st.lists(scores(st.one_of(TIES, REALS), 5), min_size=1, max_size=4),
    st.sampled_from([0, 99, numpy.nan, numpy.inf, -numpy.inf]),
)
def test_a_padded_batch_matches_brute_force(matrices, padding):
    padded = numpy.full((len(matrices), 6, 6), padding, dtype=float)
    for place, matrix in zip(padded, matrices, strict=True):
        place[: len(matrix), : len(matrix)] = square(matrix)
    before = padded.copy()
    for matrix, heads in zip(matrices, best_trees(padded, list(map(len, matrices))), strict=True):
        best = max(total(matrix, tree) for tree in every_tree(len(matrix)))
        assert tuple(heads) in every_tree(len(matrix))
        assert total(matrix, heads) == pytest.approx(best, abs=1e-9)
        assert heads.tolist() == decode(matrix)
    numpy.testing.assert_array_equal(padded, before)


@given(scores(st.one_of(ANYTHING, st.just(-numpy.inf)), 6))
def test_a_batch_treats_infinities_as_one_sentence_does(matrix):
    assert best_trees(square(matrix)[None], [len(matrix)])[0].tolist() == decode(matrix)


@given(scores(st.one_of(TIES, REALS), 5), st.data())
def test_kept_arcs_match_brute_force(matrix, data):
    tree = data.draw(st.sampled_from(every_tree(len(matrix))))
    kept = [data.draw(st.sampled_from([NO_HEAD, head])) for head in tree]
    (heads,) = best_trees(keep_arcs(square(matrix), kept)[None], [len(matrix)])
    fitting = [tree for tree in every_tree(len(matrix)) if holds(tree, kept)]
    assert tuple(heads) in fitting
    assert total(matrix, heads) == pytest.approx(max(total(matrix, t) for t in fitting), abs=1e-9)


@given(scores(st.one_of(ANYTHING, st.just(-numpy.inf)), 5), st.data())
def test_arcs_are_kept_whatever_the_scores(matrix, data):
    tree = data.draw(st.sampled_from(every_tree(len(matrix))))
    kept = [data.draw(st.sampled_from([NO_HEAD, head])) for head in tree]
    (heads,) = best_trees(keep_arcs(square(matrix), kept)[None], [len(matrix)])
    assert tuple(heads) in every_tree(len(matrix))
    assert holds(heads, kept)


@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_given_arcs_are_refused_exactly_when_no_tree_holds_them(length):
    for kept in product(range(NO_HEAD, length + 2), repeat=length):
        sentence = Sentence(("word",) * length, Tree(kept, ("_",) * length))
        if any(holds(tree, kept) for tree in every_tree(length)):
            assert sentence.partly_annotated() is sentence
            continue
        with pytest.raises(DepProbeError, match="The sentence that starts 'word"):
            sentence.partly_annotated()
        with pytest.raises(DepProbeError, match="No tree holds"):
            keep_arcs(numpy.zeros((length, length)), kept)


@pytest.mark.parametrize("seed", range(25))
def test_chu_liu_edmonds_matches_networkx(seed):
    length = 3 + seed
    matrix = numpy.random.default_rng(seed).normal(size=(length, length + 1))
    matrix[:, :-1] += seed % 2 * matrix[:, :-1].T  # Near symmetry makes many cycles.
    graph = networkx.DiGraph()
    for word, head in product(range(length), range(length + 1)):
        if head != word:
            # A toll on root arcs leaves exactly one of them.
            graph.add_edge(head, word, weight=matrix[word, head] + 1000 * (head < length))
    expected = {
        w: (h + 1) % (length + 1) for h, w in networkx.maximum_spanning_arborescence(graph).edges
    }
    assert dict(enumerate(decode(matrix))) == expected


def test_the_longest_sentence_decodes_when_every_step_makes_a_cycle():
    position = numpy.arange(2000)
    heads = chu_liu_edmonds(
        -abs(position - position[:, None]) * (1.0 + position), -1e9 * numpy.ones(2000)
    )
    assert find_defect(heads.tolist()) is None


@pytest.mark.parametrize("seed", range(10))
def test_prim_matches_scipy_in_a_padded_batch(seed):
    rng = numpy.random.default_rng(seed)
    lengths, points = numpy.array([20, 1, 7, 2]), rng.normal(size=(4, 20, 3))
    distances = ((points[:, :, None] - points[:, None]) ** 2).sum(axis=3)
    roots = rng.integers(lengths)
    for heads, matrix, root, n in zip(
        rooted_prim(distances, roots, lengths), distances, roots, lengths, strict=True
    ):
        expected = set(
            map(frozenset, zip(*minimum_spanning_tree(matrix[:n, :n]).nonzero(), strict=True))
        )
        assert {frozenset((word, heads[word] - 1)) for word in range(n) if word != root} == expected
        assert heads[root] == 0


@given(random_heads())
def test_path_lengths_and_depths_match_shortest_paths(heads):
    edges = numpy.zeros((len(heads), len(heads)))
    for word, head in enumerate(heads):
        edges[word, head - 1] = bool(head)
    expected = shortest_path(edges, directed=False)
    assert (path_lengths(heads) == expected).all()
    assert (depths(heads) == expected[heads.index(0)]).all()


@given(random_heads(longest=14))
def test_the_oracle_rebuilds_every_tree_by_allowed_moves(heads):
    replay, built = State(len(heads)), {}
    for _, move in oracle(heads):
        assert replay.allowed[move]
        if arc := replay.apply(move):
            built[arc[0]] = arc[1]
    assert replay.is_final
    assert built == dict(enumerate(heads, start=1))


def test_only_crossing_arcs_need_a_swap():
    assert SWAP not in [move for _, move in oracle([2, 3, 0, 5, 3])]
    assert SWAP in [move for _, move in oracle([2, 3, 0, 3, 6, 2])]


@given(st.integers(1, 9), st.randoms(use_true_random=False))
def test_any_allowed_moves_end_in_one_tree(length, random):
    state, heads = State(length), [None] * length
    while not state.is_final:
        if arc := state.apply(random.choice([m for m, ok in enumerate(state.allowed) if ok])):
            heads[arc[0] - 1] = arc[1]
    assert find_defect(heads) is None
