"""A confidence is shown only beside the arc or tag that it is about."""

import numpy
import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from support import TEST

import spacy_depprobe
from spacy_depprobe.config.outputs import DEPREL, HEAD, MISC
from spacy_depprobe.pipeline.text_parser import text_parser
from spacy_depprobe.treebank import read_conllu
from spacy_depprobe.treebank.sentence import Sentence
from spacy_depprobe.treebank.writer import as_conllu

TEXT = "The old cat chased a mouse. We think that the road is safe."


@Language.component("relabel_first")
def relabel_first(doc):
    doc[0].dep_ = "corrected"
    return doc


def confidences(tokens):
    return [(token._.head_confidence, token._.label_confidence) for token in tokens]


def test_a_merged_token_has_none_and_other_sentences_keep_theirs(nlp):
    doc = nlp(TEXT)
    before = confidences(doc[-8:])
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:3])
    assert confidences(doc[:1]) == [(None, None)]
    assert confidences(doc[-8:]) == before
    assert all(0 <= value <= 1 for pair in before for value in pair)


def test_the_parts_of_a_split_token_have_none(nlp):
    doc = nlp(TEXT)
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[3], ["chas", "ed"], heads=[doc[3].head, (doc[3], 0)])
    assert confidences(doc[3:5]) == [(None, None)] * 2


def test_a_corrected_label_or_head_loses_its_confidence(nlp):
    doc = nlp(TEXT)
    leaf = next(token for token in doc if not any(token.children))
    [(of_head, _)] = confidences([leaf])
    leaf.dep_ = "corrected"
    assert confidences([leaf]) == [(of_head, None)]
    leaf.head = next(token for token in leaf.sent if token.i not in (leaf.i, leaf.head.i))
    assert confidences([leaf]) == [(None, None)]


def test_a_confidence_that_the_user_sets_is_about_the_arc_as_it_is(nlp):
    token = nlp(TEXT)[0]
    token.dep_, token._.head_confidence = "corrected", 1.0
    assert confidences([token]) == [(1.0, None)]


@pytest.mark.parametrize(
    "copy",
    [
        lambda doc: list(doc.sents)[1].as_doc(copy_user_data=True),
        lambda doc: Doc.from_docs([doc, doc]),
        lambda doc: next(
            DocBin()
            .from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes())
            .get_docs(doc.vocab)
        ),
    ],
    ids=["as_doc", "from_docs", "DocBin"],
)
def test_copies_keep_them(nlp, copy):
    doc = nlp(TEXT)
    assert confidences(copy(doc)[-8:]) == confidences(doc[-8:])


def test_conllu_has_none_for_a_label_that_a_later_component_changed(model):
    nlp = spacy.load(model)
    nlp.add_pipe("relabel_first")
    _, parsed = next(text_parser(nlp).parse(read_conllu(TEST)))
    lines = [line for line in as_conllu(parsed, confidence=True).split("\n") if line[:1].isdigit()]
    assert all("HeadConfidence=" in line for line in lines)
    assert ["LabelConfidence=" in line for line in lines] == [False] + [True] * (len(lines) - 1)


def test_parsing_again_drops_the_confidences_of_the_arcs_that_it_changes(cli, model, tmp_path):
    cli("parse", TEST, "-m", model, "--confidence", "-o", tmp_path / "once")
    once = next(read_conllu(tmp_path / "once"))
    rows = list(map(list, zip(*map(once.column, range(10)), strict=True)))
    rows[0][HEAD], rows[1][DEPREL] = "_", "other"
    rows[0][MISC] = f"Note=mine|{rows[0][MISC]}"
    (tmp_path / "edited").write_text("".join("\t".join(row) + "\n" for row in rows))
    cli("parse", tmp_path / "edited", "-m", model, "-o", tmp_path / "twice")
    [twice], [edited] = read_conllu(tmp_path / "twice"), read_conllu(tmp_path / "edited")
    assert twice.misc == ("Note=mine", once.misc[1].rpartition("|")[0], *once.misc[2:])
    assert as_conllu(edited, twice) == as_conllu(twice)


@pytest.fixture(scope="module")
def french():
    return spacy_depprobe.load("fr", fast=True)


def test_a_tag_has_the_same_confidence_in_a_doc_and_in_conllu(french):
    doc = french("Nous parlons du chat.")
    given = Sentence(tuple(word.text for token in doc for word in token._.words))
    [(_, parse)] = text_parser(french).parse([given], tags=True)
    assert parse.words[2:4] == ("de", "le")
    shown = [0, 1, 2 + parse.tags[2:4].index(doc[2].pos_), 4, 5]
    found = [token._.tag_confidence for token in doc]
    assert found == pytest.approx(parse.tag_confidence[shown], abs=1e-4)
    assert all(0.5 < value <= 1 for value in found)
    assert as_conllu(parse, confidence=True).count("TagConfidence=") == len(parse)
    doc[0].pos_ = "INTJ"
    assert doc[0]._.tag_confidence is None


def test_a_tag_that_is_kept_or_replaced_has_no_confidence(french):
    misc = ("TagConfidence=0.900",) * 2
    given = Sentence(("Nous", "parlons"), tags=("INTJ", "_"), misc=misc)
    [(_, kept)] = text_parser(french).parse([given], keep=True)
    assert numpy.isnan(kept.tag_confidence).tolist() == [True, False]
    [(_, replaced)] = text_parser(french).parse([given], tags=True)
    assert replaced.misc == ("_", "_")
