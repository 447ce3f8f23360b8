"""What all code that computes with torch shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy
import torch
from numpy.typing import NDArray

from ..system.locking import Lock

Ints = NDArray[numpy.intp]
#: On a GPU, cupy's arrays stand in for numpy's.
Floats = NDArray[numpy.float32]
CPU = torch.device("cpu")
#: torch has one random generator, and one default dtype, for all the threads of a process.
_TORCH_GLOBALS = Lock()


def to_tensor(array: NDArray[numpy.generic], device: torch.device) -> torch.Tensor:
    """numpy's or cupy's array on ``device``. If it is there already, the two share memory.

    torch's losses take only 64-bit indices, and numpy 1 on Windows makes 32-bit ones.
    """
    is_numpy = isinstance(array, numpy.ndarray)
    tensor = torch.from_numpy(array) if is_numpy else torch.from_dlpack(array)
    return tensor.to(device, torch.int64 if tensor.dtype == torch.int32 else None)


@contextmanager
def own_random_numbers(device: torch.device = CPU) -> Iterator[None]:
    """Seed torch or draw from it, one thread at a time, and shift nobody else's numbers."""
    with _TORCH_GLOBALS, torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        yield


@contextmanager
def seeded(rng: numpy.random.Generator, device: torch.device) -> Iterator[None]:
    with own_random_numbers(device):
        torch.manual_seed(int(rng.integers(2**31)))
        yield


@dataclass(frozen=True)
class PaddedBatch:
    ids: Ints
    lengths: Ints

    @property
    def mask(self) -> NDArray[numpy.bool_]:
        return numpy.arange(self.ids.shape[1]) < self.lengths[:, None]

    @property
    def is_padded(self) -> bool:
        return bool(self.lengths.min() < self.ids.shape[1])
