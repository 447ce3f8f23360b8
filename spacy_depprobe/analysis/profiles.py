"""Error profiles of any parsers' CoNLL-U output, side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy

from ..scoring.comparison import read_pair
from ..scoring.metrics import METRICS, bootstrap, comparable_labels, count_correct, percentages
from ..system.errors import DepProbeError
from ..treebank.labels import ROOT, without_subtype
from ..treebank.sentence import Sentence
from ..treebank.trees import Tree, ancestry, depths
from .intervals import ends, interval
from .provenance import header
from .results import check_output, save_result
from .samples import choose_sample, sample_record
from .schema import AnalyzeResult, Row

#: The groups of the UD relation table (de Marneffe et al., 2014).
TAXONOMY = {
    "nominal": "nsubj obj iobj obl vocative expl dislocated nmod appos nummod",
    "clause": "csubj ccomp xcomp advcl acl",
    "modifier": "advmod discourse amod",
    "function": "aux cop mark det clf case",
    "coordination": "conj cc",
    "multiword": "fixed flat compound",
    "loose": "list parataxis",
    "special": "orphan goeswith reparandum",
    "other": "punct root dep",
}
_GROUP_OF = {relation: group for group, names in TAXONOMY.items() for relation in names.split()}
_LONGEST, _DEEPEST, _FURTHEST_OFFSET, _LONGEST_SENTENCE = 10, 7, 5, 50
BREAKDOWNS = (
    "group",
    "relation",
    "dependency_length",
    "depth",
    "sentence_length",
    "tag",
    "projectivity",
)


def non_projective(heads: Sequence[int]) -> list[bool]:
    """Whether each word's arc spans a word that is not below its head."""
    above = ancestry(numpy.array(heads))
    return [
        bool(head) and not above[min(word, head) : max(word, head) - 1, head - 1].all()
        for word, head in enumerate(heads, start=1)
    ]


def _capped(value: int, most: int) -> tuple[int, str]:
    return min(value, most), f"{most}+" if value >= most else str(value)


