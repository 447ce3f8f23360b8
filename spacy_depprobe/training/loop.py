"""The training loop of ``depprobe train`` and of the studies."""

import hashlib
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy
import torch
from thinc.api import Adam

from ..config.recipes import Recipe, Schedule, batches_per_epoch, epoch_batches
from ..heads import Dropout, Head
from ..model import ParsingModel, VectorSource
from ..model.evaluation import dev_scores
from ..store.features import FeatureStore
from ..system.cache import run_file
from ..system.code import code_fingerprint
from ..system.errors import DepProbeError
from ..system.files import digest
from ..system.progress import progress_bar
from ..treebank import Treebank
from ..treebank.sentence import Sentence
from .partial import report_annotation, require_whole_trees, teaches
from .state import RunState


@dataclass(frozen=True)
class TrainingData:
    """Training sentences by treebank, and development sentences from all of them."""

    train: Mapping[str, Sequence[Sentence]]
    dev: Sequence[Sentence]
    #: A factor on some treebanks' shares of an epoch.
    emphasis: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def from_treebanks(
        cls,
        treebanks: Sequence[Treebank],
        *,
        max_sentences: int | None = None,
        hold_out: bool = True,
    ) -> "TrainingData":
        """``max_sentences`` takes a fixed random sample of each treebank's training data.

        Without ``hold_out``, dev files are training data too, and there are no dev sentences.
        """
        train: dict[str, Sequence[Sentence]] = {}
        dev: list[Sentence] = []
        for number, treebank in enumerate(treebanks, start=1):
            name = f"{treebank.name} ({number})" if treebank.name in train else treebank.name
            own, own_dev = treebank.training_data(hold_out=hold_out)
            if max_sentences is not None and max_sentences < len(own):
                own = random.Random(0).sample(own, len(own))[:max_sentences]
            train[name] = own
            dev += own_dev
        return cls(train, dev)

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for treebank in self.train.values() for sentence in treebank]

    def usable_by(self, head: Head) -> "TrainingData":
        """Less the sentences that have nothing for ``head`` to learn."""
        require_whole_trees(head, [*self.sentences, *self.dev])
        train = {name: [s for s in own if teaches(head, s)] for name, own in self.train.items()}
        if not any(train.values()):
            raise DepProbeError(f"No training sentence has anything for {head.name} to learn")
        dev = [sentence for sentence in self.dev if teaches(head, sentence)]
        return replace(self, train={name: own for name, own in train.items() if own}, dev=dev)

    def in_language(self, code: str) -> "TrainingData":
        """The same sentences, all taken to be of one language."""
        train = {k: [replace(s, language=code) for s in own] for k, own in self.train.items()}
        return replace(self, train=train, dev=[replace(s, language=code) for s in self.dev])

    def quotas(self) -> list[int]:
        """Sentences an epoch takes from each treebank: its share of words goes as √size."""
        sizes = {name: sum(map(len, treebank)) for name, treebank in self.train.items()}
        shares = {name: self.emphasis.get(name, 1) * math.sqrt(n) for name, n in sizes.items()}
        per_share = sum(sizes.values()) / sum(shares.values())
        return [
            max(1, round(len(treebank) * per_share * shares[name] / sizes[name]))
            for name, treebank in self.train.items()
        ]

    def draw_epoch(self, rng: numpy.random.Generator) -> list[Sentence]:
        return [
            treebank[index]
            for treebank, quota in zip(self.train.values(), self.quotas(), strict=True)
            for index in numpy.resize(rng.permutation(len(treebank)), quota).tolist()
        ]


def _run_name(model: ParsingModel, data: TrainingData, recipe: Recipe, seed: int) -> str:
    content = hashlib.sha256()
    for sentences in (*data.train.values(), data.dev):
        for sentence in sentences:
            content.update(repr((sentence, sentence.language)).encode())
        content.update(b"\n")
    content.update(repr(data.quotas()).encode())
    for weight in model.head.get_weights().values():
        content.update(weight.tobytes())
    encoder = model.encoder.fingerprint if model.layers else None
    code = code_fingerprint(type(model.head))
    return digest(code, content.hexdigest(), encoder, vars(model.head.spec), asdict(recipe), seed)


