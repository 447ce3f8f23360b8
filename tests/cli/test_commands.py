"""parse, convert and train."""

import json
import shutil
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import DocBin
from support import (
    DEPPROBE,
    ENGLISH,
    GERMAN,
    INPUTS,
    TEST,
    TRAIN,
    config_file,
    without_trees,
)

from spacy_depprobe.corpora import inputs, pieces
from spacy_depprobe.corpora.inputs import Input
from spacy_depprobe.parsing import parser as parsing
from spacy_depprobe.parsing.text import TextOptions
from spacy_depprobe.pipeline.read_doc import exported
from spacy_depprobe.pipeline.text_parser import text_parser
from spacy_depprobe.system.files import read_lines
from spacy_depprobe.training import TrainingData
from spacy_depprobe.treebank import read_conllu, read_sentences


@pytest.mark.parametrize("arguments", [["--help"], ["evaluate", TEST, TEST], ["stats", ENGLISH]])
def test_light_commands_import_neither_torch_nor_thinc(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *DEPPROBE[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "spacy_depprobe.cli" in imported
    assert not imported & {"torch", "thinc", "spacy"}


def test_stdin_to_stdout_with_nothing_else_printed(model):
    done = subprocess.run(
        [*DEPPROBE, "parse", "-", "-m", model],
        input=TEST.read_bytes(),
        capture_output=True,
        check=True,
    )
    assert without_trees(done.stdout.decode()) == without_trees(TEST.read_text("utf-8"))
    assert done.stderr == b""


@pytest.mark.parametrize(
    ("options", "sentences"),
    [
        ([], ["We do n't .", "Go on and on", "Stop"]),
        (["--sentence-per-line"], ["We do n't . Go on", "and on", "Stop"]),
        (["--pretokenized"], ["We don't. Go on", "and on", "Stop"]),
    ],
)
def test_ways_of_reading_text(cli, model, tmp_path, options, sentences):
    (tmp_path / "in.txt").write_bytes(b"\xef\xbb\xbfWe don't. Go on\r\nand on\r\n\r\nStop")
    cli("parse", tmp_path / "in.txt", "-m", model, "-o", tmp_path / "out", *options)
    assert [" ".join(s.words) for s in read_sentences(tmp_path / "out")] == sentences


def test_a_language_that_spacy_lacks_uses_xx(cli, model, tmp_path):
    (tmp_path / "in.txt").write_text("Kawsachun runa simi.")
    done = cli("parse", tmp_path / "in.txt", "-m", model, "--lang", "quz")
    assert "xx" in done.err
    assert done.out.count("\troot\t") == 1


def test_confidence_joins_what_misc_holds(cli, model, tmp_path):
    source = INPUTS / "ranges_and_empty_nodes.conllu"
    cli("parse", source, "-m", model, "--confidence", "-o", tmp_path / "once.conllu")
    for before, after in zip(
        read_conllu(source), read_conllu(tmp_path / "once.conllu"), strict=True
    ):
        for old, new in zip(before.column(9), after.column(9), strict=True):
            *kept, head, label = new.split("|")
            assert ("|".join(kept) or "_") == old
            assert 0 <= float(head.removeprefix("HeadConfidence=")) <= 1
            assert 0 <= float(label.removeprefix("LabelConfidence=")) <= 1
    again = cli("parse", tmp_path / "once.conllu", "-m", model, "--confidence").out
    assert again == (tmp_path / "once.conllu").read_text("utf-8")


def test_parsing_streams(nlp, tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "_LOOK_AHEAD_WORDS", 20)
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 10)
    (tmp_path / "in.txt").write_text("The dog\nbarks. It\nsleeps.\n" * 50)
    lines, read = read_lines(tmp_path / "in.txt"), []
    monkeypatch.setattr(
        inputs, "open_format", lambda *_: ("text", (read.append(x) or x for x in lines))
    )
    source, parser = Input(tmp_path / "in.txt", TextOptions()), text_parser(nlp)
    sentences = source.sentences(parser.split, parser.max_words)
    assert next(parser.parse(sentences))[0].words == ("The", "dog", "barks", ".")
    assert 0 < sum(len(line) + 1 for _, line in read) < 200
    rest = [sentence.words for sentence in sentences]
    assert len(rest) == 94
    assert set(rest) == {("The", "dog", "barks", "."), ("It", "sleeps", ".")}


def test_an_output_never_destroys_an_input(cli, model, tiny, tmp_path):
    treebank = shutil.copytree(ENGLISH, tmp_path / "treebank")
    file = treebank / TEST.name
    (tmp_path / "link").symlink_to(file)
    for arguments in (
        ["parse", file, "-m", model, "-o", file],
        ["parse", file, "-m", model, "-o", tmp_path / "link"],
        ["convert", file, file],
        ["train", treebank, "--encoder", tiny, "-o", treebank],
        ["train", file, "--encoder", tiny, "-o", tmp_path],
        ["train", ENGLISH, "--encoder", tiny, "-o", treebank],
    ):
        cli(*arguments, fails=True)
        assert file.read_bytes() == TEST.read_bytes()


def test_convert_keeps_syntactic_words_and_sentences(cli, tmp_path):
    source = INPUTS / "ranges_and_empty_nodes.conllu"
    cli("convert", source, tmp_path)
    docs = DocBin().from_disk(tmp_path / f"{source.stem}.spacy").get_docs(spacy.blank("xx").vocab)
    assert [(t.words, t.tree) for doc in docs for t in exported(doc)] == [
        (s.words, s.tree) for s in read_sentences(source)
    ]


def test_train_takes_a_config_and_flags_override_it(cli, tiny, tmp_path):
    config = (
        config_file("dirprobe", tmp_path).read_text().replace("max_epochs = 10", "max_epochs = 2")
    )
    (tmp_path / "my.cfg").write_text(config.replace("rank = 128", "rank = 7"))
    cli(
        "train",
        TRAIN,
        "-o",
        tmp_path / "m",
        "--config",
        tmp_path / "my.cfg",
        "--encoder",
        tiny,
        "--layers",
        1,
        "--seed",
        5,
    )
    about = json.loads(cli("info", tmp_path / "m").out)
    assert (about["parser"], about["options"], about["layers"]) == ("dirprobe", {"rank": 7}, [1])
    assert (about["epochs"], about["seed"]) == (2, 5)


def test_several_treebanks_and_adapting(cli, tiny, model, tmp_path):
    barely = ["--set", "epochs=1", "--set", "learn_rate=1e-9", "--json"]
    before = json.loads(cli("info", model).out)["dev_scores"]
    after = json.loads(
        cli("train", ENGLISH, "-o", tmp_path / "a", "--init-from", model, *barely).out
    )
    del before["head_ece"], after["head_ece"]  # The data's subtypes are added, and take a share.
    assert after == pytest.approx(before)
    cli(
        "train",
        ENGLISH,
        GERMAN,
        "-o",
        tmp_path / "b",
        "--init-from",
        model,
        "--max-sentences",
        5,
        *barely,
    )
    assert json.loads(cli("info", tmp_path / "b").out)["treebanks"] == {
        ENGLISH.name: 5,
        GERMAN.name: 5,
    }
    assert spacy.load(tmp_path / "b").lang == "xx"


def test_a_large_treebank_does_not_drown_a_small_one():
    sentences = read_sentences(TRAIN)
    small, large = TrainingData({"small": sentences, "large": sentences * 100}, []).quotas()
    assert large / small == pytest.approx(10, rel=0.01)
