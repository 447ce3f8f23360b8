"""The hardware's limit: an encoder's matrix products, at the speed of the machine's own."""

import platform
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from ..encoder.transformer import TransformerEncoder
from ..runtime.linear import FrozenLinear, has_onednn
from .runs import Run, synchronise

#: A CPU multiplies faster in a short burst than it can keep up, as parsing has to.
_TRIAL_SECONDS, _SUSTAINED_SECONDS = 0.3, 6.0


def describe_hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    info = Path("/proc/cpuinfo")
    name = info.read_text().partition("model name")[2].partition("\n")[0] if info.exists() else ""
    name = name.partition(":")[2].strip() or platform.processor()
    return f"{name}, {torch.get_num_threads()} threads"


def operations_per_piece(encoder: TransformerEncoder, layers: list[int]) -> int:
    """Two for each entry of the layers' matrices: 2 × 7.08 M a layer in BERT-base."""
    transformer = encoder.load(layers)
    tables = {id(m.weight) for m in transformer.modules() if isinstance(m, torch.nn.Embedding)}
    return 2 * sum(
        weight.numel()
        for name, weight in transformer.named_parameters()
        if weight.dim() == 2 and id(weight) not in tables and "pooler" not in name
    )


def _mean_seconds(product: Callable[[], object], duration: float) -> float:
    product()
    synchronise()
    count, started = 0, time.perf_counter()
    while count < 3 or time.perf_counter() - started < duration:
        product()
        synchronise()
        count += 1
    return (time.perf_counter() - started) / count


def at_the_limit(operations: int, device: torch.device, width: int) -> Run:
    """By the faster of torch's float32 matrix products, at the size of a feed-forward layer."""
    rows = 1024 if device.type == "cpu" else 16384
    linear = torch.nn.Linear(width, 4 * width, bias=False, device=device)
    inputs = torch.randn(rows, width, device=device)
    layers: list[torch.nn.Module] = [linear]
    if device.type == "cpu" and has_onednn():
        layers.append(FrozenLinear(linear.weight, None))
    with torch.no_grad():
        products = [partial(layer, inputs) for layer in layers]
        fastest = min(products, key=lambda product: _mean_seconds(product, _TRIAL_SECONDS))
        seconds = _mean_seconds(fastest, _SUSTAINED_SECONDS)
    rate = 2 * rows * linear.weight.numel() / seconds
    return Run({"seconds": operations / rate, "gflops": rate / 1e9})
