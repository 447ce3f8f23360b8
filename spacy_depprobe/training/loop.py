"""The training loop: epochs of batches, each a gradient and a step."""

import hashlib
import math
from dataclasses import asdict

import numpy
import torch
from thinc.api import Adam

from ..config.outputs import WORD_OUTPUTS
from ..config.recipes import Recipe, Schedule, batches_per_epoch, epoch_batches
from ..heads import Dropout
from ..model import ParsingModel, VectorSource
from ..system.errors import DepProbeError
from ..system.progress import progress_bar
from ..treebank.sentence import Sentence
from .checkpoints import Checkpoints, TrainingState, model_fingerprint
from .data import TrainingData


def run_epochs(
    model: ParsingModel,
    data: TrainingData,
    vectors: VectorSource,
    recipe: Recipe,
    *,
    seed: int,
    checkpoints: Checkpoints,
) -> TrainingState:
    """Train ``model`` in place, from the last checkpoint if the same run was stopped.

    Only one batch's vectors are in memory at a time.
    """
    per_epoch = batches_per_epoch(
        sum(data.quotas()), batch_size=recipe.batch_size, min_batches=recipe.min_batches
    )
    optimizer = Adam(
        recipe.learn_rate,
        L2=recipe.weight_decay,
        beta2=recipe.beta2,
        grad_clip=recipe.grad_clip,
        use_averages=False,
    )
    path = checkpoints.path(model_fingerprint(model), _data_fingerprint(data), asdict(recipe), seed)
    steps = recipe.epochs * per_epoch
    state = TrainingState(model, optimizer, Schedule(recipe.schedule, steps), path)
    state.resume()
    schedule = state.schedule

    with progress_bar(f"Training {model.head.name}", total=steps, unit=" batches") as bar:
        bar.update(state.epoch * per_epoch + state.batch)
        while state.epoch < recipe.epochs and schedule.stale_epochs < recipe.patience:
            if data.dev and not schedule.watches_dev and not state.batch:
                # These two losses show at the end whether the run was too short.
                if state.epoch == 0 and not model.about:
                    schedule.first_loss = model.loss(data.dev, vectors)
                if state.epoch == recipe.epochs // 2:
                    schedule.midway_loss = model.loss(data.dev, vectors)

            for batch in _remaining_batches(state, data, recipe, seed):
                loss = model.learn(batch, vectors, Dropout(recipe.dropout, state.rng))
                if not math.isfinite(loss):
                    raise DepProbeError(
                        f"Training diverged in epoch {state.epoch + 1}: lower learn_rate"
                    )
                model.finish_update(optimizer, schedule.rate(state.epoch * per_epoch + state.batch))
                state.batch += 1
                state.save_if_due()
                bar.update()

            state.epoch, state.batch = state.epoch + 1, 0
            watched = data.dev or data.sentences
            if schedule.watches_dev and schedule.record(model.loss(watched, vectors)):
                state.remember_best()
    state.return_to_best()
    return state


def _remaining_batches(
    state: TrainingState, data: TrainingData, recipe: Recipe, seed: int
) -> list[list[Sentence]]:
    """Each epoch has random numbers of its own, so a resumed run draws the same batches."""
    rng = numpy.random.default_rng([seed, state.epoch])
    encoder_seed = int(rng.integers(2**31)) if state.model.fine_tunes else None
    sizes = {"batch_size": recipe.batch_size, "min_batches": recipe.min_batches}
    batches = list(epoch_batches(data.draw_epoch(rng), rng=rng, **sizes))
    if not state.batch:  # Otherwise the checkpoint has restored both generators.
        state.rng = rng
        if encoder_seed is not None:
            torch.manual_seed(encoder_seed)
    return batches[state.batch :]


def _data_fingerprint(data: TrainingData) -> str:
    content = hashlib.sha256(repr(data.quotas()).encode())
    for sentences in (*data.train.values(), data.dev):
        for sentence in sentences:
            columns = [getattr(sentence, output.field) for output in WORD_OUTPUTS]
            content.update(repr((sentence, columns, sentence.language)).encode())
        content.update(b"\n")
    return content.hexdigest()
