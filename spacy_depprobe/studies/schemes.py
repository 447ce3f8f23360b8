"""The same sentences under two annotation schemes: which one do the vectors fit better?"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy

from ..analysis.correlation import Values, pearson
from ..analysis.measurements import Measurement, measure
from ..analysis.results import check_output, save_result
from ..analysis.schema import Rows, SchemePair, SchemesResult, Scores, TagGap
from ..config.settings import Settings
from ..system.errors import DepProbeError, logger
from ..treebank import Treebank
from ..treebank.sentence import Sentence
from ..treebank.trees import depths
from .describing import describe
from .jobs import Job, checksums, jobs_by_seed
from .layers import layer_jobs, layers_of, train_together
from .outcomes import score_jobs
from .plan import Plan, flat, grouped_like


class _Scheme(NamedTuple):
    """How the plan's probe fits one scheme, and how a probe on each layer alone does."""

    overall: Measurement
    by_layer: list[Measurement]
    #: For each word, the share of seeds that found its head.
    found: Values
    #: Of each gold tree.
    heights: Values
    mix: dict[str, dict[int, float]]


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


def _score(systems: Sequence[Sequence[Job]], treebank: Treebank) -> _Scheme:
    gold = _scored_sentences(treebank)
    heads = []

    def note_heads(job: Job, parses: dict[int, Sentence]) -> None:
        if job in systems[0]:
            heads.append(flat(parses[number].tree.heads for number in range(len(gold))))

    outcomes = score_jobs(flat(systems), checksums(treebank.files), lambda: gold, note_heads)
    overall, *by_layer = measure(grouped_like(systems, outcomes), ["uas"])
    return _Scheme(
        overall,
        by_layer,
        found=numpy.equal(heads, flat(sentence.tree.heads for sentence in gold)).mean(axis=0),
        heights=numpy.array([depths(sentence.tree.heads).max() for sentence in gold], float),
        mix=systems[0][0].model().parser.mix_weights(),
    )


def _layer_gap(layer: int, a: Measurement, b: Measurement) -> Scores:
    row: Scores = {"layer": layer}
    for name, measured in {"uas_a": a, "uas_b": b, "difference": a - b}.items():
        row |= measured.estimate("uas").as_scores(name)
    return row


def _tag_gaps(gold: Sequence[Sentence], a: _Scheme, b: _Scheme) -> Iterator[TagGap]:
    tags = numpy.array(flat(sentence.tags for sentence in gold))
    for tag, words in zip(*numpy.unique(tags, return_counts=True), strict=True):
        x, y = (100 * float(scheme.found[tags == tag].mean()) for scheme in (a, b))
        yield TagGap(tag=str(tag), words=int(words), uas_a=x, uas_b=y, difference=x - y)


def _compare(pair: tuple[Treebank, Treebank], plan: Plan) -> SchemePair:
    calls = [([jobs_by_seed(plan, side), *layer_jobs(side, plan)], side) for side in pair]
    for systems, _ in calls:
        train_together(systems)
    a, b = plan.run("Scoring", _score, calls)
    uas_a, uas_b, gap = (m.estimate("uas") for m in (a.overall, b.overall, a.overall - b.overall))
    gold = _scored_sentences(pair[0])
    ends = numpy.cumsum([len(sentence) for sentence in gold])
    sentence_gaps = numpy.array([x.mean() for x in numpy.split(a.found - b.found, ends[:-1])])
    return {
        "a": pair[0].name,
        "b": pair[1].name,
        "uas_a": uas_a.value,
        "uas_b": uas_b.value,
        "difference": gap.value,
        "interval": [gap.low, gap.high],
        "uas_a_low": uas_a.low,
        "uas_a_high": uas_a.high,
        "uas_b_low": uas_b.low,
        "uas_b_high": uas_b.high,
        "difference_low": gap.low,
        "difference_high": gap.high,
        "split": "test" if pair[0].test else "dev",
        "height_a": float(a.heights.mean()),
        "height_b": float(b.heights.mean()),
        "height_correlation": pearson(a.heights - b.heights, sentence_gaps),
        "by_layer": list(map(_layer_gap, layers_of(plan), a.by_layer, b.by_layer)),
        "by_tag": list(_tag_gaps(gold, a, b)),
        "mix": [a.mix, b.mix],
    }


def _table(pair: SchemePair) -> Rows:
    columns = ("uas_a", "uas_b", "difference", "height_a", "height_b", "layer", "tag", "words")
    rows: Rows = [{name: pair.get(name) for name in columns}, *pair["by_layer"], *pair["by_tag"]]
    return ({"a": pair["a"], "b": pair["b"], **row} for row in rows)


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
    opened = [(plan.open_treebank(a), plan.open_treebank(b)) for a, b in pairs]
    for pair in opened:
        _check_pair(*pair)
    compared, treebanks = [_compare(pair, plan) for pair in opened], flat(opened)
    jobs = flat(jobs_by_seed(plan, treebank) for treebank in treebanks)
    result: SchemesResult = {
        "study": "schemes",
        **describe(jobs, flat(treebank.test for treebank in treebanks)),
        "pairs": compared,
        "height_correlation": pearson(
            numpy.array([each["height_a"] - each["height_b"] for each in compared]),
            numpy.array([each["difference"] for each in compared]),
        ),
    }
    save_result(output, result, flat(map(_table, compared)))
    return result
