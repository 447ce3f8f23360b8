"""What earlier releases stored still opens."""

import json
import re
import shutil

import numpy
import pytest
import spacy
from spacy.tokens import DocBin
from support import ENGLISH, GERMAN, REPOSITORY, SAMPLE, SMALL, TEST, TRAIN

import spacy_depprobe
from spacy_depprobe.config.registry import factory_name
from spacy_depprobe.heads.parsers.spelling import SpellingParser
from spacy_depprobe.treebank import read_sentences

V1, V2 = (REPOSITORY / "tests" / "formats" / version for version in ("v1", "v2"))
ENCODER = V1 / "encoder"
QUICK = ["--set", "epochs=1", "--set", "min_batches=2"]
TRAINED = ["--encoder", "encoder", *QUICK, "--seeds", "1,2"]
#: The commands that made ``v1/results``.
STUDIES = [
    ["transfer", SAMPLE, "--parser", "arcprobe", "--leave-one-out", *TRAINED],
    ["rank", GERMAN, "--sources", SAMPLE, *TRAINED],
    ["layers", ENGLISH, *TRAINED],
    ["schemes", ENGLISH, ENGLISH, *TRAINED],
    ["encoders", ENGLISH, "encoder", *QUICK, "--seeds", "1,2"],
    ["correlate", "results", "results", "--permutations", 9],
    ["analyze", TEST, "parsed/arcprobe.conllu"],
    ["stats", ENGLISH],
]


def flat(value, path=()):
    """Each path of keys in some JSON, with the value there. A list's first item stands for all."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = value[0]
    if not isinstance(value, dict):
        return {path: value}
    found = {path: dict}
    for key, item in value.items():
        found |= flat(item, (*path, key))
    return found


def test_a_stored_pipeline_parses_as_it_did(cli, tmp_path):
    cli("parse", TEST, "-m", V1 / "pipeline", "-o", tmp_path / "parsed")
    assert read_sentences(tmp_path / "parsed") == read_sentences(V1 / "parsed.conllu")


def v2_pipeline(name):
    """Its encoder has moved since it was saved."""
    encoder = {"encoder": "table:" * (name == "fast") + str(ENCODER)}
    components = spacy.util.load_config(V2 / name / "config.cfg")["components"]
    config = {"nlp": {"tokenizer": encoder}, "components": dict.fromkeys(components, encoder)}
    return spacy.load(V2 / name, config=config)


def words_and_trees(text):
    """A lemma's case is found by rule, not stored, and the rules may improve."""
    rows = [line.split("\t") for line in text.split("\n") if line[:1].isdigit()]
    return [[*row[:2], row[2].lower(), *row[3:]] for row in rows]


@pytest.mark.parametrize("name", ["complete", "fast", "shipped"])
def test_a_stored_pipeline_for_raw_text_parses_as_it_did(cli, name, monkeypatch):
    monkeypatch.setattr(SpellingParser, "obeys_rules", False)  # Those parses are not valid UD.
    expected = words_and_trees((V2 / f"{name}.conllu").read_text("utf-8"))
    doc = v2_pipeline(name)((V2 / "text.txt").read_text("utf-8").strip())
    assert words_and_trees(spacy_depprobe.to_conllu(doc)) == expected
    encoder = "table:" * (name == "fast") + str(ENCODER)
    parsed = cli("parse", V2 / "text.txt", "-m", V2 / name, "--encoder", encoder).out
    assert words_and_trees(parsed) == expected


def test_a_stored_doc_keeps_its_fused_words():
    [doc] = DocBin().from_disk(V2 / "shipped.spacy").get_docs(v2_pipeline("shipped").vocab)
    expected = words_and_trees((V2 / "shipped.conllu").read_text("utf-8"))
    assert words_and_trees(spacy_depprobe.to_conllu(doc)) == expected


def test_a_stored_component_has_the_methods_it_had():
    component = spacy.load(V1 / "pipeline").get_pipe("arcprobe")
    assert len(component.labels) == 37
    parser = component.parsing_model.parser
    assert all(numpy.isfinite(weight).all() for weight in parser.get_weights().values())
    for shares in parser.mix_weights().values():
        assert sum(shares.values()) == pytest.approx(1)


