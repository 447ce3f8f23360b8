"""Reaching a Dask cluster, and running a task on one of its workers."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from .device import use_device
from .errors import DepProbeError, missing_extra

if TYPE_CHECKING:
    from distributed import Client

Outcome = TypeVar("Outcome")
#: A worker's threads share its encoder, its store and torch's random numbers.
_ONE_TASK_AT_A_TIME = threading.Lock()


def connect(scheduler: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("dask", "--scheduler") from None
    try:
        return Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DepProbeError(f"Cannot reach the scheduler at {scheduler}: {error}") from None


def on_worker(
    task: Callable[..., Outcome], call: tuple[object, ...], gpu_id: int, folder: Path
) -> Outcome:
    with _ONE_TASK_AT_A_TIME:
        os.chdir(folder)  # Paths mean what they meant to the caller.
        use_device(gpu_id)
        return task(*call)
