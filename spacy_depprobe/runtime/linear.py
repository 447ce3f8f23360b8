"""A linear layer whose weights will not change."""

from types import SimpleNamespace
from typing import Any

import torch


class PrepackedLinear(torch.nn.Module):
    """A frozen linear layer whose weights are laid out for oneDNN once, not at every call."""

    def __init__(self, linear: Any, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.weight, self._dtype = linear.weight, dtype
        self.bias = None if linear.bias is None else linear.bias.detach().to(dtype)
        self._packed = torch.ops.mkldnn._reorder_linear_weight(
            linear.weight.detach().to(dtype), 512
        )

    @classmethod
    def of(cls, weight: torch.Tensor, bias: torch.Tensor, dtype: torch.dtype) -> "PrepackedLinear":
        """One that keeps only the packed weights."""
        packed = cls(SimpleNamespace(weight=weight, bias=bias), dtype)
        del packed.weight
        return packed

    def forward(self, inputs: torch.Tensor) -> Any:
        inputs = inputs.to(self._dtype)
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self.bias, "none", [], "")

    def then_gelu(self, inputs: torch.Tensor) -> Any:
        inputs = inputs.to(self._dtype)
        return torch.ops.mkldnn._linear_pointwise(
            inputs, self._packed, self.bias, "gelu", [], "none"
        )
