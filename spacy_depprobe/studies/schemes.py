"""The same sentences under two annotation schemes: which one do the vectors fit better?"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy

from ..analysis.correlation import Values, pearson
from ..analysis.measurements import Estimate, Measurement, measure
from ..analysis.results import check_output, save_result
from ..analysis.schema import Record, Rows, SchemePair, SchemesResult, Scores, with_scores
from ..config.settings import Settings
from ..scoring.comparison import require_same_words
from ..system.errors import logger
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


def _gap(a: Measurement, b: Measurement) -> Scores:
    gap: Scores = {}
    for name, measured in {"uas_a": a, "uas_b": b, "difference": a - b}.items():
        gap |= measured.estimate("uas").as_scores(name)
    return gap


def _tag_gaps(gold: Sequence[Sentence], a: _Scheme, b: _Scheme) -> Iterator[Record]:
    tags = numpy.array(flat(sentence.tags for sentence in gold))
    for tag, words in zip(*numpy.unique(tags, return_counts=True), strict=True):
        x, y = (100 * float(scheme.found[tags == tag].mean()) for scheme in (a, b))
        yield {"tag": str(tag), "words": int(words), "uas_a": x, "uas_b": y, "difference": x - y}


def _compare(pair: tuple[Treebank, Treebank], plan: Plan) -> SchemePair:
    calls = [([jobs_by_seed(plan, side), *layer_jobs(side, plan)], side) for side in pair]
    for systems, _ in calls:
        train_together(systems)
    a, b = plan.run("Scoring", _score, calls)
    gap, by_layer = _gap(a.overall, b.overall), map(_gap, a.by_layer, b.by_layer)
    heights = {"height_a": float(a.heights.mean()), "height_b": float(b.heights.mean())}
    gold = _scored_sentences(pair[0])
    ends = numpy.cumsum([len(sentence) for sentence in gold])
    sentence_gaps = numpy.array([x.mean() for x in numpy.split(a.found - b.found, ends[:-1])])
    return {
        "a": pair[0].name,
        "b": pair[1].name,
        **with_scores(gap | heights),
        "interval": [gap.get("difference_low"), gap.get("difference_high")],
        "split": "test" if pair[0].test else "dev",
        "height_correlation": pearson(a.heights - b.heights, sentence_gaps),
        "by_layer": [{"layer": n, **x} for n, x in zip(layers_of(plan), by_layer, strict=True)],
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
        if not pair[0].test:
            logger.warning("%s has no test file: scoring on its dev data.", pair[0].name)
        sides = [[*side.training_data()[0], *_scored_sentences(side)] for side in pair]
        require_same_words(sides, [side.name for side in pair])
    compared, treebanks = [_compare(pair, plan) for pair in opened], flat(opened)
    jobs = flat(jobs_by_seed(plan, treebank) for treebank in treebanks)
    height_a, height_b, gaps = (
        numpy.array([Estimate.of(pair, key).value for pair in compared])
        for key in ("height_a", "height_b", "difference")
    )
    result: SchemesResult = {
        "study": "schemes",
        **describe(jobs, flat(treebank.test for treebank in treebanks)),
        "pairs": compared,
        "height_correlation": pearson(height_a - height_b, gaps),
    }
    save_result(output, result, flat(map(_table, compared)))
    return result
