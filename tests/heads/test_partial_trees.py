"""Learning from a part of a tree, and parsing around one."""

from dataclasses import replace
from itertools import product

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SMALL, TRAIN, random_heads
from thinc.api import NumpyOps

from spacy_depprobe.config.registry import PARSERS, head_class
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.heads import Batch, Dropout
from spacy_depprobe.heads.decoding import tree_around
from spacy_depprobe.heads.parsers.structural import _least_path_lengths
from spacy_depprobe.model import ParsingModel, predict
from spacy_depprobe.scoring.metrics import score_trees
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.training import Learner, TrainingData, fit
from spacy_depprobe.treebank import Sentence, read_sentences
from spacy_depprobe.treebank.trees import BLANK, NO_HEAD, Tree, find_defect, path_lengths

GOLD = read_sentences(TRAIN)
TOLERANT = [name for name in PARSERS if not head_class(name).needs_whole_trees]


def create(name, encoder):
    settings = Settings(parser=name, encoder=encoder, options=SMALL.get(name, {}))
    return ParsingModel.create(settings, GOLD, seed=1)


def continuing(model, recipe):
    return Learner(Settings(parser=model.head.name), recipe, 1, earlier=lambda: model)


@pytest.fixture(scope="module", params=[name for name in TOLERANT if "finetuned" not in name])
def untrained(request, tiny):
    return create(request.param, tiny)


def thinned(sentence, rng):
    heads = tuple(h if rng.random() < 0.5 else NO_HEAD for h in sentence.tree.heads)
    labels = tuple(x if rng.random() < 0.5 else BLANK for x in sentence.tree.labels)
    return replace(sentence, tree=Tree(heads, labels)).given_arcs()


def trees_holding(part):
    for heads in product(*(range(len(part) + 1) if h == NO_HEAD else [h] for h in part.heads)):
        if not find_defect(heads) and part.labels[heads.index(0)] in (BLANK, "root"):
            yield heads


@st.composite
def partial_trees(draw):
    whole = draw(random_heads(longest=5))
    heads = [draw(st.sampled_from([NO_HEAD, head])) for head in whole]
    labels = [draw(st.sampled_from([BLANK, "obj" if head else "root"])) for head in whole]
    return Sentence(("dog",) * len(whole), Tree(tuple(heads), tuple(labels))).given_arcs().tree


@given(partial_trees(), st.integers(0, 99))
def test_the_tree_around_heads_and_labels_is_the_best_by_brute_force(part, seed):
    scores = numpy.random.default_rng(seed).normal(size=(len(part), len(part)))
    best = max(
        trees_holding(part),
        key=lambda heads: sum(scores[i, h - 1 if h else i] for i, h in enumerate(heads)),
    )
    assert tuple(tree_around(scores, part)) == best


@given(partial_trees())
def test_least_path_lengths_hold_in_every_completion(part):
    (least,), (is_exact,) = _least_path_lengths(numpy.array([part.heads]))
    for heads in trees_holding(part):
        assert (path_lengths(heads) >= least).all()
        assert (path_lengths(heads) == least)[is_exact].all()


def test_keeping_matches_brute_force_over_a_trained_parsers_own_probabilities(nlp):
    model, rng = nlp.get_pipe("arcprobe").parsing_model, numpy.random.default_rng(0)
    for sentence in (s for s in GOLD if len(s) < 7):
        part = replace(thinned(sentence, rng).tree, labels=(BLANK,) * len(sentence))
        options = [replace(sentence, tree=replace(part, heads=h)) for h in trees_holding(part)]
        kept, *parses = predict([model], [replace(sentence, tree=part), *options], keep=True)[0]
        assert kept.tree == max(parses, key=lambda p: numpy.log(p.head_confidence).sum()).tree


def test_given_arcs_are_kept_only_when_asked(untrained):
    rng = numpy.random.default_rng(0)
    parts = [thinned(sentence, rng) for sentence in GOLD]
    for part, parse in zip(parts, predict([untrained], parts, keep=True)[0], strict=True):
        assert parse.annotated() is parse
        assert all(
            a in (NO_HEAD, b) for a, b in zip(part.tree.heads, parse.tree.heads, strict=True)
        )
        assert all(
            a in (BLANK, b) for a, b in zip(part.tree.labels, parse.tree.labels, strict=True)
        )
    bare = [Sentence(sentence.words) for sentence in GOLD]
    expected = [parse.tree for parse in predict([untrained], bare)[0]]
    assert [parse.tree for parse in predict([untrained], parts)[0]] == expected
    assert [parse.tree for parse in predict([untrained], bare, keep=True)[0]] == expected


def test_words_without_annotation_add_no_loss(untrained):
    bare = [Sentence(sentence.words) for sentence in GOLD[:3]]
    vectors = untrained.encoder.encode([s.words for s in bare], untrained.layers)
    head = untrained.head
    loss = head.learn(Batch(NumpyOps(), bare, vectors), Dropout(0.0, numpy.random.default_rng(0)))
    assert loss == pytest.approx(0, abs=1e-5)
    assert all(abs(head.holder.get_grad(name)).max() < 1e-5 for name in head.holder.grad_names)


@pytest.mark.parametrize("name", ["arcprobe", "depprobe", "biaffine"])
def test_it_learns_from_partial_trees_and_counts_them(name, tiny, caplog):
    rng, model = numpy.random.default_rng(0), create(name, tiny)
    parts = [thinned(sentence, rng) for sentence in GOLD]
    gold = [part.tree for part in parts]
    before = score_trees(gold, [parse.tree for parse in predict([model], parts)[0]])
    recipe = replace(model.head.kind.recipe, epochs=5, min_batches=8, learn_rate=0.02, dropout=0.0)
    with caplog.at_level("INFO", "spacy_depprobe"):
        fit(continuing(model, recipe), TrainingData({"parts": parts}, parts))
    assert model.about["dev_scores"]["las"] > before["las"] + 20
    assert f"{sum(h != NO_HEAD for tree in gold for h in tree.heads)} have a head" in caplog.text


def test_only_annotated_words_are_scored():
    gold = Tree((2, 0, NO_HEAD, 2), ("nsubj", "root", "det", BLANK))
    predicted = Tree((2, 0, 2, 3), ("obj", "root", "det", "obj"))
    expected = {"las": 50, "uas": 200 / 3, "uuas": 50, "rel_acc": 200 / 3}
    assert score_trees([gold], [predicted]) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["transition", "adjacent"])
def test_a_parser_that_needs_whole_trees_says_so(name, tiny):
    model, part = create(name, tiny), thinned(GOLD[0], numpy.random.default_rng(0))
    with pytest.raises(DepProbeError, match=f"line .*{name} needs whole trees"):
        fit(continuing(model, model.head.kind.recipe), TrainingData({"parts": [part]}, GOLD))
    with pytest.raises(DepProbeError, match="cannot parse around"):
        predict([model], [part], keep=True)


@pytest.mark.parametrize(
    ("heads", "labels", "reason"),
    [
        ((0, NO_HEAD), (BLANK, "root"), "two roots"),
        ((2, NO_HEAD), (BLANK, "obj"), "no word can be the root"),
        ((2, 1), (BLANK, BLANK), "cycle"),
    ],
)
def test_arcs_that_no_tree_holds_name_their_sentence(heads, labels, reason):
    with pytest.raises(DepProbeError, match=f"starts 'a b'.*{reason}"):
        Sentence(("a", "b"), Tree(heads, labels)).given_arcs()
