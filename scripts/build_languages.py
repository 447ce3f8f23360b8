"""Train the complete pipelines that the package ships, from a UD release.

Each part is trained into WORK and skipped once it is there, and a stopped one resumes. It then
replaces its weights in the package. Parts can run side by side, each with --only.
"""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from build_segmenter import SHIPPED, TWIN, build_segmenter, ship_segmenter
from language_data import (
    ABOUT,
    EVERYDAY_PREFIX,
    HELD_OUT,
    NEW_TO_THE_ENCODER,
    TREEBANKS,
    XLMR,
    XLMR_REVISION,
    Release,
    sample,
)

from spacy_depprobe import weights
from spacy_depprobe.config.files import DEFAULT_SEED
from spacy_depprobe.config.settings import PRECISIONS, Settings
from spacy_depprobe.heads.inventory import WAIVED
from spacy_depprobe.heads.morphology import pooled_lemma_facts
from spacy_depprobe.model import ParsingModel, load_weights, save_weights
from spacy_depprobe.model.storage import stored_header
from spacy_depprobe.system.device import use_device
from spacy_depprobe.training import Learner, TrainingData, fit
from spacy_depprobe.training.checkpoints import Checkpoints
from spacy_depprobe.training.fitting import stored_vectors
from spacy_depprobe.training.variations import variations
from spacy_depprobe.treebank.languages import GENERAL, base_language, by_language
from spacy_depprobe.treebank.reading import as_read

ALL = tuple(TREEBANKS)
NOT_HELD_OUT = tuple(code for code in ALL if code not in HELD_OUT)
#: Dev data is parsed several times in each part, and a calibration needs no more than this.
_DEV_WORDS = 2500
#: Shares go by √size, which would leave the largest treebanks barely read. What the encoder does
#: not know must all be learnt from the treebank.
_EMPHASIS = {"en": 3.0, "ja": 1.7, "ko": 1.7} | dict.fromkeys(NEW_TO_THE_ENCODER, 1.5)
#: For second treebanks, and for the everyday sentences, which are few and short.
_SIDE_EMPHASIS = 0.6
#: Everyday text is typed the most carelessly, so it gets more varied copies than training adds.
_EVERYDAY_SEEDS = (1, 2)


@dataclass(frozen=True)
class Part:
    codes: Sequence[str]
    settings: Settings
    recipe: Mapping[str, Any]
    #: An earlier part whose weights this one continues.
    start: str | None = None
    #: A later stage has its own, or it would draw the same batches again.
    seed: int = DEFAULT_SEED
    #: The weights that stay as they are in ``start``.
    fixed: Sequence[str] = ()


_PARSER = Settings(
    parser="spelling",
    encoder=XLMR,
    revision=XLMR_REVISION,
    layers=(8,),
    options={"buckets": 2**18, "input_width": 256, "lstm_width": 256},
)
PARSING = {"batch_size": 112, "beta2": 0.95, "dropout": 0.2, "weight_decay": 0.05}
PARSER = "spelling-multilingual"
PARTS = {
    "spelling-held-out": Part(NOT_HELD_OUT, _PARSER, PARSING | {"epochs": 2, "learn_rate": 3.5e-3}),
    "spelling-second": Part(
        ALL,
        _PARSER,
        PARSING | {"epochs": 7, "learn_rate": 3e-3},
        start="spelling-held-out",
        seed=DEFAULT_SEED + 1,
    ),
    # By now it knows the small treebanks far better than their dev sets: hence more dropout.
    PARSER: Part(
        ALL,
        _PARSER,
        PARSING | {"epochs": 6, "learn_rate": 2e-3, "dropout": 0.3},
        start="spelling-second",
        seed=DEFAULT_SEED + 2,
    ),
}


def file_of(folder: Path, name: str) -> Path:
    return folder / f"{name}{weights.SUFFIX}"


