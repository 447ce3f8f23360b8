"""Scoring jobs sentence by sentence. The outcomes are kept in the cache, so a study resumes."""

import base64
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy

from ..analysis.measurements import Outcome, choose_sample, sample_record
from ..config.settings import Settings
from ..model import ParsingModel, VectorSource
from ..model.evaluation import Evaluation, evaluate_models
from ..scoring.metrics import COUNTS
from ..store.features import FeatureStore
from ..system.errors import DepProbeError
from ..system.files import digest, read_json, write_json
from ..treebank.sentence import Sentence, Words
from .jobs import Job, cache_file, store_for


def _vectors_for(
    models: Sequence[ParsingModel], settings: Settings, text: Iterable[Words]
) -> VectorSource:
    """Where models that share an encoder get the vectors of ``text`` from."""
    encoder = models[0].encoder
    if models[0].fine_tunes:
        return encoder
    shared = store_for(settings)
    store = shared if shared.encoder is encoder else FeatureStore(encoder)
    store.require(text, sorted({layer for model in models for layer in model.layers}))
    return store


def _evaluate(
    jobs: Sequence[Job], gold: Sequence[Sentence], keep_parses: range
) -> Iterator[Evaluation]:
    """Each job's model on the same sentences, whose vectors are read once for all."""
    settings = jobs[0].plan.settings
    # A fine-tuned encoder gives vectors of its own, and is too large to hold many of.
    alone = settings.to_block().get("fine_tune")
    for group in [[job] for job in jobs] if alone else [jobs]:
        models = [job.model() for job in group]
        if len({model.record for model in models}) > 1 and group[0].saved:
            raise DepProbeError("The saved models do not all have the same encoder")
        source = _vectors_for(models, settings, (sentence.words for sentence in gold))
        yield from evaluate_models(models, gold, source, keep_parses=keep_parses)


def _keep(outcome: Outcome, job: Job, name: object) -> None:
    # As a JSON array, a large study's counts would outweigh its models.
    packed = base64.b64encode(zlib.compress(outcome.counts.astype("<i8").tobytes())).decode()
    write_json(cache_file("outcome", job.key, name), outcome._asdict() | {"counts": packed})


def kept_outcome(job: Job, name: object) -> Outcome | None:
    try:
        kept = read_json(cache_file("outcome", job.key, name))
    except (FileNotFoundError, DepProbeError):
        return None
    counts = numpy.frombuffer(zlib.decompress(base64.b64decode(kept["counts"])), "<i8")
    return Outcome(kept["scores"], counts.reshape(-1, len(COUNTS)), kept["sample"])


def score_jobs(
    jobs: Sequence[Job],
    name: object,
    read_gold: Callable[[], Sequence[Sentence]],
    use_parses: Callable[[Job, dict[int, Sentence]], None] | None = None,
) -> list[Outcome]:
    """Each job on the sentences that ``name`` stands for. They are read only if needed."""
    outcomes = [None if use_parses else kept_outcome(job, name) for job in jobs]
    if waiting := [index for index, outcome in enumerate(outcomes) if outcome is None]:
        gold = read_gold()
        shown = choose_sample(gold)
        wanted = range(len(gold)) if use_parses else range(shown, shown + 1)
        evaluations = _evaluate([jobs[index] for index in waiting], gold, wanted)
        for index, found in zip(waiting, evaluations, strict=True):
            sample = sample_record(gold[shown], found.parses[shown].tree)
            outcomes[index] = outcome = Outcome(found.scores, found.counts, sample)
            _keep(outcome, jobs[index], name)
            if use_parses:
                use_parses(jobs[index], found.parses)
    return list(filter(None, outcomes))


def dev_outcome(job: Job) -> Outcome:
    """The task that trains a job and scores it on its dev data."""
    return score_jobs([job], "dev", lambda: job.data().dev)[0]


def agreement_with(joint: Job, jobs: Sequence[Job], text: Sequence[Words]) -> list[Outcome]:
    """Judging with no gold trees: each job on ``text``, with the joint model's parses as gold."""

    def parse() -> list[Sentence]:
        model = joint.model()
        parses = model.parse(text, _vectors_for([model], joint.plan.settings, text))
        return [Sentence(words, each.tree) for words, each in zip(text, parses, strict=True)]

    return score_jobs(jobs, [joint.key, digest(text)], parse)
