"""Heads that are torch modules. thinc still holds their weights, and the modules share them."""

import numpy
import torch
from numpy.typing import NDArray
from thinc.api import Optimizer, torch2xp
from torch import Tensor, nn

from ..config.recipes import Recipe
from ..runtime.tensors import seeded, to_tensor
from ..system.device import torch_device
from ..system.resources import manage_threads
from ..treebank.sentence import Sentence
from .base import Backprop, Head, HeadSpec, LoadedWeights, Weights
from .batch import Batch, Dropout, Ints

NEURAL_RECIPE = Recipe(
    epochs=20,
    batch_size=64,
    min_batches=30,
    learn_rate=3e-3,
    beta2=0.9,
    grad_clip=5.0,
    dropout=0.3,
    schedule="one_cycle",
)
#: Trained weights need a nudge, and would forget under the whole recipe.
ADAPTING = {"epochs": 6, "min_batches": 20, "learn_rate": 5e-4}
_GENERAL_SHARE = 0.1
#: A row that is seldom read then moves by about 7 times the learning rate, as it does under Adam.
_ROW_MEMORY = 0.98
#: A table with more rows than this takes longer to update whole than a batch takes to learn.
_MANY_ROWS = 2**16


def zero_table(rows: int, width: int) -> nn.Parameter:
    """It takes no memory, since the head's real weights are about to replace it."""
    return nn.Parameter(torch.zeros(1).expand(rows, width))


