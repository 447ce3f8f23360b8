"""What the network reads of a text, and the text that it learns from."""

from random import Random

import numpy
import pytest

from spacy_depprobe.segment.candidates import Candidates
from spacy_depprobe.segment.lexicon import Lexicon
from spacy_depprobe.segment.passage import Passage, tidied
from spacy_depprobe.segment.restyling import restyled
from spacy_depprobe.segment.training_text import training_passages
from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.characters import CLASS_OF

HAN = "猫".translate(CLASS_OF)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("ｍａｔ １２", "mat 12"),
        ("ﬁrst", "first"),
        ("Zei\u00adtung \u200bvon\u2060", "Zeitung von"),
        ("за\u0301мок", "замок"),
        ("ｶﾞｽ！", "ガス！"),
        ("❤\ufe0f 1\ufe0f\u20e3 m²", "❤\ufe0f 1\ufe0f\u20e3 m²"),
    ],
)
def test_the_network_reads_plain_letters(typed, plain):
    assert tidied(typed).text == plain


def test_tokens_point_into_the_typed_text_and_never_part_a_ligature():
    view = tidied("aﬁ b\u00adc")
    passage = Passage((), text=view.text, token_ends=[1, 2, 3, 6], sentence_ends=[2, 6])
    assert view.sentences(passage, 0) == [[(0, 1, ()), (1, 2, ()), (3, 6, ())]]


def test_a_lexicon_tells_the_longest_words_around_each_candidate():
    ends = numpy.arange(1, 6)
    found = Lexicon(["火车", "火车站", "到了"]).features("火车站到了", ends - 1, ends)[:, 0]
    ending_starting_crossing = [(x >> 8, x >> 4 & 15, x & 15) for x in found.tolist()]
    assert ending_starting_crossing == [(0, 0, 3), (2, 0, 3), (3, 2, 0), (0, 0, 2), (2, 0, 0)]


def test_a_passage_has_the_same_features_in_any_batch():
    texts = ['He said "go. Now', "火车。到", "了 (so). x", "."]
    lexicon = Lexicon(["火车", "到了"])

    def rows(some):
        candidates = Candidates([Passage((), text=text) for text in some], [HAN] * len(some))
        return candidates.features(numpy.ones(len(some), int), 2**18, [lexicon] * len(some))

    assert rows(texts).tolist() == [row for text in texts for row in rows([text]).tolist()]


def sentence(text, last_gap=" "):
    *words, last = text.split()
    tokens = [(word, (word,), " ") for word in words]
    return Sentence.from_tokens([*tokens, (last, (last,), last_gap)], name="1")


def tokens_of(passages):
    return {p.text[start:end] for p in passages for start, end in p.token_spans()}


@pytest.mark.parametrize(("title", "is_kept"), [("Dr.", True), ("Dr .", False)])
def test_a_made_up_abbreviation_has_its_full_stop_as_the_treebank_would(title, is_kept):
    [passages] = training_passages([sentence(f"{title} Vale repairs bicycles daily .")] * 300, 1)
    made_up = tokens_of(passages) & {"bi", "bic", "bicy", "bi.", "bic.", "bicy."}
    assert {token.endswith(".") for token in made_up} == {is_kept}


def test_sentences_with_no_final_mark_are_also_learnt_with_a_space_between_them():
    [passages] = training_passages([sentence("ฝนตก รถติด", last_gap="")] * 200, 1)
    gaps = {p.text[end] == " " for p in passages for end in p.sentence_ends[:-1]}
    assert gaps == {True, False}


def test_phrases_are_learnt_alone():
    [passages] = training_passages([sentence("He joined Acme Inc. last year .")] * 200, 1)
    assert any(p.text == "Acme Inc." and p.token_ends == [4, 9] for p in passages)


def test_restyling_moves_no_character():
    passage = Passage(
        (),
        text="Öl fließt. İyi am Tor.",
        token_ends=[2, 9, 10, 14, 17, 21, 22],
        sentence_ends=[10, 22],
    )
    found = [restyled(passage, Random(seed), any_script=True) for seed in range(400)]
    assert {len(each) for each in found} == {len(passage)}
    by_text = {each.text: each for each in found}
    assert {"öl fließt. İyi am tor.", "öl fließt. iyi am Tor.", "Ol fließt. Iyi am Tor."} < set(
        by_text
    )
    assert "ÖL FLIEßT. İYI AM TOR." in by_text
    assert any(each.language == "xx" and "a" not in each.text for each in found)
