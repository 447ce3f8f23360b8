"""The time from the start of a process to its first parse, beside that of ``spacy.blank``."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

from ..config.registry import head_kind
from ..system.errors import DepProbeError
from ..system.progress import progress_bar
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


def _seconds(loading: str) -> float:
    command, started = [sys.executable, "-c", _PROGRAM.format(loading=loading)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        has_parsed = process.stdout and process.stdout.readline()
        seconds = time.perf_counter() - started
    if not has_parsed:
        raise DepProbeError("The pipeline did not load, for the reason above")
    return seconds


def measure_start_up(path: str | Path, subject: Subject, *, repeats: int = 3) -> dict[str, Any]:
    """Medians of runs taken in turn, after one that fills the caches."""
    language = subject.language_for(path)
    loadings = {
        "blank": f"nlp = spacy.blank({language!r})",
        "component": _loading(subject, language),
    }
    _seconds(loadings["component"])
    seconds: dict[str, list[float]] = {name: [] for name in loadings}
    with progress_bar("Starting", total=repeats, unit=" pairs") as bar:
        for _ in range(repeats):
            for name, loading in loadings.items():
                seconds[name].append(_seconds(loading))
            bar.update()
    pairs = zip(seconds["component"], seconds["blank"], strict=True)
    return {
        **{name: {"median": median(each), "seconds": each} for name, each in seconds.items()},
        "ratio": median(own / blank for own, blank in pairs),
    }
