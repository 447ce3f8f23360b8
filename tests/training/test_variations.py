"""Carelessly typed copies of training sentences."""

from random import Random

from support import TRAIN

from spacy_depprobe.training.variations import variations, varied
from spacy_depprobe.treebank import Sentence, read_conllu
from spacy_depprobe.treebank.trees import Tree

TREE = Tree((2, 0, 2), ("nsubj", "root", "punct"))


def spellings(words, tree=TREE, language="xx"):
    sentence, rng = Sentence(words, tree, language=language), Random(0)
    return {" ".join(varied(sentence, rng).words) for _ in range(500)}


def test_capitals_accents_and_the_full_stop_each_may_go():
    found = spellings(("Élise", "rêve", "."))
    assert found >= {"élise rêve .", "Elise reve .", "Élise rêve", "elise reve", "Élise Rêve ."}


def test_marks_that_make_other_letters_stay():
    assert {text.lower()[:8] for text in spellings(("Мой", "ёжик", "."))} == {
        "мой ёжик",
        "мой ежик",
    }
    assert spellings(("मैं", "हूँ", "।")) == {"मैं हूँ ।", "मैं हूँ"}


def test_a_full_stop_that_heads_a_word_stays():
    tree = Tree((3, 3, 0), ("dep", "dep", "root"))
    assert all(text.endswith(".") for text in spellings(("a", "b", "."), tree))


def test_copies_are_new_whole_and_the_same_in_every_run():
    sentences = list(read_conllu(TRAIN))
    copies = variations(sentences)
    assert copies == variations(sentences)
    assert 0 < sum(map(len, copies)) < sum(map(len, sentences))
    assert not {copy.words for copy in copies} & {sentence.words for sentence in sentences}
    assert all(s.is_one_tree and len(s.tags) == len(s) and not s.lemmas for s in copies)
