"""No command replaces what it did not write, what was edited since, or other input's result."""

import errno
import os
import shutil

import pytest
from support import DEV, ENGLISH, SAMPLE, TEST

from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.system.files import checksum
from spacy_depprobe.system.outputs import Output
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


def test_a_file_that_holds_just_what_would_be_written_needs_no_receipt(cli, tmp_path):
    cli("convert", SAMPLE, tmp_path)
    for receipt in (receipts := list(tmp_path.glob("*/.*.depprobe"))):
        receipt.unlink()
    cli("convert", SAMPLE, tmp_path)
    assert receipts and all(receipt.exists() for receipt in receipts)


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


@pytest.fixture(params=[["parse"], ["select", "--words", 20]], ids=lambda command: command[0])
def write(request, cli, model, tmp_path):
    def write(source, *options, **how):
        output = tmp_path / "out.conllu"
        return cli(*request.param, source, "-m", model, "-o", output, *options, **how).err

    return write


def test_a_gold_treebank_is_kept(write, tmp_path, encoded):
    gold = shutil.copy(DEV, tmp_path / "out.conllu")
    assert "was not written by this command" in write(TEST, fails=True)
    assert gold.read_bytes() == DEV.read_bytes() and not encoded


def test_only_an_untouched_output_of_the_same_input_is_replaced(write, tmp_path):
    (output := tmp_path / "out.conllu").touch()
    write(TEST)
    write(shutil.copy(TEST, tmp_path / "moved.conllu"), "--confidence")
    written = output.read_text("utf-8")
    assert "HeadConfidence" in written
    assert "result of other input" in write(DEV, fails=True)
    output.write_text(corrected := written.replace("\troot\t", "\tROOT\t", 1), "utf-8")
    assert "has been edited" in write(TEST, fails=True)
    assert output.read_text("utf-8") == corrected


def test_select_replaces_corrections_once_they_are_in_the_excluded_treebank(cli, model, tmp_path):
    output, done = tmp_path / "next.conllu", shutil.copy(DEV, tmp_path / "done.conllu")
    command = ("select", TEST, "-m", model, "--words", 9, "--exclude", done, "-o", output)
    cli(*command)
    output.write_bytes(corrected := b"# corrected\n" + output.read_bytes())
    assert "has been edited" in cli(*command, fails=True).err
    done.write_bytes(DEV.read_bytes() + corrected)
    cli(*command)
    assert output.read_bytes() != corrected


def test_train_replaces_only_its_untouched_pipeline_of_the_same_files(cli, tmp_path):
    def train(treebank, **how):
        return cli("train", treebank, "--parser", "adjacent", "-o", tmp_path / "model", **how).err

    train(done := shutil.copy(DEV, tmp_path / "done.conllu"))
    first = checksum(tmp_path / "model")
    assert "result of other input" in train(TEST, fails=True)
    assert checksum(tmp_path / "model") == first
    done.write_bytes(DEV.read_bytes() + TEST.read_bytes())
    train(done)
    assert checksum(tmp_path / "model") != first
    (notes := tmp_path / "model" / "vocab" / ".notes").write_text("mine")
    assert "has been edited" in train(done, fails=True) and notes.exists()


def test_distill_keeps_a_pipeline_of_other_data(cli, model, tmp_path, encoded):
    cli("train", DEV, "--parser", "adjacent", "-o", tmp_path)
    assert "result of other input" in cli("distill", model, TEST, "-o", tmp_path, fails=True).err
    assert not encoded


def test_a_pipe_is_known_by_its_content(cli, model, tmp_path, stdin):
    for text, fails in (("Dogs bark.", False), ("Dogs bark.", False), ("Cats nap.", True)):
        stdin(text)
        cli("parse", "-", "-m", model, "-o", tmp_path / "out.conllu", fails=fails)
    assert read_sentences(tmp_path / "out.conllu")[0].words[0] == "Dogs"


def test_an_edit_made_during_the_run_is_kept(tmp_path):
    Output(path := tmp_path / "out", [TEST]).write_text(["first"])
    with pytest.raises(DepProbeError, match="edited"), Output(path, [TEST]).writing() as partial:
        partial.write_text("second")
        path.write_text("mine")
    assert path.read_text() == "mine" and not list(tmp_path.glob(".*.partial"))


def test_a_folders_name_does_not_become_a_file(cli, model, tmp_path):
    err = cli("parse", TEST, "-m", model, "-o", f"{tmp_path}/new/", fails=True).err
    assert "new/ names a folder" in err and not any(tmp_path.iterdir())


def test_a_full_disk_names_the_output(cli, model, tmp_path, monkeypatch, no_processes):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    for source, output in ((TEST, tmp_path / "out.conllu"), (ENGLISH, tmp_path / "out")):
        err = cli("parse", source, "-m", model, "-o", output, fails=True).err
        assert f"error: {output}" in err and err.endswith(": No space left on device\n")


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
        error = cli("report", tmp_path, fails=True).err
        assert own.name in error and "not replaced" in error
        assert own.read_text() == mine
