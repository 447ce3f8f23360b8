"""Inputs that break other tools, each with its right result."""

import json
import math
import re
import tracemalloc

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from support import (
    ENGLISH,
    INPUTS,
    arcs,
    assert_one_tree_a_sentence,
    chain,
    conllu,
    without_trees,
)
from ud_tools import format_errors

from spacy_depprobe.pipeline.corpus import read_examples
from spacy_depprobe.pipeline.read_doc import exported
from spacy_depprobe.treebank import read_conllu, read_sentences

CLEAN = INPUTS / "clean.conllu"


def parsed(cli, model, name, tmp_path, *options):
    cli("parse", INPUTS / name, "-m", model, "-o", tmp_path / name, *options)
    return tmp_path / name


def as_training_and_gold_data(cli, tiny, name, tmp_path):
    yield cli("train", INPUTS / name, "-o", tmp_path / "model", "--encoder", tiny, fails=True).err
    yield cli("evaluate", INPUTS / name, INPUTS / name, fails=True).err
    yield cli("convert", INPUTS / name, tmp_path / "model", fails=True).err
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("name", "lengths"),
    [("ranges_and_empty_nodes.conllu", [5, 7]), ("odd_words.conllu", [12])]
    + [(name, None) for name in ("unparsed.conllu", "two_roots.conllu", "cycle.conllu")],
)
def test_only_the_trees_change(cli, model, tmp_path, name, lengths):
    """The enhanced graph, with its empty nodes, belongs to the tree that is replaced."""
    output = parsed(cli, model, name, tmp_path)
    given = re.sub(r"(?m)^\d+\.\d+\t.*\n", "", (INPUTS / name).read_bytes().decode())
    given = re.sub(r"(?m)^(\d+(\t[^\t]*){7}\t)[^\t]*", r"\1_", given)
    assert without_trees(output.read_bytes().decode()) == without_trees(given)
    assert list(map(len, read_sentences(output))) == (
        lengths or list(map(len, read_conllu(INPUTS / name)))
    )


def test_words_with_no_wordpiece_get_finite_confidences(nlp):
    words = next(read_conllu(INPUTS / "odd_words.conllu")).words
    (parse,) = nlp.get_pipe("arcprobe").parsing_model.parse([words])
    assert len(parse.head_confidence) == 12
    assert all(map(math.isfinite, [*parse.head_confidence, *parse.label_confidence]))


@pytest.mark.parametrize(
    ("name", "reason"),
    [("unparsed.conllu", "no trees"), ("two_roots.conllu", "two roots"), ("cycle.conllu", "cycle")],
)
def test_training_and_gold_data_need_trees(cli, tiny, tmp_path, name, reason):
    for message in as_training_and_gold_data(cli, tiny, name, tmp_path):
        assert f"{name}, line " in message
        assert reason in message.partition(name)[2]
        assert "(sentence " in message or name == "unparsed.conllu"


def test_a_file_saved_on_windows_is_the_clean_one(cli, model, tmp_path):
    windows = INPUTS / "saved_on_windows.conllu"
    assert b"\r\n" in windows.read_bytes()
    output = parsed(cli, model, windows.name, tmp_path)
    assert read_sentences(output) == read_sentences(parsed(cli, model, CLEAN.name, tmp_path))
    assert cli("evaluate", windows, output).out == cli("evaluate", CLEAN, output).out


def test_the_case_of_root_does_not_count(cli):
    upper = INPUTS / "upper_case_root.conllu"
    for pair in ((CLEAN, upper), (upper, CLEAN)):
        assert json.loads(cli("evaluate", *pair, "--json").out)["las"] == 100


def test_spaces_for_tabs(cli, model, tmp_path):
    err = cli(
        "parse", INPUTS / "spaces_for_tabs.conllu", "-m", model, "-o", tmp_path / "out", fails=True
    ).err
    assert "spaces_for_tabs.conllu, line 6" in err
    assert "separated by tabs" in err
    assert len(err.splitlines()) == 1
    assert not any(tmp_path.iterdir())


def test_crossing_arcs_are_learned_as_they_are(tiny):
    path = INPUTS / "crossing_arcs.conllu"
    nlp = spacy.blank("en")
    component = nlp.add_pipe("arcprobe", config={"encoder": tiny})
    examples = list(read_examples(path, nlp.vocab))
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.02
    for _ in range(60):
        nlp.update(examples, sgd=optimizer)
    assert len(component.labels) == 37
    for example, gold in zip(examples, read_sentences(path), strict=True):
        assert next(exported(nlp(example.predicted.copy()))).tree.heads == gold.tree.heads
    assert "obl:tmod" in path.read_text("utf-8")
    assert nlp.evaluate(examples)["arcprobe_las"] == 1


