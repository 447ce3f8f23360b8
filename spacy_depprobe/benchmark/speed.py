"""Words a second, beside other pipelines: from gold words, and from raw text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import spacy
from spacy.language import Language
from thinc.api import NumpyOps, set_current_ops

from ..analysis.schema import Record
from ..encoder.architectures import quiet_loading
from ..encoder.checkpoint import Checkpoint
from ..encoder.transformer import TransformerEncoder
from ..model.finding import find_language
from ..pipeline.corpus import one_sentence_doc
from ..pipeline.extensions import register_words
from ..pipeline.opening import find_component, open_pipeline
from ..pipeline.read_doc import exported
from ..scoring.aligned import score_sentences
from ..system.device import torch_device, use_device
from ..system.errors import DepProbeError
from ..system.resources import children_on_one_thread
from ..treebank.sentence import Sentence, Words
from ..treebank.text import running_text
from .limit import at_the_limit, describe_hardware, operations_per_piece
from .runs import Run, in_new_process, measured, median_ratio, take_turns
from .subject import Subject

_WARM_UP_SENTENCES = 32
_Loader = Callable[[], Language]


def _load_stock(name: str, revision: str | None, gpu_id: int) -> Language:
    use_device(gpu_id)
    nlp, folder = spacy.blank("xx"), Checkpoint.find(name, revision).folder
    nlp.add_pipe("transformer", config={"model": {"name": str(folder)}})
    with quiet_loading():
        nlp.initialize()
    return nlp


def _load_peer(name: str, gpu_id: int, *, use_blis: bool = True) -> Language:
    use_device(gpu_id)
    if not use_blis:
        set_current_ops(NumpyOps(use_blis=False))
    register_words()
    try:
        return spacy.load(name)
    except OSError as error:
        raise DepProbeError(f"Cannot open the spaCy pipeline {name}: {error}") from None


def _load_whole(language: str, precision: str, gpu_id: int) -> Language:
    use_device(gpu_id)
    return open_pipeline(find_language(language), {"precision": precision})


def _speeds(runs: Mapping[str, Sequence[Run]], words: int) -> Record:
    """``ratio`` is the component's speed over each one's. Memory is that of its first run."""
    return {
        name: {
            **own[0].cost,
            **own[0].notes,
            "words_per_second": words / median(run.cost["seconds"] for run in own),
            "ratio": median_ratio(own, runs["component"]),
            "seconds": [run.cost["seconds"] for run in own],
        }
        for name, own in runs.items()
    }


def _time_shares(runs: Sequence[Run]) -> dict[str, float]:
    return {
        name: median(run.stages[name] / sum(run.stages.values()) for run in runs)
        for name in runs[0].stages
    }


def _work(
    load: _Loader, sentences: Sequence[Words], gpu_id: int
) -> tuple[Record, Callable[[], Run], _Loader]:
    """The work to be done, and ways to time it at the limit and to load the stock pipe for it."""
    component = find_component(load())
    model, encoder = component.parsing_model, component.parsing_model.encoder
    if not model.layers or component.settings.upstream:
        raise DepProbeError("The benchmark needs a parser that runs an encoder of its own")
    if not isinstance(encoder, TransformerEncoder):
        raise DepProbeError(
            f"The limit is that of a transformer, and {encoder.name} is not one: give --raw"
        )
    pieces = sum(int(batch.lengths.sum()) for batch in encoder.lay_out(sentences).batches)
    operations, device = operations_per_piece(encoder, model.layers), encoder.device
    work: Record = {
        "parser": model.parser.spec.parser,
        "encoder": encoder.name,
        "layers": model.layers,
        "precision": encoder.precision,
        "hardware": describe_hardware(device),
        "wordpieces": pieces,
        "operations_per_wordpiece": operations,
    }
    stock = partial(_load_stock, encoder.name, encoder.revision, gpu_id)
    return work, partial(at_the_limit, pieces * operations, device, encoder.width), stock


def _time_words(load: _Loader, sentences: Sequence[Words]) -> Run:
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
) -> Record:
    """Words a second and peak memory, as medians of runs taken in turn on the same sentences.

    A precision other than float32 adds an entry for the same parser in float32. The stock pipe,
    by far the slowest, runs in only the first ``stock_repeats`` rounds if that is given.
    """
    subject = subject or Subject()
    sentences, load = [s.words for s in subject.read(path, words)], partial(subject.load, path)
    work, limit, load_stock = in_new_process(_work, load, sentences, subject.gpu_id)
    loaders: dict[str, _Loader] = {"component": load}
    if work["precision"] != "float32":
        loaders["float32"] = partial(load, precision="float32")
    tasks = {"limit": [limit] * repeats}
    for name, each in {**loaders, "stock": load_stock}.items():
        tasks[name] = [partial(in_new_process, _time_words, each, sentences)] * repeats
    tasks["stock"] = tasks["stock"][:stock_repeats]
    runs, total = take_turns(tasks), sum(map(len, sentences))
    speeds, shares = _speeds(runs, total), _time_shares(runs["component"])
    return {**work, "words": total, "repeats": repeats, **speeds, "time_shares": shares}


def _time_text(
    load: _Loader, sentences: Sequence[Sentence], *, scored: bool, on_words: bool
) -> Run:
    nlp, paragraphs = load(), running_text(sentences).split("\n\n")
    nlp("Loading is not timed.")
    with measured() as run:
        docs = list(nlp.pipe(paragraphs))
    run.notes["hardware"] = describe_hardware(torch_device())
    if scored:
        run.notes["scores"] = score_sentences(sentences, [s for doc in docs for s in exported(doc)])
    if scored and on_words:
        given = nlp.pipe(one_sentence_doc(nlp.vocab, sentence.words) for sentence in sentences)
        trees = (next(exported(doc)).tree for doc in given)
        parsed = [replace(s, tree=tree) for s, tree in zip(sentences, trees, strict=True)]
        run.notes["las_on_gold_words"] = score_sentences(sentences, parsed)["las"]
    return run


def measure_raw_text(
    path: str | Path,
    subject: Subject,
    *,
    peer: str | None = None,
    beside: Sequence[str] = (),
    words: int | None = None,
    repeats: int = 3,
) -> Record:
    """A file's paragraphs through ``nlp.pipe`` on one thread, as medians of runs taken in turn.

    ``peer`` is any spaCy pipeline, run as it comes and on numpy's matrix products. ``beside`` adds
    the shipped pipeline that runs the transformer, at these precisions; those run once.
    """
    sentences = subject.read(path, words)
    total, is_gold = sum(map(len, sentences)), all(s.tree.is_whole for s in sentences)
    loaders: dict[str, _Loader] = {"component": partial(subject.load, path)}
    if peer:
        loaders["peer"] = partial(_load_peer, peer, subject.gpu_id)
    if peer and subject.gpu_id < 0:
        # spaCy multiplies with BLIS, which runs slow generic code on a processor that it lacks.
        loaders["peer_numpy"] = partial(_load_peer, peer, -1, use_blis=False)
    for precision in beside:
        loaders[precision] = partial(
            _load_whole, subject.language_for(path), precision, subject.gpu_id
        )
    tasks = {}
    for name, load in loaders.items():
        run = partial(_time_text, load, sentences, on_words=name not in beside)
        scored = [is_gold, *[False] * (0 if name in beside else repeats - 1)]
        tasks[name] = [partial(in_new_process, partial(run, scored=each)) for each in scored]
    with children_on_one_thread():
        runs = take_turns(tasks)
    speeds, shares = _speeds(runs, total), _time_shares(runs["component"])
    return {"words": total, "repeats": repeats, "pipelines": speeds, "time_shares": shares}
