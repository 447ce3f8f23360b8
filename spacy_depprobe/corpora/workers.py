"""Running tasks in this process, in others or on a Dask cluster, with their results in order."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..system.cluster import connect, on_worker
from ..system.errors import DepProbeError, logger
from ..system.resources import children_on_one_thread, usable_cores, usable_memory

if TYPE_CHECKING:
    from ..parsing.parser import TextParser

Item = TypeVar("Item")
Key = TypeVar("Key")
Result = TypeVar("Result")
#: What a worker keeps from one task to the next: its parsers. Each task is given them.
Kept = dict[Any, "TextParser"]
Task = Callable[[Kept], Result]
_BYTES_FOR_A_JOB = 2 * 10**9
#: Tasks handed out for each worker, so that none waits while a slow one holds up the results.
_AHEAD = 4
_LEAST_CLUSTER = 8
#: Languages share their encoder, but each has its own lemmas and caches.
_MOST_LANGUAGES = 6


def kept_open(kept: dict[Key, Item], key: Key, open_one: Callable[[Key], Item]) -> Item:
    """The pipeline for a key. To make room, the one that was used longest ago is closed."""
    if (found := kept.pop(key, None)) is None:
        if len(kept) >= _MOST_LANGUAGES:
            kept.pop(next(iter(kept)), None)
            gc.collect()  # A pipeline and its components refer to each other.
        found = open_one(key)
    kept[key] = found
    return found


@dataclass(frozen=True)
class Workers:
    #: Starts a task, and returns a function that waits for its result.
    submit: Callable[[Task[Any]], Callable[[], Any]]
    #: How many tasks to hand out before waiting for the first.
    ahead: int

    def ahead_of(self, started: Iterable[Item]) -> Iterator[Item]:
        """The same items, each once a few of those after it have been started too."""
        waiting = deque[Item]()
        for item in started:
            waiting.append(item)
            if len(waiting) > self.ahead:
                yield waiting.popleft()
        yield from waiting

    def run(self, tasks: Iterable[Task[Result]]) -> Iterator[Result]:
        return (wait() for wait in self.ahead_of(map(self.submit, tasks)))


@contextmanager
def this_process() -> Iterator[Workers]:
    kept: Kept = {}
    yield Workers(lambda task: partial(task, kept), 0)


def _run_elsewhere(
    task: Task[Result], find_worker: Callable[[], object]
) -> tuple[Result, list[str]]:
    """Its warnings come back with its result, since this stderr may be on another machine."""
    warnings = BufferingHandler(sys.maxsize)
    warnings.setLevel(logging.WARNING)
    logger.addHandler(warnings)
    try:
        result = task(vars(find_worker()).setdefault("depprobe_kept", {}))
        return result, [record.getMessage() for record in warnings.buffer]
    finally:
        logger.removeHandler(warnings)


def _received(wait: Callable[[], tuple[Result, list[str]]]) -> Result:
    result, warnings = wait()
    for warning in warnings:
        logger.warning("%s", warning)
    return result


def default_jobs() -> int:
    """One for each core that this process may use, as far as the free memory goes."""
    return max(1, min(usable_cores(), usable_memory() // _BYTES_FOR_A_JOB))


def _end_with_parent() -> None:
    """Without a traceback on Ctrl-C, and also if the parent is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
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

    def submit(task: Task[Result]) -> Callable[[], Result]:
        future = pool.submit(_run_elsewhere, task, multiprocessing.current_process)
        return partial(_received, future.result)

    try:
        with children_on_one_thread():
            yield Workers(submit, _AHEAD * jobs)
    except BrokenExecutor:
        raise DepProbeError(
            "A job was killed, perhaps for lack of memory: run the command again with fewer --jobs"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def cluster_workers(scheduler: str) -> Iterator[Workers]:
    with connect(scheduler) as client:
        from distributed import KilledWorker, get_worker

        def submit(task: Task[Result]) -> Callable[[], Result]:
            # Bound in a partial, so that Dask does not look for tasks among the arguments.
            call = partial(on_worker, _run_elsewhere, (task, get_worker), -1, Path.cwd())
            return partial(_received, client.submit(call, pure=False).result)

        try:
            yield Workers(submit, _AHEAD * max(_LEAST_CLUSTER, len(client.nthreads())))
        except KilledWorker:
            raise DepProbeError("Workers keep dying, perhaps for lack of memory") from None


def choose_workers(
    jobs: int | None, scheduler: str | None, *, is_corpus: bool, on_gpu: bool
) -> AbstractContextManager[Workers]:
    """Unless told otherwise, a corpus gets every core, and anything else this process."""
    if scheduler:
        return cluster_workers(scheduler)
    if jobs or is_corpus:
        return local_workers(jobs or (1 if on_gpu else default_jobs()))
    return this_process()
