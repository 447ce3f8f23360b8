"""One model to train, and the cache that lets every study train it only once."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from ..config.registry import head_class
from ..config.settings import AUTO, Settings
from ..encoder.base import BaseEncoder
from ..model import ParsingModel, load_weights, save_weights
from ..model.parsing_model import make_encoder
from ..store.features import FeatureStore
from ..system.cache import run_file
from ..system.code import code_fingerprint
from ..system.errors import DepProbeError
from ..system.files import cache_folder, checksum, digest, read_json, write_json
from ..training import Learner, TrainingData, fit
from ..treebank import Treebank
from .controls import as_control_task
from .plan import Plan

#: Settings of a pipeline that a study does not act on.
UNUSED_SETTINGS = {"weights": AUTO, "upstream": None, "embed_encoder": False, "keep": False}
#: Every other setting is part of a job's key, a new one included. The encoder is there by content.
_NOT_IN_KEY = ("encoder", "revision", "max_sentence_words", *UNUSED_SETTINGS)
JOINT_PARSER = "arcprobe"
Value = TypeVar("Value")


@lru_cache(maxsize=1)
def _open_store(encoder: BaseEncoder, folder: Path) -> FeatureStore:
    """Tasks reach a worker one by one, and this spares each from loading the encoder again."""
    return FeatureStore(encoder)


def store_for(settings: Settings) -> FeatureStore:
    return _open_store(make_encoder(settings), cache_folder())


def checksums(paths: Sequence[Path]) -> list[str | None]:
    return [checksum(path) for path in paths]


@dataclass(frozen=True)
class Job:
    plan: Plan
    treebanks: tuple[Treebank, ...]
    seed: int
    #: Weights that were trained elsewhere, to be used instead.
    saved: Path | None = None
    #: Learn the control task's trees in place of the treebanks' own.
    control: bool = False

    @property
    def files(self) -> list[Path]:
        """What the model is made from."""
        return [self.saved] if self.saved else [f for t in self.treebanks for f in t.train + t.dev]

    @cached_property
    def key(self) -> str:
        """Stands for everything that determines the trained model."""
        settings = self.plan.settings
        code = code_fingerprint(head_class(settings.parser))
        block = {k: value for k, value in settings.to_block().items() if k not in _NOT_IN_KEY}
        if self.saved:
            return digest(code, settings.to_block(), checksums(self.files))
        uses_encoder = settings.kind.layers and settings.layers != ()
        return digest(
            code,
            settings.parser,
            block,
            store_for(settings).encoder.fingerprint if uses_encoder else None,
            asdict(self.plan.training_recipe),
            [(t.name, checksums(t.train), checksums(t.dev)) for t in self.treebanks],
            self.plan.max_sentences,
            self.seed,
            self.control,
        )

    def data(self) -> TrainingData:
        data = TrainingData.from_treebanks(self.treebanks, max_sentences=self.plan.max_sentences)
        return as_control_task(data) if self.control else data

    def model(self) -> ParsingModel:
        """The trained model, from the cache if it is there."""
        settings = self.plan.settings
        if self.saved:
            return load_weights(self.saved, settings)
        store, path = store_for(settings), run_file(self.key, "weights")
        path.parent.mkdir(exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            with suppress(FileNotFoundError, DepProbeError):
                return load_weights(path, settings, encoder=store.encoder)
            learner = Learner(settings, self.plan.training_recipe, self.seed)
            model = fit(learner, self.data(), store=store)
            save_weights(model, path)
        return model


def jobs_by_seed(plan: Plan, *treebanks: Treebank, control: bool = False) -> list[Job]:
    return [Job(plan, treebanks, seed, control=control) for seed in plan.seeds]


def joint_job(plan: Plan, sources: Sequence[Treebank], seed: int) -> Job:
    """One model for all the sources, by which each can be judged where there are no gold trees."""
    return Job(plan.with_parser(JOINT_PARSER), tuple(sources), seed)


def cache_file(*key: object) -> Path:
    return run_file(digest(*key), "scores")


def remembered(key: Sequence[object], compute: Callable[[], Value]) -> Value:
    """``compute()``, which must be JSON, from the cache if it is there."""
    with suppress(FileNotFoundError, DepProbeError):
        return read_json(cache_file(*key))["value"]
    value = compute()
    write_json(cache_file(*key), {"value": value})
    return value
