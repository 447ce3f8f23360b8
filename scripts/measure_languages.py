"""Score the shipped pipelines from raw text, and write the package's weights/scores.json.

WORK is the folder that build_languages.py trained into: it holds the twin without HELD_OUT.
Each group's scores are kept there too, and are not measured again until you delete them.
"""

import argparse
import json
import logging
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy
from language_data import HELD_OUT, OTHER_DOMAINS, UNSEEN, Release

import spacy_depprobe
from spacy_depprobe import weights
from spacy_depprobe.config.settings import AUTO, PRECISIONS
from spacy_depprobe.model import load_weights, predict
from spacy_depprobe.model.storage import stored_header
from spacy_depprobe.pipeline.opening import find_component
from spacy_depprobe.scoring.aligned import score_sentences
from spacy_depprobe.scoring.metrics import calibration_error
from spacy_depprobe.store.features import FeatureStore
from spacy_depprobe.system.device import use_device
from spacy_depprobe.training.segmenting import split_again
from spacy_depprobe.treebank.languages import GENERAL
from spacy_depprobe.weights.languages import SCORES_FILE, shipped_languages

SHOWN = ("words", "sentences", "upos", "ufeats", "lemmas", "uas", "las")
_OWN = {language.treebank: code for code, language in shipped_languages().items()}
GROUPS = {
    "full": _OWN,
    "fast": _OWN,
    "other_domains": OTHER_DOMAINS,
    "held_out": {name: code for name, code in _OWN.items() if code in HELD_OUT},
    "unseen": UNSEEN,
}
#: A store also keeps its encoder loaded for the worker's next task.
store_of = cache(FeatureStore)


def measure(args: argparse.Namespace, task: tuple[str, str, str]) -> dict[str, Any]:
    group, code, treebank = task
    logging.disable(logging.WARNING)
    use_device(args.gpu_id)
    is_fast = group == "fast"
    nlp: Any = spacy_depprobe.load(
        GENERAL if group == "held_out" else code, fast=is_fast, precision=args.precision
    )
    parser = find_component(nlp)
    for part, attribute in ((nlp.tokenizer, "model"), (parser, "parsing_model")):
        if group == "held_out":
            path = args.work / f"{part.settings.parser}-held-out{weights.SUFFIX}"
            setattr(part, attribute, load_weights(path, part.settings, language=GENERAL))
    model = parser.parsing_model
    store = store_of(model.encoder)
    gold = Release(tuple(args.roots)).test(treebank)
    [parses] = predict([model], split_again(gold, nlp.tokenizer.splitter), store)
    scores = score_sentences(gold, parses)
    lacking = model.head.lacking(nlp.tokenizer.language)
    unscored = {"ufeats" if column == "features" else column for column in lacking}
    found = {
        "code": code,
        **{name: None if name in unscored else round(scores[name], 2) for name in SHOWN},
        "segments_with_encoder": not is_fast and nlp.tokenizer.model.head.facts(code)["encoded"],
    }
    if group in ("held_out", "unseen"):
        parses = model.parse([sentence.words for sentence in gold], store)
        confidence = numpy.concatenate([parse.head_confidence for parse in parses])
        right = numpy.concatenate(
            [numpy.equal(a.tree.heads, b.tree.heads) for a, b in zip(gold, parses, strict=True)]
        )
        found["head_ece"] = round(calibration_error(confidence, right), 3)
        found["_heads"] = confidence, right
    return found


def measure_group(args: argparse.Namespace, group: str) -> dict[str, Any]:
    """What it adds to the file of scores."""
    tasks = [(group, code, name) for name, code in GROUPS[group].items()]
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        results = list(pool.map(partial(measure, args), tasks))
    heads = [scores.pop("_heads", None) for scores in results]
    found: dict[str, Any] = {group: dict(zip(GROUPS[group], results, strict=True))}
    if group == "held_out":
        pooled = calibration_error(*map(numpy.concatenate, zip(*heads, strict=True)))
        found["held_out_head_ece"] = round(pooled, 3)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="+", type=Path, metavar="ROOT", help="holds UD_* folders")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--only", choices=GROUPS, action="append")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--precision", choices=PRECISIONS, default=AUTO)
    parser.add_argument("-g", "--gpu-id", type=int, default=-1)
    args = parser.parse_args()
    found = {}
    for group in args.only or GROUPS:
        if not (kept := args.work / f"scores-{group}.json").exists():
            kept.write_text(json.dumps(measure_group(args, group), indent=1) + "\n", "utf-8")
        found |= json.loads(kept.read_bytes())
    about = stored_header(weights.FOLDER / f"spelling-multilingual{weights.SUFFIX}")["about"]
    found |= {"training_words": about["training_words"], "precision": args.precision}
    # Read only now, since another run may have added its groups meanwhile.
    found = json.loads(SCORES_FILE.read_bytes()) | found
    SCORES_FILE.write_text(json.dumps(found, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
