"""Time and memory at one size and at ten times that size."""

import os
from itertools import cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.tokens import Doc

from ..pipeline.opening import find_component
from ..pipeline.text_parser import text_parser
from ..pipeline.training import train_pipeline
from ..system.files import write_text
from ..system.progress import progress_bar
from ..treebank import read_conllu
from ..treebank.chunks import chunked
from ..treebank.writer import as_conllu
from .runs import Run, SizedRun, in_new_process, measured
from .subject import Subject


def _run(task: str, subject: Subject, original: str | Path, file: Path) -> Run:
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
) -> dict[str, list[SizedRun]]:
    """``runs`` parse a file, parse one Doc, and train from an empty store: 1× is ``words``."""
    subject, words = subject or Subject(), words or 10_000
    sentences, runs = subject.read(path, None), list[SizedRun]()
    tasks = ["parse", "one_doc", *(["train"] if sentences[0].has_heads else [])]
    bar = progress_bar("Measuring", total=2 * len(tasks), unit=" runs")
    with TemporaryDirectory() as folder, bar:
        for task, scale in product(tasks, (1, 10)):
            # From all over the file, and repeated if it is too short.
            step = max(1, sum(map(len, sentences)) // (scale * words))
            sample = next(chunked(cycle(sentences[::step]), words=scale * words, size=len))
            write_text(file := Path(folder, f"{task}-{scale}.conllu"), map(as_conllu, sample))
            run, size = in_new_process(_run, task, subject, path, file), sum(map(len, sample))
            runs.append({"task": task, "scale": scale, **run.on(size)})
            bar.update()
    return {"runs": runs}
