"""What every probe and parser must do."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy
import pytest
import spacy
from spacy.cli.train import train as spacy_train
from strict_arrays import StrictArray, StrictOps
from support import (
    DEV,
    ENGLISH,
    REPOSITORY,
    SMALL,
    TEST,
    TRAIN,
    arcs,
    assert_one_tree_a_sentence,
    config_file,
    without_trees,
)

from spacy_depprobe import training
from spacy_depprobe.config.files import read_config
from spacy_depprobe.config.registry import PARSERS
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.model import ParsingModel, model_from_bytes, model_to_bytes
from spacy_depprobe.pipeline.configs import named_config
from spacy_depprobe.scoring.metrics import score_trees
from spacy_depprobe.training import Learner, TrainingData
from spacy_depprobe.treebank import open_treebank
from spacy_depprobe.treebank.trees import find_defect

DATA = TrainingData.from_treebanks([open_treebank(ENGLISH)])
WORDS = [sentence.words for sentence in DATA.sentences]
AWKWARD = [("Hi",), ("a", "a"), ("\u200b", "🙂", "שלום"), ("dog",) * 90]


def fit(settings, *, seed=41, epochs=6):
    recipe = replace(
        settings.kind.recipe,
        epochs=epochs,
        batch_size=12,
        min_batches=8,
        learn_rate=0.02,
        dropout=0.02,
    )
    return training.fit(Learner(settings, recipe, seed), TrainingData(DATA.train, DATA.sentences))


def trees(model, sentences):
    return [parse.tree for parse in model.parse(sentences)]


@pytest.fixture(scope="module", params=PARSERS)
def settings(request, tiny):
    return Settings(parser=request.param, encoder=tiny, options=SMALL.get(request.param, {}))


@pytest.fixture(scope="module")
def trained(settings):
    return fit(settings)


def test_it_learns_its_training_data(trained, settings):
    gold, metric = [sentence.tree for sentence in DATA.sentences], settings.kind.main_metric
    after = score_trees(gold, trees(trained, WORDS))[metric]
    if settings.parser == "adjacent":
        assert trees(trained, [("a", "b", "c")])[0].heads == (2, 3, 0)
    else:
        before = score_trees(
            gold, trees(ParsingModel.create(settings, DATA.sentences, seed=41), WORDS)
        )
        assert after > before[metric] + 10


def test_it_gives_one_tree_and_probabilities_for_any_sentence(trained):
    for words, parse in zip(AWKWARD + WORDS, trained.parse(AWKWARD + WORDS), strict=True):
        assert len(parse.tree) == len(words)
        assert find_defect(parse.tree.heads) is None
        assert [label == "root" for label in parse.tree.labels] == [
            h == 0 for h in parse.tree.heads
        ]
        for confidence in (parse.head_confidence, parse.label_confidence):
            assert confidence.shape == (len(words),)
            assert ((confidence >= 0) & (confidence <= 1)).all()


def test_curly_quotes_parse_as_straight_ones(settings):
    quoted = replace(DATA.sentences[0], words=('"', "n't", *WORDS[0][2:]))
    model = ParsingModel.create(settings, [quoted, quoted], seed=41)
    straight, curly = (model.parse([w])[0] for w in (quoted.words, ("“", "n’t", *WORDS[0][2:])))
    assert (curly.words[:2], curly.tree) == (("“", "n’t"), straight.tree)
    assert (curly.head_confidence == straight.head_confidence).all()


def test_a_parse_does_not_depend_on_its_batch(trained):
    for words, together in zip(WORDS[:8], trained.parse(WORDS + AWKWARD), strict=False):
        [alone] = trained.parse([words])
        assert alone.tree == together.tree
        numpy.testing.assert_allclose(alone.head_confidence, together.head_confidence, atol=2e-3)


def test_threads_get_their_own_trees(trained):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda words: trees(trained, [words]), WORDS[:12]))
    assert found == [trees(trained, [words]) for words in WORDS[:12]]


def test_it_comes_back_from_bytes(trained, settings):
    loaded = model_from_bytes(
        model_to_bytes(trained), Settings(parser=settings.parser), source="bytes"
    )
    for before, after in zip(trained.parse(WORDS), loaded.parse(WORDS), strict=True):
        assert before.tree == after.tree
        numpy.testing.assert_allclose(before.label_confidence, after.label_confidence, atol=1e-6)


def test_the_seed_decides_the_model(settings):
    first, again, other = (
        fit(settings, seed=seed, epochs=1).parser.get_weights() for seed in (1, 1, 2)
    )
    assert all((first[name] == again[name]).all() for name in first)
    assert not first or any((first[name] != other[name]).any() for name in first)


def test_it_trains_with_spacy_and_loads_as_a_component(settings, tmp_path):
    name = settings.parser
    block = f"components.{settings.kind.component}"
    overrides = {f"{block}.{key}": value for key, value in settings.options.items()}
    overrides |= {
        "paths.train": str(TRAIN),
        "paths.dev": str(DEV),
        f"{block}.encoder": settings.encoder,
    }
    overrides |= {"training.max_epochs": 2, "training.batcher.min_batches": 2}
    spacy_train(config_file(name, tmp_path), tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    doc = nlp("The dog barked. We left.")
    assert len(list(doc.sents)) == 2
    assert_one_tree_a_sentence(doc)
    assert 0 < nlp.meta["performance"][f"{name}_uas"] <= 1
    assert arcs(spacy.load(tmp_path / "model-best").from_bytes(nlp.to_bytes())(doc.text)) == arcs(
        doc
    )


def test_it_works_in_the_commands(settings, cli, tmp_path):
    flags = ["--parser", settings.parser, "--encoder", settings.encoder]
    for key, value in {**settings.options, "epochs": 1, "min_batches": 2}.items():
        flags += ["--set", f"{key}={value}"]
    cli("train", ENGLISH, "-o", tmp_path / "model", *flags)
    assert without_trees(cli("parse", TEST, "-m", tmp_path / "model").out) == without_trees(
        TEST.read_text()
    )
    assert "UD_English-Sample" in cli("transfer", ENGLISH, "-o", tmp_path / "out", *flags).out


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("configs/*.cfg")), ids=lambda p: p.stem)
def test_the_config_files_are_what_the_command_prints(path):
    assert path.read_text() == named_config(path.stem)


@pytest.mark.parametrize("name", PARSERS)
def test_a_config_reads_back_as_its_recipe(name, tmp_path):
    assert read_config(config_file(name, tmp_path))[1:] == (PARSERS[name].recipe, 41)


@pytest.mark.parametrize("mix", [False, True])
@pytest.mark.parametrize("name", ["depprobe", "arcprobe", "dirprobe", "structural"])
def test_probes_keep_their_arrays_on_the_device(name, mix, tiny, monkeypatch):
    settings, ops = Settings(parser=name, encoder=tiny, mix=mix), StrictOps()
    expected = fit(settings, epochs=1)
    for place in ("thinc.model", "spacy_depprobe.encoder.base"):
        monkeypatch.setattr(f"{place}.get_current_ops", lambda: ops)
    monkeypatch.setattr("thinc.optimizers.get_array_ops", lambda array: ops)
    model = fit(settings, epochs=1)
    assert all(
        isinstance(model.parser.get_param(key), StrictArray)
        for key in model.parser.holder.param_names
    )
    ops.transfers_to_host = 0
    assert trees(model, WORDS) == trees(expected, WORDS)
    assert ops.transfers_to_host == 1
