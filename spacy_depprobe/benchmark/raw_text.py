"""Whole pipelines from raw text, beside spaCy's own: speed, and the scores that go with it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypedDict

import spacy
from spacy.language import Language
from thinc.api import NumpyOps, set_current_ops

from ..model.finding import find_language
from ..pipeline.corpus import one_sentence_doc
from ..pipeline.extensions import register_words
from ..pipeline.opening import open_pipeline
from ..pipeline.read_doc import exported
from ..scoring.aligned import score_sentences
from ..system.device import torch_device, use_device
from ..system.errors import DepProbeError
from ..system.threads import children_on_one_thread
from ..treebank import Sentence
from ..treebank.text import running_text
from .limit import describe_hardware
from .runs import Run, Speed, in_new_process, measured, speeds, take_turns, time_shares
from .subject import Subject


class RawTextResult(TypedDict):
    words: int
    repeats: int
    pipelines: dict[str, Speed]
    time_shares: dict[str, float]


def _load_peer(name: str, gpu_id: int, *, use_blis: bool = True) -> Language:
    use_device(gpu_id)
    if not use_blis:
        set_current_ops(NumpyOps(use_blis=False))
    register_words()
    try:
        return spacy.load(name)
    except OSError as error:
        raise DepProbeError(f"Cannot open the spaCy pipeline {name}: {error}") from None


def _load_whole(subject: Subject, path: str | Path, precision: str) -> Language:
    use_device(subject.gpu_id)
    return open_pipeline(find_language(subject.language_for(path)), {"precision": precision})


def _run(
    load: Callable[[], Language], sentences: Sequence[Sentence], *, scored: bool, on_words: bool
) -> Run:
    nlp, paragraphs = load(), running_text(sentences).split("\n\n")
    nlp("Loading is not timed.")
    with measured() as run:
        docs = list(nlp.pipe(paragraphs))
    run.facts["hardware"] = describe_hardware(torch_device())
    if scored:
        run.facts["scores"] = score_sentences(sentences, [s for doc in docs for s in exported(doc)])
    if scored and on_words:
        given = nlp.pipe(one_sentence_doc(nlp.vocab, sentence.words) for sentence in sentences)
        trees = (next(exported(doc)).tree for doc in given)
        parsed = [replace(s, tree=tree) for s, tree in zip(sentences, trees, strict=True)]
        run.facts["las_on_gold_words"] = score_sentences(sentences, parsed)["las"]
    return run


def measure_raw_text(
    path: str | Path,
    subject: Subject,
    *,
    peer: str | None = None,
    beside: Sequence[str] = (),
    words: int | None = None,
    repeats: int = 3,
) -> RawTextResult:
    """A file's paragraphs through ``nlp.pipe`` on one thread, as medians of runs taken in turn.

    ``peer`` is any spaCy pipeline, run as it comes and on numpy's matrix products. ``beside`` adds
    the shipped pipeline that runs the transformer, at these precisions; those run once.
    """
    sentences = subject.read(path, words)
    total, is_gold = sum(map(len, sentences)), all(s.tree.is_whole for s in sentences)
    loaders = {"component": partial(subject.load, path)}
    if peer:
        loaders["peer"] = partial(_load_peer, peer, subject.gpu_id)
    if peer and subject.gpu_id < 0:
        # spaCy multiplies with BLIS, which runs slow generic code on a processor that it lacks.
        loaders["peer_numpy"] = partial(_load_peer, peer, -1, use_blis=False)
    for precision in beside:
        loaders[precision] = partial(_load_whole, subject, path, precision)
    tasks = {}
    for name, load in loaders.items():
        run = partial(_run, load, sentences, on_words=name not in beside)
        scored = [is_gold, *[False] * (0 if name in beside else repeats - 1)]
        tasks[name] = [partial(in_new_process, partial(run, scored=each)) for each in scored]
    with children_on_one_thread():
        runs = take_turns(tasks)
    pipelines, shares = speeds(runs, total), time_shares(runs["component"])
    return {"words": total, "repeats": repeats, "pipelines": pipelines, "time_shares": shares}
