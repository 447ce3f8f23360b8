"""Our scores against the official scorer's, and the component's against ours."""

import json

import pytest
import spacy
from support import SHARED, TEST, conllu, example
from ud_tools import ALL_SCORES, format_errors, official_scores

from spacy_depprobe.config.outputs import TREE_SCORES
from spacy_depprobe.config.registry import PARSERS
from spacy_depprobe.pipeline.corpus import read_examples
from spacy_depprobe.pipeline.scorer import score_examples
from spacy_depprobe.scoring.comparison import evaluate_files

REAL = [
    path for code in ("en", "he", "fi") for path in SHARED.glob(f"treebanks/*/{code}_*-test.conllu")
]
GOLD = [("Dogs", 2, "nsubj"), ("bark", 0, "root"), ("today", 2, "obl:tmod"), (".", 2, "punct")]
GUESS = [("Dogs", 0, "root"), ("bark", 1, "acl"), ("today", 2, "obl"), (".", 3, "punct")]


@pytest.mark.parametrize("gold", [TEST, *REAL], ids=lambda path: path.name)
def test_three_scorers_agree(gold, cli, model, tmp_path):
    output = tmp_path / "parsed.conllu"
    cli("parse", gold, "-m", model, "-o", output)
    assert format_errors(output) == ""
    ours, nlp = json.loads(cli("evaluate", gold, output, "--json").out), spacy.load(model)
    for metric, score in official_scores(gold, output, ALL_SCORES).items():
        assert ours[metric] == pytest.approx(score)
    own = nlp.evaluate(list(read_examples(gold, nlp.vocab)))
    for metric in TREE_SCORES:
        assert 100 * own[f"arcprobe_{metric}"] == pytest.approx(ours[metric], abs=0.005)


def write(tmp_path, **files):
    for name, sentences in files.items():
        (tmp_path / name).write_text(conllu(*sentences))
    return [tmp_path / name for name in files]


def test_each_metric_on_a_worked_example(tmp_path):
    files = write(tmp_path, gold=[GOLD], guess=[GUESS])
    scores = evaluate_files(*files)
    assert [scores[metric] for metric in TREE_SCORES] == pytest.approx([25, 25, 200 / 3, 50])
    assert evaluate_files(*files, keep_subtypes=True)["las"] == 0


def test_the_first_difference_in_words_is_named(cli, tmp_path):
    changed = [*GOLD[:2], ("now", 2, "advmod"), GOLD[3]]
    gold, other, short = write(tmp_path, gold=[GOLD, GOLD], other=[GOLD, changed], short=[GOLD])
    assert "other, line 8 has 'now'" in cli("evaluate", gold, other, fails=True).err
    assert "short ends after 1 sentences" in cli("evaluate", gold, short, fails=True).err


def test_other_tokens_than_the_gold_words_give_an_f1():
    nlp = spacy.blank("en")
    pair = example(
        nlp, ["We", "can", "not", "go"], [3, 3, 3, 3], ["nsubj", "aux", "advmod", "ROOT"]
    )
    guess = spacy.tokens.Doc(
        nlp.vocab, ["We", "cannot", "go"], heads=[2, 2, 2], deps=["nsubj", "aux", "ROOT"]
    )
    scores = score_examples([spacy.training.Example(guess, pair.reference)], PARSERS["arcprobe"])
    assert scores["arcprobe_las"] == pytest.approx(2 * 2 / (4 + 3))
