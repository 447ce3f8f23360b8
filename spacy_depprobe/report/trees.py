"""Pages of trees: a file's sentences, or those on which two files differ."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2

from ..config.outputs import FORM, HEAD, UPOS
from ..scoring.differences import Comparison, Difference
from ..treebank.marks import marks_of, most_doubtful
from ..treebank.notes import with_noted_confidences
from ..treebank.reader import COLUMNS
from ..treebank.rules import Cell
from ..treebank.sentence import Sentence
from ..treebank.trees import find_defect
from .arcs import draw_tree, is_right_to_left
from .tables import Table, format_cell, printable


class MarkedTree(NamedTuple):
    sentence: Sentence
    marked: Collection[Cell]
    caption: str = ""


class Entry(NamedTuple):
    place: str
    trees: Sequence[MarkedTree]
    #: About marked words of the first tree.
    notes: Sequence[tuple[int, str]]


def _text_of(sentence: Sentence) -> str:
    return "".join(form + " " * has_space for form, _, has_space in sentence.tokens())


def page_of(
    title: str,
    introduction: str,
    sections: Mapping[str, Iterable[Entry]],
    table: Table | None = None,
    warnings: Sequence[str] = (),
) -> Iterator[str]:
    """A piece at a time, so that no more than one tree is in memory."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((files(__package__) / "trees.html").read_text("utf-8"))
    return template.generate(
        title=printable(title),
        introduction=printable(introduction),
        sections=sections,
        table=table,
        warnings=list(map(printable, warnings)),
        draw_tree=draw_tree,
        format_cell=format_cell,
        is_right_to_left=is_right_to_left,
        text_of=_text_of,
    )


def _entry(sentence: Sentence) -> Entry:
    marks = marks_of(sentence) or most_doubtful(with_noted_confidences(sentence))
    notes = [(word, "tag" if column == UPOS else "arc") for word, column in sorted(marks)]
    if defect := find_defect(sentence.tree.heads, partial=True):
        marks, notes = marks | {(defect[0], HEAD)}, [defect, *notes]
    name = sentence.comments.get("sent_id")
    return Entry(f"sent_id = {name}" if name else "", [MarkedTree(sentence, marks)], notes)


def trees_page(sentences: Iterable[Sentence], source: str) -> Iterator[str]:
    """A sentence with no marks of its own gets them from the confidences in its MISC."""
    introduction = "A red, dashed arc or a boxed tag is marked as worth a look."
    return page_of(source, introduction, {"": map(_entry, sentences)})


def agreement_table(comparison: Comparison) -> Table:
    rows = [[name, 100 * same / of, of] for name, (same, of) in comparison.agreement.items()]
    return Table(["the same", "%", "words compared"], rows)


def comparison_summary(comparison: Comparison, names: Sequence[str]) -> str:
    summary = f"{len(comparison.differences):,} of {comparison.shared:,} shared sentences differ."
    for name, count in zip(names, comparison.unshared, strict=True):
        summary += f" Only in {name}: {count:,}." if count else ""
    return summary


def isolated(text: str) -> str:
    """So that a right-to-left word does not carry its neighbours along."""
    return f"\u2068{text}\u2069"


def _value(sentence: Sentence, word: int, column: int) -> str:
    value, head = sentence.column(column)[word - 1], sentence.tree.heads[word - 1]
    if column == HEAD and 0 < head <= len(sentence):
        value += f" {sentence.words[head - 1]}"
    return isolated(value)


def _contrast(difference: Difference, word: int, column: int) -> str:
    if column == FORM:
        return "split differently"
    one, other = difference.sentences
    theirs = _value(other, difference.partners[word], column)
    return f"{COLUMNS[column]} {_value(one, word, column)} / {theirs}"


def _difference_entry(difference: Difference, names: Sequence[str]) -> Entry:
    columns: dict[int, list[str]] = {}
    for word, column in sorted(difference.cells[0]):
        columns.setdefault(word, []).append(_contrast(difference, word, column))
    trees = list(map(MarkedTree, difference.sentences, difference.cells, map(printable, names)))
    notes = [(word, ", ".join(own)) for word, own in columns.items()]
    return Entry(printable(difference.sentences[0].where()), trees, notes)


def comparison_page(comparison: Comparison, names: Sequence[str]) -> Iterator[str]:
    introduction = f"{comparison_summary(comparison, names)} What differs is red or boxed."
    entries = (_difference_entry(each, names) for each in comparison.differences)
    return page_of(" and ".join(names), introduction, {"": entries}, agreement_table(comparison))
