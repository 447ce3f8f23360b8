"""One model to train, and the cache that lets every study train it only once."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..config.registry import head_class
from ..config.settings import Settings
from ..model import ParsingModel, VectorSource, load_weights, save_weights
from ..model.evaluation import Evaluation, evaluate_models
from ..model.parsing_model import make_encoder
from ..store.features import FeatureStore
from ..system.cache import run_file
from ..system.code import code_fingerprint
from ..system.errors import DepProbeError
from ..system.files import cache_folder, checksum, digest, read_json, write_json
from ..training import Learner, TrainingData, fit
from ..treebank import Treebank
from ..treebank.sentence import Sentence, Words
from .controls import as_control_task
from .plan import Plan

#: Every other setting is part of a job's key, a new one included. The encoder is there by content.
_NOT_IN_KEY = (
    "encoder",
    "revision",
    "max_sentence_words",
    "weights",
    "embed_encoder",
    "upstream",
    "keep",
)
_open_store: dict[tuple[Any, ...], FeatureStore] = {}


def store_for(settings: Settings) -> FeatureStore:
    """This process's store for an encoder. Only the latest is kept, with its loaded weights."""
    encoder = make_encoder(settings)
    key = (encoder, cache_folder())
    if key not in _open_store:
        _open_store.clear()
        _open_store[key] = FeatureStore(encoder)
    return _open_store[key]


def content_of(paths: Sequence[Path]) -> list[str | None]:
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

    def key(self) -> str:
        """Stands for everything that determines the trained model."""
        settings = self.plan.settings
        code = code_fingerprint(head_class(settings.parser))
        block = {k: value for k, value in settings.to_block().items() if k not in _NOT_IN_KEY}
        if self.saved:
            return digest(code, settings.to_block(), content_of(self.files))
        uses_encoder = settings.kind.layers and settings.layers != ()
        return digest(
            code,
            settings.parser,
            block,
            store_for(settings).encoder.fingerprint if uses_encoder else None,
            asdict(self.plan.training_recipe),
            [(t.name, content_of(t.train), content_of(t.dev)) for t in self.treebanks],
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
        store, path = store_for(settings), run_file(self.key(), "weights")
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


def encode_layers(job: Job, layers: Sequence[int]) -> None:
    """The task that stores a job's sentences at many layers, in one pass of the encoder."""
    data = job.data()
    words = (sentence.words for sentence in (*data.sentences, *data.dev))
    store_for(job.plan.settings).require(words, sorted(set(layers)))


def dev_scores(job: Job) -> dict[str, float]:
    """The task that trains a job."""
    return dict(remembered([job.key(), "dev"], lambda: job.model().about.get("dev_scores", {})))


def recall(key: Sequence[Any]) -> Any:
    """What was kept under ``key``, or None."""
    with suppress(FileNotFoundError, DepProbeError):
        return read_json(run_file(digest(*key), "scores"))["value"]
    return None


def keep(key: Sequence[Any], value: Any) -> Any:
    write_json(run_file(digest(*key), "scores"), {"value": value})
    return value


def remembered(key: Sequence[Any], compute: Callable[[], Any]) -> Any:
    value = recall(key)
    return keep(key, compute()) if value is None else value


def vectors_for(
    models: Sequence[ParsingModel], settings: Settings, text: Iterable[Words]
) -> VectorSource:
    """Where models that share an encoder get the vectors of ``text`` from."""
    encoder = models[0].encoder
    if models[0].fine_tunes:
        return encoder
    shared = store_for(settings)
    store = shared if shared.encoder is encoder else FeatureStore(encoder)
    layers = sorted({layer for model in models for layer in model.layers})
    store.require(text, layers)
    return store


def evaluate_jobs(
    jobs: Sequence[Job], gold: Sequence[Sentence], *, keep_parses: Container[int] = ()
) -> Iterator[Evaluation]:
    """Each job's model on the same sentences, whose vectors are read once for all."""
    if not jobs:
        return
    settings = jobs[0].plan.settings
    # A fine-tuned encoder gives vectors of its own, and is too large to hold many of.
    alone = settings.to_block().get("fine_tune")
    for group in [[job] for job in jobs] if alone else [jobs]:
        models = [job.model() for job in group]
        if len({model.record for model in models}) > 1 and group[0].saved:
            raise DepProbeError("The saved models do not all have the same encoder")
        source = vectors_for(models, settings, (sentence.words for sentence in gold))
        yield from evaluate_models(models, gold, source, keep_parses=keep_parses)
