"""Several components, and several threads, on one encoder."""

import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy
import pytest
import spacy
from spacy.language import Language
from support import TRAIN, arcs, make_encoder, trained_pipeline

import spacy_depprobe
from spacy_depprobe.config.registry import MBERT
from spacy_depprobe.encoder.opening import EncoderRecord, open_encoder
from spacy_depprobe.pipeline.corpus import read_examples
from spacy_depprobe.treebank import read_sentences

TEXTS = [" ".join(sentence.words) for sentence in read_sentences(TRAIN)]
TEXT = "The baker opens the shop early. We think that the road is safe."


@Language.component("merge_first_two")
def merge_first_two(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    return doc


def confidences(doc):
    return [token._.head_confidence for token in doc]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """Two parsers on different layers of an encoder that no other test has loaded."""
    folder = tmp_path_factory.mktemp("sharing")
    encoder = make_encoder(folder / "encoder", seed=2)
    for parser, layer in (("depprobe", 1), ("arcprobe", 3)):
        trained_pipeline(encoder, parser, steps=5, layers=[layer]).to_disk(folder / parser)
    return folder


def pipeline(weights, *parsers):
    nlp = spacy.blank("en")
    for parser in parsers:
        nlp.add_pipe(parser, config={"weights": str(weights / parser)})
    return nlp


@pytest.mark.parametrize("saved", [False, True])
def test_two_components_run_their_encoder_once_for_each_sentence(weights, encoded, saved, tmp_path):
    expected = list(pipeline(weights, "arcprobe").pipe([TEXT, *TEXTS]))
    nlp = pipeline(weights, "depprobe", "arcprobe")
    if saved:
        nlp.to_disk(tmp_path)
        nlp = spacy.load(tmp_path)
    encoded.clear()
    docs = [nlp(TEXT), *nlp.pipe(TEXTS, batch_size=5)]
    assert Counter(encoded) == Counter(tuple(t.text for t in s) for d in docs for s in d.sents)
    assert len({pipe.parsing_model.encoder for _, pipe in nlp.pipeline}) == 1
    for doc, alone in zip(docs, expected, strict=True):
        assert arcs(doc) == arcs(alone)
        assert confidences(doc) == pytest.approx(confidences(alone), abs=1e-3)


def test_only_a_sentence_that_changed_in_between_is_encoded_again(weights, encoded):
    nlp, alone = pipeline(weights, "depprobe", "arcprobe"), pipeline(weights, "arcprobe")
    for each in (nlp, alone):
        each.add_pipe("merge_first_two", before="arcprobe")
    doc = nlp(TEXT)
    assert sorted(words[0] for words in encoded) == ["The", "The baker", "We"]
    assert arcs(doc) == arcs(alone(TEXT))


def test_a_prediction_made_ahead_is_not_used_once_the_head_has_learned(weights):
    nlp = pipeline(weights, "depprobe", "arcprobe")
    doc, parser = nlp(TEXT, disable=["arcprobe"]), nlp.get_pipe("arcprobe")
    parser.calibrate(spacy.registry.readers.get("spacy-depprobe.Corpus.v1")(TRAIN)(nlp))
    assert confidences(parser(doc)) == pytest.approx(confidences(nlp(TEXT)), abs=1e-3)


@pytest.mark.parametrize("parsers", [["arcprobe"], ["depprobe", "arcprobe"]])
def test_threads_get_their_own_parses_from_the_first_call_on(weights, parsers):
    nlp = pickle.loads(pickle.dumps(pipeline(weights, *parsers)))
    with ThreadPoolExecutor(4) as pool:
        docs = list(pool.map(nlp, TEXTS * 2))
    for doc, alone in zip(docs, map(pipeline(weights, *parsers), TEXTS * 2), strict=True):
        assert arcs(doc) == arcs(alone)
        assert confidences(doc) == pytest.approx(confidences(alone), abs=1e-3)


def test_a_used_pipeline_can_be_sent_to_another_process(weights):
    nlp = pipeline(weights, "depprobe", "arcprobe")
    expected = arcs(nlp(TEXT))
    assert arcs(pickle.loads(pickle.dumps(nlp))(TEXT)) == expected


def test_released_weights_share_mbert_with_newly_trained_ones():
    newer = open_encoder(MBERT)
    assert replace(EncoderRecord.of(newer), tokenisation=1).open() is newer
    older = open_encoder(MBERT, tokenisation=1)
    sentences = [tuple(text.split()) for text in TEXTS[:3]]
    assert (older.encode(sentences, [0])[0] == newer.encode(sentences, [0])[0]).all()


def test_languages_share_weights_until_one_learns():
    german, french = (spacy_depprobe.load(code, fast=True) for code in ("de", "fr"))
    heads = [nlp.get_pipe("tagger_parser").parsing_model.head for nlp in (german, french)]
    assert heads[0].get_param("table") is heads[1].get_param("table")
    assert not numpy.array_equal(*(head.get_param("tags.weight") for head in heads))
    before = heads[1].get_weights()
    german.update(list(read_examples(TRAIN, german.vocab)), sgd=german.resume_training())
    assert not numpy.array_equal(heads[0].get_param("table"), before["table"])
    assert all(numpy.array_equal(heads[1].get_param(name), x) for name, x in before.items())


@pytest.mark.parametrize("language", ["en", "zh", "xx"])
def test_a_fast_pipeline_needs_no_download(language, monkeypatch, cache, tmp_path):
    monkeypatch.setattr("spacy_depprobe.encoder.opening._IN_USE", {})
    monkeypatch.delattr("spacy_depprobe.encoder.checkpoint.fetch")
    spacy_depprobe.load(language, fast=True).to_disk(tmp_path / "saved")
    assert spacy.load(tmp_path / "saved")("Hello 你好。").has_annotation("DEP")
