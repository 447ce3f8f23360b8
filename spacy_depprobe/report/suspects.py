"""What ``depprobe check`` finds, as records, tables and a page."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..annotation import Suspect
from ..annotation.suspects import ARCS, LEMMAS, RULES, TAGS
from ..treebank.sentence import Sentence
from .tables import Table, printable
from .trees import Entry, MarkedTree, isolated, page_of

_TITLES = {
    RULES: "Breaches of UD's rules",
    ARCS: "Doubtful arcs",
    TAGS: "Doubtful tags",
    LEMMAS: "Doubtful lemmas",
}


def _describe(suspect: Suspect, sentence: Sentence) -> str:
    index = suspect.word - 1
    if suspect.kind not in (ARCS, RULES):
        return sentence.column(suspect.columns[0])[index]
    head, label = sentence.tree.heads[index], sentence.tree.labels[index]
    return label if head <= 0 else f"{label} of {head} {sentence.words[head - 1]}"


def suspect_record(suspect: Suspect) -> dict[str, Any]:
    """A suspect as JSON. A missing head is None."""
    sentence, index = suspect.sentence, suspect.word - 1
    assert sentence.origin is not None
    record: dict[str, Any] = {
        "kind": suspect.kind,
        "file": sentence.origin.source,
        "line": sentence.origin.lines[index],
        "sent_id": sentence.comments.get("sent_id"),
        "id": suspect.word,
        "form": sentence.words[index],
    }
    if suspect.suggested is None:
        return record | {"given": _describe(suspect, sentence), "fault": suspect.fault}
    record["score"] = round(suspect.score, 2)
    for side, each in {"given": sentence, "suggested": suspect.suggested}.items():
        record[side] = _describe(suspect, each)
        if suspect.kind == ARCS:
            head, label = each.tree.heads[index], each.tree.labels[index]
            record |= {f"{side}_head": head if head >= 0 else None, f"{side}_label": label}
    return record


def suspects_table(kind: str, suspects: Sequence[Suspect]) -> Table:
    last = "fault" if kind == RULES else "suggested"
    rows = [
        [r["file"], str(r["line"]), f"{r['id']} {r['form']}", r["given"], r[last]]
        for r in map(suspect_record, suspects)
    ]
    return Table(["file", "line", "word", "given", last], rows, _TITLES[kind])


def _entry(suspect: Suspect) -> Entry:
    marked, record = [(suspect.word, column) for column in suspect.columns], suspect_record(suspect)
    trees = [MarkedTree(suspect.sentence, marked)]
    if suspect.kind == ARCS and suspect.suggested:
        trees = [
            trees[0]._replace(caption="Given"),
            MarkedTree(suspect.suggested, marked, "Parsed"),
        ]
    note = suspect.fault or f"{isolated(record['given'])}, perhaps {isolated(record['suggested'])}"
    return Entry(printable(suspect.sentence.where(suspect.word)), trees, [(suspect.word, note)])


def suspects_page(
    suspects: Mapping[str, Sequence[Suspect]], top: int, warnings: Sequence[str]
) -> Iterator[str]:
    """The first ``top`` of each kind."""
    introduction = (
        "What is in question is red or boxed, and the likeliest of the doubts come first. "
        "A suggestion may itself be wrong. Each parse is by a parser that never saw its sentence."
    )
    sections = {}
    for kind, own in suspects.items():
        count = f"{top:,} of {len(own):,}" if top < len(own) else f"{len(own):,}"
        sections[f"{_TITLES[kind]} ({count})"] = map(_entry, own[:top])
    return page_of("Likely annotation errors", introduction, sections, warnings=warnings)