def gold_data(release: Release, codes: Sequence[str]) -> TrainingData:
    """In each language's standard letters, and with each treebank's share of the training."""
    data = release.training_data(codes).map(
        lambda s: as_read(s, base_language(s.language), letter_variants=True)
    )
    train = dict(data.train)
    for name in (name for name in train if name.startswith(EVERYDAY_PREFIX)):
        copies = (copy for seed in _EVERYDAY_SEEDS for copy in variations(train[name], seed=seed))
        train[name] = [*train[name], *copies]
    dev = [s for own in by_language(data.dev).values() for s in sample(own, _DEV_WORDS)]
    own = {TREEBANKS[code]: _EMPHASIS.get(code, 1.0) for code in codes}
    return TrainingData(train, dev, dict.fromkeys(train, _SIDE_EMPHASIS) | own)


def _keep_own_conventions(model: ParsingModel, data: TrainingData, release: Release) -> None:
    """Second treebanks leave their lemmas to their language, where those fit, and then go."""
    languages = model.head.spec.survey["languages"]
    for code in [code for code in languages if code != base_language(code)]:
        del languages[code]
    sentences = data.sentences
    for code in (code for code in languages if languages[code]["lemmas"]):
        languages[code]["lemmas"] = pooled_lemma_facts(sentences + release.older_lemmas(code), code)


def _training_words(data: TrainingData) -> dict[str, int]:
    """Varied copies, which have no origin, and Chinese's second script do not count."""
    words = {name: sum(len(s) for s in own if s.origin) for name, own in data.train.items()}
    if TREEBANKS["zh"] in words:
        words[TREEBANKS["zh"]] //= 2
    return words


def build(name: str, part: Part, data: TrainingData, release: Release, args: Namespace) -> None:
    settings, work = replace(part.settings, precision=args.precision), args.work
    learner = Learner(
        settings,
        replace(settings.kind.recipe, **part.recipe),
        seed=part.seed,
        earlier=partial(load_weights, file_of(work, part.start), settings) if part.start else None,
        mixed_precision=args.precision == "bfloat16",
        varies=True,
        workers=args.workers,
        fixed=part.fixed,
    )
    with Checkpoints() as checkpoints:
        model = fit(learner, data, checkpoints=checkpoints)
        if part.codes == NOT_HELD_OUT:
            unseen = gold_data(release, HELD_OUT).dev
            model.calibrate(unseen, stored_vectors(model, (s.words for s in unseen)))
        model.about |= {**ABOUT, "training_words": _training_words(data)}
        save_weights(model, file_of(work, name), compact=True)
    logging.info("%s: %s", name, model.about["dev_scores"])


def to_ship(name: str, part: Part, release: Release, work: Path) -> ParsingModel:
    """A trained part as the package is to have it."""
    model = load_weights(file_of(work, name), part.settings)
    _keep_own_conventions(model, gold_data(release, part.codes), release)
    languages = model.head.spec.survey["languages"]
    for facts in languages.values():
        facts.pop(WAIVED, None)  # Every tree is to be valid, whatever older treebanks do.
    if part.settings == _PARSER:
        # The general pipeline takes the twin's calibration, on the languages that it lacks.
        twin = stored_header(file_of(work, "spelling-held-out"))
        languages[GENERAL]["calibration"] = twin["calibration"]
    return model


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="+", type=Path, metavar="ROOT", help="holds UD_* folders")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--only", choices=[*PARTS, TWIN, SHIPPED], action="append")
    parser.add_argument("--precision", choices=PRECISIONS, default="float32")
    parser.add_argument("--workers", type=int, default=1, help="processes, on a CPU")
    parser.add_argument("-g", "--gpu-id", type=int, default=-1)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    use_device(args.gpu_id)
    torch.backends.cuda.matmul.allow_tf32 = True
    release = Release(tuple(args.roots))
    for name in args.only or [*PARTS, TWIN, SHIPPED]:
        if name not in PARTS:
            build_segmenter(name, release, args.precision, args.work)
        elif not file_of(args.work, name).exists():
            build(name, PARTS[name], gold_data(release, PARTS[name].codes), release, args)
        if name == SHIPPED:
            ship_segmenter(name, args.work)
        elif name == PARSER:
            model = to_ship(name, PARTS[name], release, args.work)
            save_weights(model, file_of(weights.FOLDER, name), compact=True)


if __name__ == "__main__":
    main()
