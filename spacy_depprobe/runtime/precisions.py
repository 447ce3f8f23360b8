"""Which precisions each device has."""

import torch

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
