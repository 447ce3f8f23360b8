"""Train the segmenter that the package ships, and put it in the package.

It is trained into WORK and skipped once it is there, and a stopped run resumes.
"""

import argparse
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from abbreviations import abbreviations
from language_data import ABOUT, HELD_OUT, TREEBANKS, XLMR, XLMR_REVISION, Release
from lexicons import lexicon
from segmenter_data import segmenter_data

from spacy_depprobe import weights
from spacy_depprobe.config.files import DEFAULT_SEED
from spacy_depprobe.config.settings import PRECISIONS, Settings
from spacy_depprobe.model import ParsingModel, load_weights, save_weights
from spacy_depprobe.segment.passage import Passage
from spacy_depprobe.training import Learner, fit
from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.languages import GENERAL, Facts, by_language
from spacy_depprobe.weights.languages import HARD_TO_SEGMENT

#: The twin lacks HELD_OUT, and is only for measuring the general pipeline. The fast one has only
#: the languages for which the shipped one may read the encoder.
SHIPPED, TWIN, FAST = "segmenter-multilingual", "segmenter-held-out", "segmenter-fast"
_SETTINGS = Settings(
    parser="segmenter",
    encoder=XLMR,
    revision=XLMR_REVISION,
    layers=(4,),
    normalise=True,
    options={"buckets": 2**18},
)
_RECIPE = replace(_SETTINGS.kind.recipe, batch_size=64, learn_rate=4e-3, beta2=0.95, dropout=0.2)
_EPOCHS = {SHIPPED: 4, TWIN: 1, FAST: 4}
_FAST_OPTIONS = {"buckets": 2**17}
_CODES = {
    SHIPPED: list(TREEBANKS),
    TWIN: [code for code in TREEBANKS if code not in HELD_OUT],
    FAST: list(HARD_TO_SEGMENT),
}
#: Where only a dictionary tells a word with a clitic from an ordinary one.
_WITH_DICTIONARY = ("ar", "es", "gl", "he", "it", "pl", "pt", "tr")
#: Facts that are set after training. Lithuanian's older sentences have spaces inside tokens.
_CORRECTIONS: dict[str, Facts] = {
    "es": {"infinitives": ["ar", "er", "ir", "ír", "rse"]},
    "it": {"infinitives": ["are", "ere", "ire", "rre", "rsi"]},
    "lt": {"spaced": False},
}
#: Factors on the languages' shares of an epoch.
_EMPHASIS = {"en": 1.6, "zh": 1.3, "ja": 1.3, "th": 0.8}


def _settings(name: str) -> Settings:
    """Neither the general pipeline nor a fast one reads the encoder."""
    settings = _SETTINGS if name == SHIPPED else replace(_SETTINGS, layers=())
    return replace(settings, options=_FAST_OPTIONS) if name == FAST else settings


def _given(code: str, own: Sequence[Sentence], english: Sequence[Sentence]) -> Facts:
    """What a language's treebank cannot tell the segmenter."""
    return {
        "abbreviations": abbreviations(code, own, english)._asdict(),
        "dictionary": code if code in _WITH_DICTIONARY else None,
        "lexicon": lexicon(code),
    }


def _untrained(settings: Settings, given: Mapping[str, Facts]) -> ParsingModel:
    """Weights that know only the ``given`` facts of each language."""
    blanks = [Passage((), text="a", token_ends=[1], language=code) for code in given]
    model = ParsingModel.create(settings, blanks, seed=DEFAULT_SEED)
    languages = model.head.spec.survey["languages"]
    languages.pop(GENERAL, None)  # It is made from the others, once they have been surveyed.
    for code, facts in given.items():
        languages[code] |= facts
    return model


def build_segmenter(
    name: str, release: Release, precision: str, work: Path, taught: Sequence[Sentence] = ()
) -> None:
    """Train one into ``work``, unless it is there. ``taught`` is text that a teacher has cut."""
    path = work / f"{name}{weights.SUFFIX}"
    if path.exists():
        return
    data, sources = segmenter_data(release, _CODES[name])
    english = segmenter_data(release, ["en"])[0].train["en"]
    given = {code: _given(code, own, english) for code, own in data.train.items()}
    more = by_language(taught)
    data = replace(data, train={x: [*own, *more.get(x, ())] for x, own in data.train.items()})
    settings = replace(_settings(name), precision=precision)
    learner = Learner(
        settings,
        replace(_RECIPE, epochs=_EPOCHS[name]),
        earlier=partial(_untrained, settings, given),
        encoded_languages=HARD_TO_SEGMENT,
    )
    model = fit(learner, replace(data, emphasis=_EMPHASIS))
    general = abbreviations(GENERAL, (), english)
    model.head.spec.survey["languages"][GENERAL]["abbreviations"] = general._asdict()
    model.about |= {**ABOUT, "treebanks": sources}
    save_weights(model, path, compact=True)
    logging.info("%s: %s", name, model.about["dev_scores"])


def ship_segmenter(name: str, work: Path) -> None:
    model = load_weights(work / f"{name}{weights.SUFFIX}", _settings(name))
    for code, facts in model.head.spec.survey["languages"].items():
        facts |= _CORRECTIONS.get(code, {})
    save_weights(model, weights.FOLDER / f"{name}{weights.SUFFIX}", compact=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="+", type=Path, metavar="ROOT", help="holds the corpora")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--precision", choices=PRECISIONS, default="float32")
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    build_segmenter(SHIPPED, Release(tuple(args.roots)), args.precision, args.work)
    ship_segmenter(SHIPPED, args.work)


if __name__ == "__main__":
    main()
