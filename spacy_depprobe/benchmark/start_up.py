"""The time from the start of a process to its first parse, beside that of ``spacy.blank``."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

from ..analysis.schema import Record
from ..config.registry import head_kind
from ..system.errors import DepProbeError
from .runs import Run, median_ratio, take_turns
from .subject import Subject

#: It says when it has parsed, so that shutting down is not counted.
_PROGRAM = (
    "import spacy, spacy_depprobe\n{loading}\nnlp('This is the first text.')\nprint(flush=True)"
)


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
        return Run({"seconds": time.perf_counter() - started})


def measure_start_up(path: str | Path, subject: Subject, *, repeats: int = 3) -> Record:
    """Medians of runs taken in turn, after one that fills the caches."""
    language = subject.language_for(path)
    loadings = {
        "blank": f"nlp = spacy.blank({language!r})",
        "component": _loading(subject, language),
    }
    _run(loadings["component"])
    runs = take_turns({name: [partial(_run, each)] * repeats for name, each in loadings.items()})
    seconds = {name: [run.cost["seconds"] for run in each] for name, each in runs.items()}
    times = {name: {"median": median(each), "seconds": each} for name, each in seconds.items()}
    return {**times, "ratio": median_ratio(runs["component"], runs["blank"])}
