"""Parsing speed beside the stock spacy-transformers pipe and the hardware's limit."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import spacy
import torch
from spacy.language import Language

from ..encoder.architectures import quiet_loading
from ..encoder.transformer import TransformerEncoder
from ..pipeline.component import DependencyProbe
from ..pipeline.corpus import one_sentence_doc
from ..pipeline.opening import find_component
from ..system.device import use_device
from ..system.errors import DepProbeError
from ..system.progress import progress_bar
from ..system.timing import stage, timed_stages
from ..treebank.sentence import Words
from .limit import describe_hardware, operations_per_piece, operations_per_second, synchronise
from .subject import Subject, fresh_process, peak_megabytes

STAGES = ("tokenising", "encoder", "pooling", "probe", "decoding", "doc")
_WARM_UP_SENTENCES = 32
#: The one pipeline that a measuring process holds between runs.
_loaded: dict[str, Language] = {}


def _load_component(subject: Subject, path: str | Path, sentences: Sequence[Words]) -> None:
    _loaded["nlp"] = subject.load(path)
    _run(sentences[:_WARM_UP_SENTENCES])


def _describe(subject: Subject, path: str | Path, sentences: Sequence[Words]) -> dict[str, Any]:
    """In a process of its own, since counting operations loads more than parsing does."""
    component = find_component(subject.load(path))
    model, encoder = component.parsing_model, component.parsing_model.encoder
    if not model.layers or component.settings.upstream:
        raise DepProbeError("The benchmark needs a parser that runs an encoder of its own")
    if not isinstance(encoder, TransformerEncoder):
        raise DepProbeError(
            f"The limit is that of a transformer, and {encoder.name} is not one: give --raw"
        )
    batches = encoder.lay_out(sentences).batches
    return {
        "parser": model.parser.spec.parser,
        "encoder": encoder.name,
        "layers": model.layers,
        "precision": encoder.precision,
        "hardware": describe_hardware(encoder.device),
        "wordpieces": sum(int(batch.lengths.sum()) for batch in batches),
        "operations_per_wordpiece": operations_per_piece(encoder, model.layers),
    }


def _encoder_folder() -> str:
    return str(find_component(_loaded["nlp"]).parsing_model.encoder.checkpoint.folder)


def _load_stock(folder: str, gpu_id: int, sentences: Sequence[Words]) -> None:
    use_device(gpu_id)
    nlp = _loaded["nlp"] = spacy.blank("xx")
    nlp.add_pipe("transformer", config={"model": {"name": folder}})
    with quiet_loading():
        nlp.initialize()
    _run(sentences[:_WARM_UP_SENTENCES])


def _run(sentences: Sequence[Words]) -> dict[str, Any]:
    nlp = _loaded["nlp"]
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, DependencyProbe) and isinstance(
            pipe.parsing_model.encoder, TransformerEncoder
        ):
            pipe.parsing_model.encoder.wordpiecer.forget()  # No run gains from the one before.
    started = time.perf_counter()
    with timed_stages(synchronise) as stages, stage("doc"):
        for _ in nlp.pipe(one_sentence_doc(nlp.vocab, words) for words in sentences):
            pass
    seconds = time.perf_counter() - started
    memory = {"peak_mb": peak_megabytes()}
    if torch.cuda.is_initialized():
        memory["peak_gpu_mb"] = torch.cuda.max_memory_allocated() / 1e6
    return {"seconds": seconds, "stages": dict(stages), "memory": memory}


def _measure_limit() -> float:
    encoder = find_component(_loaded["nlp"]).parsing_model.encoder
    return operations_per_second(encoder.device, encoder.width)


def _time_shares(runs: Sequence[dict[str, Any]]) -> dict[str, float]:
    return {name: median(run["stages"][name] / run["seconds"] for run in runs) for name in STAGES}


def measure_speed(
    path: str | Path,
    subject: Subject | None = None,
    *,
    words: int | None = None,
    repeats: int = 3,
    stock_repeats: int | None = None,
) -> dict[str, Any]:
    """Words a second and peak memory, as medians of runs taken in turn on the same sentences.

    Each ``ratio`` is the component's speed over that entry's. A precision other than float32
    adds an entry for the same parser in float32. The stock pipe, by far the slowest, runs in
    only the first ``stock_repeats`` rounds if that is given.
    """
    subject = subject or Subject()
    sentences = [sentence.words for sentence in subject.read(path, words)]
    total = sum(map(len, sentences))
    with ExitStack() as stack:
        with fresh_process() as worker:
            about = worker.submit(_describe, subject, path, sentences).result()
        workers = {"component": stack.enter_context(fresh_process())}
        workers["component"].submit(_load_component, subject, path, sentences).result()
        if about["precision"] != "float32":
            plain = replace(subject, overrides={**subject.overrides, "precision": "float32"})
            workers["float32"] = stack.enter_context(fresh_process())
            workers["float32"].submit(_load_component, plain, path, sentences).result()
        stock_rounds = repeats if stock_repeats is None else min(repeats, stock_repeats)
        if stock_rounds > 0:
            folder = workers["component"].submit(_encoder_folder).result()
            workers["stock"] = stack.enter_context(fresh_process())
            workers["stock"].submit(_load_stock, folder, subject.gpu_id, sentences).result()
        runs: dict[str, list[dict[str, Any]]] = {name: [] for name in (*workers, "limit")}
        rounds = {name: stock_rounds if name == "stock" else repeats for name in workers}
        bar = stack.enter_context(progress_bar("Timing", total=sum(rounds.values()), unit=" runs"))
        operations = about["wordpieces"] * about["operations_per_wordpiece"]
        for number in range(repeats):
            rate = workers["component"].submit(_measure_limit).result()
            runs["limit"].append({"seconds": operations / rate, "memory": {}})
            for name in (name for name in workers if number < rounds[name]):
                runs[name].append(workers[name].submit(_run, sentences).result())
                bar.update()
    own = runs["component"]
    entries: dict[str, dict[str, Any]] = {
        name: {
            "words_per_second": total / median(run["seconds"] for run in each),
            "ratio": median(a["seconds"] / b["seconds"] for a, b in zip(each, own, strict=False)),
            "seconds": [run["seconds"] for run in each],
            **each[-1]["memory"],
        }
        for name, each in runs.items()
    }
    entries["limit"]["gflops"] = operations / median(run["seconds"] for run in runs["limit"]) / 1e9
    if "float32" in runs:
        entries["float32"]["time_shares"] = _time_shares(runs["float32"])
    return {
        **about,
        "words": total,
        "repeats": repeats,
        **entries,
        "time_shares": _time_shares(own),
    }
