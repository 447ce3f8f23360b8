"""Time and memory at one size and at ten times that size."""

import os
import re
import string
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle, product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil
from spacy.tokens import Doc
from spacy.util import minibatch

from ..analysis.schema import Record
from ..pipeline.opening import find_component
from ..pipeline.text_parser import text_parser
from ..pipeline.training import train_pipeline
from ..system.errors import DepProbeError
from ..system.files import read_lines, write_text
from ..system.progress import progress_bar
from ..system.resources import children_on_one_thread
from ..treebank import read_conllu
from ..treebank.chunks import chunked
from ..treebank.text import running_text
from ..treebank.writer import as_conllu
from .runs import Run, in_new_process, measured, median_ratio
from .subject import Subject

#: This share of the words of three letters or more is made new. Real text has far fewer.
_NEW_WORDS = 0.1
_WORD = re.compile(r"(?<=[^\W\d_])[^\W\d_]{2,}")
_TEXTS_IN_A_ZONE = 1000
_POLL_SECONDS = 0.1


def _time_task(task: str, subject: Subject, original: str | Path, file: Path) -> Run:
    os.environ["DEPPROBE_CACHE"] = str(file.with_suffix(".store"))  # Training starts cold.
    nlp = subject.load(original)
    if task != "train":
        nlp("Loading is not timed.")
    with measured() as run:
        if task == "parse":
            pairs = text_parser(nlp).parse(read_conllu(file))
            write_text(file.with_suffix(".parsed"), (as_conllu(parsed) for _, parsed in pairs))
        elif task == "one_doc":
            numbered = [each for s in read_conllu(file) for each in enumerate(s.words)]
            words = [word for _, word in numbered]
            nlp(Doc(nlp.vocab, words, sent_starts=[number == 0 for number, _ in numbered]))
        else:
            settings = find_component(nlp).settings
            train_pipeline([file], file.with_suffix(".model"), settings, language="xx")
    return run


def measure_scaling(
    path: str | Path, subject: Subject | None = None, *, words: int | None = None
) -> Record:
    """``runs`` parse a file, parse one Doc, and train from an empty store: 1× is ``words``."""
    subject, words, runs = subject or Subject(), words or 10_000, []
    sentences = subject.read(path, None)
    tasks = ["parse", "one_doc", *(["train"] if sentences[0].has_heads else [])]
    bar = progress_bar("Measuring", total=2 * len(tasks), unit=" runs")
    with TemporaryDirectory() as folder, bar:
        for task, scale in product(tasks, (1, 10)):
            # From all over the file, and repeated if it is too short.
            step = max(1, sum(map(len, sentences)) // (scale * words))
            sample = next(chunked(cycle(sentences[::step]), words=scale * words, size=len))
            write_text(file := Path(folder, f"{task}-{scale}.conllu"), map(as_conllu, sample))
            cost = in_new_process(_time_task, task, subject, path, file).cost
            runs.append({"task": task, "scale": scale, "words": sum(map(len, sample)), **cost})
            bar.update()
    return {"runs": runs}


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
    return Run({"seconds": seconds, "cpu_seconds": sum(cpu.values()), "peak_mb": peak / 1e6})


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
) -> Record:
    """``parse`` and ``pipe`` take ``words`` and ten times that; ``jobs`` takes one job and two.

    The vocabulary keeps growing. ``ratios`` are the second run's costs over the first's.
    """
    sentences = subject.read(path, None)
    paragraphs, size = running_text(sentences).split("\n\n"), sum(map(len, sentences))
    pair = [(words, 1), (words, 2) if task == "jobs" else (10 * words, 1)]
    runs, rows = [], []
    with TemporaryDirectory() as folder:
        for count, jobs in pair * repeats:
            if not (file := Path(folder, str(count), "corpus.txt")).exists():
                write_text(file, growing_text(paragraphs, count / size))
            if task == "pipe":
                with children_on_one_thread():
                    run = in_new_process(_pipe, subject, path, file)
            else:
                run = _parse(subject.arguments(path), file.parent, jobs)
            runs.append(run)
            rows.append({"jobs": jobs, "words": count, **run.cost})
    costs = ("seconds", "cpu_seconds", "peak_mb")
    ratios = {cost: median_ratio(runs[1::2], runs[::2], cost) for cost in costs}
    return {"task": task, "runs": rows, "ratios": ratios}
