"""Distil the fast pipelines from the package's default ones, and put them in the package.

The roots hold the treebanks and the corpora of entities, and TEXT the raw text. Each part is
trained into WORK and skipped once it is there, and a stopped one resumes.
"""

import logging
import math
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import build_entities
from build_languages import ALL, PARSING, Part, build, file_of, gold_data, to_ship
from build_segmenter import FAST, build_segmenter, ship_segmenter
from language_data import Release
from numpy import array_equal
from taught_text import taught, teach

from spacy_depprobe import weights
from spacy_depprobe.config.files import DEFAULT_SEED
from spacy_depprobe.config.registry import FAST_ENCODER, FAST_REVISION
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.heads.lemmas.survey import Lexicon, by_tag
from spacy_depprobe.heads.lemmas.taught import TaughtLemmas, as_taught
from spacy_depprobe.heads.morphology import TAUGHT_LEMMAS
from spacy_depprobe.model import ParsingModel, load_weights, save_weights
from spacy_depprobe.model.packing import pack, quantise, unpack
from spacy_depprobe.model.storage import GROUP, model_to_bytes
from spacy_depprobe.training import Learner, TrainingData, fit
from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.languages import GENERAL
from spacy_depprobe.treebank.reading import as_read
from spacy_depprobe.weights.languages import HARD_TO_SEGMENT, entity_source

TEXT, SHIPPING, ENTITIES = "text", "ship-parsers", "ner-fast"


def _on_the_table(head: str, **options: int) -> Settings:
    named = {"encoder": FAST_ENCODER, "revision": FAST_REVISION}
    return Settings(parser=head, layers=(0,), options=options, **named)


_WIDTHS = {"lstm_width": 144, "hidden_width": 128}
_DISTILLING = PARSING | {"learn_rate": 4e-3, "dropout": 0.1}
_FOR_ALL = _on_the_table("spelling", buckets=2**18, **_WIDTHS)
_FIRST_STAGE, _MULTILINGUAL, _ENGLISH = "fast-first", "fast-multilingual", "fast-en"
#: These are most of a parser's size, so the groups leave them as they are and share them.
_TABLES = ("table", "bundle_table")
#: One small network cannot hold every grammar, so each of these groups goes on to its own.
_GROUPS = {
    "balto-slavic": "be cs hr lt lv pl ru sk sl sr uk",
    "germanic": "af da de fo is nb nl nn sv",
    "romance": "es fr gl it la pt ro",
    "suffixing": "fa fi hi hy hyw ka kk ko ky mr tr ug uz",
    "isolating-and-semitic": "ar he id th vi yue zh",
}
PARSERS = {
    _FIRST_STAGE: Part(ALL, _FOR_ALL, _DISTILLING | {"epochs": 5}),
    _MULTILINGUAL: Part(
        ALL,
        _FOR_ALL,
        _DISTILLING | {"epochs": 4, "learn_rate": 3e-3, "dropout": 0.15},
        start=_FIRST_STAGE,
        seed=DEFAULT_SEED + 1,
    ),
    **{
        f"fast-{group}": Part(
            codes.split(),
            _FOR_ALL,
            _DISTILLING | {"epochs": 4, "learn_rate": 2.5e-3, "dropout": 0.15},
            start=_MULTILINGUAL,
            seed=DEFAULT_SEED + 2,
            fixed=_TABLES,
        )
        for group, codes in _GROUPS.items()
    },
    _ENGLISH: Part(
        ("en",),
        _on_the_table("spelling", buckets=2**16, **_WIDTHS),
        _DISTILLING | {"epochs": 16, "batch_size": 80, "dropout": 0.2},
    ),
}
_RECOGNISER = _on_the_table(
    "ner", buckets=2**17, spelling_width=32, input_width=64, lstm_width=48, hidden_width=64
)
_RECOGNISING = replace(build_entities.RECIPE, epochs=2, batch_size=128, dropout=0.1)
#: Shares go by √size, and a word that is read once teaches more than one that is read again.
_TAUGHT_EMPHASIS = 1.2
#: In a second stage, a text of more words than this gets a share in step with its size.
_LARGE_TEXT = 45_000
#: For each language. Looking a lemma up is far quicker than guessing it, but takes memory.
_TAUGHT_LEMMAS = 15_000


def _with_taught(
    gold: TrainingData, work: Path, codes: Sequence[str], *, is_second: bool = False
) -> TrainingData:
    """With no lemmas, or the student would take the teacher's guesses for evidence."""
    added = {
        f"taught-{code}": [as_read(replace(s, lemmas=()), code, letter_variants=True) for s in own]
        for code, own in taught(work, codes)
    }
    emphasis = dict(gold.emphasis)
    for name, own in added.items():
        excess = max(1, sum(map(len, own)) / _LARGE_TEXT) if is_second else 1
        emphasis[name] = _TAUGHT_EMPHASIS * math.sqrt(excess)
    return TrainingData({**gold.train, **added}, gold.dev, emphasis)


