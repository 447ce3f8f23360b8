"""Which precisions each device has."""

import platform

import torch

from ..system.errors import DepProbeError

HALF_PRECISIONS = {"float16": torch.float16, "bfloat16": torch.bfloat16}
HAS_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")


def cpu_has_bfloat16() -> bool:
    """Other processors can emulate it, but more slowly than they run float32."""
    return HAS_ONEDNN and torch.cpu._is_avx512_bf16_supported()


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
