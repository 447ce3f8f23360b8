"""Simulate building a treebank, for docs/no-treebank.md. Gold trees stand in for corrections.

Usage: measure_annotating.py selecting|partial|checking|consistency|round OUTPUT.json TREEBANK...
       measure_annotating.py plot SELECTING.json OUTPUT.png

A treebank that OUTPUT.json already has is not measured again.
"""

import os
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from pathlib import Path
from statistics import fmean

import numpy

from spacy_depprobe.analysis.measurements import Estimate
from spacy_depprobe.annotation import select_sentences
from spacy_depprobe.annotation.checking import doubtful_arcs
from spacy_depprobe.annotation.consistency import doubtful_lemmas, doubtful_tags
from spacy_depprobe.annotation.screening import is_junk, letters
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.encoder.opening import make_encoder
from spacy_depprobe.model import ParsingModel, predict
from spacy_depprobe.model.evaluation import evaluate_models
from spacy_depprobe.model.finding import find_model
from spacy_depprobe.report.charts import Curves, Points, lines
from spacy_depprobe.report.figures import figure_files
from spacy_depprobe.store.features import FeatureStore
from spacy_depprobe.system.files import read_json, write_json, write_text
from spacy_depprobe.training import Learner, TrainingData, fit
from spacy_depprobe.training.job import plan_job
from spacy_depprobe.treebank import Sentence, Treebank, open_treebank
from spacy_depprobe.treebank.labels import ROOT, without_subtype
from spacy_depprobe.treebank.marks import doubts
from spacy_depprobe.treebank.trees import BLANK, NO_HEAD, Tree, find_defect
from spacy_depprobe.treebank.writer import as_conllu

SEEDS, ROUNDS = (41, 42, 43), (500, 1000, 2000, 4000)
WEIGHTS, ARCPROBE = "arcprobe-multilingual", Settings(parser="arcprobe")
#: The parser whose second choices become errors: the biaffine scorer, with no BiLSTM.
OTHER_PARSER = Settings(
    parser="biaffine",
    layers=(6, 7),
    options={"lstm_layers": 0, "arc_width": 128, "label_width": 48},
)
#: How each round chooses what to correct, and its title in the plot.
WAYS = {
    "random": "random choice",
    "least_sure": "least sure",
    "select": "select",
    "marked": "select, doubtful arcs only",
}
Sentences = Sequence[Sentence]


@cache
def store() -> FeatureStore:
    return FeatureStore(make_encoder(ARCPROBE))


def first(sentences: Sentences, words: int) -> list[Sentence]:
    totals = accumulate(map(len, sentences))
    return [sentence for sentence, total in zip(sentences, totals, strict=True) if total <= words]


def shuffled_text(treebank: Treebank, seed: int) -> list[Sentence]:
    sentences = first(treebank.read("train") or treebank.read("dev"), 24_000)
    return random.Random(seed).sample(sentences, len(sentences))


@cache
def test_data(treebank: Treebank) -> list[Sentence]:
    return first(treebank.read("test"), 10_000)


def shipped_model() -> ParsingModel:
    return find_model(WEIGHTS).load(ARCPROBE, "xx")


def learner(settings: Settings, seed: int, weights: str | None = None) -> Learner:
    return plan_job([], settings, seed=seed, language="xx", init_from=weights).learner()


def trained(way: Learner, sentences: Sentences, dev: Sentences = ()) -> ParsingModel:
    return fit(way, TrainingData({"simulated": sentences}, dev), store=store())


def test_las(model: ParsingModel, treebank: Treebank) -> float:
    return round(evaluate_models([model], test_data(treebank), store())[0].scores["las"], 2)


def only(sentence: Sentence, kept: Sequence[bool]) -> Sentence:
    """The sentence without the other words' arcs."""
    heads = (head if k else NO_HEAD for head, k in zip(sentence.tree.heads, kept, strict=True))
    labels = (label if k else BLANK for label, k in zip(sentence.tree.labels, kept, strict=True))
    return replace(sentence, tree=Tree(tuple(heads), tuple(labels)))


def correct_doubtful(model: ParsingModel, gold: Sentences) -> tuple[list[Sentence], int]:
    """Arcs that are more likely wrong than right are corrected, and the rest are the parser's."""
    marks = [(doubts(parse) > 0.5).tolist() for parse in predict([model], gold, store())[0]]
    corrected = predict([model], list(map(only, gold, marks)), store(), keep=True)[0]
    return corrected, sum(map(sum, marks))


def least_sure(model: ParsingModel, pool: Sentences, words: int, done: Sentences) -> list[Sentence]:
    """The plainer method: by mean doubt alone. Junk and repeats are left out, as in `select`."""
    taken = set(map(letters, done))
    left = list(
        {letters(s): s for s in pool if not is_junk(s) and letters(s) not in taken}.values()
    )
    means = numpy.array([doubts(parse).mean() for parse in predict([model], left, store())[0]])
    ranked = [left[index] for index in numpy.argsort(-means)]
    return ranked[: len(first(ranked, words - 1)) + 1]


