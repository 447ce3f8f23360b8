"""Ways of running one padded batch through a transformer. Each returns every layer."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..runtime.linear import PrepackedLinear
from ..runtime.padding import PaddedBatch
from ..runtime.precisions import HALF_PRECISIONS, HAS_ONEDNN
from .architectures import depth_of, encoder_part

Runner = Callable[[PaddedBatch], Sequence[torch.Tensor]]


def _prepacked(transformer: Any, dtype: torch.dtype) -> Any:
    replacements: dict[int, Any] = {id(shared): shared for shared in transformer.parameters()}
    for module in transformer.modules():
        if type(module) is torch.nn.Linear:
            replacements[id(module)] = PrepackedLinear(module, dtype)
        elif type(module).__name__ == "Conv1D":  # GPT-2's linear layer, stored transposed.
            weight = module.weight.T.contiguous()
            replacements[id(module)] = PrepackedLinear.of(weight, module.bias, dtype)
    return copy.deepcopy(transformer, replacements)


def _last_block(transformer: Any) -> torch.nn.Module | None:
    depth = depth_of(transformer.config)
    stacks = (m for m in encoder_part(transformer).modules() if isinstance(m, torch.nn.ModuleList))
    return next((stack[-1] for stack in stacks if len(stack) == depth), None)


class TorchRunner:
    def __init__(self, transformer: Any, *, is_cut: bool, precision: str = "float32") -> None:
        self._transformer = transformer
        self._half = HALF_PRECISIONS.get(precision)
        # GPT-2 and its like normalise the last layer run, which a whole model would not do there.
        self._cut_after = _last_block(transformer) if is_cut else None

    def __call__(self, batch: PaddedBatch) -> Sequence[torch.Tensor]:
        device = self._transformer.device
        is_padded = batch.lengths.min() < batch.ids.shape[1]
        raw: list[Any] = []
        hook = self._cut_after and self._cut_after.register_forward_hook(
            lambda block, inputs, output: raw.append(output)
        )
        try:
            with torch.autocast(device.type, dtype=self._half, enabled=self._half is not None):
                states = encoder_part(self._transformer)(
                    input_ids=torch.from_numpy(batch.ids).to(device),
                    attention_mask=torch.from_numpy(batch.mask).to(device) if is_padded else None,
                    output_hidden_states=True,
                ).hidden_states
        finally:
            if hook:
                hook.remove()
        if not raw:
            return list(states)
        return [*states[:-1], raw[0][0] if isinstance(raw[0], tuple) else raw[0]]


def frozen_runner(transformer: Any, *, is_cut: bool, precision: str) -> Runner:
    """The fastest way to run ``transformer`` while its weights stay as they are."""
    if precision == "int8":
        from ..runtime.int8 import Int8Runner

        return Int8Runner(transformer)
    if transformer.device.type == "cpu" and HAS_ONEDNN:
        transformer = _prepacked(transformer, HALF_PRECISIONS.get(precision, torch.float32))
    return TorchRunner(transformer, is_cut=is_cut, precision=precision)