class NeuralHead(Head, nn.Module):
    """``vectors`` is a ``[words, width]`` tensor, or None for a head that reads no layers."""

    inputs = ("encoder",)
    #: Whether training multiplies in bfloat16. The weights stay in float32.
    mixed_precision = False
    dropout_rate = 0.0

    def __init__(self, spec: HeadSpec) -> None:
        nn.Module.__init__(self)
        super().__init__(spec)
        self.device = torch_device()
        manage_threads()

    def build(self) -> None:
        """Make the layers. Their weights are stored under their names."""
        raise NotImplementedError

    def loss(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        raise NotImplementedError

    def fill(self, batch: Batch, vectors: Tensor | None) -> list[Sentence]:
        raise NotImplementedError

    def assign_layers(self) -> dict[str, tuple[int, ...]]:
        return super().assign_layers() if self.spec.layers else {}

    def initial_weights(self, rng: numpy.random.Generator) -> Weights:
        with seeded(rng, self.device):
            self.build()
        weights = {name: value.detach().numpy() for name, value in self.named_parameters()}
        self.to(self.device).eval()
        return weights

    def learn(self, batch: Batch, dropout: Dropout | None) -> float:
        vectors, backprop = self._begin(batch, dropout)
        if dropout is None:
            with torch.no_grad():
                return float(self.loss(batch, vectors))
        with (
            seeded(dropout.rng, self.device),
            torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed_precision),
        ):
            loss = self.loss(batch, vectors)
        torch.autograd.backward(loss)
        for name, weight in self.named_parameters():
            if weight.grad is not None and not weight.grad.is_sparse:
                self.inc_grad(name, torch2xp(weight.grad))
                weight.grad = None
        if backprop is not None and vectors is not None and vectors.grad is not None:
            backprop(torch2xp(vectors.grad))
        return float(loss.detach())

    def update_rows(self, optimizer: Optimizer, scale: float) -> None:
        """RMSProp with one variance for each row, which leaves the rows that were not read."""
        for name, weight in self.named_parameters():
            if weight.grad is None:
                continue
            gradient, weight.grad = weight.grad.coalesce(), None
            [rows], values, key = gradient.indices(), gradient.values(), (self.holder.id, name)
            if key not in optimizer.mom2:
                optimizer.mom2[key] = self.ops.alloc1f(len(weight))
            optimizer.nr_update[key] += 1
            variance = self.tensor(optimizer.mom2[key]).mul_(_ROW_MEMORY)
            variance.index_add_(0, rows, values.square().mean(dim=1), alpha=1 - _ROW_MEMORY)
            spread = (variance[rows] / (1 - _ROW_MEMORY ** optimizer.nr_update[key])).sqrt()
            steps = values.mul_(-scale * optimizer.learn_rate / (spread[:, None] + optimizer.eps))
            self.tensor(self.get_param(name)).index_add_(0, rows, steps)

    def predict(self, batch: Batch) -> list[Sentence]:
        vectors, _ = self._begin(batch, None)
        with torch.inference_mode():
            return self.fill(batch, vectors)

    def tensor(self, array: NDArray[numpy.generic]) -> Tensor:
        return to_tensor(array, self.device)

    def drop(self, values: Tensor) -> Tensor:
        """On the CPU each random number serves four values, since drawing them is slow."""
        if not (rate := self.dropout_rate):
            return values
        if not values.is_cpu:
            return nn.functional.dropout(values, rate)
        draws = torch.empty(values.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        chances = draws.view(torch.int16)[: values.numel()].view(values.shape)
        return values * (chances >= int((rate - 0.5) * 2**16)).to(values.dtype) / (1 - rate)

    def hidden(self, layer: nn.Linear, values: Tensor) -> Tensor:
        return self.drop(nn.functional.leaky_relu(layer(values), 0.1))

    def rows_of(self, values: Tensor, rows: Ints) -> Tensor:
        """Unlike indexing, this adds up the gradients of repeated rows in a fixed order."""
        return nn.functional.embedding(self.tensor(rows), values)

    def summed_rows(self, table: Tensor, rows: Ints, weights: Tensor | None) -> Tensor:
        """``[items, features]`` rows give ``[items, width]``."""
        if self.training and len(table) > _MANY_ROWS:
            # Each row is taken once, which halves the time that its sparse gradient takes.
            used, places = (
                numpy.flatnonzero(numpy.bincount(rows.ravel())),
                numpy.empty(len(table), int),
            )
            places[used] = numpy.arange(len(used))
            table, rows = (
                nn.functional.embedding(self.tensor(used), table, sparse=True),
                places[rows],
            )
        return nn.functional.embedding_bag(
            self.tensor(rows), table, mode="sum", per_sample_weights=weights
        )

    def summed_loss(self, scores: Tensor, targets: Ints) -> Tensor:
        """Cross-entropy. A target of -1 adds nothing."""
        gold = self.tensor(targets)
        return nn.functional.cross_entropy(scores, gold, ignore_index=-1, reduction="sum")

    def some_hidden(self, languages: Ints) -> Ints:
        """In training on several languages, some are hidden, to teach what serves any other."""
        if not self.training or len(self.spec.survey["languages"]) == 1:
            return languages
        return languages * (torch.rand(len(languages)) >= _GENERAL_SHARE).numpy()

    def load_weights(self, loaded: LoadedWeights) -> None:
        super().load_weights(loaded)
        self._take_up_weights()

    def _take_up_weights(self) -> None:
        for name, weight in self.named_parameters():
            held = self.tensor(self.get_param(name))
            if weight.is_cuda:
                weight.data.copy_(held)  # cuDNN wants an LSTM's weights in one buffer.
            elif weight.data_ptr() != held.data_ptr():
                weight.data = held

    def _begin(
        self, batch: Batch, dropout: Dropout | None
    ) -> tuple[Tensor | None, Backprop | None]:
        """Take up thinc's weights, and read the batch's vectors."""
        if self.training != (dropout is not None):
            self.train(dropout is not None)
        self.dropout_rate = dropout.rate if dropout else 0.0
        if not self.loaded:
            self._take_up_weights()
        if not (self.spec.layers and batch.size):
            return None, None
        array, backprop = self.read(batch, "encoder", dropout)
        return self.tensor(array).requires_grad_(backprop is not None), backprop
