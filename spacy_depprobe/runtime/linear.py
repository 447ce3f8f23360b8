"""A linear layer whose weights will not change."""

import platform
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional


def _pack(weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight, 512)


def _packed_linear(inputs: Tensor, packed: Tensor, bias: Tensor | None, gelu: bool) -> Tensor:
    activation, approximation = ("gelu", "none") if gelu else ("none", "")
    return torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, activation, [], approximation)


@cache
def has_onednn() -> bool:
    """Whether torch can lay out weights for oneDNN once, and not at every product.

    Its functions for that are private, so they are used only if they give the public ones' answer.
    """
    if platform.machine() not in ("x86_64", "AMD64"):
        return False
    values = torch.linspace(-1, 1, 6, dtype=torch.float32, device="cpu").view(2, 3)
    expected = functional.gelu(values @ values.T)
    try:
        found = _packed_linear(values, _pack(values), None, gelu=True)
        return torch.allclose(found, expected, atol=1e-5)
    except (AttributeError, RuntimeError, TypeError):
        return False


class FrozenLinear(torch.nn.Module):
    """``weight`` is ``[outputs, inputs]``. The result is in ``dtype``, after a GELU if asked."""

    def __init__(
        self,
        weight: Tensor,
        bias: Tensor | None,
        dtype: torch.dtype = torch.float32,
        *,
        gelu: bool = False,
    ) -> None:
        super().__init__()
        weight, self._dtype, self._gelu = weight.detach().to(dtype), dtype, gelu
        self._is_packed = weight.is_cpu and has_onednn()
        self._weight = _pack(weight.contiguous()) if self._is_packed else weight
        self.bias = None if bias is None else bias.detach().to(dtype)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self._dtype)
        if self._is_packed:
            return _packed_linear(inputs, self._weight, self.bias, self._gelu)
        outputs = functional.linear(inputs, self._weight, self.bias)
        return functional.gelu(outputs) if self._gelu else outputs
