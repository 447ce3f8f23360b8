"""Cross-validation: each sentence is parsed by a model that did not train on it."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..config.recipes import Recipe
from ..model import ParsingModel, VectorSource, predict
from ..model.calibration import Calibration
from ..scoring.metrics import bootstrap, count_correct, interval, percentages, scored_metrics
from ..store.features import FeatureStore
from ..system.errors import DepProbeError, logger
from ..treebank.sentence import Sentence
from .loop import TrainingData, train


@dataclass(frozen=True)
class Learner:
    """A way to train a parser, again and again."""

    #: For messages.
    name: str
    #: Gives an untrained model that has all the labels of some sentences.
    create: Callable[[Sequence[Sentence]], ParsingModel]
    recipe: Recipe


def split_into_folds(data: TrainingData, folds: int, *, seed: int) -> list[TrainingData]:
    """Each fold has a share of the training sentences as its dev data. Copies go together."""
    distinct = list(dict.fromkeys(s.words for s in data.sentences if s.has_heads))
    if not 2 <= folds <= len(distinct):
        raise DepProbeError(
            f"Cannot make {folds} folds: there must be at least 2, and at most as many as there "
            f"are different annotated sentences, which is {len(distinct)}"
        )
    random.Random(seed).shuffle(distinct)
    fold_of = {words: place % folds for place, words in enumerate(distinct)}
    return [
        TrainingData(
            {n: [s for s in own if fold_of.get(s.words) != fold] for n, own in data.train.items()},
            [sentence for sentence in data.sentences if fold_of.get(sentence.words) == fold],
        )
        for fold in range(folds)
    ]


def _trained_on(about: Mapping[str, Any]) -> set[str]:
    earlier = about.get("continued_from")
    return set(about.get("treebanks", ())) | (_trained_on(earlier) if earlier else set())


def held_out_models(
    learner: Learner, splits: Sequence[TrainingData], *, seed: int
) -> Iterator[tuple[ParsingModel, Sequence[Sentence], VectorSource]]:
    """For each split: an uncalibrated model, its dev sentences, and their vectors.

    Training never sees the dev sentences, so they do not even decide when it stops.
    """
    store = None
    for number, split in enumerate(splits, start=1):
        logger.info("Training %s: %d of %d.", learner.name, number, len(splits))
        model = learner.create(split.sentences)
        if seen := _trained_on(model.about).intersection(split.train):
            logger.warning(
                "The starting weights were trained on %s, so its sentences are not truly held "
                "out: start from weights that never saw it.",
                ", ".join(sorted(seen)),
            )
        store = store or FeatureStore(model.encoder)
        train(model, TrainingData(split.train, []), learner.recipe, seed=seed, store=store)
        model.calibration = Calibration()
        yield model, split.dev, model.encoder if model.fine_tunes else store


@dataclass(frozen=True)
class HeldOut:
    """Sentences, and their parses by models that did not train on them."""

    gold: list[Sentence]
    parses: list[Sentence]
    keep_subtypes: bool

    @classmethod
    def of(cls, learner: Learner, splits: Sequence[TrainingData], *, seed: int) -> "HeldOut":
        gold, parses = list[Sentence](), list[Sentence]()
        for model, sentences, source in held_out_models(learner, splits, seed=seed):
            gold += sentences
            parses += predict([model], sentences, source)[0]
        return cls(gold, parses, model.head.spec.keep_subtypes)

    def scores(self, *, keep_subtypes: bool | None = None) -> dict[str, float]:
        """Each score, with its 95% interval over sentences as ``NAME_low`` and ``NAME_high``."""
        gold, parses = ([s.tree for s in side] for side in (self.gold, self.parses))
        whole = self.keep_subtypes if keep_subtypes is None else keep_subtypes
        counts, scores = count_correct(gold, parses, keep_subtypes=whole), dict[str, float]()
        for name in scored_metrics(counts):
            low, high = interval(bootstrap([counts], metric=name)[0])
            scores |= {name: percentages(counts)[name], f"{name}_low": low, f"{name}_high": high}
        return scores

    def calibration(self) -> Calibration:
        gold = [sentence.tree for sentence in self.gold]
        return Calibration.fit(gold, self.parses, keep_subtypes=self.keep_subtypes)


def train_with_folds(
    learner: Learner, data: TrainingData, folds: int, *, seed: int
) -> ParsingModel:
    """A model of all the data, with the scores and calibration that cross-validation gives."""
    held_out = HeldOut.of(learner, split_into_folds(data, folds, seed=seed), seed=seed)
    logger.info("Training %s on all the sentences.", learner.name)
    model = learner.create(data.sentences)
    train(model, data, learner.recipe, seed=seed)
    model.calibration = held_out.calibration()
    model.about |= {"folds": folds, "dev_scores": held_out.scores()}
    return model
