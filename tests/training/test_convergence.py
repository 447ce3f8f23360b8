"""The default recipe, the paper's, and the warning when a run ends too soon."""

import json
from dataclasses import asdict

import pytest
from spacy.cli.train import train as spacy_train
from support import DEV, ENGLISH, REPOSITORY, TRAIN, config_file

from spacy_depprobe.config.files import read_config
from spacy_depprobe.config.recipes import PROBE_RECIPE, Recipe, Schedule

WARNING = "still improving"


def test_the_default_finishes_where_the_papers_recipe_does_not(cli, tiny, tmp_path):
    def run(*options):
        said = cli("train", ENGLISH, "--encoder", tiny, "-o", tmp_path, *options).err
        return WARNING in said, json.loads(cli("info", tmp_path).out)

    (warned, default), (paper_warned, paper) = run(), run("--recipe", "paper")
    assert (warned, default["still_improving"], default["normalise"]) == (False, False, True)
    assert (paper_warned, paper["still_improving"], paper["normalise"]) == (True, True, False)
    assert paper["recipe"] == asdict(Recipe())
    assert default["parameters"] == paper["parameters"]
    assert default["dev_scores"]["las"] > paper["dev_scores"]["las"]
    assert run("--set", "epochs=4", "--set", "min_batches=1")[0]


def test_a_study_says_so_even_from_the_cache(cli, tiny, tmp_path):
    options = ["--encoder", tiny, "--layers", "1,2", "--recipe=paper", "--json", "-o", tmp_path]
    for _ in range(2):
        run = cli("layers", ENGLISH, *options)
        assert "2 of the 2 models" in run.err
        result = json.loads(run.out)
        assert (result["still_improving"], result["settings"]["normalise"]) == (2, False)
    cli("report", tmp_path)
    assert "2 of the models still improved" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("config", "changes", "warnings"),
    [
        ("depprobe_paper", {"training.max_epochs": 3}, 1),
        ("depprobe", {"training.max_epochs": 4, "training.batcher.min_batches": 1}, 1),
        ("depprobe", {}, 0),
    ],
)
def test_spacy_train_warns_alike(config, changes, warnings, tiny, tmp_path, caplog):
    overrides = {"paths.train": str(TRAIN), "paths.dev": str(DEV), **changes}
    overrides["components.depprobe.encoder"] = tiny
    spacy_train(config_file(config, tmp_path), tmp_path, overrides=overrides)
    assert caplog.text.count(WARNING) == warnings


def test_a_plateau_that_was_reached_is_no_cause_for_warning():
    schedule = Schedule("plateau", 10)
    for loss in (3, 2, 2):
        schedule.record(loss)
    assert not schedule.warn_if_unfinished("depprobe", 2)


def test_a_config_keeps_the_papers_values_where_it_says_nothing(tmp_path):
    path, component = tmp_path / "own.cfg", '[components]\n[components.p]\nfactory = "depprobe"\n'
    path.write_text(component)
    assert read_config(path)[1] == PROBE_RECIPE
    path.write_text(component + "[training]\nmax_epochs = 5\n")
    assert read_config(path)[1] == Recipe(epochs=5)
    assert read_config(REPOSITORY / "configs" / "depprobe_paper.cfg")[1] == Recipe()
