"""Runs are taken in turn, each in a new process: its memory is its own, and every word is new."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NotRequired, TypedDict, TypeVar

import psutil
import torch

from ..system.progress import progress_bar
from ..system.timing import stage, timed_stages
from .limit import synchronise

Done = TypeVar("Done")


class Facts(TypedDict, total=False):
    peak_mb: float
    peak_gpu_mb: float
    cpu_seconds: float
    gflops: float
    hardware: str
    scores: dict[str, float]
    las_on_gold_words: float


class Speed(Facts):
    words_per_second: float
    #: The component's speed over this one's.
    ratio: float
    seconds: list[float]


class SizedRun(Facts):
    words: int
    seconds: float
    task: NotRequired[str]
    scale: NotRequired[int]
    jobs: NotRequired[int]


@dataclass
class Run:
    seconds: float = 0.0
    facts: Facts = field(default_factory=Facts)
    stages: dict[str, float] = field(default_factory=dict)

    def on(self, words: int) -> SizedRun:
        return {"words": words, "seconds": self.seconds, **self.facts}


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":
        # getrusage would report the parent's peak if that is higher.
        return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


@contextmanager
def measured() -> Iterator[Run]:
    """The block's time, and this process's peak memory, once the block has ended."""
    run, started, cpu = Run(), time.perf_counter(), time.process_time()
    with timed_stages(synchronise) as run.stages, stage("doc"):
        yield run
    run.seconds = time.perf_counter() - started
    run.facts = {"cpu_seconds": time.process_time() - cpu, "peak_mb": _peak_bytes() / 1e6}
    if torch.cuda.is_initialized():
        run.facts["peak_gpu_mb"] = torch.cuda.max_memory_allocated() / 1e6


def in_new_process(task: Callable[..., Done], *arguments: object) -> Done:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as worker:
        return worker.submit(task, *arguments).result()


def take_turns(tasks: Mapping[str, Sequence[Callable[[], Run]]]) -> dict[str, list[Run]]:
    """The first of each name's tasks, then the second of each, so that all share a busy spell."""
    runs: dict[str, list[Run]] = {name: [] for name in tasks if tasks[name]}
    turns = [(number, name) for name in tasks for number in range(len(tasks[name]))]
    with progress_bar("Timing", total=len(turns), unit=" runs") as bar:
        for number, name in sorted(turns, key=lambda turn: turn[0]):
            runs[name].append(tasks[name][number]())
            bar.update()
    return runs


def median_ratio(runs: Sequence[Run], others: Sequence[Run]) -> float:
    return median(a.seconds / b.seconds for a, b in zip(runs, others, strict=False))


def speeds(runs: Mapping[str, Sequence[Run]], words: int) -> dict[str, Speed]:
    return {
        name: {
            "words_per_second": words / median(run.seconds for run in own),
            "ratio": median_ratio(own, runs["component"]),
            "seconds": [run.seconds for run in own],
            **own[0].facts,
        }
        for name, own in runs.items()
    }


def time_shares(runs: Sequence[Run]) -> dict[str, float]:
    return {name: median(run.stages[name] / run.seconds for run in runs) for name in runs[0].stages}
