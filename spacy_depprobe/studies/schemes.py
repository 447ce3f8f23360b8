"""The same sentences under two annotation schemes: which one do the vectors fit better?"""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy

from ..analysis.correlation import pearson
from ..analysis.intervals import ends, interval, resample
from ..analysis.results import check_output, save_result
from ..analysis.schema import Row, SchemesResult
from ..config.settings import Settings
from ..scoring.metrics import COUNTS
from ..system.errors import DepProbeError, logger
from ..treebank import Treebank, open_treebank
from ..treebank.sentence import Sentence
from ..treebank.trees import depths
from .describing import describe
from .jobs import Job, dev_scores, encode_layers, evaluate_jobs, jobs_by_seed
from .layers import layers_of
from .plan import Plan


def _scored_sentences(treebank: Treebank) -> list[Sentence]:
    return treebank.read("test") if treebank.test else treebank.training_data()[1]


def _check_pair(first: Treebank, second: Treebank) -> None:
    if not first.test:
        logger.warning("%s has no test file: scoring on its dev data.", first.name)
    sides = ([*t.training_data()[0], *_scored_sentences(t)] for t in (first, second))
    for number, (a, b) in enumerate(zip_longest(*sides), start=1):
        if a is None or b is None or a.words != b.words:
            shown = " ".join((a or b).words[:8])
            raise DepProbeError(
                f"{first.name} and {second.name} must hold the same sentences in the same order; "
                f"they first differ at sentence {number}, {shown!r}"
            )


def _heads_right(jobs: Sequence[Job], treebank: Treebank) -> list[Any]:
    """For each job, whether each word's head is right."""
    gold = _scored_sentences(treebank)
    heads = numpy.concatenate([sentence.tree.heads for sentence in gold])
    return [
        heads == numpy.concatenate([evaluation.parses[i].tree.heads for i in range(len(gold))])
        for evaluation in evaluate_jobs(jobs, gold, keep_parses=range(len(gold)))
    ]


def _mix(job: Job) -> dict[str, dict[int, float]]:
    return job.model().parser.mix_weights()


def _gap(right: Any, **labels: Any) -> Row:
    a, b = (100 * right.mean(axis=1)).tolist()
    return {**labels, "uas_a": a, "uas_b": b, "difference": a - b}


def _compare(pair: tuple[Treebank, Treebank], plan: Plan) -> Row:
    layers = list(layers_of(plan))
    plan.run("Encoding", encode_layers, [(Job(plan, pair[:1], plan.seeds[0]), layers)])
    plans = [plan, *(plan.with_settings(layers=(layer,), mix=False) for layer in layers)]
    jobs = [[job for each in plans for job in jobs_by_seed(each, side)] for side in pair]
    plan.run_groups("Training", dev_scores, jobs)
    outcomes = plan.run("Scoring", _heads_right, list(zip(jobs, pair, strict=True)))
    by_seed = numpy.reshape(outcomes, (2, len(plans), len(plan.seeds), -1))
    # [plan, scheme, word]: the share of seeds that found the word's head.
    right = by_seed.mean(axis=2).swapaxes(0, 1)
    gold = [_scored_sentences(treebank) for treebank in pair]
    tags = numpy.concatenate([sentence.tags for sentence in gold[0]])
    lengths = numpy.array(list(map(len, gold[0])))
    heights = numpy.array([[depths(s.tree.heads).max() for s in side] for side in gold], float)
    # [scheme, plan, seed, sentence]
    found = numpy.add.reduceat(by_seed, lengths.cumsum() - lengths, axis=-1, dtype=int)
    counts = numpy.zeros((*found.shape, len(COUNTS)), int)
    counts[..., COUNTS.index("uas")], counts[..., COUNTS.index("words")] = found, lengths
    a, b = (resample(list(side), "uas") for side in counts)
    bounds = [
        ends("uas_a", x) | ends("uas_b", y) | ends("difference", x - y)
        for x, y in zip(a, b, strict=True)
    ]
    return {
        **_gap(right[0], a=pair[0].name, b=pair[1].name),
        "interval": interval(a[0] - b[0]),
        **bounds[0],
        "split": "test" if pair[0].test else "dev",
        "height_a": fmean(heights[0]),
        "height_b": fmean(heights[1]),
        "height_correlation": pearson(
            heights[0] - heights[1], numpy.subtract(*found[:, 0].mean(axis=1)) / lengths
        ),
        "by_layer": [
            _gap(right[n], layer=layer) | bounds[n] for n, layer in enumerate(layers, start=1)
        ],
        "by_tag": [
            _gap(right[0][:, tags == tag], tag=tag, words=int((tags == tag).sum()))
            for tag in sorted(set(tags.tolist()))
        ],
        "mix": plan.run("Reading", _mix, [(side[0],) for side in jobs]),
    }


def compare_schemes(
    pairs: Sequence[tuple[str | Path, str | Path]],
    output: str | Path | None = None,
    plan: Plan | None = None,
) -> SchemesResult:
    """``result["pairs"]`` gives UAS under A less UAS under B: overall, by layer and by tag.

    Both schemes have the same words, so the store encodes them once.
    """
    plan = plan or Plan(settings=Settings(parser="dirprobe", mix=True))
    check_output(output, "schemes")
    limit = plan.settings.max_sentence_words
    opened = [
        (open_treebank(a, max_words=limit), open_treebank(b, max_words=limit)) for a, b in pairs
    ]
    for pair in opened:
        _check_pair(*pair)
    compared = [_compare(pair, plan) for pair in opened]
    across = pearson(
        [c["height_a"] - c["height_b"] for c in compared], [c["difference"] for c in compared]
    )
    jobs = [job for pair in opened for side in pair for job in jobs_by_seed(plan, side)]
    study = describe("schemes", jobs, (file for job in jobs for file in job.treebanks[0].test))
    result: SchemesResult = {**study, "pairs": compared, "height_correlation": across}
    overall = ("uas_a", "uas_b", "difference", "height_a", "height_b", "layer", "tag", "words")
    rows = (
        {"a": each["a"], "b": each["b"], **row}
        for each in compared
        for row in (
            {name: each.get(name, "") for name in overall},
            *each["by_layer"],
            *each["by_tag"],
        )
    )
    save_result(output, result, rows)
    return result
