from difflib import SequenceMatcher

import pytest
from hypothesis import given, strategies

from spacy_depprobe.heads.lemmas import Lemmatiser
from spacy_depprobe.treebank.rewriting import edits_between

LEMMATISE = Lemmatiser(
    {
        "VERB Tense=Past": {"walked": "walk", "talked": "talk", "saw": "see", "Cried": "cry"},
        "NOUN Number=Sing": {"saw": "", "Haus": "", "cath": ""},
        "NOUN Mutation=Soft": {"gar": "car", "gadair": "cadair"},
        "PART _": {"n't": "not"},
    },
    "xx",
)


@pytest.mark.parametrize(
    ("word", "bundle", "lemma"),
    [
        ("saw", "VERB Tense=Past", "see"),
        ("saw", "NOUN Number=Sing", "saw"),
        ("Saw", "VERB Mood=Imp", "see"),
        ("n’t", "PART _", "not"),
        ("Stalked", "VERB Tense=Past", "stalk"),
        ("tried", "VERB Tense=Past", "try"),
        ("gath", "NOUN Mutation=Soft", "cath"),
        ("Maus", "NOUN Number=Sing", "Maus"),
        ("ed", "VERB Tense=Past", "ed"),
        ("Oh", "INTJ _", "Oh"),
    ],
)
def test_a_lemma_is_looked_up_or_found_by_analogy(word, bundle, lemma):
    assert LEMMATISE([word], [bundle]) == [lemma]


@given(strategies.text("abc", max_size=8), strategies.text("abc", max_size=8))
def test_the_stem_is_the_first_of_the_longest_shared_parts(form, lemma):
    here, there, size = SequenceMatcher(None, form, lemma, False).find_longest_match()
    assert edits_between(form, lemma) == (
        (form[:here], lemma[:there]),
        (form[here + size :], lemma[there + size :]),
    )
