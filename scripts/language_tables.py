"""The tables of the shipped pipelines, for doc_tables.py."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from entity_data import NEVER_TRAINED_ON, PUD, TRAINING
from language_data import EVEN_NINE, EVERYDAY_PREFIX, SECOND_TREEBANKS

from spacy_depprobe.weights.languages import described_languages, shipped_scores

Rows = Iterator[list[Any]]
_FOLDER = Path(__file__).parents[1] / "docs" / "results" / "languages"
_SCORES = {
    "words": "Words",
    "sentences": "Sentences",
    "upos": "UPOS",
    "ufeats": "UFeats",
    "lemmas": "Lemmas",
    "las": "LAS",
}
_PEERS = ("Stanza 1.5.1", "UDPipe 2")
#: Their whole training files, far larger than the others, would flatter the mean.
_LARGE = ("en", "ko")
_ELEVEN = ("af", "cy", "en", "hy", "it", "ja", "ko", "mr", "mt", "ug", "wo")


def _read(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((_FOLDER / name).read_text("utf-8").splitlines(), delimiter="\t"))


def _languages() -> list[dict[str, Any]]:
    """With the peers' LAS, where it is on the same test file."""
    splits = {row["treebank"]: row for row in _read("splits.tsv")}
    published = {(r["treebank"], r["system"]): float(r["LAS"]) for r in _read("published.tsv")}
    languages = [each | splits[each["treebank"]] for each in described_languages()]
    for each in languages:
        is_whole = each["whole_test"] == "yes"
        each |= {p: published.get((each["treebank"], p)) if is_whole else None for p in _PEERS}
    return languages


def headline() -> Rows:
    languages = _languages()
    by_udpipe = [x for x in languages if x["UDPipe 2"] and x["code"] not in _LARGE]
    by_both = [x for x in by_udpipe if x["Stanza 1.5.1"]]
    yield ["Mean LAS from raw text", "spacy-depprobe", *_PEERS]
    for title, some in {
        "9 small treebanks, whose whole training file we had": [
            each for each in languages if each["code"] in EVEN_NINE
        ],
        "11 treebanks, 3 of them large": [x for x in languages if x["code"] in _ELEVEN],
        f"{len(by_both)} treebanks, most with a part of their training file": by_both,
        f"{len(by_udpipe)} treebanks: those, and {len(by_udpipe) - len(by_both)} more": by_udpipe,
        "English-EWT": [each for each in languages if each["code"] == "en"],
    }.items():
        scores = ([each[key] for each in some] for key in ("las", *_PEERS))
        yield [title, *(fmean(each) if all(each) else None for each in scores)]


def _added_words(code: str, treebank: str) -> int:
    """Those in other conventions, and the everyday sentences."""
    seconds = (f"{treebank.partition('-')[0]}-{name}" for name in SECOND_TREEBANKS.get(code, ()))
    names = (f"{treebank}-older", EVERYDAY_PREFIX + code, *seconds)
    return sum(shipped_scores()["training_words"].get(name, 0) for name in names)


def each_language() -> Rows:
    languages, titles = _languages(), ("Trained on", "Size", "Added", *_SCORES.values())
    yield ["Code", "Treebank", *titles, *_PEERS, "Fast LAS"]
    for each in languages:
        name = each["treebank"].removeprefix("UD_") + " †" * (each["whole_test"] != "yes")
        data = (
            each["trained_on"],
            each["training_words"],
            _added_words(each["code"], each["treebank"]),
        )
        scores = (each[key] for key in (*_SCORES, *_PEERS, "fast_las"))
        yield [f"`{each['code']}`", name, *data, *scores]
    means = [fmean(each[key] for each in languages if each[key] is not None) for key in _SCORES]
    yield ["", "**Mean**", "", "", "", *means, "", "", fmean(x["fast_las"] for x in languages)]


def other_domains() -> Rows:
    own = {each["code"]: each for each in described_languages()}
    yield ["Trained on", "LAS there", "Tested on", *_SCORES.values()]
    for name, scores in shipped_scores()["other_domains"].items():
        home = own[scores["code"]]
        yield [home["treebank"][3:], home["las"], name[3:], *(scores[key] for key in _SCORES)]


def general() -> Rows:
    found, keys = shipped_scores(), ("words", "sentences", "upos", "uas", "las")
    yield ["Tested on", "Words", "Sentences", "UPOS", "UAS", "LAS", "Calibration error"]
    held_out = found["held_out"]
    for name, scores in held_out.items():
        yield [name[3:], *(scores[key] for key in keys), f"{scores['head_ece']:.3f}"]
    means = (fmean(scores[key] for scores in held_out.values()) for key in keys)
    yield ["**Mean; the error is of all words**", *means, f"{found['held_out_head_ece']:.3f}"]
    for name, scores in found["unseen"].items():
        title = f"{name[3:]}, by the shipped weights"
        yield [title, *(scores[key] for key in keys), f"{scores['head_ece']:.3f}"]


def validity() -> Rows:
    rows = _read("validity.tsv")
    tests, texts = ([row for row in rows if row["data"] == data] for data in ("test", "text"))
    sides = ("without", "with")
    yield ["", "Without the rules", "With them"]
    for title, own in {
        "Test sentences": tests,
        "Sentences of other text": texts,
        "The fast pipelines' test sentences": _read("validity-fast.tsv"),
    }.items():
        total = sum(int(row["sentences"]) for row in own)
        rejected = (sum(int(row[f"rejected_{side}"]) for row in own) for side in sides)
        yield [f"{title} rejected, of {total:,}", *rejected]
    for title, name, own in (
        ("Mean LAS", "las", tests),
        ("Korean LAS", "las", [row for row in tests if row["code"] == "ko"]),
        ("Mean UPOS", "upos", tests),
        ("Microseconds a word, after the encoder", "time", tests),
    ):
        yield [title, *(fmean(float(row[f"{name}_{side}"]) for row in own) for side in sides)]


def _entities() -> Any:
    return json.loads((_FOLDER.parent / "entities.json").read_bytes())


def entities_beside_spacy() -> Rows:
    found = _entities()["raw_text"]
    yield ["F1 from raw text", *(f"`{PUD[corpus]}`" for corpus in found), "Mean"]
    for side, title in {"ours": "spacy-depprobe", "spacy": "spaCy's `md` pipeline"}.items():
        scores = [each[side]["f1"] for each in found.values()]
        yield [title, *scores, fmean(scores)]


def entities_by_corpus() -> Rows:
    yield ["Test file", "Language", "F1", "F1 with no data in the language"]
    for corpus, scores in _entities()["gold_words"].items():
        if corpus in TRAINING:
            code, cells = (
                TRAINING[corpus][0],
                [scores["ner-multilingual"], scores.get("ner-held-out")],
            )
        else:
            code, cells = NEVER_TRAINED_ON[corpus], [None, scores["ner-multilingual"]]
        yield [corpus.replace("_", " "), f"`{code}`", *cells]
