"""The cores and memory that this process may use, and how the libraries use them.

In a container they are not the machine's. ONNX Runtime is given as many threads as torch has.
"""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

import numpy
import psutil

_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
#: Just under the most that glibc adapts to.
_LARGE_BLOCK = 31 << 20


def _limits(*files: str) -> Iterator[list[int]]:
    """The numbers in ``files``, for each control group around this process that sets them."""
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # No limit is written as "max", or as -1.
                texts = [(_GROUPS / controllers / group / file).read_text() for file in files]
                if min(numbers := [int(word) for word in " ".join(texts).split()]) > 0:
                    yield numbers


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [*_limits("cpu.max"), *_limits("cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([cores or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def usable_memory() -> int:
    """In bytes, beyond what this process holds."""
    held = psutil.Process().memory_info().rss
    limits = [*_limits("memory.max"), *_limits("memory.limit_in_bytes")]
    return int(min([psutil.virtual_memory().available, *(limit - held for [limit] in limits)]))


@cache
def manage_threads() -> None:
    """Use no more threads than cores, and one in a forked child. Call this before computing.

    A child has none of its parent's threads, and would wait for them for ever.
    """
    import torch

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))
    # The libraries count the machine's cores, whatever share of them a container allows.
    if "OMP_NUM_THREADS" not in os.environ and torch.get_num_threads() > (cores := usable_cores()):
        from threadpoolctl import ThreadpoolController

        torch.set_num_threads(cores)
        for library in ThreadpoolController().select(user_api="blas").lib_controllers:
            library.set_num_threads(min(cores, library.num_threads))


@contextmanager
def children_on_one_thread() -> Iterator[None]:
    """Each library reads its limit from the environment when it is imported."""
    before = {name: os.environ[name] for name in _THREAD_LIMITS if name in os.environ}
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    try:
        yield
    finally:
        for name in _THREAD_LIMITS:
            del os.environ[name]
        os.environ.update(before)


@cache
def reuse_freed_memory() -> None:
    """Have glibc keep up to 62 MB that is freed. Other allocators take no notice.

    It hands a batch's arrays back to the system, and each page of the next batch then costs a
    fault, which can be a tenth of a parse. It keeps twice the largest block that it has freed.
    """
    numpy.empty(_LARGE_BLOCK, dtype=numpy.uint8)
