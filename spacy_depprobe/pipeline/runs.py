"""The schedule of ``depprobe train``, followed under ``spacy train``.

spaCy gives a callback no optimizer, and a component no step. So the callback owns a run for each
component, and the component looks its run up. When training ends, the runs go with the callback.
"""

from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry, resolve_dot_names
from thinc.api import Optimizer

from ..config.recipes import Schedule
from ..training.fitting import record_training

_RECORDED = ("dropout", "max_epochs", "max_steps", "batcher", "optimizer", "before_update")
_RUNS: WeakValueDictionary[int, "Run"] = WeakValueDictionary()


def run_of(component: object) -> "Run | None":
    return _RUNS.get(id(component))


class Run:
    def __init__(self, nlp: Language, component: Any, schedule: str, steps: int) -> None:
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
        _RUNS[id(component)] = self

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

    @cached_property
    def _dev(self) -> list[Example]:
        corpus = resolve_dot_names(self._config, [self._config["training"]["dev_corpus"]])[0]
        return list(corpus(self._nlp))
