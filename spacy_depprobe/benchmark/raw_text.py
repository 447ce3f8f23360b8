"""Whole pipelines from raw text, beside spaCy's own: speed, and the scores that go with it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import spacy
from spacy.language import Language
from thinc.api import NumpyOps, set_current_ops

from .. import load
from ..pipeline.corpus import one_sentence_doc
from ..pipeline.extensions import register_words
from ..pipeline.read_doc import exported
from ..scoring.aligned import score_sentences
from ..system.device import torch_device, use_device
from ..system.errors import DepProbeError
from ..system.progress import progress_bar
from ..system.threads import children_on_one_thread
from ..system.timing import stage, timed_stages
from ..treebank import Sentence
from ..treebank.text import running_text
from .limit import describe_hardware, synchronise
from .subject import Subject, fresh_process, peak_megabytes


def load_peer(name: str, gpu_id: int, *, use_blis: bool = True) -> Language:
    use_device(gpu_id)
    if not use_blis:
        set_current_ops(NumpyOps(use_blis=False))
    register_words()
    try:
        return spacy.load(name)
    except OSError as error:
        raise DepProbeError(f"Cannot open the spaCy pipeline {name}: {error}") from None


def _load_full(language: str, precision: str, gpu_id: int) -> Language:
    use_device(gpu_id)
    return load(language, precision=precision)


def _run(
    load: Callable[[], Language], sentences: Sequence[Sentence], *, scored: bool, on_words: bool
) -> dict[str, Any]:
    """In a new process, so that no word has been seen before."""
    nlp, paragraphs = load(), running_text(sentences).split("\n\n")
    nlp("Loading is not timed.")
    started = time.perf_counter()
    with timed_stages(synchronise) as stages, stage("doc"):
        docs = list(nlp.pipe(paragraphs))
    seconds = time.perf_counter() - started
    about = {"peak_mb": peak_megabytes(), "hardware": describe_hardware(torch_device())}
    if scored:
        parsed = [sentence for doc in docs for sentence in exported(doc)]
        about["scores"] = score_sentences(sentences, parsed)
    if scored and on_words:
        given = nlp.pipe(one_sentence_doc(nlp.vocab, sentence.words) for sentence in sentences)
        trees = (next(exported(doc)).tree for doc in given)
        parsed = [replace(s, tree=tree) for s, tree in zip(sentences, trees, strict=True)]
        about["las_on_gold_words"] = score_sentences(sentences, parsed)["las"]
    return {"seconds": seconds, "stages": dict(stages), "about": about}


def measure_raw_text(
    path: str | Path,
    subject: Subject,
    *,
    peer: str | None = None,
    beside: Sequence[str] = (),
    words: int | None = None,
    repeats: int = 3,
) -> dict[str, Any]:
    """A file's paragraphs through ``nlp.pipe`` on one thread, as medians of runs taken in turn.

    ``peer`` is any spaCy pipeline, run as it comes and on numpy's matrix products. ``beside`` adds
    the shipped pipeline that runs the transformer, at these precisions; those run once.
    Each ``ratio`` is the component's speed over that entry's.
    """
    sentences = subject.read(path, words)
    total, is_gold = sum(map(len, sentences)), all(s.tree.is_whole for s in sentences)
    loaders: dict[str, Any] = {"component": partial(subject.load, path)}
    if peer:
        loaders["peer"] = partial(load_peer, peer, subject.gpu_id)
    if peer and subject.gpu_id < 0:
        # spaCy multiplies with BLIS, which runs slow generic code on a processor that it lacks.
        loaders["peer_numpy"] = partial(load_peer, peer, -1, use_blis=False)
    for precision in beside:
        loaders[precision] = partial(
            _load_full, subject.language_for(path), precision, subject.gpu_id
        )
    runs: dict[str, list[dict[str, Any]]] = {name: [] for name in loaders}
    turns = [name for n in range(repeats) for name in loaders if not n or name not in beside]
    with progress_bar("Timing", total=len(turns), unit=" runs") as bar:
        for name in turns:
            how = {"scored": is_gold and not runs[name], "on_words": name not in beside}
            with children_on_one_thread(), fresh_process() as worker:
                runs[name].append(worker.submit(_run, loaders[name], sentences, **how).result())
            bar.update()
    own = runs["component"]
    pipelines = {
        name: {
            "words_per_second": total / median(run["seconds"] for run in each),
            "ratio": median(a["seconds"] / b["seconds"] for a, b in zip(each, own, strict=False)),
            "seconds": [run["seconds"] for run in each],
            **each[0]["about"],
        }
        for name, each in runs.items()
    }
    shares = {n: median(run["stages"][n] / run["seconds"] for run in own) for n in own[0]["stages"]}
    return {"words": total, "repeats": repeats, "pipelines": pipelines, "time_shares": shares}
