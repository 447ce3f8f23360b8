"""The schedule of ``depprobe train``, followed under ``spacy train``."""

import sys
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry, resolve_dot_names
from thinc.api import Optimizer

from ..config.recipes import Schedule
from ..training.fitting import record_training
from ..treebank.sentence import Words
from .segmentation import segment

if TYPE_CHECKING:
    from .component import DependencyProbe

_RECORDED = ("dropout", "max_epochs", "max_steps", "batcher", "optimizer", "before_update")


class TrainingRun:
    """spaCy gives a callback no optimizer and a component no step. The two meet here."""

    def __init__(
        self, nlp: Language, component: "DependencyProbe", schedule: str, steps: int
    ) -> None:
        self._nlp, self._component = nlp, component
        self._config = nlp.config.interpolate()
        training = self._config["training"]
        limits = [n for n in (steps, training["max_steps"]) if isinstance(n, int) and n > 0]
        # Steps count from 0 up to and including the limit.
        self.schedule = Schedule(schedule, min(limits) + 1 if limits else 0)
        self.progress = {"step": 0, "epoch": 0}
        self.dev_loss: float | None = None
        self._every = registry.resolve({"every": training["eval_frequency"]})["every"]
        self._earlier = component.parsing_model.about

    def finish_update(self, optimizer: Optimizer) -> None:
        """Take the step. If spaCy is about to evaluate and save, get the model ready for that."""
        step, model = self.progress["step"], self._component.parsing_model
        model.finish_update(optimizer, self.schedule.rate(step))
        if step % self._every:
            return
        self.dev_loss = self._component.calibrate(self._dev)
        if self.schedule.watches_dev:
            self.schedule.record(self.dev_loss)
        elif step <= self.schedule.steps // 2:
            self.schedule.midway_loss = self.dev_loss
            if not step and not self._earlier:
                self.schedule.first_loss = self.dev_loss
        if step < self.schedule.steps <= step + self._every and model.head.count_parameters():
            self.schedule.warn_if_unfinished(self._component.name, self.dev_loss)
        training = self._config["training"]
        record_training(
            model,
            self._earlier,
            seed=training["seed"] or 0,
            epochs=self.progress["epoch"] + 1 if step else 0,
            training={name: training[name] for name in _RECORDED},
        )

    def is_dev(self, sentences: Sequence[Words]) -> bool:
        """spaCy parses the dev data at each evaluation, so its vectors are worth storing."""
        return self._dev_words.issuperset(sentences)

    @cached_property
    def _dev_words(self) -> set[Words]:
        segments = (segment(each.predicted, max_words=sys.maxsize) for each in self._dev)
        return {found.forms for of_doc in segments for found in of_doc}

    @cached_property
    def _dev(self) -> list[Example]:
        corpus = resolve_dot_names(self._config, [self._config["training"]["dev_corpus"]])[0]
        return list(corpus(self._nlp))
