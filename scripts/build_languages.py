"""Train the complete pipelines that the package ships, from a UD release.

Each part is trained into WORK and skipped once it is there, and a stopped one resumes. Parts can
run side by side, each with --only. When all are there, the weights in the package are replaced.
"""

import argparse
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from build_segmenter import SHIPPED, TWIN, build_segmenter, ship_segmenter
from language_data import EVEN_NINE, HELD_OUT, NEW_TO_MBERT, Release

from spacy_depprobe import weights
from spacy_depprobe.config.files import DEFAULT_SEED
from spacy_depprobe.config.registry import FAST_ENCODER, MBERT
from spacy_depprobe.config.settings import PRECISIONS, Settings
from spacy_depprobe.encoder.opening import EncoderRecord, make_encoder
from spacy_depprobe.heads.inventory import WAIVED
from spacy_depprobe.model import ParsingModel, load_weights, save_weights
from spacy_depprobe.model.storage import stored_header
from spacy_depprobe.system.device import use_device
from spacy_depprobe.training import Learner, fit
from spacy_depprobe.training.checkpoints import Checkpoints
from spacy_depprobe.training.fitting import stored_vectors
from spacy_depprobe.treebank.languages import GENERAL
from spacy_depprobe.weights.languages import shipped_languages

REVISION = "3f076fdb1ab68d5b2880cb87a0886f315b8146f8"
ABOUT = {"source": "Universal Dependencies", "licence": "CC BY-SA 4.0"}
ALL = tuple(shipped_languages())
NOT_HELD_OUT = tuple(code for code in ALL if code not in HELD_OUT)


#: Shares by √size would leave English, with ten times the usual data, barely read.
_FIRST_EMPHASIS = {"en": 1.8} | dict.fromkeys(NEW_TO_MBERT, 2.0)
_SECOND_EMPHASIS = (
    dict.fromkeys((*NEW_TO_MBERT, *HELD_OUT), 1.6)
    | dict.fromkeys(("en", *EVEN_NINE), 2.4)
    | {"mr": 1.0}  # So small that it is read often enough.
)


@dataclass(frozen=True)
class Part:
    codes: Sequence[str]
    settings: Settings
    recipe: Mapping[str, Any]
    #: An earlier part whose weights this one continues.
    start: str | None = None
    emphasis: Mapping[str, float] = field(default_factory=dict)


def _settings(head: str, encoder: str, layers: tuple[int, ...], **options: int) -> Settings:
    return Settings(parser=head, encoder=encoder, revision=REVISION, layers=layers, options=options)


_PARSER = _settings("spelling", MBERT, (6, 7), buckets=2**18, input_width=256)
_PARSING = {"batch_size": 112, "beta2": 0.95, "dropout": 0.2, "weight_decay": 0.05}
_FAST_ENGLISH = Part(
    ("en",),
    _settings("spelling", FAST_ENCODER, (0,), lstm_width=160, hidden_width=128),
    {"epochs": 30, "batch_size": 80, "learn_rate": 5e-3, "beta2": 0.95, "dropout": 0.2},
)
PARTS = {
    "spelling-held-out": Part(
        NOT_HELD_OUT,
        _PARSER,
        _PARSING | {"epochs": 9, "learn_rate": 3.5e-3},
        emphasis=_FIRST_EMPHASIS,
    ),
    "spelling-multilingual": Part(
        ALL,
        _PARSER,
        _PARSING | {"epochs": 9, "learn_rate": 2.5e-3},
        start="spelling-held-out",
        emphasis=_SECOND_EMPHASIS,
    ),
    "fast-multilingual": Part(
        ALL,
        _settings("spelling", FAST_ENCODER, (0,), buckets=2**18),
        _PARSING | {"epochs": 4, "learn_rate": 3e-3},
        start="spelling-held-out",
        # English has a fast pipeline of its own.
        emphasis={"en": 0.5} | dict.fromkeys(HELD_OUT, 1.5),
    ),
    "fast-en-first": _FAST_ENGLISH,
    "fast-en": replace(
        _FAST_ENGLISH,
        recipe={
            **_FAST_ENGLISH.recipe,
            "epochs": 14,
            "learn_rate": 3e-3,
            "dropout": 0.25,
            "weight_decay": 0.1,
        },
        start="fast-en-first",
    ),
}


