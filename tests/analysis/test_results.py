"""A saved result is never lost to another."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import DEV, ENGLISH, GERMAN, SAMPLE, TEST, TRAIN

from spacy_depprobe.analysis.stats import treebank_stats


def contents(folder):
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def moved(files):
    return {f"earlier-1/{name}": content for name, content in files.items()}


def described(folder):
    files = sorted(folder.rglob("stats.json"))
    return [json.loads(file.read_bytes())["treebanks"][0]["treebank"] for file in files]


@pytest.mark.parametrize(
    "command",
    [
        "rank DATA/UD_German-Sample --sources DATA",
        "layers DATA/UD_English-Sample --layers 1",
        "encoders DATA/UD_English-Sample TINY --layers 1",
        "transfer DATA --save-predictions",
        "schemes DATA/UD_English-Sample DATA/UD_English-Sample --layers 1",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_study_of_other_data_keeps_the_first(study, tiny, tmp_path, command):
    data, out = shutil.copytree(SAMPLE, tmp_path / "data"), tmp_path / "out"
    arguments = [x.replace("DATA", str(data)).replace("TINY", tiny) for x in command.split()]
    study(*arguments, "-o", out)
    first = contents(out)
    study(*arguments, "-o", out)
    assert contents(out) == first
    shutil.copy(TEST, data / ENGLISH.name / TRAIN.name)  # Other data, under the same names.
    study(*arguments, "-o", out)
    both, latest = contents(out), f"{arguments[0]}.json"
    assert moved(first).items() < both.items()
    assert both.keys() == first.keys() | moved(first).keys() and both[latest] != first[latest]


def test_an_analysis_of_other_files_keeps_the_first(cli, tmp_path):
    out = tmp_path / "out"
    for file, score in (DEV, 1), (TEST, 7):
        first = contents(out)
        (tmp_path / "m.csv").write_text(f",a,b\na,{score},2\nb,3,4\n")
        cli("analyze", file, file, "-o", out)
        cli("correlate", tmp_path / "m.csv", tmp_path / "m.csv", "-o", out, "--permutations", 9)
    assert len(first) == 4 and moved(first).items() < contents(out).items()


def test_studies_taking_turns_are_each_kept_and_reported_once(cli, tmp_path):
    cli("stats", ENGLISH, "-o", tmp_path)
    assert str(tmp_path / "earlier-1") in cli("stats", GERMAN, "-o", tmp_path).err
    for treebank in (ENGLISH, GERMAN) * 2:
        cli("stats", treebank, "-o", tmp_path)
    assert described(tmp_path) == [ENGLISH.name, GERMAN.name, GERMAN.name]
    cli("report", tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert [page.count(f">{treebank.name}<") for treebank in (ENGLISH, GERMAN)] == [1, 1]


def test_the_same_study_typed_another_way_is_not_kept_twice(cli, tmp_path, monkeypatch):
    cli("stats", ENGLISH, "-o", tmp_path)
    monkeypatch.chdir(SAMPLE)
    treebank_stats([ENGLISH.name], tmp_path)
    assert described(tmp_path) == [ENGLISH.name]


@pytest.mark.parametrize("name", ["stats.csv", "stats.json"])
def test_an_edited_result_is_kept(cli, tmp_path, name):
    cli("stats", ENGLISH, "-o", tmp_path)
    edited = (tmp_path / name).read_bytes() + b"my note"
    (tmp_path / name).write_bytes(edited)
    cli("stats", ENGLISH, "-o", tmp_path)
    assert (tmp_path / "earlier-1" / name).read_bytes() == edited


def test_studies_that_end_at_once_all_survive(tmp_path):
    treebanks = sorted(SAMPLE.iterdir())
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda treebank: treebank_stats([treebank], tmp_path), treebanks))
    assert sorted(described(tmp_path)) == [treebank.name for treebank in treebanks]
