"""Train the entity recogniser that the package ships, and put it in the package.

The roots hold the treebanks and the corpora of entities. It is trained into WORK and skipped once
it is there, and a stopped run resumes.
"""

import argparse
import csv
import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

from build_languages import ALL, gold_data
from entity_data import TRAINING, follows_uner, read_entities
from language_data import TREEBANKS, XLMR, XLMR_REVISION, Release, sample

from spacy_depprobe import weights
from spacy_depprobe.config.settings import PRECISIONS, Settings
from spacy_depprobe.model import ParsingModel, load_weights, predict, save_weights
from spacy_depprobe.training import Learner, TrainingData, fit
from spacy_depprobe.training.fitting import stored_vectors
from spacy_depprobe.training.variations import variations
from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.entities import OUTSIDE, entities_in
from spacy_depprobe.treebank.languages import GENERAL
from spacy_depprobe.treebank.reading import as_read

#: The twin lacks the languages of HELD_OUT, and is only for measuring transfer.
SHIPPED, TWIN = "ner-multilingual", "ner-held-out"
HELD_OUT = ("fi", "he", "hi", "hy", "ja", "ko", "pt", "tr")
#: A network that reads spelling leans on it, and then misses most names in any other script.
SETTINGS = Settings(
    parser="ner", encoder=XLMR, revision=XLMR_REVISION, layers=(8,), options={"spelling_width": 0}
)
RECIPE = replace(SETTINGS.kind.recipe, epochs=4, batch_size=64, beta2=0.95, weight_decay=0.05)
ABOUT = {"source": "Universal NER and other corpora", "licence": "CC BY-SA 4.0"}
#: Capitals are the easiest sign of a name, and people leave them out: more copies than usual.
_VARIATION_SEEDS = (1, 2)
_DEV_WORDS = 2500
#: A language with no entity data gets entities if they agree this well with its proper nouns.
_LEAST_AGREEMENT, _AGREEMENT_WORDS = 50, 8000


def _read(roots: Sequence[Path], corpus: str, split: str, words: int, told: str) -> list[Sentence]:
    conventions = told if follows_uner(corpus) else f"{told}+{corpus}"
    return [
        replace(as_read(each, TRAINING[corpus][0], letter_variants=True), language=conventions)
        for each in sample(list(read_entities(roots, corpus, split)), words)
    ]


def entity_data(
    roots: Sequence[Path], without: Collection[str] = (), *, tell_language: bool = False
) -> TrainingData:
    """The network is told a corpus's conventions. An encoder needs no telling of its language."""
    train, dev = {}, []
    for corpus, (code, words) in TRAINING.items():
        if code not in without:
            told = code if tell_language else GENERAL
            own = _read(roots, corpus, "train", words, told)
            train[corpus] = own + [x for n in _VARIATION_SEEDS for x in variations(own, seed=n)]
            dev += _read(roots, corpus, "dev", _DEV_WORDS, told)
    return TrainingData(train, dev)


def build(name: str, args: argparse.Namespace) -> None:
    if not (path := args.work / f"{name}{weights.SUFFIX}").exists():
        settings = replace(SETTINGS, precision=args.precision)
        learner = Learner(settings, RECIPE, varies=True, workers=args.workers)
        model = fit(learner, entity_data(args.roots, HELD_OUT if name == TWIN else ()))
        model.about |= ABOUT
        save_weights(model, path, compact=True)
        logging.info("%s: %s", name, model.about["dev_scores"])


def agreement(model: ParsingModel, gold: Sequence[Sentence], workers: int) -> float:
    """The F1 of two shares: entities that hold a name, and proper nouns that are in an entity.

    Some treebanks tag the words of `Department of Health` as common nouns, so a capital counts too.
    """
    gold = [model.as_read(each, model.encoder) for each in gold]
    store = stored_vectors(model, (each.words for each in gold), workers=workers)
    holding, covered = list[bool](), list[bool]()
    for sentence, found in zip(gold, predict([model], gold, store)[0], strict=True):
        is_proper = [tag == "PROPN" for tag in sentence.tags]
        is_name = [x or (n > 0 and sentence.words[n].istitle()) for n, x in enumerate(is_proper)]
        holding += [any(is_name[start:end]) for start, end, _ in entities_in(found.entities)]
        covered += [tag != OUTSIDE for tag in compress(found.entities, is_proper)]
    if not (any(holding) and any(covered)):
        return 0.0
    return 200 / (len(holding) / sum(holding) + len(covered) / sum(covered))


def ship(args: argparse.Namespace) -> None:
    """Also says in languages.tsv which languages have entities."""
    name, release = f"{SHIPPED}{weights.SUFFIX}", Release(tuple(args.roots))
    model = load_weights(args.work / name, replace(SETTINGS, precision=args.precision))
    treebanks = gold_data(release, ALL).train
    agreements = {
        code: round(agreement(model, sample(treebanks[name], _AGREEMENT_WORDS), args.workers), 1)
        for code, name in TREEBANKS.items()
    }
    sources = {code: "transfer" for code, x in agreements.items() if x >= _LEAST_AGREEMENT}
    sources |= {code: "own" for code, _ in TRAINING.values() if code in TREEBANKS}
    model.head.spec.survey["languages"] = {code: {"number": 0} for code in (GENERAL, *sources)}
    model.about["agreement_with_proper_nouns"] = agreements
    save_weights(model, weights.FOLDER / name, compact=True)

    table = weights.FOLDER / "languages.tsv"
    rows = list(csv.DictReader(table.read_text("utf-8").splitlines(), delimiter="\t"))
    lines = [
        rows[0],
        *((row | {"entities": sources.get(row["code"], "")}).values() for row in rows),
    ]
    table.write_text("".join("\t".join(cells) + "\n" for cells in lines), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="+", type=Path, metavar="ROOT")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--precision", choices=PRECISIONS, default="float32")
    parser.add_argument("--workers", type=int, default=1, help="processes, on a CPU")
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    build(SHIPPED, args)
    ship(args)
    build(TWIN, args)


if __name__ == "__main__":
    main()
