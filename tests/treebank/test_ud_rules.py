from random import Random

import pytest
from support import SAMPLE
from ud_tools import rejected

from spacy_depprobe.treebank import Sentence, read_sentences
from spacy_depprobe.treebank.labels import UD_RELATIONS, UD_TAGS
from spacy_depprobe.treebank.rules import habitually_broken, label_of, violations
from spacy_depprobe.treebank.trees import NO_HEAD, Tree

LABELS = [*(x for x in UD_RELATIONS if x != "root"), "nsubj:outer", "obj:lvc", "det:poss"]
FEATURES = ["Polarity=Neg", "Poss=Yes", "Typo=Yes", "ExtPos=ADV", "ExtPos=PROPN", "ExtPos=PUNCT"]
#: Sentences drawn from few labels meet the rules that need several to come together.
THEMES = [
    LABELS,
    LABELS,
    ["punct", "dep", "dep"],
    ["goeswith", "goeswith", "advmod", "dep"],
    ["obl", "nmod", "cop", "nsubj", "nsubj:outer", "csubj", "obj", "obj:lvc"],
    ["det", "aux", "advmod", "fixed", "nmod", "appos", "cc", "clf"],
]


def random_sentence(rng):
    """Mostly plausible, so that one fault seldom hides behind another."""
    theme = rng.choice(THEMES)
    length = rng.randint(2, 9 if theme[0] == "punct" else 4)
    order = list(range(1, length + 1))
    if theme[0] == "punct" or rng.random() < 0.3:
        rng.shuffle(order)
    heads, labels = [0] * length, ["root"] * length
    for place, word in enumerate(order[1:], start=1):
        heads[word - 1], labels[word - 1] = rng.choice(order[:place]), rng.choice(theme)
    rows = []
    for label in labels:
        misfits = label_of(label).misfits if rng.random() < 0.85 else ()
        tag = rng.choice([tag for tag in UD_TAGS if tag not in misfits])
        features = rng.choice(FEATURES) if rng.random() < 0.3 else "Typo=Yes"
        is_part = label == "goeswith" and rng.random() < 0.9
        lemma = "_" if is_part and rng.random() < 0.9 else "w"
        notes = rng.choice(["_"] * 8 + ["SpaceAfter=No", "Subject=Outer"])
        rows.append(("X", lemma, "_", notes) if is_part else (tag, lemma, features, notes))
    tags, lemmas, features, misc = zip(*rows, strict=True)
    tree = Tree(tuple(heads), tuple(labels))
    return Sentence(("w",) * length, tree, tags, lemmas, features, misc=misc)


def test_the_rules_and_the_official_validator_reject_the_same_sentences():
    rng = Random(0)
    sentences = [random_sentence(rng) for _ in range(3000)]
    errors, found = rejected(sentences), list(map(violations, sentences))
    assert [s for n, s in enumerate(sentences) if bool(found[n]) != (n in errors)] == []
    assert 1000 < len(errors) < 2000
    rules = {each.rule.partition(":")[0] for of_one in found for each in of_one}
    assert len(rules) == 12


def annotated(text):
    """Each word is TAG/HEAD/LABEL."""
    tags, heads, labels = zip(*(word.split("/") for word in text.split()), strict=True)
    heads = tuple(NO_HEAD if head == "_" else int(head) for head in heads)
    return Sentence(("w",) * len(tags), Tree(heads, labels), tags)


@pytest.mark.parametrize(
    ("text", "word", "message"),
    [
        ("NOUN/2/det NOUN/0/root", 1, "a word tagged NOUN cannot be det"),
        ("NOUN/2/conj NOUN/0/root", 1, "conj must come after its head, word 2"),
        ("PRON/2/nsubj AUX/3/aux VERB/0/root", 1, "word 2 is aux, which takes no nsubj"),
        ("VERB/0/root NOUN/1/obj NOUN/1/obj", 3, "a second object, after word 2"),
        ("X/0/root X/1/dep PUNCT/1/punct X/2/dep", 3, "punctuation crosses word 4's arc"),
        ("NOUN/_/det _/_/_", 1, "a word tagged NOUN cannot be det"),
    ],
)  # fmt: skip
def test_a_violation_names_its_word_and_says_what_is_wrong(text, word, message):
    assert [each[:2] for each in violations(annotated(text))] == [(word, message)]


@pytest.mark.parametrize(
    "text",
    [
        "_/2/det _/0/root",
        "DT/2/det NN/0/root",
        "NOUN/2/mod AUX/3/aux VERB/0/root PUNCT/3/p",
        "NOUN/2/obl NOUN/_/obj AUX/_/_",
        "X/3/dep X/1/dep X/2/dep PUNCT/1/punct X/9/dep",
    ],
)
def test_what_is_missing_or_foreign_or_no_tree_breaks_no_rule(text):
    assert violations(annotated(text)) == []


def test_the_sample_treebanks_are_valid():
    sentences = [s for file in SAMPLE.glob("*/*.conllu") for s in read_sentences(file)]
    assert sentences
    assert not any(map(violations, sentences))


def test_a_habit_is_told_from_a_slip():
    good, bad = annotated("NOUN/0/root NOUN/1/conj"), annotated("NOUN/2/conj NOUN/0/root")
    assert habitually_broken([bad] * 3 + [good] * 100) == ["order:conj"]
    assert habitually_broken([bad] * 3 + [good] * 400) == []
    assert habitually_broken([bad] * 2) == []
