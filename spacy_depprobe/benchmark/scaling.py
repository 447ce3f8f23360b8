"""Time and memory at one size and at ten times that size."""

import os
import time
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy.tokens import Doc

from ..pipeline.opening import find_component
from ..pipeline.text_parser import text_parser
from ..pipeline.training import train_pipeline
from ..system.files import write_text
from ..system.progress import progress_bar
from ..treebank import Sentence, read_conllu
from ..treebank.chunks import chunked
from ..treebank.writer import as_conllu
from .subject import Subject, fresh_process, peak_megabytes

TASKS = ("parse", "one_doc", "train")


def _measure(task: str, subject: Subject, original: str | Path, file: Path) -> dict[str, float]:
    os.environ["DEPPROBE_CACHE"] = str(file.with_suffix(".store"))  # Training starts cold.
    nlp = subject.load(original)
    if task != "train":
        nlp("Loading is not timed.")
    started = time.perf_counter()
    if task == "parse":
        parsed = text_parser(nlp).parse(read_conllu(file))
        write_text(
            file.with_suffix(".parsed"), (as_conllu(sentence, parse) for sentence, parse in parsed)
        )
    elif task == "one_doc":
        sentences = [sentence.words for sentence in read_conllu(file)]
        starts = [index == 0 for words in sentences for index in range(len(words))]
        nlp(
            Doc(
                nlp.vocab, [word for words in sentences for word in words], sent_starts=list(starts)
            )
        )
    else:
        train_pipeline(
            [file], file.with_suffix(".model"), find_component(nlp).settings, language="xx"
        )
    return {"seconds": time.perf_counter() - started, "peak_mb": peak_megabytes()}


def _sample(sentences: Sequence[Sentence], words: int) -> list[Sentence]:
    """Sentences from all over the file, repeated if it is too short."""
    step = max(1, sum(map(len, sentences)) // words)
    return next(chunked(cycle(sentences[::step]), words=words, size=len))


def _runs(path: str | Path, subject: Subject, words: int, folder: Path) -> Iterator[dict[str, Any]]:
    sentences = subject.read(path, None)
    tasks = [task for task in TASKS if task != "train" or sentences[0].has_heads]
    with progress_bar("Measuring", total=2 * len(tasks), unit=" runs") as bar:
        for task in tasks:
            for scale in (1, 10):
                sample, file = _sample(sentences, scale * words), folder / f"{task}-{scale}.conllu"
                write_text(file, (as_conllu(sentence) for sentence in sample))
                with fresh_process() as worker:
                    measured = worker.submit(_measure, task, subject, path, file).result()
                yield {"task": task, "scale": scale, "words": sum(map(len, sample)), **measured}
                bar.update()


def measure_scaling(
    path: str | Path, subject: Subject | None = None, *, words: int | None = None
) -> dict[str, Any]:
    """Parsing a file, parsing one Doc, and training from an empty store: 1× is ``words`` words."""
    with TemporaryDirectory() as folder:
        return {"runs": list(_runs(path, subject or Subject(), words or 10_000, Path(folder)))}
