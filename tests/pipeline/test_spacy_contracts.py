"""What spaCy's commands and other people's components expect of a complete pipeline."""

import numpy
import pytest
import spacy
from spacy.cli.evaluate import evaluate
from spacy.language import Language
from spacy.tokens import DocBin
from spacy.training import Example
from support import TEST, shipped

from spacy_depprobe import load
from spacy_depprobe.pipeline.corpus import read_examples
from spacy_depprobe.system.errors import DepProbeError


def test_spacy_evaluate_prints_spacys_own_scores(cli, tmp_path):
    shipped("en").to_disk(tmp_path / "model")
    cli("convert", TEST, tmp_path / "test.spacy")
    scores = evaluate(str(tmp_path / "model"), tmp_path / "test.spacy", silent=False)
    for name in ("token_acc", "sents_f", "pos_acc", "dep_uas", "dep_las"):
        assert 0.7 < scores[name] <= 1
    assert {"morph_acc", "lemma_acc"} <= scores.keys()


def test_a_borrowed_component_brings_its_word_vectors(tmp_path):
    source = spacy.blank("en")
    source.vocab.set_vector("Paris", numpy.ones(4, dtype="float32"))
    embed = {"@architectures": "spacy.HashEmbedCNN.v2", "pretrained_vectors": True, "width": 8}
    source.add_pipe("ner", config={"model": {"tok2vec": embed}})
    example = Example.from_dict(source.make_doc("We saw Paris"), {"entities": [(7, 12, "LOC")]})
    optimizer = source.initialize(lambda: [example])
    for _ in range(30):
        source.update([example], sgd=optimizer)
    nlp = load("en", fast=True)
    nlp.add_pipe("ner", source=source)
    nlp.to_disk(tmp_path)
    for each in (nlp, spacy.load(tmp_path)):
        assert [entity.text for entity in each("We saw Paris").ents] == ["Paris"]


def test_a_borrowed_parser_brings_its_noun_chunks():
    nlp, text = spacy.blank("en"), "The old cat chased a mouse into the garden."
    nlp.add_pipe("tagger_parser", source=shipped("en"))
    for doc in (nlp(text), *nlp.pipe([text])):
        assert [chunk.text for chunk in doc.noun_chunks] == ["The old cat", "a mouse", "the garden"]


def test_tokens_have_spacys_norms():
    text = "I can't go, and they won't."
    assert [t.norm_ for t in shipped("en")(text)] == [t.norm_ for t in spacy.blank("en")(text)]


@pytest.mark.parametrize(("code", "direction"), [("ug", "rtl"), ("sd", "rtl"), ("wo", "ltr")])
def test_the_direction_of_a_language_that_spacy_lacks(code, direction):
    tokenizer = {"@tokenizers": "spacy-depprobe.Segmenter.v1", "language": code}
    nlp = spacy.blank("xx", config={"nlp": {"tokenizer": tokenizer}})
    assert nlp.vocab.writing_system["direction"] == direction


def test_a_complete_pipeline_is_of_spacys_class_and_is_not_patched():
    nlp = shipped("en")
    assert isinstance(nlp, spacy.util.get_lang_class("en")) and isinstance(nlp, Language)
    assert "pipe" not in vars(nlp) and nlp.pipe_names == ["tagger_parser", "ner"]


def test_spacys_own_tagger_tags_every_token():
    source = spacy.blank("en")
    source.add_pipe("tagger").add_label("T")
    source.initialize()
    nlp = load("en", fast=True)
    nlp.add_pipe("tagger", source=source)
    assert {token.tag_ for token in nlp("It didn't rain.")} == {"T"}


@pytest.mark.parametrize("store_user_data", [False, True])
def test_its_own_stored_parses_can_be_gold(store_user_data, tmp_path):
    nlp = shipped("fr")
    docs = DocBin(docs=[nlp("Il parle du lac. Elle dort.")], store_user_data=store_user_data)
    docs.to_disk(tmp_path / "gold.spacy")
    examples = list(read_examples(tmp_path / "gold.spacy", nlp.vocab))
    assert len(examples) == 2 and nlp.evaluate(examples)["spelling_uas"] > 0.7


def test_gold_and_input_may_differ_in_case():
    nlp = shipped("en")
    assert (
        nlp.evaluate([Example(nlp.make_doc("dogs bark."), nlp("Dogs bark."))])["spelling_las"] == 1
    )


def test_a_missing_encoder_is_an_error_at_load_with_its_cure(tmp_path, monkeypatch):
    nlp = spacy.blank("en")
    nlp.add_pipe("depprobe")
    nlp.to_disk(tmp_path)
    monkeypatch.setattr("spacy_depprobe.encoder.opening._IN_USE", {})

    def offline(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    with pytest.raises(DepProbeError, match=r"no network.*depprobe download"):
        spacy.load(tmp_path)
    with pytest.raises(DepProbeError, match="depprobe download"):
        load("fr")


def test_download_names_the_folders_that_it_filled(cli, cache):
    out = cli("download", "en", "--fast").out
    assert dict(line.split("=") for line in out.splitlines()).keys() == {
        "HF_HOME",
        "DEPPROBE_CACHE",
    }
    assert out.endswith(f"={cache}\n")
