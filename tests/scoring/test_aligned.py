"""Scores where the words differ, against the official scorer."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TEST, conllu
from ud_tools import ALL_SCORES, official_scores

from spacy_depprobe.scoring import alignment
from spacy_depprobe.scoring.aligned import score_sentences
from spacy_depprobe.scoring.comparison import evaluate_files
from spacy_depprobe.scoring.metrics import score_trees
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import Sentence, read_sentences
from spacy_depprobe.treebank.labels import UD_RELATIONS
from spacy_depprobe.treebank.trees import Tree
from spacy_depprobe.treebank.writer import as_conllu

FEATURES = ["_", "Case=Nom", "Case=Nom|Typo=Yes", "Number=Sing|Case=Nom", "Case=Nom|Number=Sing"]
LABELS = ["obj", "obj", "obj:x", "det", "det", "case:x", "punct", "manner"]


def sentence(*tokens):
    """A token is a form, or a form and its words."""
    tokens = [(t, (t,), " ") if isinstance(t, str) else (t[0], t[1:], " ") for t in tokens]
    return Sentence.from_tokens(tokens, name="1")


def annotate(plain, random):
    order = list(range(1, len(plain) + 1))
    if random.random() < 0.3:
        random.shuffle(order)
    heads = {order[0]: 0} | {w: random.choice(order[:n][:2]) for n, w in enumerate(order) if n}
    labels = ["root" if word == order[0] else random.choice(LABELS) for word in sorted(order)]
    tags, lemmas, features = (
        tuple(random.choices(values, k=len(plain))) for values in ("XXXY", "xxy_", FEATURES)
    )
    tree = Tree(tuple(heads[word] for word in sorted(order)), tuple(labels))
    return replace(plain, tree=tree, tags=tags, lemmas=lemmas, features=features)


def analyse(text, random):
    """The text cut at random into sentences, tokens and words."""
    sentences = [[]]
    while text:
        size = random.choice([1, 1, 1, 2, 2, 3, 5])
        form, text = text[:size], text[size:]
        form = random.choice(["", "", "", " ", "\xa0"]).join(form)
        words = random.choices(["a", "b", "A", "ab", "a b"], k=random.choice([0, 0, 0, 2, 3]))
        sentences[-1].append((form, *words) if words else form)
        if text and random.random() < 0.2:
            sentences.append([])
    return [annotate(sentence(*tokens), random) for tokens in sentences]


def assert_official(folder, gold, predicted):
    files = [folder / "gold.conllu", folder / "predicted.conllu"]
    for file, sentences in zip(files, (gold, predicted), strict=True):
        file.write_text("".join(as_conllu(each) for each in sentences), "utf-8")
    ours, official = evaluate_files(*files), official_scores(*files, ALL_SCORES)
    assert {name: ours[name] for name in official} == pytest.approx(official)
    assert score_sentences(gold, predicted) == ours


@settings(max_examples=400)
@given(st.text("abA", min_size=1, max_size=16), st.randoms(use_true_random=True))
def test_any_two_analyses_score_as_in_the_official_scorer(tmp_path_factory, text, random):
    gold, folder = analyse(text, random), tmp_path_factory.getbasetemp()
    assert_official(folder, gold, analyse(text, random))
    assert_official(folder, gold, [annotate(each, random) for each in gold])


@pytest.mark.parametrize("label", UD_RELATIONS)
def test_content_and_function_words_are_the_official_ones(tmp_path, label):
    gold = replace(sentence("a", "b"), tree=Tree((0, 1), ("root", label)), tags=("X", "X"))
    assert_official(tmp_path, [gold], [replace(gold, tags=("X", "Y"))])


def test_universal_features_are_the_official_ones(tmp_path):
    names = """Abbr Animacy Aspect Case Clusivity Definite Degree Deixis DeixisRef Evident ExtPos
    Foreign Gender Mood NounClass NumType Number Number[psor] Person Polarity Polite Poss PronType
    Reflex Style Tense Typo VerbForm Voice"""
    gold = replace(sentence("a"), tree=Tree((0,), ("root",)))
    for name in names.split():
        assert_official(tmp_path, [gold], [replace(gold, features=(f"{name}=Yes",))])


@given(st.randoms(use_true_random=True), st.booleans())
def test_the_same_words_score_as_trees_do(random, keep_subtypes):
    gold, predicted = analyse("ab" * random.randint(1, 6), random), []
    for each in gold:
        heads = random.choices(range(len(each) + 1), k=len(each))
        predicted.append(replace(each, tree=Tree(heads, random.choices(LABELS, k=len(each)))))
    trees = ([each.tree for each in side] for side in (gold, predicted))
    expected = score_trees(*trees, keep_subtypes=keep_subtypes)
    assert score_sentences(gold, predicted, keep_subtypes=keep_subtypes).items() >= expected.items()


def test_sentences_with_no_annotation_score_their_boundaries():
    gold = [sentence("Va", ("au", "à", "le"), "lit"), sentence("Dors")]
    scores = score_sentences(gold, [sentence("Va", "au", "lit", "Dors")])
    assert (scores["tokens"], scores["sentences"]) == (100, 0)
    assert scores["words"] == pytest.approx(200 * 3 / (5 + 4))
    assert scores["las"] == scores["uas"] == scores["uuas"] == scores["rel_acc"] == 0


def test_missing_predicted_arcs_are_wrong():
    gold = read_sentences(TEST)
    scores = score_sentences(gold, [Sentence(each.words, tags=each.tags) for each in gold])
    assert (scores["upos"], scores["words"], scores["las"], scores["uuas"]) == (100, 100, 0, 0)


def test_the_same_words_need_no_multiword_lines():
    gold = replace(sentence("Va", ("au", "à", "le")), tree=Tree((0, 1, 1), ("root", "obl", "det")))
    scores = score_sentences([gold], [Sentence(gold.words, gold.tree)])
    assert (scores["las"], scores["words"], scores["tokens"]) == (100, 100, 200 * 1 / (2 + 3))


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [
        (("café", "x"), ("cafe\u0301", "x")),
        (("a\u200f", "b"), ("a", "b")),
        ((" ", "a"), (" ", "a")),
    ],
)
def test_what_cannot_be_seen_is_no_difference(gold, predicted):
    assert score_sentences([Sentence(gold)], [Sentence(predicted)])["words"] == 100


def test_the_first_difference_in_the_text_is_named(cli, tmp_path):
    files = {"gold": ["We", "can", "not", "go"], "other": ["We", "cannot", "do"]}
    for name, words in files.items():
        (tmp_path / name).write_text(conllu([(w, n, "dep") for n, w in enumerate(words)]))
    err = cli("evaluate", tmp_path / "gold", tmp_path / "other", fails=True).err
    assert "gold, line 4 has 'go'" in err
    assert "other, line 3 has 'do'" in err
    with pytest.raises(DepProbeError, match="the predicted text ends after 0 sentences"):
        score_sentences([sentence("a")], [])


def test_endless_overlaps_are_refused(monkeypatch):
    monkeypatch.setattr(alignment, "MAX_WORDS_IN_OVERLAP", 10)
    pairs = [("aa", "a", "a")] * 6
    with pytest.raises(DepProbeError, match="limit of 10 words"):
        score_sentences([sentence("a", *pairs)], [sentence(*pairs, "a")])


def test_annotated_only_scores_and_counts_what_is_given(cli, tmp_path):
    gold, guess = tmp_path / "gold", tmp_path / "guess"
    gold.write_text(
        conllu(
            [("a", 2, "det"), ("b", 0, "root"), ("c", 2, "_"), ("d", "_", "obj")], [("e", "_", "_")]
        )
    )
    guess.write_text(
        conllu(
            [("a", 2, "amod"), ("b", 0, "root"), ("c", 1, "obj"), ("d", 2, "obj")],
            [("e", 0, "root")],
        )
    )
    assert "--annotated-only" in cli("evaluate", gold, guess, fails=True).err
    run = cli("evaluate", gold, guess, "--annotated-only", "--json")
    scores = json.loads(run.out)
    expected = {"las": (50, 2), "uas": (200 / 3, 3), "uuas": (50, 2), "rel_acc": (200 / 3, 3)}
    assert {name: (scores[name], scores["out_of"][name]) for name in expected} == expected
    assert "upos" not in scores
    assert "3 of 5 words" in run.err
    row = cli("evaluate", gold, guess, "--annotated-only").out.splitlines()[1]
    assert row.split() == ["las", "50.00", "2"]


def test_annotated_only_leaves_out_blank_tags_and_lemmas():
    gold = Sentence(("a", "b"), tags=("X", "_"), lemmas=("_", "b"))
    guess = Sentence(("a", "b"), tags=("X", "Y"), lemmas=("a", "c"))
    for annotated_only, expected in ((False, (50, 50)), (True, (100, 0))):
        scores = score_sentences([gold], [guess], annotated_only=annotated_only)
        assert (scores["upos"], scores["lemmas"]) == expected


@pytest.mark.parametrize(
    ("heads", "cause"), [((2, 1), "cycle"), (("x", 0), "head 'x'"), ("__", "no word is annotated")]
)
def test_annotated_only_still_checks_the_gold_file(cli, tmp_path, heads, cause):
    (tmp_path / "gold").write_text(conllu([("a", head, "_") for head in heads]))
    (tmp_path / "guess").write_text(conllu([("a", 0, "root"), ("a", 1, "dep")]))
    err = cli("evaluate", tmp_path / "gold", tmp_path / "guess", "--annotated-only", fails=True).err
    assert cause in err