def _common_lemmas(sentences: Sequence[Sentence], lexicon: Lexicon) -> TaughtLemmas:
    """Of words that the treebanks lack. A sentence's first word has a capital for its place."""
    known, counts = by_tag(lexicon), Counter[tuple[str, str, str]]()
    for sentence in sentences:
        words = as_read(sentence, sentence.language, letter_variants=True).words
        _, *entries = zip(sentence.tags, words, sentence.lemmas, strict=True)
        counts.update(x for x in entries if x[1].isalpha() and x[1] not in known.get(x[0], ()))
    found = defaultdict[str, dict[str, str]](dict)
    for (tag, word, lemma), _ in reversed(counts.most_common(_TAUGHT_LEMMAS)):
        found[tag][word] = lemma
    return as_taught(found)


def parser(name: str, release: Release, args: Namespace) -> None:
    part = PARSERS[name]
    if not file_of(args.work, name).exists():
        gold = gold_data(release, part.codes)
        data = _with_taught(gold, args.work, part.codes, is_second=bool(part.start))
        build(name, part, data, release, args)


def _with_lemmas(name: str, release: Release, work: Path) -> ParsingModel:
    model = to_ship(name, PARSERS[name], release, work)
    for code, sentences in taught(work, PARSERS[name].codes):
        if (facts := model.head.spec.survey["languages"][code])["lemmas"]:
            facts[TAUGHT_LEMMAS] = _common_lemmas(sentences, facts["lemmas"])
    return model


def ship_parsers(release: Release, work: Path) -> None:
    save_weights(_with_lemmas(_ENGLISH, release, work), file_of(weights.FOLDER, _ENGLISH))
    model, of_groups = _with_lemmas(_MULTILINGUAL, release, work), {}
    groups = {code: group for group, codes in _GROUPS.items() for code in codes.split()}
    for group, codes in _GROUPS.items():
        own = load_weights(file_of(work, f"fast-{group}"), _FOR_ALL)
        learnt = own.head.get_weights()
        if not all(array_equal(learnt.pop(n), model.head.get_param(n)) for n in _TABLES):
            raise SystemExit(f"fast-{group} started from another {_MULTILINGUAL}: delete it")
        of_groups |= {f"{GROUP}{group}/{n}": x for n, x in quantise(learnt, lossy=False).items()}
        model.about["dev_scores_by_language"] |= own.about["dev_scores_by_language"]
        for code in codes.split():
            calibration = own.head.spec.survey["languages"][code]["calibration"]
            model.head.spec.survey["languages"][code]["calibration"] = calibration
    arrays, header = unpack(model_to_bytes(model), _MULTILINGUAL)
    shipped = pack(arrays | of_groups, header | {"groups": groups})
    file_of(weights.FOLDER, _MULTILINGUAL).write_bytes(shipped)


def _ends_as_in_running_text(sentence: Sentence) -> bool:
    """Many lines are spoken commands with no full stop, which Thai has none of anyway."""
    return sentence.tags[-1] == "PUNCT" or sentence.language == "th"


def segmenter(release: Release, args: Namespace) -> None:
    sentences = (each for _, own in taught(args.work, HARD_TO_SEGMENT) for each in own)
    kept = list(filter(_ends_as_in_running_text, sentences))
    build_segmenter(FAST, release, args.precision, args.work, kept)
    ship_segmenter(FAST, args.work)


def recogniser(args: Namespace) -> None:
    path, codes = file_of(args.work, ENTITIES), [code for code in ALL if entity_source(code)]
    if not path.exists():
        gold = build_entities.entity_data(args.roots, tell_language=True)
        learner = Learner(_RECOGNISER, _RECOGNISING, varies=True, workers=args.workers)
        model = fit(learner, _with_taught(gold, args.work, codes))
        model.about |= build_entities.ABOUT
        save_weights(model, path, compact=True)
        logging.info("%s: %s", ENTITIES, model.about["dev_scores"])
    model = load_weights(path, _RECOGNISER)
    survey = model.head.spec.survey
    survey["languages"] = {x: survey["languages"].get(x, {"number": 0}) for x in (GENERAL, *codes)}
    save_weights(model, file_of(weights.FOLDER, ENTITIES), compact=True)


def main() -> None:
    parts = [TEXT, *PARSERS, SHIPPING, FAST, ENTITIES]
    options = ArgumentParser(description=__doc__)
    options.add_argument("roots", nargs="+", type=Path, metavar="ROOT")
    options.add_argument("--text", type=Path, required=True, help="holds CODE.txt.gz")
    options.add_argument("--work", type=Path, required=True)
    options.add_argument("--only", choices=parts, action="append")
    options.add_argument("--workers", type=int, default=1, help="processes")
    options.set_defaults(precision="float32")
    args = options.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    release = Release(tuple(args.roots))
    for name in args.only or parts:
        if name == TEXT:
            teach(args.text, args.work, args.workers)
        elif name == SHIPPING:
            ship_parsers(release, args.work)
        elif name == FAST:
            segmenter(release, args)
        elif name == ENTITIES:
            recogniser(args)
        else:
            parser(name, release, args)


if __name__ == "__main__":
    main()
