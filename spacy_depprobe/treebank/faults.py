"""All that is wrong with a CoNLL-U file, where the reader stops at the first thing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import groupby
from pathlib import Path

from ..config.outputs import FEATS, ID, UPOS
from ..system.errors import DepProbeError
from ..system.files import Lines, read_lines, source_name
from .labels import ROOT, UD_RELATIONS, UD_TAGS, without_subtype
from .reader import find_row_problem, split_conllu
from .sentence import RANGE, Sentence
from .trees import BLANK, NO_HEAD, find_defect

_FEATURE = re.compile(r"[^\s=,]+=[^\s=,]+(,[^\s=,]+)*")
_VALUE = "[A-Z0-9][A-Za-z0-9]*"
_UD_FEATURE = re.compile(rf"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?={_VALUE}(,{_VALUE})*")


@dataclass
class Faults:
    #: What stops the file from being read or trained on.
    errors: list[str] = field(default_factory=list)
    #: What UD forbids, though it does a parser no harm.
    warnings: list[str] = field(default_factory=list)


def _blocks(lines: Lines) -> Iterator[list[tuple[int, str]]]:
    """Each sentence's lines. As in the reader, comments wait for the next words."""
    block: list[tuple[int, str]] = []
    for has_text, run in groupby(lines, key=lambda each: bool(each[1].strip())):
        if has_text:
            block += run
        elif not all(line.startswith("#") for _, line in block):
            yield block
            block = []
    if block:
        yield block


def _row_errors(block: list[tuple[int, str]], source: str) -> Iterator[str]:
    next_id = 1
    for number, line in (each for each in block if not each[1].startswith("#")):
        if problem := find_row_problem(line.split("\t"), next_id=next_id):
            yield f"{source}, line {number}: {problem}"
        # Counting on from the row's own number reports a gap once, not for every later word.
        if re.fullmatch("[0-9]{1,9}", cell := line.split()[ID]):
            next_id = int(cell) + 1
        elif problem and not re.match('[0-9]+[-.]|"#', cell):
            next_id += 1


def _tree_errors(sentence: Sentence) -> Iterator[str]:
    assert sentence.origin is not None
    for word, cell in sentence.origin.odd_heads.items():
        yield f"{sentence.where(word)}: head {cell!r} is not a word's number, 0 or _"
    heads = list(sentence.tree.heads)
    while defect := find_defect(heads, partial=True):
        yield f"{sentence.where(defect[0])}: {defect[1]}"
        heads[defect[0] - 1] = NO_HEAD
    if tuple(heads) == sentence.tree.heads and not sentence.origin.odd_heads:
        try:
            sentence.given_arcs()
        except DepProbeError as error:
            yield str(error)


def _feature_errors(sentence: Sentence) -> Iterator[str]:
    for word, cell in enumerate(sentence.column(FEATS), start=1):
        features = [] if cell == BLANK else cell.split("|")
        if not all(map(_FEATURE.fullmatch, features)):
            yield f"{sentence.where(word)}: FEATS {cell!r} is not Name=Value|Name=Value"
        elif len({each.partition("=")[0] for each in features}) < len(features):
            yield f"{sentence.where(word)}: FEATS {cell!r} has a name twice; write Name=One,Two"


def _names_outside_ud(sentence: Sentence) -> Iterator[tuple[str, str, int]]:
    """Each tag, label and feature that UD does not allow: which it is, its name and its word."""
    cells = zip(sentence.column(UPOS), sentence.tree.labels, sentence.column(FEATS), strict=True)
    for word, (tag, label, features) in enumerate(cells, start=1):
        if tag not in (BLANK, *UD_TAGS):
            yield "tag", tag, word
        if label != BLANK and without_subtype(label) not in UD_RELATIONS:
            yield "label", label, word
        for feature in filter(_FEATURE.fullmatch, features.split("|")):
            if not _UD_FEATURE.fullmatch(feature):
                yield "feature", feature, word


def _advice(kind: str, name: str) -> str:
    if kind == "feature":
        return "; UD's names and values are letters and digits, and start with a capital"
    known = {each.lower(): each for each in (UD_TAGS if kind == "tag" else UD_RELATIONS)}
    nearest = get_close_matches(without_subtype(name).lower(), known, n=1)
    return f"; the nearest is {known[nearest[0]]}" if nearest else ""


def _warnings(sentence: Sentence) -> Iterator[str]:
    arcs = zip(sentence.tree.heads, sentence.tree.labels, strict=True)
    for word, (head, label) in enumerate(arcs, start=1):
        if head > 0 and label.lower() == ROOT:
            yield f"{sentence.where(word)}: the label is root, but the head is {head}"
    for before, line in sentence.other_lines:
        span = RANGE.match(line)
        if span and not before + 1 == int(span[1]) < int(span[2]) <= len(sentence):
            place = sentence.where(min(before + 1, len(sentence)))
            yield f"{place}: the range {span[1]}-{span[2]} is not of the words that follow it"


def _sound_sentences(path: str | Path, faults: Faults) -> Iterator[Sentence]:
    """Those whose rows are right. The errors of the others are added to ``faults``."""
    source = source_name(path)
    for block in _blocks(read_lines(path)):
        if errors := list(_row_errors(block, source)):
            faults.errors += errors
            continue
        try:
            yield from split_conllu(block, source)
        except DepProbeError as error:
            faults.errors.append(str(error))


def unknown_names(sentences: Iterable[Sentence]) -> list[str]:
    """A name that is not UD's may be meant, so it gets one warning. The commonest come first."""
    counts, first_places = Counter[tuple[str, str]](), dict[tuple[str, str], str]()
    for sentence in sentences:
        for kind, name, word in _names_outside_ud(sentence):
            counts[kind, name] += 1
            if counts[kind, name] == 1:
                first_places[kind, name] = sentence.where(word)
    return [
        f"{first_places[kind, name]}: the {kind} {name!r} is not UD's ({count:,} in all)"
        + _advice(kind, name)
        for (kind, name), count in counts.most_common()
    ]


def _examined(path: str | Path, faults: Faults) -> Iterator[Sentence]:
    ids = set[str]()
    for sentence in _sound_sentences(path, faults):
        faults.errors += [*_tree_errors(sentence), *_feature_errors(sentence)]
        faults.warnings += _warnings(sentence)
        if sent_id := sentence.comments.get("sent_id"):
            if sent_id in ids:
                faults.warnings.append(f"{sentence.where()}: an earlier one has this sent_id")
            ids.add(sent_id)
        yield sentence


def find_faults(*paths: str | Path) -> Faults:
    faults = Faults()
    names = unknown_names(sentence for path in paths for sentence in _examined(path, faults))
    faults.warnings += names
    return faults
