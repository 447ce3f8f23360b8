"""The component as spaCy users meet it."""

import json
import subprocess
import sys
from importlib.metadata import distribution

import numpy
import pytest
import spacy
import srsly
from hypothesis import given
from spacy.cli.evaluate import evaluate
from spacy.cli.package import package
from support import (
    TEST,
    TRAIN,
    arcs,
    assert_one_tree_a_sentence,
    example,
    make_encoder,
    random_heads,
    trained_pipeline,
)

from spacy_depprobe.encoder.transformer import TransformerEncoder
from spacy_depprobe.model import packing
from spacy_depprobe.pipeline.corpus import read_examples
from spacy_depprobe.pipeline.read_doc import exported
from spacy_depprobe.pipeline.segmentation import Segment
from spacy_depprobe.pipeline.write_doc import write_doc
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank.sentence import Sentence
from spacy_depprobe.treebank.trees import Tree

TEXT = "The baker opens the shop early. We think that the road is safe."


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rains.", "Does it?", "Yes!"],
        ["A heading", "\n\nThe text\nwraps here."],
        ['"Go!" she said.', "(He went.)", "Then 3.5 hours passed... or more."],
    ],
)
def test_sentences_are_found_by_rule(nlp, sentences):
    assert [s.text.strip() for s in nlp(" ".join(sentences)).sents] == [
        s.strip() for s in sentences
    ]


def test_boundaries_that_are_set_are_kept_and_the_rest_filled(nlp):
    doc = nlp.make_doc("One two three. Four five. Six")
    doc[1].is_sent_start, doc[4].is_sent_start = True, False
    assert [s.text for s in nlp(doc).sents] == ["One", "two three. Four five.", "Six"]
    assert_one_tree_a_sentence(doc)


@given(random_heads(longest=30))
def test_tangled_trees_keep_their_sentences(nlp, heads):
    size = len(heads)
    doc = spacy.tokens.Doc(nlp.vocab, words=["w"] * 2 * size)
    tree = Tree(tuple(heads), tuple("obj" if head else "root" for head in heads))
    parse = Sentence(
        ("w",) * size, tree, head_confidence=numpy.ones(size), label_confidence=numpy.ones(size)
    )
    halves = (range(size), range(size, 2 * size))
    write_doc(doc, [(Segment(half, list(half), parse.words), parse) for half in halves], ["tree"])
    assert [sentence.start for sentence in doc.sents] == [0, size]
    assert [found.tree for found in exported(doc)] == [tree, tree]


def test_plain_parsing_leaves_the_store_alone(model, cache):
    assert spacy.load(model)(TEXT).has_annotation("DEP")
    assert not cache.exists()


