"""Heads whose gradients come from torch. thinc still holds their weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

import numpy

from ..config.recipes import Recipe
from ..treebank.sentence import Sentence
from .base import Backprop, Head, Weights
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
#: torch has one random generator for all threads.
_SEEDING = RLock()


@contextmanager
def _seeded(rng: numpy.random.Generator, device: Any) -> Iterator[None]:
    import torch

    with _SEEDING, torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.manual_seed(int(rng.integers(2**31)))
        yield


class NeuralHead(Head):
    """``vectors`` is a ``[words, width]`` tensor, or None for a head that reads no layers."""

    inputs = ("encoder",)
    #: Whether training multiplies in bfloat16. The weights stay in float32.
    mixed_precision = False
    _network: Any = None

    def build(self) -> Any:
        """A new :class:`~.networks.base.Network`."""
        raise NotImplementedError

    def loss(self, network: Any, batch: Batch, vectors: Any) -> Any:
        raise NotImplementedError

    def fill(self, network: Any, batch: Batch, vectors: Any) -> list[Sentence]:
        raise NotImplementedError

    def assign_layers(self) -> dict[str, tuple[int, ...]]:
        return super().assign_layers() if self.spec.layers else {}

    def initial_weights(self, rng: numpy.random.Generator) -> Weights:
        from ..system.device import torch_device

        with _seeded(rng, torch_device()):
            network = self.build()
        weights = {name: value.detach().numpy() for name, value in network.named_parameters()}
        self._network = network.to(torch_device())
        return weights

    def learn(self, batch: Batch, dropout: Dropout | None) -> float:
        import torch
        from thinc.api import torch2xp, xp2torch

        network = self._loaded_network(dropout)
        array, backprop = self._read_any(batch, dropout)
        vectors = None if array is None else xp2torch(array, requires_grad=backprop is not None)
        if dropout is None:
            with torch.no_grad():
                return float(self.loss(network, batch, vectors))
        device = next(network.parameters()).device
        with (
            _seeded(dropout.rng, device),
            torch.autocast(device.type, torch.bfloat16, enabled=self.mixed_precision),
        ):
            loss = self.loss(network, batch, vectors)
        torch.autograd.backward(loss)
        for name, weight in network.named_parameters():
            if weight.grad is not None and not weight.grad.is_sparse:
                self.inc_grad(name, torch2xp(weight.grad))
                weight.grad = None
        if backprop is not None and vectors is not None and vectors.grad is not None:
            backprop(torch2xp(vectors.grad))
        return float(loss.detach())

    def update_rows(self, optimizer: Any, scale: float) -> None:
        """RMSProp with one variance for each row, which leaves the rows that were not read."""
        import torch
        from thinc.api import xp2torch

        for name, weight in self._network.named_parameters():
            if weight.grad is None:
                continue
            gradient, weight.grad = weight.grad.coalesce(), None
            [rows], values, key = gradient.indices(), gradient.values(), (self.holder.id, name)
            if key not in optimizer.mom2:
                optimizer.mom2[key] = self.ops.alloc1f(len(weight))
            optimizer.nr_update[key] += 1
            variance = xp2torch(optimizer.mom2[key]).mul_(_ROW_MEMORY)
            variance.index_add_(0, rows, torch.square(values).mean(dim=1), alpha=1 - _ROW_MEMORY)
            spread = (variance[rows] / (1 - _ROW_MEMORY ** optimizer.nr_update[key])).sqrt()
            steps = values.mul_(-scale * optimizer.learn_rate / (spread[:, None] + optimizer.eps))
            xp2torch(self.get_param(name)).index_add_(0, rows, steps)

    def predict(self, batch: Batch) -> list[Sentence]:
        import torch
        from thinc.api import xp2torch

        array, _ = self._read_any(batch, None)
        vectors = None if array is None else xp2torch(array)
        with torch.no_grad():
            return self.fill(self._loaded_network(None), batch, vectors)

    def language_numbers(self, network: Any, numbers: Ints) -> Ints:
        """In training on several languages, some are hidden, to teach what serves any other."""
        import torch

        if not network.training or len(self.spec.survey["languages"]) == 1:
            return numbers
        return numbers * (torch.rand(len(numbers)) >= _GENERAL_SHARE).numpy()

    def _read_any(self, batch: Batch, dropout: Dropout | None) -> tuple[Any, Backprop | None]:
        is_encoded = self.spec.layers and batch.size
        return self.read(batch, "encoder", dropout) if is_encoded else (None, None)

    def _loaded_network(self, dropout: Dropout | None) -> Any:
        from thinc.api import xp2torch

        network = self._network.train(dropout is not None)
        network.dropout_rate = dropout.rate if dropout else 0.0
        for name, weight in network.named_parameters():
            held = xp2torch(self.get_param(name))
            if weight.is_cuda:
                weight.data.copy_(held)  # cuDNN wants an LSTM's weights in one buffer.
            elif weight.data_ptr() != held.data_ptr():
                weight.data = held
        return network
