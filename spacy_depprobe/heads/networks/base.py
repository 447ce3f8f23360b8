"""What the networks share."""

import numpy
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ...runtime.tensors import CPU, Ints, to_tensor
from ..batch import Batch
from .lstm_training import train_both_ways

#: For every word: its head, that head's probability, and its label logits.
Decoded = tuple[Ints, NDArray[numpy.floating], NDArray[numpy.floating]]
#: A table with more rows than this takes longer to update whole than a batch takes to learn.
_MANY_ROWS = 2**16


def _dropped(values: Tensor, rate: float) -> Tensor:
    """On the CPU each random number serves four values, since drawing is slower than learning."""
    if not (values.is_cpu and rate):
        return nn.functional.dropout(values, rate)
    draws = torch.empty(values.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
    chances = draws.view(torch.int16)[: values.numel()].view(values.shape)
    return values * (chances >= int((rate - 0.5) * 2**16)).to(values.dtype) / (1 - rate)


class Network(nn.Module):
    """A head's torch side. Its ``vectors`` are ``[words, width]``, or None with no encoder."""

    dropout_rate = 0.0
    device = CPU

    def drop(self, values: Tensor) -> Tensor:
        return _dropped(values, self.dropout_rate) if self.training else values

    def tensor(self, array: NDArray[numpy.generic]) -> Tensor:
        return to_tensor(array, self.device)


class ParserNetwork(Network):
    def loss(self, batch: Batch, vectors: Tensor | None, labels: Ints) -> Tensor:
        raise NotImplementedError

    def decode(self, batch: Batch, vectors: Tensor | None) -> Decoded:
        raise NotImplementedError


def summed_rows(table: Tensor, rows: Tensor, weights: Tensor | None) -> Tensor:
    """``[items, features]`` rows give ``[items, width]``. A large table's gradient is sparse."""
    return nn.functional.embedding_bag(
        rows, table, mode="sum", per_sample_weights=weights, sparse=len(table) > _MANY_ROWS
    )


class BiLstm(nn.Module):
    """Runs over sequences laid end to end, with no padding. With no layers it is the identity."""

    def __init__(self, inputs: int, *, width: int, layers: int) -> None:
        super().__init__()
        self.width = 2 * width if layers else inputs
        self.layers = nn.ModuleList(
            nn.LSTM(2 * width if index else inputs, width, bidirectional=True)
            for index in range(layers)
        )

    def forward(
        self, values: Tensor, lengths: Ints, dropout_rate: float, rows: Ints | None = None
    ) -> Tensor:
        """Given ``rows``, the inputs are ``values[rows]``."""
        if not self.layers:
            return values if rows is None else values[to_tensor(rows, values.device)]
        # Packed as torch packs them: step by step, the longest sequence first.
        step = numpy.arange(lengths.sum()) - numpy.repeat(numpy.cumsum(lengths) - lengths, lengths)
        by_step = numpy.lexsort((-numpy.repeat(lengths, lengths), step))
        sizes, rows = numpy.bincount(step), by_step if rows is None else rows[by_step]
        values = values.index_select(0, to_tensor(rows, values.device))
        for layer in self.layers:
            assert isinstance(layer, nn.LSTM)
            if self.training and values.is_cpu:
                values = train_both_ways(layer, values, sizes)
            else:
                values = layer(nn.utils.rnn.PackedSequence(values, to_tensor(sizes, CPU)))[0].data
            values = _dropped(values, dropout_rate) if self.training else values
        return values.index_select(0, to_tensor(by_step.argsort(), values.device))
