"""Time and score the fast pipelines beside spaCy's published ones, on the PUD treebanks.

The roots hold the treebanks and the corpora of entities, and PEERS spaCy's md pipelines, at any
depth. It writes docs/results/speed/beside_spacy.json.
"""

import argparse
import gc
import json
from pathlib import Path

import psutil
import spacy
from entity_data import PUD, read_entities
from language_data import TREEBANKS, Release, sample
from measure_entities import raw_text_scores, texts_with_entities
from peers import peer_folder

import spacy_depprobe
from spacy_depprobe.benchmark import Subject, measure_raw_text
from spacy_depprobe.benchmark.runs import in_new_process
from spacy_depprobe.treebank.text import running_text

RESULT = Path(__file__).parents[1] / "docs" / "results" / "speed" / "beside_spacy.json"
COMPARED = ("es", "fi", "fr", "it", "pt", "de", "en")
_LOADED_TOGETHER = (*COMPARED, "nl", "ru", "zh")
_WORDS_FOR_MEMORY = 2000


def beside_spacy(code: str, release: Release, peers: Path) -> dict[str, object]:
    [file] = release.treebank(f"{TREEBANKS[code].partition('-')[0]}-PUD").test
    peer = peer_folder(peers, code)
    found = measure_raw_text(file, Subject(fast=True, language=code), peer=str(peer))
    for corpus in (corpus for corpus, own in PUD.items() if own == code):
        gold = list(texts_with_entities(list(read_entities(release.roots, corpus, "test")), " "))
        sides = {"component": spacy_depprobe.load(code, fast=True), "peer": spacy.load(peer)}
        found["entities"] = {name: raw_text_scores(nlp, gold) for name, nlp in sides.items()}
    return {"peer": peer.name, **found}


def megabytes(texts: dict[str, str]) -> dict[str, int]:
    """The process's memory after each further language has been loaded and used."""
    pipelines, found = [], {}
    for code, text in texts.items():
        pipelines.append(spacy_depprobe.load(code, fast=True))
        pipelines[-1](text)
        gc.collect()
        found[code] = round(psutil.Process().memory_info().rss / 1e6)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="+", type=Path, metavar="ROOT")
    parser.add_argument("--peers", type=Path, required=True)
    args = parser.parse_args()
    release = Release(tuple(args.roots))
    texts = {x: running_text(sample(release.dev(x), _WORDS_FOR_MEMORY)) for x in _LOADED_TOGETHER}
    in_new_process(megabytes, texts)  # The first use of a language also indexes its dictionary.
    found = {
        "megabytes": in_new_process(megabytes, texts),
        "languages": {code: beside_spacy(code, release, args.peers) for code in COMPARED},
    }
    RESULT.write_text(json.dumps(found, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
