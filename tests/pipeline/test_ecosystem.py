"""Living beside other people's components, spaCy's own commands, and damaged files."""

import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace
from importlib.metadata import requires

import pytest
import spacy
import srsly
from packaging.requirements import Requirement
from spacy.cli.debug_config import debug_config
from spacy.cli.debug_data import debug_data
from spacy.cli.train import train as spacy_train
from support import DEV, ENGLISH, INPUTS, REPOSITORY, TEST, TRAIN, config_file

from spacy_depprobe.config.outputs import attributes_of
from spacy_depprobe.config.registry import COMPONENTS
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.pipeline.configs import CONFIG_NAMES
from spacy_depprobe.pipeline.corpus import read_examples
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import read_sentences

CONFIGS = REPOSITORY / "configs"
PATHS = {"paths.train": str(TRAIN), "paths.dev": str(DEV)}
OWN_NAMES = """
import spacy
from spacy.language import Language
from spacy.tokens import Token

def mine(doc):
    return doc

Language.component("transition", func=mine)
nlp = spacy.blank("en")
Language.component("graph", func=mine)
Language.factory("adjacent", default_config={"mine": 1})(lambda nlp, name, mine: globals()["mine"])
Token.set_extension("words", default="mine")
for name in ("transition", "graph", "adjacent"):
    assert nlp.add_pipe(name) is mine and spacy.blank("de").add_pipe(name) is mine
    assert spacy.blank("en").add_pipe(f"depprobe_{name}").settings.parser == name
assert nlp("Hello")[0]._.words == "mine"
"""