def _train_epoch(
    state: RunState, data: TrainingData, recipe: Recipe, source: VectorSource, seed: int, bar: Any
) -> None:
    # Each epoch has its own random numbers, so a resumed run draws what an unbroken one would.
    rng = numpy.random.default_rng([seed, state.epoch])
    if state.model.fine_tunes:
        torch.manual_seed(int(rng.integers(2**31)))
    sizes = {"batch_size": recipe.batch_size, "min_batches": recipe.min_batches}
    batches = list(epoch_batches(data.draw_epoch(rng), rng=rng, **sizes))
    for step, batch in enumerate(batches, start=state.epoch * len(batches)):
        loss = state.model.learn(batch, source, Dropout(recipe.dropout, rng))
        if not math.isfinite(loss):
            raise DepProbeError(f"Training diverged in epoch {state.epoch + 1}: lower learn_rate")
        state.model.finish_update(state.optimizer, state.schedule.rate(step))
        bar.update()


def record_training(model: ParsingModel, earlier: Mapping[str, Any], **facts: Any) -> None:
    """Say what made the weights. Those adapted from ``earlier`` ones stay under their licence."""
    kept = {"licence": earlier["licence"]} if "licence" in earlier else {}
    model.about = {**facts, **kept, **({"continued_from": earlier} if earlier else {})}


def train(
    model: ParsingModel,
    data: TrainingData,
    recipe: Recipe,
    *,
    seed: int,
    store: FeatureStore | None = None,
) -> dict[str, float]:
    """Train and calibrate ``model``, and return its dev scores. An interrupted run resumes.

    With no dev sentences it is neither calibrated nor scored, and a plateau is in training loss.
    """
    report_annotation(model.head, data.sentences)
    data = data.usable_by(model.head)
    source: VectorSource = model.encoder
    if not model.fine_tunes:
        source = store = store or FeatureStore(model.encoder)
        store.require((s.words for s in (*data.sentences, *data.dev) if s.words), model.layers)
    model.measure_layers([sentence.words for sentence in data.sentences], source)
    optimizer = Adam(
        recipe.learn_rate,
        L2=recipe.weight_decay,
        beta2=recipe.beta2,
        grad_clip=recipe.grad_clip,
        use_averages=False,
    )
    per_epoch = batches_per_epoch(
        sum(data.quotas()), batch_size=recipe.batch_size, min_batches=recipe.min_batches
    )
    checkpoint = run_file(_run_name(model, data, recipe, seed), "checkpoint")
    schedule = Schedule(recipe.schedule, recipe.epochs * per_epoch)
    state = RunState(model, optimizer, checkpoint, schedule)
    state.resume()
    watched = data.dev or data.sentences
    if data.dev and not (state.epoch or model.about or schedule.watches_dev):
        schedule.first_loss = model.loss(data.dev, source)
    with progress_bar(f"Training {model.head.name}", total=schedule.steps, unit=" batches") as bar:
        bar.update(state.epoch * per_epoch)
        while state.epoch < recipe.epochs and state.schedule.stale_epochs < recipe.patience:
            if state.epoch == recipe.epochs // 2 and data.dev and not schedule.watches_dev:
                state.schedule.midway_loss = model.loss(data.dev, source)
            _train_epoch(state, data, recipe, source, seed, bar)
            state.epoch += 1
            if schedule.watches_dev and state.schedule.record(model.loss(watched, source)):
                state.remember_best()
            state.save_if_due()
    state.return_to_best()
    scores, is_unfinished = {}, False
    if data.dev and model.head.count_parameters():
        final_loss = model.loss(data.dev, source)
        is_unfinished = state.schedule.warn_if_unfinished(model.head.name, final_loss)
    if data.dev:
        model.calibrate(data.dev, source)
        scores = dev_scores(model, data.dev, source)
    record_training(
        model,
        model.about,
        treebanks={name: len(sentences) for name, sentences in data.train.items()},
        seed=seed,
        epochs=state.epoch,
        recipe=asdict(recipe),
        still_improving=is_unfinished,
        dev_scores=scores,
    )
    state.path.unlink(missing_ok=True)
    return scores
