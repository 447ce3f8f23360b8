"""A BiLSTM over sequences laid end to end, with a gradient of its own for training on the CPU.

On mixed lengths torch's adds up the weights' gradient at every step. This takes it in one product,
which is also quicker than padding the sequences for oneDNN.
"""

from collections.abc import Callable
from typing import Protocol

import numpy
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from ..runtime.tensors import CPU, Ints, to_tensor


def _steps(sizes: Ints) -> list[tuple[slice, slice | None]]:
    """Each step's rows, and the rows of the same sequences one step before."""
    starts = (sizes.cumsum() - sizes).tolist()
    return [
        (slice(start, start + size), None if before is None else slice(before, before + size))
        for before, start, size in zip([None, *starts], starts, sizes.tolist(), strict=False)
    ]


class _Context(Protocol):
    sizes: Ints
    saved_tensors: tuple[Tensor, ...]

    def save_for_backward(self, *tensors: Tensor) -> None: ...


class _Unrolled(torch.autograd.Function):
    """``given`` is the inputs' part of the gates. Products are in the precision of ``weight``."""

    @staticmethod
    def forward(ctx: _Context, given: Tensor, weight: Tensor, sizes: Ints) -> Tensor:
        gates, transposed = given.to(torch.float32, copy=True), weight.T.contiguous()
        enter, forget, new, leave = gates.chunk(4, dim=1)
        cells, states = torch.empty(new.shape), torch.empty(new.shape, dtype=weight.dtype)
        new_columns = slice(2 * weight.shape[1], 3 * weight.shape[1])
        for now, before in _steps(sizes):
            own = gates[now]
            if before:
                own += states[before] @ transposed
            squashed = own[:, new_columns].tanh()
            own.sigmoid_()[:, new_columns] = squashed
            cell = torch.mul(enter[now], squashed, out=cells[now])
            if before:
                cell.addcmul_(forget[now], cells[before])
            states[now] = cell.tanh().mul_(leave[now])
        ctx.save_for_backward(gates, cells, states, weight)
        ctx.sizes = sizes
        return states

    @staticmethod
    def backward(ctx: _Context, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        gates, cells, states, weight = ctx.saved_tensors
        enter, forget, new, leave = gates.chunk(4, dim=1)
        sizes, first = ctx.sizes, int(ctx.sizes[0])
        earlier = torch.from_numpy(numpy.arange(first, len(gates)) - sizes[:-1].repeat(sizes[1:]))
        # Each gate's gradient for a unit of the cell's; the last gate's for one of the state's.
        slopes, squashed = torch.addcmul(gates, gates, gates, value=-1), cells.tanh()
        of_enter, of_forget, of_new, of_leave = slopes.chunk(4, dim=1)
        of_enter.mul_(new)
        of_forget[:first].zero_()
        of_forget[first:].mul_(cells.index_select(0, earlier))
        torch.mul(enter, 1 - new * new, out=of_new)
        of_leave.mul_(squashed)
        through_state, by_gate = leave * (1 - squashed * squashed), slopes.unflatten(1, (4, -1))
        d_states, d_cells = gradients[0].to(torch.float32, copy=True), torch.zeros_like(cells)
        d_gates = torch.empty_like(slopes, dtype=weight.dtype)
        for now, before in reversed(_steps(sizes)):
            d_state = d_states[now]
            d_cell = d_cells[now].addcmul_(d_state, through_state[now])
            by_gate[now, :3].mul_(d_cell[:, None])
            of_leave[now].mul_(d_state)
            d_gates[now] = slopes[now]
            if before:
                d_states[before].add_(d_gates[now] @ weight)
                torch.mul(d_cell, forget[now], out=d_cells[before])
        return d_gates, d_gates[first:].T @ states.index_select(0, earlier), None


def _mirrored_rows(sizes: Ints) -> Tensor:
    """The rows of a packed sequence, with each of its sequences reversed."""
    starts, step = sizes.cumsum() - sizes, numpy.arange(len(sizes)).repeat(sizes)
    sequence = numpy.arange(len(step)) - starts[step]
    lengths = numpy.bincount(sequence)
    return to_tensor(starts[lengths[sequence] - 1 - step] + sequence, CPU)


def _train_both_ways(layer: nn.LSTM, values: Tensor, sizes: Ints) -> Tensor:
    """The states of a packed sequence, which has ``sizes`` rows at each step."""

    def run(inputs: Tensor, of_input: Tensor, of_state: Tensor, *biases: Tensor) -> Tensor:
        given = nn.functional.linear(inputs, of_input, biases[0] + biases[1])
        return _Unrolled.apply(given, of_state.to(given.dtype), sizes)

    (forward, backward), mirror = layer.all_weights, _mirrored_rows(sizes)
    mirrored = run(values.index_select(0, mirror), *backward).index_select(0, mirror)
    return torch.cat([run(values, *forward), mirrored], dim=1)


class BiLstm(nn.Module):
    """With no layers it is the identity. If ``residual``, each later layer adds to its input."""

    def __init__(self, inputs: int, *, width: int, layers: int, residual: bool = False) -> None:
        super().__init__()
        self.residual = residual
        self.width = 2 * width if layers else inputs
        self.layers = nn.ModuleList(
            nn.LSTM(2 * width if index else inputs, width, bidirectional=True)
            for index in range(layers)
        )

    def forward(self, values: Tensor, lengths: Ints, drop: Callable[[Tensor], Tensor]) -> Tensor:
        """``drop`` is applied to each layer's states."""
        # Packed as torch packs them: step by step, the longest sequence first.
        step = numpy.arange(lengths.sum()) - numpy.repeat(numpy.cumsum(lengths) - lengths, lengths)
        by_step = numpy.lexsort((-numpy.repeat(lengths, lengths), step))
        sizes = numpy.bincount(step)
        values = values.index_select(0, to_tensor(by_step, values.device))
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, nn.LSTM)
            if self.training and values.is_cpu:
                states = drop(_train_both_ways(layer, values, sizes))
            else:
                states = drop(layer(PackedSequence(values, to_tensor(sizes, CPU)))[0].data)
            values = values + states if self.residual and index else states
        return values.index_select(0, to_tensor(by_step.argsort(), values.device))
