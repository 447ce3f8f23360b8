"""Whatever the text and whatever the network says, the tokens hold every character once."""

from itertools import pairwise

import numpy
import pytest
from hypothesis import example, given, strategies

import spacy_depprobe
from spacy_depprobe.segment.candidates import Candidates
from spacy_depprobe.segment.conventions import survey_rules
from spacy_depprobe.segment.cutting import Abbreviations, cut
from spacy_depprobe.segment.layout import blocks
from spacy_depprobe.segment.passage import Passage, tidied
from spacy_depprobe.treebank.characters import GAP_CHARACTERS

PARTS = [
    *" \t\n\r\f\x1c\x85\xa0\u2000\u2029\u200f\ufeff",
    *"\0\x1b\x7f\ud800\udfff\uffff\U0010ffff",
    *"\u0301\u0323\u0f73\u1100\u1161\u200c\u200d\u00ad\ufe0f🙂🇵🏽",
    *".!…。,\"'“»()-#•/@$1aAİß猫ก՞",
    *["  ", "\n\n", ". ", "...", "z. B. ", "12. 3. ", "Dr. ", "www.", "http://", "a@b.org"],
    *["ﬁ", "ﻻ", "ｶﾞ", "１", "\u0640", "\u200b", "[1]", "1,5", "C#", "a/b.py", "ልጁ"],
    *["du ", "Au", "dárselo", "ו", "בבית", "ի՞նչ"],
]
TEXTS = strategies.lists(
    strategies.sampled_from(PARTS) | strategies.characters(), min_size=1, max_size=40
).map("".join)
NO_GAPS = str.maketrans("", "", GAP_CHARACTERS)


def assert_cover(text, sentences):
    assert all(sentences)
    spans = [(start, end) for sentence in sentences for start, end, _ in sentence]
    assert all(start < end for start, end in spans)
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))
    forms = [text[start:end] for start, end in spans]
    assert all(form == form.strip(GAP_CHARACTERS) for form in forms)
    assert "".join(forms).translate(NO_GAPS) == text.translate(NO_GAPS)


@given(
    TEXTS, strategies.integers(0, 99), strategies.sampled_from(["", "a0"]), strategies.booleans()
)
def test_any_chances_give_tokens_that_cover_the_text(text, seed, split_scripts, spaced):
    rng, sentences = numpy.random.default_rng(seed), []
    known = Abbreviations(forms=["dr"], keep_stop=seed % 2 == 0)
    for start, end in blocks(text):
        view = tidied(text[start:end])
        candidates = Candidates([Passage((), text=view.text)], [split_scripts])
        rows = candidates.features(numpy.array([0]), 64, [None])
        [(offsets, chances)] = candidates.by_passage(rng.random((len(rows), 2)))
        tokens, stops = cut(
            view.text, offsets, chances, known, spaced=spaced, rules=survey_rules([], None)
        )
        passage = Passage((), text=view.text, token_ends=tokens, sentence_ends=stops)
        sentences += view.sentences(passage, start)
    assert_cover(text, sentences)


@pytest.fixture(scope="module", params=["am", "es", "he", "hy", "zh"])
def splitter(request):
    return spacy_depprobe.load(request.param, fast=True).tokenizer.splitter


@given(strategies.lists(TEXTS, min_size=1, max_size=3))
@example(["", " \u200f", "\0\x1b[0m\ud800"])
def test_shipped_segmenters_cover_the_text_with_tokens_and_words(splitter, texts):
    for text, sentences in zip(texts, splitter(texts), strict=True):
        assert_cover(text, sentences)
        for _, _, words in (token for sentence in sentences for token in sentence):
            assert len(words) != 1
            assert all(word.strip() for word in words)
