"""The manual's parser, installed as a package of its own."""

import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
from support import ENGLISH, REPOSITORY, TRAIN

from spacy_depprobe.config import registry
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.system.errors import DepProbeError

PAGE = (REPOSITORY / "docs" / "extending.md").read_text("utf-8")
CODE, PROJECT = (re.search(rf"```{kind}\n(.*?)```", PAGE, re.S)[1] for kind in ("python", "toml"))
USE = """
import contextlib, json, sys
import spacy
from spacy.cli.package import get_third_party_dependencies
from spacy.cli.train import train

encoder, treebank, data = sys.argv[1:]
nlp = spacy.blank("en")
nlp.add_pipe("depprobe_dot", config={"encoder": encoder, "rank": 5, "weights": None})
nlp.initialize()
found = {"labels": [token.dep_ for token in nlp("Dogs chase cats")]}
found["requirements"] = get_third_party_dependencies(nlp.config)

from spacy_depprobe.cli import main

with open("dot.cfg", "w") as file, contextlib.redirect_stdout(file):
    main(["config", "dot"])
overrides = {"paths.train": data, "paths.dev": data, "components.dot.encoder": encoder}
train("dot.cfg", "spacy", overrides={**overrides, "training.max_epochs": 3})
flags = ["--parser", "dot", "--encoder", encoder, "--set", "epochs=3"]
assert main(["train", treebank, "-o", "own", *flags]) == 0
assert main(["transfer", treebank, "-o", "results", *flags]) == 0
for folder in ("spacy/model-best", "own"):
    trained = spacy.load(folder)
    examples = spacy.registry.readers.get("spacy-depprobe.Corpus.v1")(data)(trained)
    found[folder] = trained.evaluate(list(examples))["dot_las"]
print(json.dumps(found))
"""


def run(*arguments, cwd):
    path = os.pathsep.join([str(cwd / "site"), os.environ.get("PYTHONPATH", "")])
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONPATH": path},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_it_works_in_add_pipe_both_training_loops_and_transfer(tiny, tmp_path):
    assert len(CODE.splitlines()) < 60
    (source := tmp_path / "source").mkdir()
    (source / "dot_parser.py").write_text(CODE)
    (source / "pyproject.toml").write_text(PROJECT)
    alone = ["--no-deps", "--no-build-isolation", "--no-index"]
    run("-m", "pip", "install", *alone, "--target", "site", source, cwd=tmp_path)
    found = json.loads(run("-c", USE, tiny, ENGLISH, TRAIN, cwd=tmp_path).splitlines()[-1])
    assert len(found["labels"]) == 3 and found["labels"].count("ROOT") == 1
    assert [re.split("[<>=]", name)[0].replace("_", "-") for name in found["requirements"]] == [
        "dot-parser"
    ]
    assert found["own"] > 0.3
    assert found["spacy/model-best"] == pytest.approx(found["own"], abs=0.1)
    result = json.loads((tmp_path / "results" / "transfer.json").read_bytes())
    assert (result["parser"], result["settings"]["rank"]) == ("dot", 64)
    assert result["las"][ENGLISH.name][ENGLISH.name] > 10


def test_options_of_any_plain_type_are_checked(monkeypatch):
    options = {"heat": 0.5, "skip": 0, "sizes": [1]}
    kind = registry.HeadKind(name="own", summary="", layers=(), options=options)
    monkeypatch.setitem(registry._outside_by_name(), "own", SimpleNamespace(kind=kind))
    assert Settings(parser="own", options={**options, "heat": 1}).to_block()["heat"] == 1
    for name, wanted in {"heat": "numbers", "skip": "0 or more", "sizes": "a list"}.items():
        with pytest.raises(DepProbeError, match=wanted):
            Settings(parser="own", options={name: "x"})


def test_a_broken_head_or_a_taken_name_is_left_out_with_a_warning(monkeypatch, caplog):
    taken = SimpleNamespace(kind=registry.PARSERS["arcprobe"])
    points = [
        SimpleNamespace(value="broken:Head", load=lambda: __import__("no_such_module")),
        SimpleNamespace(value="taken:Head", load=lambda: taken),
    ]
    monkeypatch.setattr(registry, "entry_points", lambda group: points)
    monkeypatch.setattr(registry, "outside_heads", registry.outside_heads.__wrapped__)
    assert registry._outside_by_name.__wrapped__() == {}
    assert "broken:Head: No module" in caplog.text and "'arcprobe' is taken" in caplog.text