def rounds(treebank: Treebank, way: str, seed: int) -> Iterator[dict[str, float]]:
    """Each round trains from the shipped weights, and selects with the last round's model."""
    pool, adapting = first(shuffled_text(treebank, seed), 20_000), learner(ARCPROBE, seed, WEIGHTS)
    model, done, annotated = shipped_model(), list[Sentence](), 0
    yield {"words": 0, "sentences": 0, "las": test_las(model, treebank)}
    # Random choice goes a round further, to show how many words it takes to catch up.
    for total in (*ROUNDS, 2 * ROUNDS[-1]) if way == "random" else ROUNDS:
        if way == "random":
            new = pool[len(done) : len(first(pool, total - 1)) + 1]
        elif way == "least_sure":
            new = least_sure(model, pool, total - sum(map(len, done)), done)
        else:
            new = select_sentences(model, pool, words=total - sum(map(len, done)), exclude=done)
        new, count = correct_doubtful(model, new) if way == "marked" else (new, sum(map(len, new)))
        done, annotated = done + new, annotated + count
        model = trained(adapting, done)
        yield {"words": annotated, "sentences": len(done), "las": test_las(model, treebank)}


def selecting(treebank: Treebank) -> object:
    return {way: [list(rounds(treebank, way, seed)) for seed in SEEDS] for way in WAYS}


def partial(treebank: Treebank) -> object:
    """Parsers trained afresh on half of 10,000 words: half the arcs, or half the sentences."""
    found: dict[str, dict[str, list[float]]] = {}
    for seed in SEEDS:
        text, rng = shuffled_text(treebank, seed), numpy.random.default_rng(seed)
        whole, dev = first(text, 10_000), first(text[::-1], 1000)
        halves = {
            "arcs": [only(s, (rng.random(len(s)) < 0.5).tolist()) for s in whole],
            "sentences": first(whole, 5000),
        }
        for parser in ("arcprobe", "depprobe"):
            for name, half in halves.items():
                model = trained(learner(Settings(parser=parser), seed), half, dev)
                found.setdefault(parser, {}).setdefault(name, []).append(test_las(model, treebank))
    return found


def with_arc(sentence: Sentence, word: int, head: int, label: str) -> Sentence:
    heads, labels = list(sentence.tree.heads), list(sentence.tree.labels)
    heads[word], labels[word] = head, label
    return replace(sentence, tree=Tree(tuple(heads), tuple(labels)))


def second_choice(model: ParsingModel, gold: Sentence, word: int, *, of_head: bool) -> Sentence:
    """The sentence with one word's head, or else its label, changed to the model's runner-up."""
    head, label, bare = gold.tree.heads[word], gold.tree.labels[word], Sentence(gold.words)
    if of_head:
        arcs = [(other, BLANK) for other in range(len(gold) + 1) if other != word + 1]
    else:
        arcs = [(head, other) for other in model.head.spec.labels if other != ROOT]
    parses = predict([model], [with_arc(bare, word, *arc) for arc in arcs], store(), keep=True)[0]
    chances = [(p.head_confidence if of_head else p.label_confidence)[word] for p in parses]
    second = arcs[numpy.argsort(chances)[-2]]
    if of_head:
        return with_arc(gold, word, second[0], label)
    return gold if second[1] == without_subtype(label) else with_arc(gold, word, head, second[1])


def checking(treebank: Treebank) -> object:
    """How many of the first 100 suspects are among errors put into 2% of the test words."""
    other_text = first(shuffled_text(treebank, SEEDS[0]), 10_000)
    other = trained(learner(OTHER_PARSER, SEEDS[0]), other_text)
    sentences, changed = list(test_data(treebank)), set[tuple[int, int]]()
    words = [(n, word) for n, s in enumerate(sentences) for word in range(len(s))]
    for number, word in random.Random(SEEDS[0]).sample(words, len(words)):
        if len(changed) == round(0.02 * len(words)):
            break
        if len(sentence := sentences[number]) > 2 and sentence.tree.heads[word]:
            wrong = second_choice(other, sentence, word, of_head=len(changed) % 2 == 0)
            if wrong != sentence and not find_defect(wrong.tree.heads):
                sentences[number] = wrong
                changed.add((number, word + 1))
    data = TrainingData({treebank.name: sentences}, [])
    suspects = doubtful_arcs(data, learner(ARCPROBE, SEEDS[0]))
    errors = {(id(sentences[number]), word) for number, word in changed}
    is_error = [(id(suspect.sentence), suspect.word) in errors for suspect in suspects]
    return {
        "words": len(words),
        "changed": len(changed),
        "other_parser_las": test_las(other, treebank),
        "among_first": {top: sum(is_error[:top]) for top in (20, 100, 500)},
    }


