"""What the networks read of words that are typed in unusual ways."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import shipped

from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.reading import as_read


def read(text, language="xx", *, letter_variants=True):
    sentence = Sentence(tuple(text.split(" ")))
    return " ".join(as_read(sentence, language, letter_variants=letter_variants).words)


@pytest.mark.parametrize(
    ("language", "typed", "plain"),
    [
        ("en", "an oﬃcial ｎｏｔｅ in 𝐛𝐨𝐥𝐝 on page １２", "an official note in bold on page 12"),
        ("ja", "ｶﾞﾗｽ ！", "ガラス ！"),
        ("de", "Ge\xadmü\xadse \u200bund\u2060 Obst", "Gemüse und Obst"),
        ("ru", "Молоко\u0301 и хле\u0301б , бо\u0300льше", "Молоко и хлеб , больше"),
        ("ar", "جمـــيل كَتَبَ ﻛﺘﺎﺏ", "جميل كتب كتاب"),
        ("fa", "يك كتاب", "یک کتاب"),
        ("he", "שָׁלוֹם", "שלום"),
        ("ro", "Ţara aşteaptă", "Țara așteaptă"),
        ("la", "Rōmānī", "Romani"),
        ("uz", "oʻgʻil o‘qidi", "o'g'il o'qidi"),
        ("en", '" WHERE IS IT ? "', '" Where is it ? "'),
        ("tr", "IRMAK İÇİN KIYI", "Irmak için kıyı"),
    ],
)
def test_words_are_read_in_their_plain_form(language, typed, plain):
    assert read(typed, language) == plain


@pytest.mark.parametrize(
    "text",
    [
        "NASA",
        "USA , EU",
        "NATO and UNESCO",
        "NASA 和 UNESCO",
        "می\u200cروم",
        "1º m² µm ½",
        "น้ำ",
        "й ї ѓ ѝ é",
        "\u200b",
    ],
)
def test_what_carries_meaning_stays(text):
    assert read(text) == text


def test_a_users_own_weights_keep_the_letters_that_they_learnt():
    assert read("aşa", "ro", letter_variants=False) == "aşa"


@given(st.lists(st.text(min_size=1), min_size=1), st.sampled_from(["xx", "tr", "ha", "he", "ar"]))
def test_no_word_is_lost(words, language):
    found = as_read(Sentence(tuple(words)), language, letter_variants=True).words
    assert len(found) == len(words) and all(found)


@pytest.mark.parametrize(
    ("language", "typed", "plain"),
    [
        ("en", "THE DRIVER LOST OUR BOXES.", "The driver lost our boxes."),
        ("en", "We ﬁxed the of\xadfices.", "We fixed the offices."),
        ("ru", "Учи\u0301тель пи\u0301шет пи\u0301сьма.", "Учитель пишет письма."),
        ("ro", "Ţăranii aşteaptă ploaia.", "Țăranii așteaptă ploaia."),
    ],
)
def test_a_shipped_pipeline_gives_the_same_analysis_and_keeps_the_text(language, typed, plain):
    one, other = map(shipped(language), (typed, plain))
    assert one.text == typed
    columns = ["HEAD", "DEP", "POS", "MORPH", "LEMMA"]
    assert one.to_array(columns).tolist() == other.to_array(columns).tolist()
