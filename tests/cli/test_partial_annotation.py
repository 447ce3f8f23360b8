"""Partly annotated files, new labels, folds and --parser auto, from the command line."""

import json

import pytest
from pages import Page
from support import DEV, ENGLISH, INPUTS, SMALL, TRAIN, chain, conllu

from spacy_depprobe.training import folds
from spacy_depprobe.treebank import read_conllu, read_sentences

PARTIAL, NEW_LABEL = INPUTS / "partial_annotation.conllu", INPUTS / "new_label.conllu"
QUICK = ["--set", "epochs=2", "--set", "min_batches=8", "--set", "learn_rate=0.02"]


@pytest.fixture
def file(tmp_path):
    def write(text, name="in.conllu"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def train(cli, tiny, tmp_path):
    def run(treebank, *options, parser="arcprobe", output="model", **how):
        chosen = ["--parser", parser, "--encoder", tiny, *QUICK]
        return cli("train", treebank, "-o", tmp_path / output, *chosen, *options, **how)

    return run


def test_a_partial_file_trains_and_is_counted_kept_and_scored(cli, train, tmp_path):
    assert train(PARTIAL, "--folds", 2).err.count("have a head") == 1
    cli("parse", PARTIAL, "-m", tmp_path / "model", "--keep", "-o", tmp_path / "out")
    assert len(read_sentences(tmp_path / "out")) == 6
    scores = json.loads(
        cli("evaluate", PARTIAL, tmp_path / "out", "--annotated-only", "--json").out
    )
    assert (scores["las"], scores["out_of"]["las"], scores["out_of"]["words"]) == (100, 40, 41)
    assert "--annotated-only" in cli("evaluate", PARTIAL, tmp_path / "out", fails=True).err
    assert "transition needs whole trees" in train(PARTIAL, parser="transition", fails=True).err


@pytest.mark.parametrize("more", [[], ["--jobs", 1]])
def test_keep_holds_another_schemes_labels_the_roots_too(cli, model, file, more):
    path = file(conllu([("Cats", "_", "Sb"), ("nap", 0, "Pred"), ("here", 1, "_")]))
    rows = [
        line.split("\t")
        for line in cli("parse", path, "-m", model, "--keep", *more).out.splitlines()
    ]
    assert [row[6:8] for row in rows[:2]] == [["2", "Sb"], ["0", "Pred"]]
    assert rows[2][6] == "1" and rows[2][7] != "_"


def test_keep_refuses_arcs_that_no_tree_holds_before_writing(cli, model, file):
    path = file(conllu(chain(3)) + "# sent_id = s2\n" + conllu([("a", 2, "_"), ("b", 1, "_")]))
    done = cli("parse", path, "-m", model, "--keep", fails=True)
    assert "line 6 (sentence s2): a cycle" in done.err and not done.out
    assert "not both" in cli("parse", DEV, "-m", model, "--keep", "--raw", fails=True).err


def test_new_labels_and_subtypes_join_those_of_the_starting_weights(cli, model, train, tmp_path):
    train(NEW_LABEL, "--init-from", model, "--set", "epochs=12")
    before, after = (json.loads(cli("info", m).out)["labels"] for m in (model, tmp_path / "model"))
    assert after == [*before, "manner", "nmod:poss"]
    assert "\tmanner\t" in cli("parse", NEW_LABEL, "-m", tmp_path / "model").out


def test_new_tags_features_and_lemmas_are_learnt_from_the_words_that_have_them(
    cli, train, file, tmp_path
):
    small = [
        part for item in SMALL["spelling"].items() for part in ("--set", "{}={}".format(*item))
    ]
    train(ENGLISH, *small, parser="spelling", output="first")
    new = "1\tZork\tzorken\tIDEO\t_\tNoise=Loud\t0\troot\t_\t_\n2\tnow" + "\t_" * 8 + "\n\n"
    more = ["--init-from", tmp_path / "first", "--set", "epochs=5"]
    assert "have a tag" in train(file(new * 9), *more, parser="spelling").err
    bare = file(conllu([("Zork", "_", "_"), ("now", "_", "_")]), "bare.conllu")
    parsed = cli("parse", bare, "-m", tmp_path / "model", "--tag").out
    assert parsed.startswith(new.partition("\n")[0])
    given = file(new.replace("IDEO", "MINE").replace("zorken", "_"), "given.conllu")
    kept = cli("parse", given, "-m", tmp_path / "model", "--tag", "--keep").out.split("\t")
    assert kept[3] == "MINE" and kept[2] != "_"
    noun = file("1\tZork\t_\tNOUN" + "\t_" * 6 + "\n2\tnow\t_\tIDEO" + "\t_" * 6 + "\n\n")
    cli("parse", noun, "-m", tmp_path / "model", "--tag", "--keep", "-o", tmp_path / "out")
    assert read_sentences(tmp_path / "out")[0].features == ("_", "Noise=Loud")


def test_folds_score_unseen_sentences_and_then_train_on_all(cli, train, tmp_path, monkeypatch):
    runs, original = [], folds.fit

    def spy(learner, data, **named):
        runs.append({sentence.words for sentence in (*data.sentences, *data.dev)})
        return original(learner, data, **named)

    monkeypatch.setattr(folds, "fit", spy)
    assert "over 3 folds" in train(ENGLISH, "--folds", 3).out
    everything = {sentence.words for path in (TRAIN, DEV) for sentence in read_conllu(path)}
    assert len(runs) == 4 and runs[-1] == everything
    assert sorted(words for run in runs for words in everything - run) == sorted(everything)
    scores = json.loads(cli("info", tmp_path / "model").out)["dev_scores"]
    assert 0 < scores["las_low"] < scores["las"] < scores["las_high"] < 100


def test_folds_refuse_too_few_sentences_and_warn_of_weights_that_saw_them(train, model, file):
    assert (
        "Cannot make 3 folds"
        in train(file(conllu(chain(2), chain(3))), "--folds", 3, fails=True).err
    )
    assert "not truly held out" in train(ENGLISH, "--folds", 2, "--init-from", model).err


def test_auto_chooses_the_best_start_and_says_so(cli, train, model, file, tmp_path):
    # One tiny step teaches nothing, so only weights that know English can score.
    idle = ["--set", "learn_rate=1e-9", "--set", "epochs=1"]
    said = train(DEV, "--init-from", model, *idle, parser="auto").err
    assert f"Chose --parser arcprobe --init-from {model} --full." in said
    assert said.count("Held-out LAS") == 2
    assert "Not trying --parser arcprobe --init-from arcprobe-multilingual" in said
    assert "continued_from" in json.loads(cli("info", tmp_path / "model").out)


def test_a_mistyped_label_is_named_in_training_and_on_the_page_of_check(
    cli, train, tiny, file, tmp_path
):
    train(TRAIN, output="start")
    slip = file(TRAIN.read_text("utf-8").replace("\tnsubj\t", "\tnsbuj\t", 1))
    warning = "is not UD's (1 in all); the nearest is nsubj"
    assert warning in train(slip, "--init-from", tmp_path / "start").err
    page = tmp_path / "check.html"
    cli("check", slip, "--encoder", tiny, *QUICK, "--folds", 2, "--top", 1, "-o", page)
    text = " ".join(Page(page.read_text("utf-8")).text)
    assert warning in text and "Doubtful arcs (1 of " in text