def with_wrong_words(
    sentences: Sentences, kind: str
) -> tuple[list[Sentence], set[tuple[int, int]]]:
    """With errors in 2% of the words, and the sentence's index and word's number of each.

    A word gets the tag and features of another with the same label. A lemma becomes the word's
    form, or loses a letter if it is that already.
    """
    rng, sentences, changed = random.Random(SEEDS[0]), list(sentences), set[tuple[int, int]]()
    words = [(n, word) for n, s in enumerate(sentences) for word in range(len(s))]
    donors: dict[str, list[dict[str, str]]] = {}
    for s in sentences:
        for label, tag, features in zip(s.tree.labels, s.tags, s.features, strict=True):
            donors.setdefault(label, []).append({"tags": tag, "features": features})
    for number, word in rng.sample(words, len(words)):
        sentence = sentences[number]
        form, lemma = sentence.words[word].lower(), sentence.lemmas[word]
        new = rng.choice(donors[sentence.tree.labels[word]])
        if kind == "lemmas":
            new = {kind: form if form != lemma.lower() else lemma[:-1] or lemma}
        if new[kind] != getattr(sentence, kind)[word] and len(changed) < round(0.02 * len(words)):
            old = {name: getattr(sentence, name) for name in new}
            columns = {name: (*x[:word], new[name], *x[word + 1 :]) for name, x in old.items()}
            sentences[number] = replace(sentence, **columns)
            changed.add((number, word + 1))
    return sentences, changed


def consistency(treebank: Treebank) -> object:
    """How many wrong tags, and how many wrong lemmas, are among the first that `check` lists."""
    found = {}
    for kind, find in {"tags": doubtful_tags, "lemmas": doubtful_lemmas}.items():
        sentences, changed = with_wrong_words(test_data(treebank), kind)
        errors = {(id(sentences[number]), word) for number, word in changed}
        is_error = [(id(each.sentence), each.word) in errors for each in find(sentences)]
        among_first = {top: sum(is_error[:top]) for top in (20, 100, 500)}
        found[kind] = {"changed": len(changed), "listed": len(is_error), "among_first": among_first}
    return found


def one_round(treebank: Treebank) -> object:
    """The CPU seconds of the guide's commands, run in turn from an empty cache folder."""
    text, seconds = first(shuffled_text(treebank, SEEDS[0]), 20_000), {}
    train = "train done.conllu --lang xx --folds 5"
    commands = {
        "train --parser auto": f"{train} --parser auto -o tried",
        "train --parser spelling": f"{train} --parser spelling --init-from xx -o model",
        "select": "select text.txt --pretokenized -m model --exclude done.conllu --words 500",
        "check": f"check done.conllu --lang xx --init-from {WEIGHTS} -o check.html",
    }
    with tempfile.TemporaryDirectory() as folder:
        write_text(Path(folder, "done.conllu"), (as_conllu(sentence) for sentence in text[:100]))
        write_text(Path(folder, "text.txt"), (" ".join(s.words) + "\n" for s in text))
        variables = os.environ | {"DEPPROBE_CACHE": str(Path(folder, "cache"))}
        for name, arguments in commands.items():
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command = [sys.executable, "-m", "spacy_depprobe", *arguments.split()]
            subprocess.run(
                command, cwd=folder, env=variables, check=True, stdout=subprocess.DEVNULL
            )
            seconds[name] = round(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, 1)
    return {"words": sum(map(len, text[:100])), "cpu_seconds": seconds}


def plot(results: str, output: str) -> None:
    panels = {}
    for name, ways in read_json(results)["treebanks"].items():
        curves: dict[str, Points] = {title: [] for title in WAYS.values()}
        for way, title in WAYS.items():
            for seeds in zip(*ways[way], strict=True):
                words, las = ([each[key] for each in seeds] for key in ("words", "las"))
                curves[title].append((fmean(words), Estimate(fmean(las), min(las), max(las))))
        panels[f"LAS, {name.removeprefix('UD_')}"] = lines(curves)
    chart = Curves("Building a treebank from arcprobe-multilingual", "words annotated", panels)
    Path(output).write_bytes(figure_files(chart)["png"])


if __name__ == "__main__":
    if len(sys.argv) == 4 and sys.argv[1] == "plot":
        plot(*sys.argv[2:])
        sys.exit()
    measures = {
        "selecting": selecting,
        "partial": partial,
        "consistency": consistency,
        "checking": checking,
        "round": one_round,
    }
    if len(sys.argv) < 4 or sys.argv[1] not in measures:
        sys.exit(__doc__)
    results = read_json(sys.argv[2])["treebanks"] if Path(sys.argv[2]).exists() else {}
    for each in map(open_treebank, sys.argv[3:]):
        if each.name not in results:
            results[each.name] = measures[sys.argv[1]](each)
            write_json(sys.argv[2], {"treebanks": results})
