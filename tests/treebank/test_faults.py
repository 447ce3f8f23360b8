"""All of a file's faults are found at once, each only once."""

import re

import pytest
from support import INPUTS, SAMPLE, chain, conllu

from spacy_depprobe.treebank import read_conllu
from spacy_depprobe.treebank.faults import Faults, find_faults


def lines_of(messages):
    return [int(re.search(r"line (\d+)", message)[1]) for message in messages]


def test_every_fault_is_reported_once(tmp_path):
    spaced = conllu(chain(3)).replace("2\tdog\t", "2 dog ")
    gap = conllu(chain(4)).replace("2\tdog\t_\t_\t_\t_\t1\tdep\t_\t_\n", "")
    tangled = conllu([("a", 2, "x"), ("b", 1, "x"), ("c", 9, "x"), ("d", "?", "x"), ("e", 8, "x")])
    rooted = conllu([("a", 0, "root")] * 3)
    (tmp_path / "in.conllu").write_text(spaced + gap + tangled + rooted + conllu(chain(2)))
    errors = find_faults(tmp_path / "in.conllu").errors
    assert lines_of(errors) == [2, 6, 12, 11, 13, 9, 16, 17]
    reasons = ["tabs", "expected word 2", "'?'", "head 9", "head 8", "cycle", "roots", "roots"]
    assert all(reason in error for reason, error in zip(reasons, errors, strict=True))


def test_what_does_not_stop_training_is_a_warning(tmp_path):
    odd = conllu([("a", 0, "root"), ("b", 1, "root")])
    text = "# sent_id = 1\n" + odd + "# sent_id = 1\n1-5" + "\t_" * 9 + "\n" + conllu(chain(2))
    (tmp_path / "in.conllu").write_text(text)
    faults = find_faults(tmp_path / "in.conllu")
    assert not faults.errors
    reasons = ["label is root", "range 1-5", "this sent_id"]
    assert all(reason in found for reason, found in zip(reasons, faults.warnings, strict=True))


def word(tag="NOUN", features="_"):
    return f"1\tdog\t_\t{tag}\t_\t{features}\t0\troot\t_\t_\n"


def test_names_that_are_not_uds_are_counted_over_all_files_with_the_nearest(tmp_path):
    subject = "2\tdog\t_\tNOUNN\t_\tnumber=sing\t1\tnsbuj:pass\t_\t_\n\n"
    (tmp_path / "a").write_text(word("NOUNN", "Case=Acc,Nom|Number[psor]=Sing") + subject)
    (tmp_path / "b").write_text(word("noun") + subject + word("ÅÄÖ"), "utf-8")
    faults = find_faults(tmp_path / "a", tmp_path / "b")
    assert not faults.errors and lines_of(faults.warnings) == [1, 2, 2, 1, 4]
    tag, label, feature, lower, own = (each.partition(": ")[2] for each in faults.warnings)
    assert tag == "the tag 'NOUNN' is not UD's (3 in all); the nearest is NOUN"
    assert label == "the label 'nsbuj:pass' is not UD's (2 in all); the nearest is nsubj"
    assert feature.startswith("the feature 'number=sing' is not UD's (2 in all)")
    assert lower.endswith("the nearest is NOUN") and own.endswith("(1 in all)")


@pytest.mark.parametrize(
    "features", ["Sing", "Case=Nom|", "Case=Nom,", "Case = Nom", "A=B,C=D", "Case=Nom|Case=Acc"]
)
def test_malformed_features_are_an_error(tmp_path, features):
    (tmp_path / "a").write_text(word(features=features))
    [error] = find_faults(tmp_path / "a").errors
    assert f"line 1: FEATS {features!r}" in error


@pytest.mark.parametrize(
    "path",
    [
        *SAMPLE.glob("*/*train.conllu"),
        *(INPUTS / f"{name}.conllu" for name in ("saved_on_windows", "ranges_and_empty_nodes")),
    ],
    ids=lambda path: path.stem,
)
def test_sound_files_have_none(path):
    assert find_faults(path) == Faults()


def test_a_spreadsheets_padding_is_dropped_and_its_quotation_marks_are_named(tmp_path):
    file, padding = tmp_path / "in.conllu", "\t" * 9
    file.write_text(f"# text = dog{padding}\n{conllu(chain(1))}{padding}\n")
    [sentence] = read_conllu(file)
    assert sentence.other_lines == ((0, "# text = dog"),)
    file.write_text(f'"# text = dog, dog"{padding}\n{conllu(chain(2))}')
    [error] = find_faults(file).errors
    assert "line 1" in error and "spreadsheet" in error


def test_a_sentences_name_brings_no_control_character_into_a_message(tmp_path):
    (tmp_path / "a").write_text("# sent_id = \x1b[2J\n" + conllu([("a", 0, "rooot")]))
    [warning] = find_faults(tmp_path / "a").warnings
    assert warning.isprintable() and "[2J" in warning
