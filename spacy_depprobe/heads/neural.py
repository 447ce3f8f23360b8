"""Heads whose gradients come from torch. thinc still holds their weights.

torch is imported only in methods, so that a head's ``kind`` can be read without it.
"""

from typing import TYPE_CHECKING, Generic, TypeVar

import numpy

from ..config.recipes import Recipe
from ..system.device import torch_device
from ..system.threads import manage_threads
from ..treebank.sentence import Sentence
from .base import Backprop, Head, HeadSpec, Weights
from .batch import Array, Batch, Dropout, Ints

if TYPE_CHECKING:
    from thinc.api import Optimizer
    from torch import Tensor

    from .networks.base import Network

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
Net = TypeVar("Net", bound="Network")


class NeuralHead(Head, Generic[Net]):
    """``vectors`` is a ``[words, width]`` tensor, or None for a head that reads no layers."""

    inputs = ("encoder",)
    #: Whether training multiplies in bfloat16. The weights stay in float32.
    mixed_precision = False
    _network: Net

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__(spec)
        self.device = torch_device()
        manage_threads()

    def build(self) -> Net:
        raise NotImplementedError

    def loss(self, network: Net, batch: Batch, vectors: "Tensor | None") -> "Tensor":
        raise NotImplementedError

    def fill(self, network: Net, batch: Batch, vectors: "Tensor | None") -> list[Sentence]:
        raise NotImplementedError

    def assign_layers(self) -> dict[str, tuple[int, ...]]:
        return super().assign_layers() if self.spec.layers else {}

    def initial_weights(self, rng: numpy.random.Generator) -> Weights:
        from ..runtime.tensors import seeded

        with seeded(rng, self.device):
            network = self.build()
        weights = {name: value.detach().numpy() for name, value in network.named_parameters()}
        self._network, network.device = network.to(self.device), self.device
        return weights

    def learn(self, batch: Batch, dropout: Dropout | None) -> float:
        import torch
        from thinc.api import torch2xp

        from ..runtime.tensors import seeded

        network = self._loaded_network(dropout)
        vectors, backprop = self._read_tensor(batch, dropout)
        if dropout is None:
            with torch.no_grad():
                return float(self.loss(network, batch, vectors))
        with (
            seeded(dropout.rng, self.device),
            torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed_precision),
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

    def update_rows(self, optimizer: "Optimizer", scale: float) -> None:
        """RMSProp with one variance for each row, which leaves the rows that were not read."""
        for name, weight in self._network.named_parameters():
            if weight.grad is None:
                continue
            gradient, weight.grad = weight.grad.coalesce(), None
            [rows], values, key = gradient.indices(), gradient.values(), (self.holder.id, name)
            if key not in optimizer.mom2:
                optimizer.mom2[key] = self.ops.alloc1f(len(weight))
            optimizer.nr_update[key] += 1
            variance = self._tensor(optimizer.mom2[key]).mul_(_ROW_MEMORY)
            variance.index_add_(0, rows, values.square().mean(dim=1), alpha=1 - _ROW_MEMORY)
            spread = (variance[rows] / (1 - _ROW_MEMORY ** optimizer.nr_update[key])).sqrt()
            steps = values.mul_(-scale * optimizer.learn_rate / (spread[:, None] + optimizer.eps))
            self._tensor(self.get_param(name)).index_add_(0, rows, steps)

    def predict(self, batch: Batch) -> list[Sentence]:
        import torch

        network, (vectors, _) = self._loaded_network(None), self._read_tensor(batch, None)
        with torch.inference_mode():
            return self.fill(network, batch, vectors)

    def language_numbers(self, network: Net, numbers: Ints) -> Ints:
        """In training on several languages, some are hidden, to teach what serves any other."""
        import torch

        if not network.training or len(self.spec.survey["languages"]) == 1:
            return numbers
        return numbers * (torch.rand(len(numbers)) >= _GENERAL_SHARE).numpy()

    def _tensor(self, array: Array) -> "Tensor":
        from ..runtime.tensors import to_tensor

        return to_tensor(array, self.device)

    def _read_tensor(
        self, batch: Batch, dropout: Dropout | None
    ) -> tuple["Tensor | None", Backprop | None]:
        if not (self.spec.layers and batch.size):
            return None, None
        array, backprop = self.read(batch, "encoder", dropout)
        return self._tensor(array).requires_grad_(backprop is not None), backprop

    def _loaded_network(self, dropout: Dropout | None) -> Net:
        network, is_training = self._network, dropout is not None
        if network.training != is_training:
            network.train(is_training)
        network.dropout_rate = dropout.rate if dropout else 0.0
        for name, weight in network.named_parameters():
            held = self._tensor(self.get_param(name))
            if weight.is_cuda:
                weight.data.copy_(held)  # cuDNN wants an LSTM's weights in one buffer.
            elif weight.data_ptr() != held.data_ptr():
                weight.data = held
        return network
