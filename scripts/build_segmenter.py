"""Train the segmenter that the package ships, from a UD release."""

import logging
from dataclasses import replace
from pathlib import Path

from abbreviations import abbreviations
from language_data import HARD_TO_SEGMENT, HELD_OUT, Release

from spacy_depprobe import weights
from spacy_depprobe.config.registry import MBERT
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.model import load_weights, save_weights
from spacy_depprobe.training import Learner, fit
from spacy_depprobe.weights.languages import shipped_languages

SHIPPED, TWIN = "segmenter-multilingual", "segmenter-held-out"
_ABOUT = {"source": "Universal Dependencies", "licence": "CC BY-SA 4.0"}
_SETTINGS = Settings(
    parser="segmenter",
    encoder=MBERT,
    revision="3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    layers=(4,),
    options={"buckets": 2**18},
)
_RECIPE = replace(_SETTINGS.kind.recipe, batch_size=48, learn_rate=4e-3, beta2=0.95, dropout=0.2)


def build_segmenter(name: str, release: Release, precision: str, work: Path) -> None:
    """Train SHIPPED or TWIN into ``work``, unless it is there. A stopped run resumes."""
    path = work / f"{name}{weights.SUFFIX}"
    if path.exists():
        return
    codes = [code for code in shipped_languages() if name == SHIPPED or code not in HELD_OUT]
    data = release.training_data(codes)
    recipe = replace(_RECIPE, epochs=4 if name == SHIPPED else 1)
    settings = replace(_SETTINGS, precision=precision)
    model = fit(Learner(settings, recipe, encoded_languages=HARD_TO_SEGMENT), data)
    train = dict(zip(codes, data.train.values(), strict=True))
    for code, facts in model.head.spec.survey["languages"].items():
        facts["abbreviations"] = abbreviations(code, train.get(code, ()), train["en"])._asdict()
    model.about |= _ABOUT
    save_weights(model, path, compact=True)
    logging.info("%s: %s", name, model.about["dev_scores"])


def ship_segmenter(work: Path) -> None:
    name = f"{SHIPPED}{weights.SUFFIX}"
    save_weights(load_weights(work / name, _SETTINGS), weights.FOLDER / name, compact=True)