def test_bytes_and_disk_give_the_same_parser(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert arcs(from_bytes(TEXT)) == arcs(spacy.load(tmp_path)(TEXT)) == arcs(nlp(TEXT))


def test_several_processes(nlp):
    texts = [TEXT, "", "Cats nap"] * 3
    alone = [arcs(doc) for doc in nlp.pipe(texts)]
    assert [arcs(doc) for doc in nlp.pipe(texts, n_process=2, batch_size=2)] == alone


def test_spacy_evaluate_and_package(cli, model, tmp_path):
    cli("convert", TEST, tmp_path / "test.spacy")
    evaluate(str(model), tmp_path / "test.spacy", tmp_path / "scores.json", gold_preproc=True)
    cli("parse", TEST, "-m", model, "-o", tmp_path / "parsed")
    las = json.loads(cli("evaluate", TEST, tmp_path / "parsed", "--json").out)["las"]
    assert 100 * srsly.read_json(tmp_path / "scores.json")["arcprobe_las"] == pytest.approx(las)
    package(model, tmp_path, name="sample", version="1.0.0", create_sdist=False)
    packaged = tmp_path / "en_sample-1.0.0"
    assert "spacy-depprobe" in str(srsly.read_json(packaged / "meta.json")["requirements"]).replace(
        "_", "-"
    )
    assert arcs(spacy.load(packaged / "en_sample" / packaged.name)(TEXT)) == arcs(
        spacy.load(model)(TEXT)
    )


@pytest.mark.parametrize("embed", [False, True])
def test_only_an_embedded_encoder_survives_the_loss_of_the_original(tmp_path, embed):
    nlp = trained_pipeline(make_encoder(tmp_path / "encoder"), steps=2, embed_encoder=embed)
    nlp.to_disk(tmp_path / "saved")
    expected = arcs(nlp(TEXT))
    (tmp_path / "encoder").rename(tmp_path / "moved")
    if not embed:
        with pytest.raises(DepProbeError, match="Cannot load the encoder"):
            spacy.load(tmp_path / "saved")
    moved = {} if embed else {"components": {"arcprobe": {"encoder": str(tmp_path / "moved")}}}
    assert arcs(spacy.load(tmp_path / "saved", config=moved)(TEXT)) == expected


def test_a_pickled_embedded_encoder_is_refused(tiny):
    with pytest.raises(DepProbeError, match="pickled"):
        TransformerEncoder(tiny).from_bytes(srsly.msgpack_dumps({"state": b"PK\3\4"}), depth=4)


def test_newer_and_damaged_weights_are_refused(nlp, monkeypatch):
    component = nlp.get_pipe("arcprobe")
    with monkeypatch.context() as patch:
        patch.setattr(packing, "WEIGHTS_VERSION", 99)
        newer = component.to_bytes()
    with pytest.raises(DepProbeError, match=r"format version 99.*upgrade"):
        component.from_bytes(newer)
    with pytest.raises(DepProbeError, match="damaged"):
        component.from_bytes(component.to_bytes()[:-9])


def with_config(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("arcprobe", config=config)
    return nlp


def test_weights_from_a_path_are_used_and_continued(model):
    nlp, expected = with_config(weights=str(model)), arcs(spacy.load(model)(TEXT))
    assert arcs(nlp(TEXT)) == expected
    nlp.initialize(lambda: list(read_examples(TRAIN, nlp.vocab)))
    assert arcs(nlp(TEXT)) == expected


def test_weights_refuse_another_encoder_or_layers_and_show_the_config(model, tiny, other_tiny):
    for change in ({"encoder": other_tiny}, {"layers": [1]}):
        with pytest.raises(DepProbeError, match="not trained with") as refusal:
            with_config(weights=str(model), **change)(TEXT)
        shown = json.JSONDecoder().raw_decode(str(refusal.value).partition("config=")[2])[0]
        assert shown["encoder"] == tiny
        assert with_config(weights=str(model), **shown)(TEXT).has_annotation("DEP")


def test_null_weights_and_data_without_trees_are_errors(tiny):
    with pytest.raises(DepProbeError, match="train it first"):
        with_config(weights=None, encoder=tiny)(TEXT)
    nlp = with_config(encoder=tiny)
    with pytest.raises(DepProbeError, match="no trees"):
        nlp.initialize(lambda: [spacy.training.Example.from_dict(nlp.make_doc(TEXT), {})])


def test_another_scheme_keeps_its_labels_whole(tiny):
    nlp = with_config(encoder=tiny)
    nlp.initialize(
        lambda: [example(nlp, ["We", "like", "it"], [1, 1, 1], ["subj", "pred", "comp:obj"])]
    )
    assert nlp.get_pipe("arcprobe").labels == ("comp:obj", "ROOT", "subj")


def test_registered_names_resolve_with_no_import_of_ours():
    points = [
        (p.group.removeprefix("spacy_"), p.name)
        for p in distribution("spacy-depprobe").entry_points
        if p.group.startswith("spacy_")
    ]
    script = f"""
import spacy, spacy_transformers
for group, name in {points}:
    if group == "factories":
        print(spacy.blank("en").add_pipe(name).name)
    else:
        print(getattr(spacy.registry, group).get(name) and name)
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert printed.stdout.split() == [name for _, name in points]
    assert len(points) == 9
