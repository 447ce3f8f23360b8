import random
from difflib import SequenceMatcher
from functools import cache

import pytest
from hypothesis import given, settings, strategies

from spacy_depprobe.config.settings import Settings
from spacy_depprobe.heads.lemmas import Lemmatiser, survey_lemmas, with_particles
from spacy_depprobe.heads.lemmas.taught import as_taught
from spacy_depprobe.heads.morphology import pooled_lemma_facts
from spacy_depprobe.model.finding import find_language
from spacy_depprobe.treebank.rewriting import edits_between
from spacy_depprobe.treebank.sentence import Sentence
from spacy_depprobe.treebank.trees import Tree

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


def lemmatiser(language, entries):
    """``entries`` has each bundle's words, as ``form/lemma`` or as a form that is its own lemma."""
    pairs = {bundle: [x.partition("/") for x in words.split()] for bundle, words in entries.items()}
    lexicon = {bundle: {form: x for form, _, x in words} for bundle, words in pairs.items()}
    return Lemmatiser(lexicon, language)


@cache
def shipped(language):
    model = find_language(language, fast=True).load(Settings(parser="spelling"), language)
    return model.head.morphology(language).lemmatiser


@pytest.mark.parametrize(
    ("language", "word", "bundle", "lemma"),
    [
        ("en", "geese", "NOUN Number=Plur", "goose"),
        ("en", "slunk", "VERB Mood=Ind|Tense=Past|VerbForm=Fin", "slink"),
        ("en", "Turnips", "NOUN Number=Plur", "turnip"),
        ("en", "TURNIPS", "NOUN Number=Plur", "turnip"),
        ("en", "lisbon", "PROPN Number=Sing", "Lisbon"),
        ("en", "paris", "PROPN Number=Sing", "Paris"),
        ("en", "UNHCR", "PROPN Number=Sing", "UNHCR"),
        ("en", "#Throwbacks", "NOUN Number=Plur", "#Throwbacks"),
        ("fr", "dort", "VERB Mood=Ind|Number=Sing|Person=3|Tense=Pres|VerbForm=Fin", "dormir"),
        ("fr", "araignees", "NOUN Gender=Fem|Number=Plur", "araignée"),
        ("de", "eingeschlafen", "VERB VerbForm=Part", "einschlafen"),
        ("de", "gänse", "NOUN Case=Nom|Gender=Fem|Number=Plur", "Gans"),
        ("de", "Ferienschlössern", "NOUN Case=Dat|Gender=Neut|Number=Plur", "Ferienschloss"),
        ("it", "nuoto", "VERB Mood=Ind|Number=Sing|Person=1|Tense=Pres|VerbForm=Fin", "nuotare"),
        ("tr", "Irmaklar", "NOUN Case=Nom|Number=Plur|Person=3", "ırmak"),
        ("tr", "İnekler", "NOUN Case=Nom|Number=Plur|Person=3", "inek"),
        ("tr", "Trabzon’dan", "PROPN Case=Abl|Number=Sing|Person=3", "Trabzon"),
        ("nl", "fietsbanden", "NOUN Number=Plur", "fiets_band"),
        ("ko", "냉장고를", "NOUN _", "냉장고+를"),
    ],
)
def test_everyday_words_that_training_lacked(language, word, bundle, lemma):
    assert shipped(language)([word], [bundle]) == [lemma]


def test_the_dictionary_is_trusted_by_its_record_for_each_tag():
    participles = "broken stolen frozen hidden chosen written spoken driven taken eaten"
    lemmas = "break steal freeze hide choose write speak drive take eat"
    verbs = " ".join(map("{}/{}".format, participles.split(), lemmas.split()))
    lemmatise = lemmatiser("en", {"VERB _": verbs, "ADJ _": f"{participles} bigger/big"})
    assert lemmatise(["forgotten"] * 2, ["VERB _", "ADJ _"]) == ["forget", "forgotten"]


