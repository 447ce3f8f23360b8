"""No command replaces a file of another kind than it writes."""

import shutil

import pytest
from support import DEV, ENGLISH, INPUTS, SAMPLE, TEST

from spacy_depprobe.treebank import read_sentences


def test_convert_given_two_treebanks_keeps_the_second(cli, tmp_path):
    second = shutil.copy(DEV, tmp_path / "second.conllu")
    assert "was not written by this command" in cli("convert", TEST, second, fails=True).err
    assert second.read_bytes() == DEV.read_bytes()


def test_convert_replaces_only_its_own_output_of_the_same_input(cli, tmp_path):
    source, output = shutil.copy(TEST, tmp_path / "in.conllu"), tmp_path / "out.spacy"
    cli("convert", source, output)
    first = output.read_bytes()
    assert "result of other input" in cli("convert", DEV, output, fails=True).err
    shutil.copy(DEV, source)
    cli("convert", source, output)
    assert output.read_bytes() != first


def test_converting_a_folder_writes_nothing_if_one_output_is_refused(cli, tmp_path):
    notes = tmp_path / "UD_Spanish-Sample" / "train.spacy"
    notes.parent.mkdir()
    notes.write_text("notes")
    cli("convert", SAMPLE, tmp_path, fails=True)
    assert notes.read_text() == "notes"
    assert not (tmp_path / ENGLISH.name).exists()


@pytest.mark.parametrize("name", ["meta.json", "config.cfg", "tokenizer", "meta.json/out"])
def test_parse_keeps_a_models_files(cli, model, tmp_path, encoded, name):
    copy = shutil.copytree(model, tmp_path / "model")
    cli("parse", TEST, "-m", copy, "-o", copy / name, fails=True)
    kept = name.removesuffix("/out")
    assert (copy / kept).read_bytes() == (model / kept).read_bytes()
    assert not encoded


@pytest.mark.parametrize("old", [b"", (INPUTS / "saved_on_windows.conllu").read_bytes()], ids=len)
def test_parse_replaces_conllu_or_nothing(cli, model, tmp_path, old):
    (tmp_path / "out.txt").write_bytes(old)
    cli("parse", TEST, "-m", model, "-o", tmp_path / "out.txt")
    assert len(read_sentences(tmp_path / "out.txt")) == len(read_sentences(TEST))


@pytest.mark.parametrize("suffix", ["json", "csv"])
@pytest.mark.parametrize(
    "command",
    [
        ["stats", ENGLISH],
        ["analyze", TEST, TEST],
        ["layers", ENGLISH],
        ["encoders", ENGLISH, "none"],
        ["transfer", SAMPLE],
        ["schemes", ENGLISH, ENGLISH],
        ["rank", TEST, "--sources", SAMPLE],
    ],
    ids=lambda command: command[0],
)
def test_a_study_keeps_the_users_file_of_its_name(cli, tmp_path, encoded, command, suffix):
    own = tmp_path / f"{command[0]}.{suffix}"
    own.write_text('{"mine": 1, "too": 2}')
    assert "is not a saved result" in cli(*command, "-o", tmp_path, fails=True).err
    assert own.read_text() == '{"mine": 1, "too": 2}'
    assert not encoded


def test_transfer_keeps_what_is_not_a_prediction(cli, tmp_path, encoded):
    own = tmp_path / "predictions" / ENGLISH.name / f"{ENGLISH.name}.seed41.conllu"
    own.parent.mkdir(parents=True)
    own.write_text("notes")
    err = cli("transfer", SAMPLE, "-o", tmp_path, "--save-predictions", fails=True).err
    assert "is not CoNLL-U" in err
    assert not encoded


def test_a_report_replaces_only_its_own_files(cli, tmp_path):
    for _ in range(2):
        cli("analyze", TEST, TEST, "-o", tmp_path)
        cli("report", tmp_path)
    for own in (min(tmp_path.glob("figures/*.pdf")), tmp_path / "report.html"):
        own.write_text(mine := "<!doctype html><title>My thesis</title>")
        assert f"{own.name} has been edited" in cli("report", tmp_path, fails=True).err
        assert own.read_text() == mine
