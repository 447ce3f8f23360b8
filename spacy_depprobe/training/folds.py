"""Cross-validation: each sentence is parsed by a model that did not train on it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model import ParsingModel, VectorSource, predict
from ..model.calibration import Calibration
from ..scoring.metrics import bootstrap, count_correct, interval, percentages, scored_metrics
from ..system.errors import DepProbeError, logger
from ..treebank.sentence import Sentence, Words
from .checkpoints import Checkpoints
from .data import TrainingData
from .fitting import Learner, Scores, fit, stored_vectors


def distinct_sentences(data: TrainingData) -> list[Words]:
    return list(dict.fromkeys(s.words for s in data.sentences if s.has_heads))


def split_into_folds(
    data: TrainingData, count: int, *, seed: int, language: str | None = None
) -> list[TrainingData]:
    """Each fold has a share of the training sentences as its dev data. Copies go together.

    Given a ``language``, those in others are never held out.
    """
    distinct = distinct_sentences(data.only(language) if language else data)
    if not 2 <= count <= len(distinct):
        raise DepProbeError(
            f"Cannot make {count} folds: there must be at least 2, and at most as many as there "
            f"are different annotated sentences, which is {len(distinct)}"
        )
    random.Random(seed).shuffle(distinct)
    fold_of = {words: index % count for index, words in enumerate(distinct)}
    folds = []
    for fold in range(count):
        train = {
            n: [s for s in own if fold_of.get(s.words) != fold] for n, own in data.train.items()
        }
        dev = [sentence for sentence in data.sentences if fold_of.get(sentence.words) == fold]
        folds.append(replace(data, train=train, dev=dev))
    return folds


def held_out_models(
    learner: Learner, folds: Sequence[TrainingData], checkpoints: Checkpoints | None = None
) -> Iterator[tuple[ParsingModel, Sequence[Sentence], VectorSource]]:
    """For each fold: an uncalibrated model, its dev sentences, and their vectors.

    Training never sees the dev sentences, so they do not even decide when it stops.
    """
    for number, fold in enumerate(folds, start=1):
        logger.info("Training %s: fold %d of %d.", learner.settings.parser, number, len(folds))
        model = fit(replace(learner, is_trial=True), replace(fold, dev=[]), checkpoints=checkpoints)
        model.calibration = Calibration()
        if number == 1 and (seen := _seen_earlier(model).intersection(fold.train)):
            logger.warning(
                "The starting weights were trained on %s, so its sentences are not truly held "
                "out: start from weights that never saw it.",
                ", ".join(sorted(seen)),
            )
        yield model, fold.dev, stored_vectors(model, (sentence.words for sentence in fold.dev))


def _seen_earlier(model: ParsingModel) -> set[str]:
    """The treebanks behind the weights that a model was continued from."""
    seen, about = set[str](), model.about
    while about := about.get("continued_from", {}):
        seen.update(about.get("treebanks", ()))
    return seen


def held_out_parses(
    learner: Learner, folds: Sequence[TrainingData], checkpoints: Checkpoints
) -> tuple[list[Sentence], list[Sentence]]:
    """All the folds' dev sentences, and their parses."""
    gold, parses = list[Sentence](), list[Sentence]()
    for model, sentences, vectors in held_out_models(learner, folds, checkpoints):
        gold += sentences
        parses += predict([model], sentences, vectors)[0]
    return gold, parses


def scores_with_intervals(
    gold: list[Sentence], parses: list[Sentence], keep_subtypes: bool
) -> Scores:
    """Each score, with its 95% interval over sentences as ``NAME_low`` and ``NAME_high``."""
    given, found = ([sentence.tree for sentence in side] for side in (gold, parses))
    counts = count_correct(given, found, keep_subtypes=keep_subtypes)
    scores = Scores()
    for name in scored_metrics(counts):
        low, high = interval(bootstrap([counts], metric=name)[0])
        scores |= {name: percentages(counts)[name], f"{name}_low": low, f"{name}_high": high}
    return scores


def fit_with_folds(
    learner: Learner, data: TrainingData, count: int, language: str, checkpoints: Checkpoints
) -> ParsingModel:
    """A model of all the data, with the scores and calibration that cross-validation gives."""
    folds = split_into_folds(data, count, seed=learner.seed, language=language)
    gold, parses = held_out_parses(learner, folds, checkpoints)
    logger.info("Training %s on all the sentences.", learner.settings.parser)
    model = fit(learner, data, checkpoints=checkpoints)
    subtypes = model.head.spec.keep_subtypes
    model.calibration = Calibration.fit(gold, parses, keep_subtypes=subtypes)
    model.about |= {"folds": count, "dev_scores": scores_with_intervals(gold, parses, subtypes)}
    return model
