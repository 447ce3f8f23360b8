"""Score the shipped entities, and write docs/results/entities.json.

PEERS holds spaCy's published md pipelines for de, en, sv and zh, at any depth. WORK is the folder
that build_entities.py trained into. Without it, the saved scores on gold words are kept.
"""

import argparse
import json
import logging
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import spacy
from build_entities import HELD_OUT, SETTINGS, SHIPPED, TWIN
from entity_data import NEVER_TRAINED_ON, PUD, TRAINING, read_entities, text_of
from language_data import sample
from peers import peer_folder
from spacy.language import Language

import spacy_depprobe
from spacy_depprobe import weights
from spacy_depprobe.config.settings import PRECISIONS
from spacy_depprobe.model import load_weights
from spacy_depprobe.model.evaluation import dev_scores
from spacy_depprobe.training.fitting import stored_vectors
from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.entities import Entity, entities_in
from spacy_depprobe.treebank.languages import GENERAL
from spacy_depprobe.treebank.reading import as_read

RESULT = Path(__file__).parents[1] / "docs" / "results" / "entities.json"
#: spaCy's labels as ours. Its others, such as DATE and MISC, are dropped.
_LABELS = {"PER": "PER", "PERSON": "PER", "PRS": "PER", "ORG": "ORG"}
_LABELS |= dict.fromkeys(("LOC", "GPE", "FAC"), "LOC")
_SENTENCES_A_TEXT, _TEST_WORDS, _TIMED_TEXTS, _TIMED_PAIRS = 10, 6000, 20, 7
_TOKEN = re.compile(r"\s*(\w+|\S)")


def _word_spans(words: Sequence[str], text: str) -> list[tuple[int, int]]:
    """The two words of a contraction, such as German zum, both get its characters."""
    spans, end = list[tuple[int, int]](), 0
    while len(spans) < len(words):
        token = _TOKEN.match(text, end)
        assert token is not None, text
        word, *later = words[len(spans) :][:2]
        start, rest = token.start(1), text[token.start(1) + len(word) :].lstrip()
        is_cut_short = len(word) < len(token[1]) and not (later and rest.startswith(later[0]))
        is_spelt = text.startswith(word, start) and not is_cut_short
        end = start + len(word) if is_spelt else token.end()
        spans += [(start, end)] * (1 if is_spelt else 2)
    assert len(spans) == len(words) and not text[end:].strip(), text
    return spans


def texts_with_entities(
    sentences: Sequence[Sentence], gap: str
) -> Iterator[tuple[str, set[Entity]]]:
    """Sentences run on, as in a paragraph. The entities are spans of characters."""
    for first in range(0, len(sentences), _SENTENCES_A_TEXT):
        text, entities = "", set()
        for sentence in sentences[first : first + _SENTENCES_A_TEXT]:
            spans = _word_spans(sentence.words, text_of(sentence))
            for start, end, label in entities_in(sentence.entities):
                entities.add(
                    Entity(len(text) + spans[start][0], len(text) + spans[end - 1][1], label)
                )
            text += text_of(sentence) + gap
        yield text.rstrip(), entities


def raw_text_scores(nlp: Language, gold: Sequence[tuple[str, set[Entity]]]) -> dict[str, float]:
    counts = Counter[str]()
    for doc, (_, right) in zip(nlp.pipe(text for text, _ in gold), gold, strict=True):
        known = (each for each in doc.ents if each.label_ in _LABELS)
        found = {(each.start_char, each.end_char, _LABELS[each.label_]) for each in known}
        counts.update(both=len(found & right), found=len(found), right=len(right))
    return {
        "precision": round(100 * counts["both"] / counts["found"], 2),
        "recall": round(100 * counts["both"] / counts["right"], 2),
        "f1": round(200 * counts["both"] / (counts["found"] + counts["right"]), 2),
    }


def beside_spacy(corpus: str, args: argparse.Namespace) -> dict[str, Any]:
    code, sentences = PUD[corpus], list(read_entities(args.roots, corpus, "test"))
    gold = list(texts_with_entities(sentences, "" if code == "zh" else " "))
    peer = spacy.load(peer_folder(args.peers, code))
    return {
        "ours": raw_text_scores(spacy_depprobe.load(code, precision=args.precision), gold),
        "spacy": raw_text_scores(peer, gold),
        "peer": f"{code}_{peer.meta['name']} {peer.meta['version']}",
    }


def on_gold_words(corpus: str, code: str, args: argparse.Namespace) -> dict[str, float]:
    """By the shipped weights; and by the twin, if that never saw the language."""
    sentences = sample(list(read_entities(args.roots, corpus, "test")), _TEST_WORDS)
    gold, found = [as_read(each, code, letter_variants=True) for each in sentences], {}
    for name, folder in {SHIPPED: weights.FOLDER, TWIN: args.work}.items():
        if name == SHIPPED or code in HELD_OUT:
            settings = replace(SETTINGS, precision=args.precision)
            model = load_weights(folder / f"{name}{weights.SUFFIX}", settings, language=GENERAL)
            store = stored_vectors(model, (each.words for each in gold))
            found[name] = round(dev_scores(model, gold, store)["entities"], 2)
    return found


def added_time(args: argparse.Namespace) -> float:
    """The median share that entities add to the CPU time of a parse, in pairs of runs."""
    texts = [text_of(each) for each in read_entities(args.roots, "UNER_English-PUD", "test")]
    texts, nlp = (
        texts[: _TIMED_TEXTS * _SENTENCES_A_TEXT],
        spacy_depprobe.load("en", precision=args.precision),
    )

    def seconds(*left_out: str) -> float:
        started = time.process_time()
        with nlp.select_pipes(disable=left_out):
            list(nlp.pipe(texts))
        return time.process_time() - started

    seconds()
    return round(100 * median(seconds() / seconds("ner") - 1 for _ in range(_TIMED_PAIRS)), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="+", type=Path, metavar="ROOT", help="holds the corpora")
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--precision", choices=PRECISIONS, default="float32")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    corpora = {name: code for name, (code, _) in TRAINING.items()} | NEVER_TRAINED_ON
    found = json.loads(RESULT.read_bytes()) | {
        "precision": args.precision,
        "raw_text": {corpus: beside_spacy(corpus, args) for corpus in PUD},
        "added_time_percent": added_time(args),
    }
    if args.work:
        found["gold_words"] = {x: on_gold_words(x, code, args) for x, code in corpora.items()}
    RESULT.write_text(json.dumps(found, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
