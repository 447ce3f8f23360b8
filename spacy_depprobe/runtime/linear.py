"""Matrix products: the precisions that each device has, and layers whose weights are fixed."""

import platform
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from ..system.errors import DepProbeError

#: What matrices are multiplied in. int8 has kernels of its own.
DTYPES = {"float32": torch.float32, "float16": torch.float16, "bfloat16": torch.bfloat16}


def cpu_has_bfloat16() -> bool:
    """Other processors can emulate it, but more slowly than they run float32."""
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.cpu._is_avx512_bf16_supported()  # The releases before that have only this.


def check_precision(precision: str, device: torch.device) -> None:
    if device.type != "cpu":
        if precision == "int8":
            raise DepProbeError("int8 is for the CPU; on a GPU use float16 or bfloat16")
    elif precision == "float16":
        raise DepProbeError("float16 needs a GPU; on the CPU use float32, bfloat16 or int8")
    elif precision == "bfloat16" and not cpu_has_bfloat16():
        raise DepProbeError(
            "bfloat16 needs a GPU, or a CPU with AVX-512 BF16; on this one use float32 or int8"
        )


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