def _word_bins(gold: Sequence[Sentence], labels: Sequence[str]) -> dict[str, list[tuple[Any, str]]]:
    """For each breakdown and each word: its bin's place in the order, and its name."""
    bins: dict[str, list[tuple[Any, str]]] = {name: [] for name in BREAKDOWNS}
    for label in labels:
        group = _GROUP_OF.get(without_subtype(label), "other")
        bins["group"].append((list(TAXONOMY).index(group), group))
        bins["relation"].append((list(TAXONOMY).index(group), label))
    for sentence in gold:
        heads, tens = sentence.tree.heads, min((len(sentence) - 1) // 10 * 10, _LONGEST_SENTENCE)
        size = f"{tens + 1}+" if tens == _LONGEST_SENTENCE else f"{tens + 1}–{tens + 10}"
        bins["sentence_length"] += [(tens, size)] * len(sentence)
        bins["dependency_length"] += [
            _capped(abs(head - word), _LONGEST) if head else (0, ROOT)
            for word, head in enumerate(heads, 1)
        ]
        bins["depth"] += [_capped(int(depth), _DEEPEST) for depth in depths(heads)]
        bins["tag"] += [(0, tag) for tag in sentence.tags]
        bins["projectivity"] += [
            (x, "non-projective" if x else "projective") for x in non_projective(heads)
        ]
    return bins


def _breakdown(bins: Sequence[tuple[Any, str]], head_right: Any, label_right: Any) -> list[Row]:
    order = {each: index for index, each in enumerate(sorted(set(bins)))}
    ids = numpy.array([order[each] for each in bins])
    words = numpy.bincount(ids)
    right = {"las": head_right & label_right, "uas": head_right, "rel_acc": label_right}
    shares = {
        name: (100 * numpy.bincount(ids, flags) / words).tolist() for name, flags in right.items()
    }
    return [
        {
            "bin": name,
            "words": int(words[index]),
            **{metric: x[index] for metric, x in shares.items()},
        }
        for (_, name), index in order.items()
    ]


def _head_offsets(gold: Any, predicted: Any) -> dict[str, float]:
    """Percent of words by predicted less gold head position. A root has no position."""
    edge = _FURTHEST_OFFSET
    names = [f"<-{edge}", *map(str, range(-edge, edge + 1)), f">{edge}", "root"]
    ids = numpy.clip(predicted - gold, -edge - 1, edge + 1) + edge + 1
    ids[(gold == 0) != (predicted == 0)] = len(names) - 1
    return dict(
        zip(
            names,
            (100 * numpy.bincount(ids, minlength=len(names)) / len(ids)).tolist(),
            strict=True,
        )
    )


def _profile(gold: Sequence[Sentence], trees: Sequence[Tree], *, keep_subtypes: bool) -> Row:
    gold_trees = [sentence.tree for sentence in gold]
    gold_labels, labels = comparable_labels(gold_trees, trees, keep_subtypes=keep_subtypes)
    gold_heads, heads = (numpy.concatenate([t.heads for t in side]) for side in (gold_trees, trees))
    label_right = numpy.array(gold_labels) == numpy.array(labels)
    wrong = [pair for pair in zip(gold_labels, labels, strict=True) if pair[0] != pair[1]]
    bins, shown = _word_bins(gold, gold_labels), choose_sample(gold)
    return {
        **{
            f"by_{name}": _breakdown(each, gold_heads == heads, label_right)
            for name, each in bins.items()
        },
        "head_offsets": _head_offsets(gold_heads, heads),
        "non_projective_predicted": sum(sum(non_projective(tree.heads)) for tree in trees),
        "root_labelled_as": dict(Counter(b for a, b in wrong if a == ROOT).most_common()),
        "taken_for_root": dict(Counter(a for a, b in wrong if b == ROOT).most_common()),
        "sample": sample_record(gold[shown], trees[shown]),
    }


def _paired_tests(counts: Row) -> Iterator[Row]:
    for metric in ("las", "uas"):
        resampled = dict(zip(counts, bootstrap(list(counts.values()), metric=metric), strict=True))
        for a, b in combinations(counts, 2):
            gaps = resampled[a] - resampled[b]
            tail = min((gaps <= 0).sum(), (gaps >= 0).sum())
            yield {
                "a": a,
                "b": b,
                "metric": metric,
                "difference": percentages(counts[a])[metric] - percentages(counts[b])[metric],
                "interval": interval(gaps),
                "p": min(1.0, float(2 * (tail + 1) / (len(gaps) + 1))),
            }


def analyze(
    gold: str | Path,
    predicted: Sequence[str | Path],
    output: str | Path | None = None,
    *,
    keep_subtypes: bool = False,
    command: Sequence[str] = (),
) -> AnalyzeResult:
    """``result["parsers"]`` has a profile for each file, and ``result["tests"]`` compares them."""
    check_output(output, "analyze")
    names = [Path(path).stem for path in predicted]
    if len(set(names)) < len(names):
        names = [str(path) for path in predicted]
    if len(set(names)) < len(names):
        raise DepProbeError("A predicted file is given twice")
    parsers, counts = Row(), {}
    for name, path in zip(names, predicted, strict=True):
        sentences, trees = read_pair(gold, path)
        counts[name] = count_correct(
            [s.tree for s in sentences], trees, keep_subtypes=keep_subtypes
        )
        parsers[name] = percentages(counts[name]) | _profile(
            sentences, trees, keep_subtypes=keep_subtypes
        )
    for metric in METRICS:
        for name, samples in zip(counts, bootstrap([*counts.values()], metric=metric), strict=True):
            parsers[name] |= ends(metric, samples)
    result: AnalyzeResult = {
        **header("analyze", command, [gold, *predicted]),
        "keep_subtypes": keep_subtypes,
        "gold": Path(gold).name,
        "parsers": parsers,
        "tests": list(_paired_tests(counts)),
    }
    rows = (
        {"parser": name, "by": breakdown, **row}
        for name, profile in parsers.items()
        for breakdown in BREAKDOWNS
        for row in profile[f"by_{breakdown}"]
    )
    save_result(output, result, rows)
    return result