def test_a_taught_lemma_serves_its_own_word_and_tag_alone():
    lexicon = {"NOUN _": {"cats": "cat", "dogs": "dog"}, "VERB _": {"runs": "run"}}
    lemmatise = Lemmatiser(
        lexicon, "xx", as_taught({"NOUN": {"bus": "bus", "lens": "lentil", "lensman": "x"}})
    )
    words, tags = ["bus", "lens", "pens", "bus"], ["NOUN _", "NOUN _", "NOUN _", "VERB _"]
    assert lemmatise(words, tags) == ["bus", "lentil", "pen", "bu"]


def test_a_capital_that_only_opens_the_sentence_is_dropped():
    lemmatise = lemmatiser("xx", {"NOUN _": "Bank bank/bank river tree", "PROPN _": "Tree"})
    assert lemmatise(["“", "Bank", "Bank"], ["PUNCT _", "NOUN _", "NOUN _"])[1:] == ["bank", "Bank"]
    assert lemmatise(["Tree"], ["PROPN _"]) == ["Tree"]


def test_an_arabic_lemma_gets_the_vowels_of_its_pattern():
    lemmatise = lemmatiser("ar", {"NOUN _": "كاتب/كاتِب طالب/طالِب"})
    assert lemmatise(["حارس"], ["NOUN _"]) == ["حارِس"]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    strategies.sampled_from(["ar", "de", "ko", "nl", "tr"]),
    strategies.text("aeİIßẞǅ-'’_+#.1é\u0301\u064eا가\n", min_size=1, max_size=12).filter(str.strip),
)
def test_any_word_gets_a_lemma_that_fits_in_a_cell(language, word):
    bundles = ["NOUN _", "VERB _", "PROPN _", "X _"]
    for lemma in shipped(language)([word] * len(bundles), bundles):
        assert lemma
        assert "\n" not in lemma


def tagged(text, language=""):
    """Of ``form/lemma`` pairs, all with one tag."""
    words, lemmas = zip(*(pair.split("/") for pair in text.split()), strict=True)
    return Sentence(words, lemmas=lemmas, tags=("VERB",) * len(words), language=language)


def test_the_survey_follows_a_treebank_in_its_quotes_and_drops_copied_lemmas():
    sentences = [tagged('“/“ ran/run ./run „/"')]
    lexicon = survey_lemmas(sentences, [["X _"] * 4], {})
    assert Lemmatiser(lexicon, "xx")(["“", ".", "„"], ["X _"] * 3) == ["“", ".", '"']


def test_a_particle_joins_its_verb_only_where_the_tree_has_it():
    def lemmas(label, found):
        sentence = Sentence(("Ruim", "op"), Tree((0, 1), ("root", label)))
        return with_particles(sentence, ("VERB", "ADP"), (found, "op"), "_")[0]

    assert lemmas("compound:prt", "ruimen") == lemmas("compound:prt", "af_ruimen") == "op_ruimen"
    assert lemmas("obl", "af_ruimen") == "ruimen"
    assert (shipped("nl").verb_joint, shipped("de").verb_joint) == ("_", "")


def test_another_treebanks_lemmas_are_taken_where_they_agree_or_can_be_mapped():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=6)) for _ in range(60)]
    irregular = " ".join(map("{}/{}".format, words[:30], words[30:]))
    own = tagged(f"{irregular} did/DO", "xx")
    agrees = tagged(f"{irregular} did/do done/do went/go", "xx+agrees")
    differs = tagged(" ".join(f"{word}/{word}ing" for word in [*words[:30], "saw"]), "xx+differs")
    foreign = tagged(f"{irregular} ate/eat", "xy+agrees")
    [pooled] = pooled_lemma_facts([differs, own, agrees, foreign], "xx").values()
    assert pooled == dict(zip(own.words, own.lemmas, strict=True)) | {"done": "DO", "went": "go"}