def test_whitespace_has_a_head_in_the_doc_and_no_row(nlp, cli, model, tmp_path):
    doc = nlp("Go.\nStop.\t")
    assert [(t.i, t.head.i) for t in doc if t.is_space] == [(2, 1), (5, 4)]
    assert_one_tree_a_sentence(doc)
    (tmp_path / "in.txt").write_text("Go.\nStop.\t")
    cli("parse", tmp_path / "in.txt", "-m", model, "-o", tmp_path / "out.conllu")
    assert [s.words for s in read_sentences(tmp_path / "out.conllu")] == [
        ("Go", "."),
        ("Stop", "."),
    ]
    assert format_errors(tmp_path / "out.conllu") == ""


def test_empty_docs_beside_others(nlp):
    docs = list(nlp.pipe(["Cats nap", "", " "]))
    assert [doc.text for doc in docs] == ["Cats nap", "", " "]
    assert arcs(docs[0]) == arcs(nlp("Cats nap"))


def test_a_preset_sentence_is_kept(nlp):
    doc = nlp.make_doc("See (a) and (b). Then stop")
    assert len(list(nlp(doc.copy()).sents)) == 2
    for token in doc:
        token.is_sent_start = token.i == 0
    assert [token.dep_ for token in nlp(doc)].count("ROOT") == 1


@pytest.mark.parametrize(
    "text",
    [
        "👩‍👩‍👧 🎉!",
        "a\x01b \x07 \x1b[0m \u200b",
        "שלום עולם. مرحبا بالعالم؟",
        "猫が寝る。犬も寝る。",
        "\n\n \t",
        "[SEP] <s> </s>",
        "x" * 3000,
        "a\u2028b\x85c\x0cd",
    ],
    ids=range(8),
)
def test_any_text_gives_valid_trees(nlp, cli, model, tmp_path, text):
    assert_one_tree_a_sentence(nlp(text))
    (tmp_path / "in.txt").write_text(f"Go. {text}", "utf-8")
    cli("parse", tmp_path / "in.txt", "-m", model, "-o", tmp_path / "out.conllu")
    words = [
        word for sentence in read_sentences(tmp_path / "out.conllu") for word in sentence.words
    ]
    visible = re.sub(r"[\s\u200b]", "", f"Go. {text}")
    assert "".join(words) == re.sub("[\1\a\x1b]", "□", visible)
    assert format_errors(tmp_path / "out.conllu") == ""


def test_600_words_are_one_tree(nlp):
    doc = nlp("the dog sees " * 200)
    assert [len(sentence) for sentence in doc.sents] == [600]
    assert_one_tree_a_sentence(doc)


def test_a_long_sentence_does_not_pad_its_neighbours(nlp):
    def peak(texts):
        tracemalloc.start()
        list(nlp.pipe(texts))
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    long = "dog " * 1000
    assert peak([long, *["The dog barks."] * 50]) < 1.2 * peak([long])


def test_a_sentence_over_the_limit_is_refused_without_encoding(cli, model, tmp_path, encoded):
    path = tmp_path / "long.conllu"
    path.write_text(conllu(chain(3), chain(2001)))
    assert "long.conllu, line 5" in cli("parse", path, "-m", model, fails=True).err
    path.write_text(conllu(chain(30)))
    assert (
        "limit of 20" in cli("parse", path, "-m", model, "--max-sentence-words", 20, fails=True).err
    )
    assert not encoded


def test_running_text_is_cut_at_the_limit_with_a_warning(model, caplog):
    nlp = spacy.load(model, config={"components": {"arcprobe": {"max_sentence_words": 20}}})
    assert [len(sentence) for sentence in nlp("dog " * 50).sents] == [20, 20, 10]
    assert "cutting it every 20" in caplog.text


def test_a_layer_that_does_not_exist(cli, tiny, tmp_path):
    err = cli(
        "train", ENGLISH, "-o", tmp_path / "m", "--encoder", tiny, "--layers", 15, fails=True
    ).err
    assert "the valid range is 0 to 4" in err


def test_parses_survive_serialising(nlp):
    doc = nlp("The baker opens the shop.\n\nWe  think so. ")
    binned = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes())
    for copy in (Doc(nlp.vocab).from_bytes(doc.to_bytes()), *binned.get_docs(nlp.vocab)):
        assert arcs(copy) == arcs(doc)
        assert [t._.head_confidence for t in copy] == [t._.head_confidence for t in doc]
        assert all(0 < t._.label_confidence <= 1 for t in copy if not t.is_space)
