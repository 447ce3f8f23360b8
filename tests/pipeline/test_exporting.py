"""``to_conllu`` after edits, after storing, and for a Span."""

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from support import shipped

from spacy_depprobe import noun_chunks, to_conllu
from spacy_depprobe.system.errors import DepProbeError

FRENCH = "Le maire du village parle aux enfants."
STORED = {
    "docbin": lambda doc: next(DocBin(docs=[doc]).get_docs(spacy.blank("xx").vocab)),
    "json": lambda doc: Doc(spacy.blank("xx").vocab).from_json(doc.to_json()),
    "span": lambda doc: doc[:].as_doc(),
}


def rows(doclike):
    """Each word's form, lemma, tag, head and label."""
    cells = (line.split("\t") for line in to_conllu(doclike).split("\n"))
    return [" ".join(row[n] for n in (1, 2, 3, 6, 7)) for row in cells if row[0].isdigit()]


@pytest.fixture
def doc():
    return shipped("fr")(FRENCH)


def test_an_edit_to_a_fused_token_goes_to_the_word_that_it_shows(doc):
    assert rows(doc)[2:4] == ["de de ADP 5 case", "le le DET 5 det"]
    doc[2].dep_, doc[2].lemma_, doc[2].pos_ = "mark", "DE", "SCONJ"
    assert rows(doc)[2:4] == ["de DE SCONJ 5 mark", "le le DET 5 det"]
    doc[2].head = doc[1]
    assert rows(doc)[2:4] == ["de DE SCONJ 2 mark", "le le DET 2 det"]
    doc[3].head = doc[2]
    assert rows(doc)[4] == "village village NOUN 3 nmod"


def test_a_cycle_is_refused(doc):
    doc[1].head = doc[3]
    with pytest.raises(DepProbeError, match="is not a tree: it has a cycle"):
        to_conllu(doc)


@pytest.mark.parametrize("way", STORED)
def test_what_storing_has_lost_is_refused(doc, way):
    stored = STORED[way](doc)
    for use in (lambda: to_conllu(stored), lambda: stored[2]._.words):
        with pytest.raises(DepProbeError, match=r"lost the words of 'du'.*store_user_data"):
            use()


@pytest.mark.parametrize("way", STORED)
def test_words_that_spell_their_token_and_headlines_survive_storing(way):
    doc = shipped("en")("Markets fall\n\nWeather\n\nIt didn't rain.")
    assert "2-3\tdidn't" in to_conllu(doc) and to_conllu(doc).count("# text") == 3
    assert to_conllu(STORED[way](doc)) == to_conllu(doc)


def test_noun_chunks_under_another_vocabulary(doc):
    expected = [chunk.text for chunk in doc.noun_chunks]
    assert [chunk.text for chunk in noun_chunks(STORED["docbin"](doc))] == expected


def test_a_span_is_its_sentences_or_its_subtree(doc):
    twice = shipped("fr")(f"Il pleut. {FRENCH}")
    assert to_conllu(list(twice.sents)[1]) == to_conllu(doc).removeprefix("# newpar\n")
    assert rows(doc[2:4]) == ["de de ADP 3 case", "le le DET 3 det", "village village NOUN 0 root"]


def test_a_mark_that_splitting_copies_to_another_token_is_void(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[1], ["mai", "re"], heads=[doc[4], (doc[1], 0)])
    assert [row.split()[0] for row in rows(doc)[:5]] == ["Le", "mai", "re", "de", "le"]


def test_headlines_stay_apart_when_a_root_is_cut_off_or_relabelled():
    doc = shipped("en")("Markets fall again\n\nCats sleep\n\nThe big dog barks")
    assert to_conllu(doc[:-1].as_doc()).count("# text") == 3
    list(doc.sents)[1].root.dep_ = "parataxis"
    assert to_conllu(doc).count("\t0\troot") == 3


def test_the_output_is_in_nfc():
    assert "\tcafé\t" in to_conllu(shipped("fr")("Un cafe\u0301 noir."))


def test_paragraphs_are_marked(nlp):
    sentences = to_conllu(nlp("Dogs bark. Cats nap.\r\nIt rains.\r\n \r\nWe left.")).split("\n\n")
    assert [each.startswith("# newpar") for each in sentences[:-1]] == [True, False, False, True]


def test_half_a_surrogate_pair_is_replaced():
    assert shipped("en")("A \ud800 b.").text == "A \ufffd b."
