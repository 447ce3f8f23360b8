"""The shape of a treebank, in the measures of Nivre and Kulmizev's talk."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ..treebank import Treebank, open_treebank
from ..treebank.folders import SPLITS
from ..treebank.trees import BLANK, depths
from .results import check_output, header, save_result
from .schema import Record, StatsResult

#: The talk does not define content words; these two come closest to its table.
CONTENT_TAGS = frozenset({"NOUN", "VERB"})


def _describe(treebank: Treebank) -> Record:
    split = next(split for split in SPLITS if getattr(treebank, split))
    sentences = treebank.read(split)
    tags = [tag for sentence in sentences for tag in sentence.tags]
    arcs = [
        (abs(head - word), tag, sentence.tags[head - 1])
        for sentence in sentences
        for word, (head, tag) in enumerate(zip(sentence.tree.heads, sentence.tags, strict=True), 1)
        if head
    ]

    def percent_if_tagged(count: int) -> float | None:
        return 100 * count / len(tags) if set(tags) != {BLANK} else None

    between_content = sum(CONTENT_TAGS.issuperset(ends) for _, *ends in arcs)
    return {
        "treebank": treebank.name,
        "split": split,
        "sentences": len(sentences),
        "words": len(tags),
        "adp_percent": percent_if_tagged(tags.count("ADP")),
        "aux_percent": percent_if_tagged(tags.count("AUX")),
        "content_relations_percent": percent_if_tagged(between_content),
        "dependency_length": sum(length for length, _, _ in arcs) / len(tags),
        "height": fmean(float(depths(sentence.tree.heads).max()) for sentence in sentences),
    }


def treebank_stats(
    treebanks: Sequence[str | Path],
    output: str | Path | None = None,
    *,
    command: Sequence[str] = (),
) -> StatsResult:
    """A row for each treebank, on its training file, or else the first of dev and test it has."""
    check_output(output, "stats")
    opened = [open_treebank(path) for path in treebanks]
    rows = [_describe(treebank) for treebank in opened]
    files = [file for each in opened for file in each.train or each.dev or each.test]
    result: StatsResult = {"study": "stats", **header(command, files), "treebanks": rows}
    save_result(output, result, rows)
    return result