def _file(folder: Path, name: str) -> Path:
    return folder / f"{name}{weights.SUFFIX}"


def _earlier(name: str, settings: Settings, work: Path) -> ParsingModel:
    """An earlier part. One that read mBERT's layers is moved onto its table, if this one does."""
    path, earlier = _file(work, name), PARTS[name].settings
    if earlier.encoder == settings.encoder:
        return load_weights(path, settings)
    model, encoder = load_weights(path, earlier), make_encoder(settings)
    spec = replace(
        model.head.spec,
        layers=settings.layers,
        width=encoder.width,
        options={**settings.kind.options, **settings.options},
    )
    head, learnt = type(model.head)(spec), model.head.get_weights()
    head.reset(DEFAULT_SEED)
    # The table is narrower than the projected layers, and its columns come last.
    shapes = {name: x.shape for name, x in head.get_weights().items() if name in learnt}
    head.set_weights({name: learnt[name][tuple(map(slice, x))] for name, x in shapes.items()})
    return ParsingModel(head, encoder, EncoderRecord.of(encoder), about=model.about)


def build(name: str, release: Release, precision: str, work: Path) -> None:
    part, settings = PARTS[name], PARTS[name].settings
    if settings.encoder == MBERT:
        settings = replace(settings, precision=precision)
    emphasis = {shipped_languages()[code].treebank: x for code, x in part.emphasis.items()}
    data = replace(release.training_data(part.codes), emphasis=emphasis)
    learner = Learner(
        settings,
        replace(settings.kind.recipe, **part.recipe),
        seed=DEFAULT_SEED + bool(part.start),
        earlier=partial(_earlier, part.start, settings, work) if part.start else None,
        mixed_precision=precision == "bfloat16",
    )
    words = {treebank: sum(map(len, sentences)) for treebank, sentences in data.train.items()}
    if "zh" in part.codes:
        words[shipped_languages()["zh"].treebank] //= 2  # Each sentence is there in two scripts.
    with Checkpoints() as checkpoints:
        model = fit(learner, data, checkpoints=checkpoints)
        if part.codes == NOT_HELD_OUT:
            unseen = release.training_data(HELD_OUT).dev
            model.calibrate(unseen, stored_vectors(model, (s.words for s in unseen)))
        model.about |= {**ABOUT, "training_words": words}
        save_weights(model, _file(work, name), compact=True)
    logging.info("%s: %s", name, model.about["dev_scores"])


def ship(work: Path) -> None:
    ship_segmenter(work)
    for name in (name for name in PARTS if not name.endswith(("-held-out", "-first"))):
        settings = PARTS[name].settings
        model = load_weights(_file(work, name), settings)
        languages = model.head.spec.survey["languages"]
        for facts in languages.values():
            facts.pop(WAIVED, None)  # Every tree is to be valid, whatever older treebanks do.
        if settings == _PARSER:
            # The general pipeline takes the twin's calibration, on the languages that it lacks.
            twin = stored_header(_file(work, "spelling-held-out"))
            languages[GENERAL]["calibration"] = twin["calibration"]
        save_weights(model, _file(weights.FOLDER, name), compact=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="+", type=Path, metavar="ROOT", help="holds UD_* folders")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--only", choices=[*PARTS, TWIN, SHIPPED], action="append")
    parser.add_argument("--precision", choices=PRECISIONS, default="float32")
    parser.add_argument("-g", "--gpu-id", type=int, default=-1)
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    use_device(args.gpu_id)
    torch.backends.cuda.matmul.allow_tf32 = True
    release = Release(tuple(args.roots))
    for name in args.only or [*PARTS, TWIN, SHIPPED]:
        if name not in PARTS:
            build_segmenter(name, release, args.precision, args.work)
        elif not _file(args.work, name).exists():
            build(name, release, args.precision, args.work)
    if not args.only:
        ship(args.work)


if __name__ == "__main__":
    main()
