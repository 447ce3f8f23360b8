"""The cores and memory that this process may use, which in a container are not the machine's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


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