def test_a_programs_own_names_win_whichever_came_first():
    done = subprocess.run([sys.executable, "-c", OWN_NAMES], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


GUEST = """
import sys
import spacy, spacy_transformers  # Another plugin, whose transformers adds an import hook.
from spacy.language import Language

def state():
    return list(sys.meta_path), list(sys.path_hooks), dict(vars(Language)) | {"factories": None}

before = state()
import spacy_depprobe
nlp = spacy.blank("en")
assert state() == before
assert type(nlp).pipe is Language.pipe and "pipe" not in vars(nlp)
ours = [name for name in sys.modules if name.startswith("spacy_depprobe.")]
assert len(ours) <= 12 and not any("heads" in name for name in ours), ours
assert not Language.has_factory("graph") and Language.has_factory("depprobe_graph")
"""


def test_importing_us_changes_nothing_in_spacy_or_python_but_the_registered_names():
    done = subprocess.run([sys.executable, "-c", GUEST], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", COMPONENTS)
def test_a_factory_says_what_its_head_does_and_takes_all_its_settings(name):
    kind, nlp = COMPONENTS[name], spacy.blank("en")
    component = nlp.add_pipe(kind.factory, config=Settings(parser=name).to_block())
    meta = nlp.get_factory_meta(kind.factory)
    assert component.settings.to_block() == Settings(parser=name).to_block()
    assert meta.assigns == attributes_of(kind.fills)
    assert meta.default_score_weights == {
        f"{name}_{score}": float(score == kind.main_metric) for score in kind.metrics
    }


@pytest.mark.parametrize("name", CONFIG_NAMES)
def test_spacy_debug_config_accepts_every_config(name, tiny, tmp_path, capsys):
    encoder = {"components.transformer.model.name": tiny} if name.endswith("shared") else {}
    debug_config(config_file(name, tmp_path), overrides=PATHS | encoder)
    assert "Config is valid" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["depprobe", "arcprobe"])
def test_spacy_debug_data_reads_the_data(name, tiny, capsys):
    overrides = PATHS | {f"components.{name}.encoder": tiny}
    with pytest.raises(SystemExit):  # 24 sentences are too few for its liking.
        debug_data(CONFIGS / f"{name}.cfg", config_overrides=overrides, silent=False)
    printed = capsys.readouterr().out
    assert "Pipeline can be initialized with data" in printed and "24 training docs" in printed


def test_every_torch_that_we_allow_is_one_that_transformers_takes():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    [floor] = (x.removeprefix("torch>=") for x in project["dependencies"] if x.startswith("torch"))
    theirs = [x for x in map(Requirement, requires("transformers")) if x.name == "torch"]
    assert theirs and all(floor in requirement.specifier for requirement in theirs)


def test_labels_are_known_before_the_first_parse(encoded):
    nlp = spacy.blank("en")
    assert {"ROOT", "nsubj", "obl"} <= set(nlp.add_pipe("arcprobe").labels)
    assert nlp.meta["labels"]["arcprobe"] == list(nlp.get_pipe("arcprobe").labels)
    assert not encoded


def test_a_hyphen_is_a_label_like_any_other(cli, tiny, tmp_path):
    data, flags = INPUTS / "hyphen_label.conllu", ["--encoder", tiny, "--parser", "arcprobe"]
    cli("train", data, "-o", tmp_path / "own", *flags, "--set", "learn_rate=0.02")
    cli("convert", data, tmp_path / "data.spacy")
    overrides = dict.fromkeys(PATHS, str(tmp_path / "data.spacy"))
    overrides |= {"components.arcprobe.encoder": tiny, "training.optimizer.learn_rate": 0.02}
    overrides |= {"training.max_epochs": 2}
    spacy_train(CONFIGS / "arcprobe.cfg", tmp_path / "spacy", overrides=overrides)
    for folder in ("own", "spacy"):
        cli("parse", data, "-m", tmp_path / folder, "-o", tmp_path / "parsed")
        assert read_sentences(tmp_path / "parsed") == read_sentences(data)
    assert spacy.load(tmp_path / "spacy" / "model-best").meta["performance"]["arcprobe_las"] == 1


def test_scoring_changes_nothing_during_or_after_training(model):
    nlp = spacy.load(model, config={"paths": {"train": str(TRAIN), "dev": str(DEV)}})
    component = nlp.get_pipe("arcprobe")
    before, examples = component.to_bytes(), list(read_examples(TEST, nlp.vocab))
    before_update = spacy.registry.callbacks.get("spacy-depprobe.recipe.v1")("plateau", 0)
    before_update(nlp, {"step": 0, "epoch": 0})
    assert nlp.evaluate(examples)["arcprobe_las"] > 0
    assert component.to_bytes() == before
    del before_update
    nlp.evaluate(examples)
    assert component.to_bytes() == before


def test_overwritten_weights_are_named(cli, model, tmp_path):
    file = shutil.copytree(model, tmp_path / "model") / "arcprobe" / "weights.safetensors"
    data = bytearray(file.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2048] = bytes(2048)
    file.write_bytes(data)
    assert f"{file} is damaged" in cli("parse", TEST, "-m", tmp_path / "model", fails=True).err
    nlp = spacy.blank("en")
    nlp.add_pipe("arcprobe", config={"weights": str(file)})
    for use in (lambda: spacy.load(tmp_path / "model"), lambda: nlp("Dogs bark.")):
        with pytest.raises(DepProbeError, match="do not match its checksum"):
            use()


@pytest.mark.parametrize("name", ["config.cfg", "meta.json", "tokenizer", "vocab/strings.json"])
@pytest.mark.parametrize("kept", [0, 0.3])
def test_a_pipelines_damaged_file_is_named(cli, model, tmp_path, name, kept):
    file = shutil.copytree(model, tmp_path / "model") / name
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    error = cli("parse", TEST, "-m", tmp_path / "model", fails=True).err
    assert f"its {name.partition('/')[0]} is damaged" in error


def test_adapted_weights_keep_their_licence_and_fresh_ones_have_none(cli, model, tiny, tmp_path):
    nlp = spacy.load(model)
    assert nlp.meta["license"] == ""
    nlp.get_pipe("arcprobe").parsing_model.about["licence"] = "CC BY-SA 4.0"
    nlp.to_disk(tmp_path / "licensed")
    start = str(tmp_path / "licensed")
    cli("train", ENGLISH, "--init-from", start, "-o", tmp_path / "own", "--set", "epochs=1")
    overrides = PATHS | {"components.arcprobe.encoder": tiny, "training.max_epochs": 1}
    overrides |= {"components.arcprobe.weights": start}
    spacy_train(CONFIGS / "arcprobe.cfg", tmp_path / "spacy", overrides=overrides)
    for folder in ("own", "spacy/model-best"):
        assert srsly.read_json(tmp_path / folder / "meta.json")["license"] == "CC BY-SA 4.0"


def test_the_licence_stays_while_any_component_is_under_it(tiny):
    nlp, licences = spacy.blank("en"), []
    components = [nlp.add_pipe("arcprobe"), nlp.add_pipe("depprobe")]
    for component in components:
        licences.append(nlp.meta["license"])
        assert component.parsing_model.about["licence"] == licences[0]
    for component in components:
        component.settings = replace(component.settings, encoder=tiny)
        component.initialize(lambda: read_examples(TRAIN, nlp.vocab))
        licences.append(nlp.meta["license"])
    assert [licence[:8] for licence in licences] == ["CC BY-SA"] * 3 + [""]
    nlp.meta["license"] = "Mine"
    assert nlp.meta["license"] == "Mine"


def test_words_with_their_tags_in_columns_get_a_warning(cli, model, tmp_path):
    (file := tmp_path / "in.txt").write_text("The\tDET\ncat\tNOUN\nsleeps\tVERB\n")
    assert cli("parse", file, "-m", model).err.count("starts with columns") == 1
    assert not cli("parse", file, "-m", model, "--format", "text").err
    file.write_text("The cat\tsleeps.\nDogs\tbark at it.\nIt\twakes up.\n")
    assert not cli("parse", file, "-m", model).err
