"""Time and memory on corpora whose vocabulary keeps growing."""

import re
import string
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import TypedDict

import psutil
from spacy.util import minibatch

from ..system.errors import DepProbeError
from ..system.files import read_lines, write_text
from ..system.threads import children_on_one_thread
from ..treebank.text import running_text
from .runs import Run, SizedRun, in_new_process, measured
from .subject import Subject

#: This share of the words of three letters or more is made new. Real text has far fewer.
_NEW_WORDS = 0.1
_WORD = re.compile(r"(?<=[^\W\d_])[^\W\d_]{2,}")
_TEXTS_IN_A_ZONE = 1000
_POLL_SECONDS = 0.1


class CorpusResult(TypedDict):
    task: str
    runs: list[SizedRun]
    #: The second run's figures over the first's, as medians of pairs.
    ratios: dict[str, float]


def growing_text(paragraphs: Sequence[str], copies: float) -> Iterator[str]:
    """The paragraphs again and again, with five random letters put into some of their words."""
    rng, room = Random(0), copies * sum(map(len, paragraphs))

    def varied(word: re.Match[str]) -> str:
        letters = rng.choices(string.ascii_lowercase, k=5) if rng.random() < _NEW_WORDS else ()
        return "".join(letters) + word[0]

    for paragraph in cycle(paragraphs):
        yield _WORD.sub(varied, paragraph) + "\n\n"
        if (room := room - len(paragraph)) <= 0:
            return


def _parse(arguments: list[str], folder: Path, jobs: int) -> Run:
    """The command with all its processes, from start to end."""
    peak, cpu, started = 0, dict[int, float](), time.perf_counter()
    with TemporaryDirectory() as output:
        command = ["parse", str(folder), "-o", output, f"--jobs={jobs}", *arguments]
        process = psutil.Popen([sys.executable, "-m", "spacy_depprobe", *command])
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            time.sleep(_POLL_SECONDS)
        seconds = time.perf_counter() - started
    if process.returncode:
        raise DepProbeError("Parsing failed, for the reason above")
    return Run(seconds, {"cpu_seconds": sum(cpu.values()), "peak_mb": peak / 1e6})


def _pipe(subject: Subject, path: str | Path, file: Path) -> Run:
    nlp = subject.load(path)
    nlp("Loading is not timed.")
    with measured() as run:
        for texts in minibatch((line for _, line in read_lines(file) if line), _TEXTS_IN_A_ZONE):
            with nlp.memory_zone():
                for _ in nlp.pipe(texts):
                    pass
    return run


def measure_corpus(
    path: str | Path, subject: Subject, task: str, *, words: int = 1_000_000, repeats: int = 1
) -> CorpusResult:
    """``parse`` and ``pipe`` take ``words`` and ten times that; ``jobs`` takes one job and two."""
    sentences = subject.read(path, None)
    paragraphs, size = running_text(sentences).split("\n\n"), sum(map(len, sentences))
    pair = [(words, 1), (words, 2) if task == "jobs" else (10 * words, 1)]
    runs: list[SizedRun] = []
    with TemporaryDirectory() as folder:
        for count, jobs in pair * repeats:
            if not (file := Path(folder, str(count), "corpus.txt")).exists():
                write_text(file, growing_text(paragraphs, count / size))
            if task == "pipe":
                with children_on_one_thread():
                    run = in_new_process(_pipe, subject, path, file)
            else:
                run = _parse(subject.arguments(path), file.parent, jobs)
            runs.append({"jobs": jobs, **run.on(count)})
    ratios = {}
    for name in ("seconds", "cpu_seconds", "peak_mb"):
        figures = [each[name] for each in runs]
        ratios[name] = median(b / a for a, b in zip(figures[::2], figures[1::2], strict=True))
    return {"task": task, "runs": runs, "ratios": ratios}