@pytest.mark.parametrize("weights", sorted(V1.glob("parsers/*.safetensors")), ids=lambda p: p.stem)
def test_stored_weights_give_the_same_trees_and_confidences(weights):
    nlp = spacy.blank("en")
    nlp.add_pipe(
        factory_name(weights.stem), config={"weights": str(weights), "encoder": str(ENCODER)}
    )
    for then in read_sentences(weights.with_suffix(".conllu")):
        starts = [True] + [False] * (len(then) - 1)
        doc = nlp(spacy.tokens.Doc(nlp.vocab, words=list(then.words), sent_starts=starts))
        assert tuple(0 if t.head == t else t.head.i + 1 for t in doc) == then.tree.heads
        assert tuple(t.dep_.lower() for t in doc) == then.tree.labels
        confidences = list(map(float, re.findall(r"Confidence=([.\d]+)", str(then.misc))))
        now = [value for t in doc for value in (t._.head_confidence, t._.label_confidence)]
        assert now == pytest.approx(confidences, abs=2e-3)


def test_a_stored_doc_keeps_its_confidences():
    [doc] = DocBin().from_disk(V1 / "parsed.spacy").get_docs(spacy.blank("en").vocab)
    stored = [doc.user_data["._.", "head_confidence", token.idx, None] for token in doc]
    assert [token._.head_confidence for token in doc] == stored


def test_a_stored_config_with_a_plain_factory_trains(cli, tmp_path):
    settings = {**SMALL["transition"], "encoder": str(ENCODER)}
    flags = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    cli("train", ENGLISH, "-o", tmp_path / "own", "--config", V1 / "transition.cfg", *flags, *QUICK)
    assert cli("parse", TEST, "-m", tmp_path / "own").out.count("\troot\t") == 6


def test_a_stored_pipeline_with_a_plain_factory_is_migrated(cli, tmp_path):
    stored, expected = V1 / "plain_factory", read_sentences(V1 / "parsers" / "dirprobe.conllu")
    spacy_depprobe.load(stored, encoder=str(ENCODER)).to_disk(tmp_path / "migrated")
    assert spacy.load(tmp_path / "migrated").pipe_factories == {"dirprobe": "depprobe_dirprobe"}
    for folder in (stored, tmp_path / "migrated"):
        cli("parse", TEST, "-m", folder, "--encoder", ENCODER, "-o", tmp_path / "parsed")
        assert read_sentences(tmp_path / "parsed") == expected


def test_a_stored_store_is_listed_and_cleared_but_its_vectors_are_not_reused(cli, cache, encoded):
    shutil.copytree(V1 / "store", cache)
    [shard] = cache.rglob("*.shard")
    assert json.loads(cli("cache", "--json").out)["bytes"] == shard.stat().st_size
    flags = ["--encoder", ENCODER, "--layers", 2, *QUICK]
    assert "damaged" not in cli("train", ENGLISH, "-o", cache.parent / "model", *flags).err
    assert {sentence.words for sentence in read_sentences(TRAIN)} <= set(encoded)
    cli("cache", "clear")
    assert not shard.exists()


def test_stored_results_are_reported(cli, tmp_path):
    shutil.copytree(V1 / "results", tmp_path, dirs_exist_ok=True)
    shutil.copy(V1 / "transfer.json", tmp_path)
    cli("report", tmp_path)
    mean = json.loads((V1 / "transfer.json").read_bytes())["in_language_mean"]["las"]
    assert f"{mean:.1f} in-language" in (tmp_path / "report.html").read_text("utf-8")


def test_results_keep_their_keys_and_columns(cli, tmp_path, monkeypatch):
    for name, stored in {"results": "results", "encoder": "encoder", "parsed": "parsers"}.items():
        shutil.copytree(V1 / stored, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    for study, *arguments in STUDIES:
        cli(study, *arguments, "-o", "results")
        folders = (V1 / "results", tmp_path / "results")
        then, now = (flat(json.loads((f / f"{study}.json").read_bytes())) for f in folders)
        assert not then.keys() - now.keys()
        then, now = ((f / f"{study}.csv").read_text("utf-8").split("\n")[0] for f in folders)
        assert set(now.split(",")) >= set(then.split(","))
