"""What the networks share."""

import numpy
import torch
from torch import Tensor, nn

from ...runtime.lstm import run_both_ways
from ..batch import Ints
from .lstm_gradient import train_both_ways

#: For fewer words than this, laying out the weights takes longer than it saves.
_MANY_WORDS = 512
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

    def drop(self, values: Tensor) -> Tensor:
        return _dropped(values, self.dropout_rate) if self.training else values

    def tensor(self, array: numpy.ndarray) -> Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)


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
            return values if rows is None else values[torch.from_numpy(rows).to(values.device)]
        step = numpy.arange(lengths.sum()) - numpy.repeat(numpy.cumsum(lengths) - lengths, lengths)
        by_step = numpy.lexsort((-numpy.repeat(lengths, lengths), step))
        sizes, rows = numpy.bincount(step), by_step if rows is None else rows[by_step]
        is_predicting = not self.training and not torch.is_grad_enabled()
        if is_predicting and values.is_cpu and len(rows) >= _MANY_WORDS:
            states = values.numpy()
            for layer in self.layers:
                states, rows = run_both_ways(layer, states, rows, sizes), None
            return torch.from_numpy(states.take(by_step.argsort(), axis=0))
        values, places = (
            values.index_select(0, torch.from_numpy(rows).to(values.device)),
            by_step.argsort(),
        )
        opposite = numpy.arange(len(step)) + numpy.repeat(lengths, lengths) - 1 - 2 * step
        mirror = torch.from_numpy(places[opposite[by_step]])
        for layer in self.layers:
            if self.training and values.is_cpu:
                values = train_both_ways(layer, values, sizes, mirror)
            else:
                values = layer(nn.utils.rnn.PackedSequence(values, torch.from_numpy(sizes)))[0].data
            values = _dropped(values, dropout_rate) if self.training else values
        return values.index_select(0, torch.from_numpy(places).to(values.device))
