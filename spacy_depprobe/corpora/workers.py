"""Running tasks in other processes or on a Dask cluster, with their results in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..system.cluster import connect, on_worker
from ..system.errors import DepProbeError
from ..system.limits import usable_cores, usable_memory
from ..system.threads import children_on_one_thread

Label = TypeVar("Label")
_BYTES_FOR_A_JOB = 2 * 10**9
#: Tasks handed out for each worker, so that none waits while a slow one holds up the results.
_AHEAD = 4
_LEAST_CLUSTER = 8


@dataclass(frozen=True)
class Workers:
    #: Takes a function of no arguments, and returns a future.
    submit: Callable[[Callable[[], Any]], Any]
    count: int

    def in_order(
        self, tasks: Iterable[tuple[Label, Callable[[], Any] | None]]
    ) -> Iterator[tuple[Label, Any]]:
        """Each label with its task's result. Only a few tasks are read ahead."""
        waiting: deque[tuple[Label, Any]] = deque()
        running = 0
        for label, task in tasks:
            waiting.append((label, task and self.submit(task)))
            running += task is not None
            while waiting and (running > _AHEAD * self.count or waiting[0][1] is None):
                first, future = waiting.popleft()
                running -= future is not None
                yield first, future and future.result()
        for first, future in waiting:
            yield first, future and future.result()


def default_jobs() -> int:
    """One for each core that this process may use, as far as the free memory goes."""
    return max(1, min(usable_cores(), usable_memory() // _BYTES_FOR_A_JOB))


def _end_with_parent() -> None:
    """Without a traceback on Ctrl-C, and also if the parent is killed."""

    def watch() -> None:
        parent: Any = multiprocessing.parent_process()
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_workers(jobs: int) -> Iterator[Workers]:
    """Each is started when there is a task for it.

    Each has one thread, since their number changes the last bits of a product, and so a parse.
    """
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _end_with_parent)
    try:
        with children_on_one_thread():
            yield Workers(pool.submit, jobs)
    except BrokenExecutor:
        raise DepProbeError(
            "A job was killed, perhaps for lack of memory: run the command again with fewer --jobs"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def cluster_workers(scheduler: str) -> Iterator[Workers]:
    with connect(scheduler) as client:
        from distributed import KilledWorker

        def submit(task: Callable[[], Any]) -> Any:
            # Bound in a partial, so that Dask does not look for tasks among the arguments.
            return client.submit(partial(on_worker, task, (), -1, Path.cwd()), pure=False)

        try:
            yield Workers(submit, max(_LEAST_CLUSTER, len(client.nthreads())))
        except KilledWorker:
            raise DepProbeError("Workers keep dying, perhaps for lack of memory") from None
