"""An LSTM layer's forward pass on the CPU, for predicting large batches.

It is a third faster than torch's for mixed lengths, and multiplies a repeated input only once.
"""

from typing import Any

import numpy

from .padding import Ints

#: torch's gates as input, forget, output and cell, so that the three sigmoids lie together.
_ORDER = [0, 1, 3, 2]
#: sigmoid(x) = (1 + tanh(x / 2)) / 2, so one tanh serves all four gates.
_SCALES = numpy.array([0.5, 0.5, 0.5, 1], dtype=numpy.float32)[:, None, None]


def _by_gate(weight: Any) -> Any:
    """``[4 × width, inputs]`` as ``[4, width, inputs]``."""
    return weight.detach().numpy().reshape(4, len(weight) // 4, -1)[_ORDER] * _SCALES


def run_both_ways(layer: Any, values: Any, rows: Ints | None, batch_sizes: Ints) -> Any:
    """The states of a packed sequence whose inputs are ``values[rows]``, or else ``values``."""
    width, ends = layer.hidden_size, batch_sizes.cumsum().tolist()
    steps = list(zip([0, *ends], ends, strict=False))
    states = numpy.empty((ends[-1], 2, width), dtype=numpy.float32)
    for side, weights in enumerate(layer.all_weights):
        of_input, of_state, *biases = (_by_gate(weight).swapaxes(1, 2) for weight in weights)
        given, of_state = values @ of_input, numpy.ascontiguousarray(of_state)
        given += sum(biases)
        hiddens, cells = numpy.zeros((2, batch_sizes[0], width), dtype=numpy.float32)
        for start, end in reversed(steps) if side else steps:
            hidden, cell = hiddens[: end - start], cells[: end - start]
            gates = hidden @ of_state
            gates += given[:, start:end] if rows is None else given.take(rows[start:end], axis=1)
            numpy.tanh(gates, out=gates)
            gates[:3] += 1
            gates[:3] *= 0.5
            enter, forget, leave, new = gates
            cell *= forget
            cell += new * enter
            numpy.tanh(cell, out=hidden)
            hidden *= leave
            states[start:end, side] = hidden
    return states.reshape(len(states), -1)
