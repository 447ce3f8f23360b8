"""The spaCy project, and the package as installed from a wheel and from git."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import spacy
import srsly
from support import ENGLISH, GERMAN, REPOSITORY, TEST
from weasel.util import load_project_config

from spacy_depprobe.config.registry import MBERT

SOURCES = ["spacy_depprobe", "pyproject.toml", "setup.py", "README.md", "LICENSE"]
PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])


def run(*command, cwd, **variables):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        capture_output=True,
        text=True,
        env={**os.environ, "PATH": PATH, **variables},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def run_script():
    """Run ``sys.argv`` in this process, and require success."""
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        assert not ending.code


def copy_of(names, folder):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy)(
            REPOSITORY / name, folder / name
        )
    return folder


def commit(folder):
    for command in (
        "init",
        "add .",
        "-c user.name=x -c user.email=x@example.org commit -m x",
        "tag r2.8",
    ):
        run("git", *command.split(), cwd=folder)
    return folder


@pytest.fixture
def project(tmp_path, tiny):
    folder = copy_of(
        ["project.yml", "configs", "scripts", "assets/sample", "assets/ud/.gitkeep"],
        tmp_path / "my project",
    )
    config = folder / "configs" / "depprobe.cfg"
    short = re.sub(r"(max_epochs|min_batches) = \d+", r"\1 = 2", config.read_text())
    config.write_text(short.replace(MBERT, tiny))
    return folder


def test_run_all_on_the_sample(project, tiny):
    printed = run("spacy", "project", "run", "all", cwd=project)
    result = json.loads((project / "results" / "transfer.json").read_bytes())
    assert (len(result["las"]), result["settings"]["encoder"]) == (3, tiny)
    assert (result["recipe"]["epochs"], result["seeds"]) == (2, [41])
    assert "demonstration" in printed
    assert "demonstration" in (project / "results" / "report.html").read_text("utf-8")
    assert spacy.load(project / "training" / GERMAN.name / "model-best").lang == "de"


def test_the_full_variable_trains_pipelines_for_raw_text(project, monkeypatch):
    config = load_project_config(project, overrides={"vars.full": True, "vars.treebanks": "one"})
    shutil.copytree(GERMAN, project / "one" / GERMAN.name)
    earlier = [f"corpus/{GERMAN.name}/dev.spacy", f"training/{GERMAN.name}/meta.json"]
    for name in earlier:
        (project / name).parent.mkdir(parents=True)
        (project / name).write_text("with no receipt")
    monkeypatch.chdir(project)
    monkeypatch.syspath_prepend(project / "scripts")
    for command in [*config["commands"][:3], config["commands"][0]]:
        monkeypatch.setattr(sys, "argv", shlex.split(command["script"][0])[1:])
        run_script()
    assert [(project / "earlier/1" / name).read_text() for name in earlier] == [
        "with no receipt"
    ] * 2
    assert not (project / "earlier/2").exists()
    doc = spacy.load(project / "training" / GERMAN.name)("Die Katze schläft.")
    assert ([token.text for token in doc][-1], doc.has_annotation("POS")) == (".", True)
    assert list(json.loads((project / "results/transfer.json").read_bytes())["las"]) == [
        GERMAN.name
    ]


def test_paths_with_spaces_survive_the_way_windows_splits_commands(project, monkeypatch):
    (project / "assets" / "sample").rename(project / "my treebanks")
    config = load_project_config(project, overrides={"vars.treebanks": "my treebanks"})
    monkeypatch.chdir(project)
    monkeypatch.syspath_prepend(project / "scripts")
    scripts = {command["name"]: command["script"][0] for command in config["commands"]}
    for name in ("convert", "train", "layers"):
        monkeypatch.setattr(sys, "argv", shlex.split(scripts[name], posix=False)[1:])
        assert '"my treebanks"' in sys.argv
        run_script()
    assert len(list(project.glob("training/*/model-best"))) == 3
    assert (
        json.loads((project / "results" / "layers.json").read_bytes())["treebank"] == ENGLISH.name
    )


def test_assets_are_fetched_at_their_tag_and_then_used(project, tmp_path):
    assets = srsly.read_yaml(project / "project.yml")["assets"]
    names = [Path(asset["dest"]).name for asset in assets]
    for name in names:
        remote = commit(shutil.copytree(ENGLISH, tmp_path / "remote" / name))
        run("git", "rm", TEST.name, cwd=remote)
        run(
            "git",
            "-c",
            "user.name=x",
            "-c",
            "user.email=x@example.org",
            "commit",
            "-m",
            "y",
            cwd=remote,
        )
    fetch = ["spacy", "project", "assets", ".", "--vars.ud_url", (tmp_path / "remote").as_uri()]
    run(*fetch, cwd=project)
    assert len(list(project.glob(f"assets/ud/*/{TEST.name}"))) == 3
    run(*fetch, "--extra", cwd=project)
    run("spacy", "project", "run", "convert", cwd=project)
    assert sorted(path.parent.name for path in project.glob("corpus/*/test.spacy")) == sorted(names)
    assert len(names) == 13


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_works_outside_the_checkout(way, tiny, tmp_path):
    source, site = copy_of(SOURCES, tmp_path / "source"), tmp_path / "site"
    pip, alone = [sys.executable, "-m", "pip"], ["--no-deps", "--no-build-isolation", "--no-index"]
    if way == "wheel":
        run(*pip, "wheel", *alone, source, cwd=tmp_path)
    target = next(tmp_path.glob("*.whl")) if way == "wheel" else f"git+{commit(source).as_uri()}"
    run(*pip, "install", *alone, "--target", site, target, cwd=tmp_path)
    script = f"""
import spacy
nlp = spacy.blank("en")
nlp.add_pipe("depprobe")
print(nlp("Dogs bark.")[0].dep_)
import spacy_depprobe.cli as cli
print(cli.__file__)
from spacy_depprobe import load
print(load("en", fast=True)("Mice ran.")[0].lemma_)
cli.main(["train", {str(ENGLISH)!r}, "-o", "model", "--encoder", {tiny!r}])
"""
    printed = run(sys.executable, "-c", script, cwd=tmp_path, PYTHONPATH=str(site)).splitlines()
    assert printed[:3] == ["nsubj", str(site / "spacy_depprobe" / "cli" / "__init__.py"), "mouse"]
    parsed = run(
        site / "bin" / "depprobe", "parse", TEST, "-m", "model", cwd=tmp_path, PYTHONPATH=str(site)
    )
    assert parsed.count("\troot\t") == 6
    assert (site / "spacy_depprobe" / "report" / "page.html").is_file()
