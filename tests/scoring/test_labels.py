"""Every scorer compares labels as the official one does."""

import json

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.training import Example
from support import INPUTS, TEST, conllu, random_heads
from ud_tools import official_scores

from spacy_depprobe.analysis.profiles import analyze
from spacy_depprobe.config.registry import PARSERS
from spacy_depprobe.model.evaluation import evaluate_models
from spacy_depprobe.pipeline.scorer import score_examples
from spacy_depprobe.scoring.comparison import evaluate_files
from spacy_depprobe.scoring.metrics import score_trees
from spacy_depprobe.treebank import Sentence, read_sentences
from spacy_depprobe.treebank.trees import Tree

PAIR = [INPUTS / "clean.conllu", INPUTS / "mislabelled_root.conllu"]


@pytest.mark.parametrize(("gold", "predicted"), [PAIR, PAIR[::-1]])
def test_a_mislabelled_root_is_wrong(cli, gold, predicted):
    assert official_scores(gold, predicted)["las"] == 50
    assert json.loads(cli("evaluate", gold, predicted, "--json").out)["las"] == 50
    assert analyze(gold, [predicted])["parsers"][predicted.stem]["las"] == 50
    trees = ([sentence.tree for sentence in read_sentences(path)] for path in (gold, predicted))
    assert score_trees(*trees)["las"] == 50


def test_a_mislabelled_root_is_wrong_in_a_doc():
    vocab = spacy.blank("xx").vocab
    wrong, lower, gold = (
        Doc(vocab, ["Rain", "fell"], heads=[1, 1], deps=["nsubj", root])
        for root in ("nsubj", "root", "ROOT")
    )
    assert score_examples([Example(wrong, gold)], PARSERS["arcprobe"])["arcprobe_las"] == 0.5
    assert score_examples([Example(lower, gold)], PARSERS["arcprobe"])["arcprobe_las"] == 1


def test_a_stray_label_does_not_make_subtypes_count(tmp_path):
    gold, predicted = tmp_path / "gold", tmp_path / "predicted"
    for path, label in ((gold, "obl:tmod"), (predicted, "obl")):
        path.write_text(conllu([("Go", 0, "root"), ("today", 1, label), ("fast", 1, "manner")]))
    assert evaluate_files(gold, predicted)["las"] == official_scores(gold, predicted)["las"] == 100
    assert evaluate_files(gold, predicted, keep_subtypes=True)["las"] == pytest.approx(200 / 3)


def test_a_stray_label_does_not_make_subtypes_count_for_a_model(nlp):
    model = nlp.get_pipe("arcprobe").parsing_model
    first = read_sentences(TEST)[0]
    parse = evaluate_models([model], [first], model.encoder, keep_parses=[0])[0].parses[0]
    labels = [f"{label}:sub" if label != "root" else label for label in parse.tree.labels]
    labels[labels.index("root") - 1] = "manner"
    gold = Sentence(parse.words, Tree(parse.tree.heads, tuple(labels)))
    (evaluation,) = evaluate_models([model], [gold], model.encoder)
    assert evaluation.scores["las"] == pytest.approx(100 - 100 / len(gold))


@st.composite
def two_parses(draw):
    first = draw(random_heads(6))
    order = draw(st.permutations(range(len(first))))
    second = [first[old] and order.index(first[old] - 1) + 1 for old in order]
    labels = st.sampled_from(["root", "obl", "obl:tmod", "manner", "comp:obj", "comp:aux", "-"])
    return [[("w", head, draw(labels)) for head in heads] for heads in (first, second)]


@given(st.lists(two_parses(), min_size=1, max_size=3))
def test_any_labels_score_as_in_the_official_scorer(tmp_path_factory, pairs):
    files = [tmp_path_factory.getbasetemp() / name for name in ("gold.conllu", "guess.conllu")]
    for file, sentences in zip(files, zip(*pairs, strict=True), strict=True):
        file.write_text(conllu(*sentences))
    ours, official = evaluate_files(*files), official_scores(*files)
    assert {name: ours[name] for name in official} == pytest.approx(official)
