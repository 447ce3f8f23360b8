"""What `parse` takes for text, and how it cuts it."""

import pytest
from support import INPUTS, chain, conllu

from spacy_depprobe.corpora import pieces
from spacy_depprobe.parsing import parser as parsing
from spacy_depprobe.treebank import read_conllu, read_sentences

PLUS = (INPUTS / "five_columns.conllup").read_text("utf-8")
TITLED = (INPUTS / "title_above_conllu.txt").read_text("utf-8")
CLEAN = (INPUTS / "clean.conllu").read_text("utf-8")
STANDARD = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC\n"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("in.conllup", PLUS, "CoNLL-U Plus"),
        ("in.txt", PLUS, "CoNLL-U Plus"),
        ("in.conllu", STANDARD.replace("FORM LEMMA", "LEMMA FORM") + CLEAN, "CoNLL-U Plus"),
        ("in.txt", PLUS.partition("\n")[2], "expected 10 columns"),
        ("in.txt", TITLED, "line 4 is a row of CoNLL-U"),
        ("in.txt", "A preface.\n" * 500 + CLEAN, "line 502 is a row of CoNLL-U"),
    ],
    ids=range(6),
)
def test_columns_are_never_parsed_as_prose(cli, model, tmp_path, encoded, name, text, cause):
    (tmp_path / name).write_text(text, "utf-8")
    err = cli("parse", tmp_path / name, "-m", model, fails=True).err
    assert f"{name}, line 1: " in err
    assert cause in err
    assert not encoded


def test_columns_are_prose_if_the_user_says_so(cli, model):
    out = cli("parse", INPUTS / "title_above_conllu.txt", "-m", model, "--format", "text").out
    assert "# text = Sentences for the spring workshop\n" in out


def test_conllu_plus_with_the_standard_columns_is_read(tmp_path):
    (tmp_path / "in.conllup").write_text(STANDARD + CLEAN, "utf-8")
    assert read_sentences(tmp_path / "in.conllup") == read_sentences(INPUTS / "clean.conllu")


@pytest.mark.parametrize(
    ("last", "option", "cause"),
    [
        (b"dog " * 2001, "--sentence-per-line", "--long-sentences split"),
        (b"dog " * 2001, "--pretokenized", "--long-sentences split"),
        (b"caf\xe9", "--sentence-per-line", "not UTF-8"),
    ],
    ids=range(3),
)
def test_a_last_lines_fault_is_found_first(
    cli, model, tmp_path, encoded, monkeypatch, last, option, cause
):
    monkeypatch.setattr(parsing, "_LOOK_AHEAD_WORDS", 5)
    (tmp_path / "in.txt").write_bytes(b"Cats nap\n" * 20 + last)
    err = cli("parse", tmp_path / "in.txt", "-m", model, option, fails=True).err
    assert "line 21" in err
    assert cause in err
    assert not encoded


@pytest.mark.parametrize("command", ["distill", "parse"])
@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("in.txt", b"Cats nap\n" * 20 + b"dog " * 2001, "line 21: the sentence is longer"),
        ("in.txt", b"Cats nap\n" * 9000 + b"caf\xe9", "line 9001: not UTF-8"),
        ("in.conllu", conllu(*[chain(3)] * 20).encode() + b"1\tdog", "line 81: expected 10"),
    ],
    ids=range(3),
)
def test_distilling_and_several_jobs_find_a_late_fault_first(
    cli, model, tmp_path, encoded, monkeypatch, no_processes, command, name, text, cause
):
    monkeypatch.setattr(parsing, "_LOOK_AHEAD_WORDS", 5)
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 50)
    monkeypatch.setattr(pieces, "PIECE_WORDS", 10)
    (file := tmp_path / name).write_bytes(text)
    given = [model, file] if command == "distill" else [file, "-m", model, "-j", 1]
    err = cli(command, *given, "-o", tmp_path / "out", "--pretokenized", fails=True).err
    assert cause in err
    assert not encoded


def test_a_saved_models_limit_is_checked_first(cli, model, tmp_path, encoded, monkeypatch):
    monkeypatch.setattr(parsing, "_LOOK_AHEAD_WORDS", 5)
    (tmp_path / "in.conllu").write_text(conllu(*[chain(3)] * 9, chain(2001)))
    assert "limit of 2000" in cli("parse", tmp_path / "in.conllu", "-m", model, fails=True).err
    assert not encoded


@pytest.mark.parametrize("option", ["--sentence-per-line", "--pretokenized"])
def test_long_lines_are_split_and_counted(cli, model, tmp_path, option):
    (tmp_path / "in.txt").write_text("\n".join("dog " * n for n in (12, 5, 6)))
    options = [option, "--long-sentences", "split", "--max-sentence-words", 5]
    err = cli("parse", tmp_path / "in.txt", "-m", model, "-o", tmp_path / "out", *options).err
    assert list(map(len, read_conllu(tmp_path / "out"))) == [5, 5, 2, 5, 5, 1]
    assert "over 5 words: 2." in err
