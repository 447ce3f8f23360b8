"""Parsing speed beside the stock spacy-transformers pipe and the hardware's limit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NotRequired, TypedDict

import spacy
import torch
from spacy.language import Language

from ..encoder.architectures import quiet_loading
from ..encoder.checkpoint import Checkpoint
from ..encoder.transformer import TransformerEncoder
from ..pipeline.corpus import one_sentence_doc
from ..pipeline.opening import find_component
from ..system.device import use_device
from ..system.errors import DepProbeError
from ..treebank.sentence import Words
from .limit import describe_hardware, operations_per_piece, operations_per_second
from .runs import Run, Speed, in_new_process, measured, speeds, take_turns, time_shares
from .subject import Subject

_WARM_UP_SENTENCES = 32


class Work(TypedDict):
    parser: str
    encoder: str
    layers: list[int]
    precision: str
    hardware: str
    wordpieces: int
    operations_per_wordpiece: int


class SpeedResult(Work):
    words: int
    repeats: int
    component: Speed
    limit: Speed
    float32: NotRequired[Speed]
    stock: NotRequired[Speed]
    time_shares: dict[str, float]


def _describe(
    subject: Subject, path: str | Path, sentences: Sequence[Words]
) -> tuple[Work, Callable[[], Run], Callable[[], Language]]:
    """The work to be done, and ways to time it at the limit and to load the stock pipe for it."""
    component = find_component(subject.load(path))
    model, encoder = component.parsing_model, component.parsing_model.encoder
    if not model.layers or component.settings.upstream:
        raise DepProbeError("The benchmark needs a parser that runs an encoder of its own")
    if not isinstance(encoder, TransformerEncoder):
        raise DepProbeError(
            f"The limit is that of a transformer, and {encoder.name} is not one: give --raw"
        )
    work: Work = {
        "parser": model.parser.spec.parser,
        "encoder": encoder.name,
        "layers": model.layers,
        "precision": encoder.precision,
        "hardware": describe_hardware(encoder.device),
        "wordpieces": sum(int(batch.lengths.sum()) for batch in encoder.lay_out(sentences).batches),
        "operations_per_wordpiece": operations_per_piece(encoder, model.layers),
    }
    operations = work["wordpieces"] * work["operations_per_wordpiece"]
    limit = partial(_at_the_limit, operations, encoder.device, encoder.width)
    return work, limit, partial(_load_stock, encoder.name, encoder.revision, subject.gpu_id)


def _at_the_limit(operations: int, device: torch.device, width: int) -> Run:
    rate = operations_per_second(device, width)
    return Run(operations / rate, {"gflops": rate / 1e9})


def _load_stock(name: str, revision: str | None, gpu_id: int) -> Language:
    use_device(gpu_id)
    nlp, folder = spacy.blank("xx"), Checkpoint.find(name, revision).folder
    nlp.add_pipe("transformer", config={"model": {"name": str(folder)}})
    with quiet_loading():
        nlp.initialize()
    return nlp


def _run(load: Callable[[], Language], sentences: Sequence[Words]) -> Run:
    nlp = load()
    # Spelt backwards, so that the timed run gains nothing from what is remembered of them.
    warm_up = (tuple(word[::-1] for word in words) for words in sentences[:_WARM_UP_SENTENCES])
    for some in (warm_up, sentences):
        with measured() as run:
            for _ in nlp.pipe(one_sentence_doc(nlp.vocab, words) for words in some):
                pass
    return run


def measure_speed(
    path: str | Path,
    subject: Subject | None = None,
    *,
    words: int | None = None,
    repeats: int = 3,
    stock_repeats: int | None = None,
) -> SpeedResult:
    """Words a second and peak memory, as medians of runs taken in turn on the same sentences.

    A precision other than float32 adds an entry for the same parser in float32. The stock pipe,
    by far the slowest, runs in only the first ``stock_repeats`` rounds if that is given.
    """
    subject = subject or Subject()
    sentences = [sentence.words for sentence in subject.read(path, words)]
    work, limit, load_stock = in_new_process(_describe, subject, path, sentences)

    def timing(load: Callable[[], Language], times: int) -> list[Callable[[], Run]]:
        return [partial(in_new_process, _run, load, sentences)] * times

    is_reduced = work["precision"] != "float32"
    in_float32 = replace(subject, overrides={**subject.overrides, "precision": "float32"})
    tasks = {
        "limit": [limit] * repeats,
        "component": timing(partial(subject.load, path), repeats),
        "float32": timing(partial(in_float32.load, path), repeats if is_reduced else 0),
        "stock": timing(load_stock, repeats if stock_repeats is None else stock_repeats)[:repeats],
    }
    runs = take_turns(tasks)
    total = sum(map(len, sentences))
    found = speeds(runs, total)
    result: SpeedResult = {
        **work,
        "words": total,
        "repeats": repeats,
        "component": found["component"],
        "limit": found["limit"],
        "time_shares": time_shares(runs["component"]),
    }
    for name in ("float32", "stock"):
        if name in found:
            result[name] = found[name]
    return result
