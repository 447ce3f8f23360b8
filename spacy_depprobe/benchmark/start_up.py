"""The time from the start of a process to its first parse, beside that of ``spacy.blank``."""

import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import TypedDict

from ..config.registry import head_kind
from ..system.errors import DepProbeError
from .runs import Run, median_ratio, take_turns
from .subject import Subject

#: It says when it has parsed, so that shutting down is not counted.
_PROGRAM = (
    "import spacy, spacy_depprobe\n{loading}\nnlp('This is the first text.')\nprint(flush=True)"
)


class Times(TypedDict):
    median: float
    seconds: list[float]


class StartUpResult(TypedDict):
    blank: Times
    component: Times
    ratio: float


def _loading(subject: Subject, language: str) -> str:
    """What a user would write."""
    settings = dict(subject.overrides)
    device = f"spacy.require_gpu({subject.gpu_id})\n" * (subject.gpu_id >= 0)
    if subject.model:
        return f"{device}nlp = spacy_depprobe.load({subject.model!r}, **{settings!r})"
    if subject.fast:
        return f"{device}nlp = spacy_depprobe.load({language!r}, fast=True, **{settings!r})"
    adding = f"nlp.add_pipe({head_kind(subject.parser).factory!r}, config={settings!r})"
    return f"{device}nlp = spacy.blank({language!r})\n{adding}"


def _run(loading: str) -> Run:
    command, started = [sys.executable, "-c", _PROGRAM.format(loading=loading)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        if not (process.stdout and process.stdout.readline()):
            raise DepProbeError("The pipeline did not load, for the reason above")
        return Run(time.perf_counter() - started)


def _times(runs: Sequence[Run]) -> Times:
    return {"median": median(run.seconds for run in runs), "seconds": [run.seconds for run in runs]}


def measure_start_up(path: str | Path, subject: Subject, *, repeats: int = 3) -> StartUpResult:
    """Medians of runs taken in turn, after one that fills the caches."""
    language = subject.language_for(path)
    loadings = {"blank": f"nlp = spacy.blank({language!r})", "own": _loading(subject, language)}
    _run(loadings["own"])
    blank, own = take_turns({n: [partial(_run, x)] * repeats for n, x in loadings.items()}).values()
    return {"blank": _times(blank), "component": _times(own), "ratio": median_ratio(own, blank)}
