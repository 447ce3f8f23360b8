"""The component's ``keep`` setting."""

import pytest
import spacy
from spacy.tokens import Doc
from support import arcs, assert_one_tree_a_sentence, trained_pipeline

from spacy_depprobe.pipeline.extensions import FUSED, key
from spacy_depprobe.system.errors import DepProbeError

TEXT = "The baker opens the shop. Our train is late."


@pytest.fixture(scope="module")
def keeping(tiny):
    return trained_pipeline(tiny, "spelling", steps=2, keep=True)


def test_heads_labels_and_tags_are_kept_and_the_sentences_survive(keeping):
    doc = keeping.make_doc(TEXT)
    doc[0].head, doc[1].dep_, doc[3].dep_ = doc[4], "own", "ROOT"
    doc[6].head, doc[6].dep_, doc[7].pos_, doc[7].lemma_ = doc[9], "obj", "INTJ", "choo"
    keeping(doc)
    assert_one_tree_a_sentence(doc)
    assert [sentence.start for sentence in doc.sents] == [0, 6]
    assert [doc[0].head.i, doc[1].dep_, doc[3].dep_] == [4, "own", "ROOT"]
    assert [doc[6].head.i, doc[6].dep_, doc[7].pos_, doc[7].lemma_] == [9, "obj", "INTJ", "choo"]
    assert all(token.pos_ for token in doc)


def test_it_changes_nothing_on_plain_text_or_whole_trees_and_is_saved(keeping, tmp_path):
    keeping.to_disk(tmp_path)
    plain = spacy.load(tmp_path, config={"components.spelling.keep": False})
    assert arcs(keeping(TEXT)) == arcs(plain(TEXT))
    whole = {"words": list("abcd"), "heads": [0, 0, 3, 3], "deps": ["ROOT", "x", "y", "ROOT"]}
    expected = arcs(Doc(plain.vocab, **whole))
    assert arcs(spacy.load(tmp_path)(Doc(plain.vocab, **whole))) == expected
    assert arcs(plain(Doc(plain.vocab, **whole))) != expected


@pytest.mark.parametrize(
    ("words", "heads", "deps", "starts"),
    [
        ("Dr . Who left", [2, None, None, None], ["x", "", "", ""], [0]),
        ("a b . C d", None, ["", "x", "", "", "y"], [0, 3]),
        ("a b c d e", [0, 0, 3, 3, None], ["ROOT", "x", "x", "ROOT", ""], [0, 2]),
    ],
)
def test_sentences_of_a_doc_made_with_some_arcs(keeping, words, heads, deps, starts):
    doc = keeping(Doc(keeping.vocab, words.split(), heads=heads, deps=deps))
    assert [sentence.start for sentence in doc.sents] == starts
    assert all(given in ("", token.dep_) for given, token in zip(deps, doc, strict=True))


def test_arcs_that_no_tree_holds_name_the_sentence(keeping):
    doc = keeping.make_doc("Cats nap")
    doc[0].dep_, doc[1].dep_ = "nsubj", "obj"
    with pytest.raises(DepProbeError, match=r"starts 'Cats nap'.*no word can be the root"):
        keeping(doc)


def test_a_fused_token_keeps_its_parse_and_an_edit_but_refuses_an_arc_of_no_one_word(keeping):
    def unparsed():
        doc = keeping.make_doc("Il parle du lac")
        doc.user_data[key(FUSED, doc[2].idx)] = {"text": "du", "words": ["de", "le"]}
        return doc

    doc = keeping(unparsed())
    earlier = doc[2]._.words
    assert keeping(doc)[2]._.words == earlier
    doc[2].lemma_ = "own"
    assert keeping(doc)[2].lemma_ == "own"
    doc = unparsed()
    doc[2].dep_ = "own"
    with pytest.raises(DepProbeError, match="'du', which is 2 words"):
        keeping(doc)
