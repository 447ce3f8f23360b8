"""Marks on the few arcs and tags that are most worth a look.

Each is written twice: in MISC, which any editor shows, and in a comment that ConlluEditor reads.
"""

import re
from collections.abc import Set
from dataclasses import replace

import numpy
from numpy.typing import NDArray

from ..config.outputs import HEAD, MISC, UPOS
from .labels import without_subtype
from .rules import PUNCT, Cell
from .sentence import Sentence, numeral
from .trees import BLANK, NO_HEAD

#: A mark on HEAD is on the whole arc.
_NOTES = {UPOS: "CheckTag=Yes", HEAD: "Check=Yes"}
_COMMENTS = {UPOS: "tokens", HEAD: "deprels"}
_HIGHLIGHT = re.compile(r"# highlight (tokens|deprels) =(.*)")
#: A sentence gets one mark of each kind for this many words, or one if it is shorter.
_WORDS_FOR_A_MARK = 10


def doubts(parse: Sentence, given: Sentence | None = None) -> NDArray[numpy.floating]:
    """The chance that each word's head or label is wrong. What was ``given`` is in no doubt."""
    head, label = parse.head_confidence, parse.label_confidence
    if given is not None:
        head = numpy.where(numpy.equal(given.tree.heads, NO_HEAD), head, 1)
        label = numpy.where([x == BLANK for x in given.tree.labels], label, 1)
    return numpy.asarray(1 - head * numpy.where(numpy.equal(parse.tree.heads, 0), 1, label))


def most_doubtful(parse: Sentence, given: Sentence | None = None) -> set[Cell]:
    """Of those that are more likely wrong than right. Punctuation follows from the other arcs."""
    by_column = {}
    if parse.head_confidence is not None:
        is_punctuation = [without_subtype(label) == PUNCT for label in parse.tree.labels]
        by_column[HEAD] = numpy.where(is_punctuation, 0, doubts(parse, given))
    if parse.tag_confidence is not None:
        by_column[UPOS] = 1 - parse.tag_confidence
    return {
        (index + 1, column)
        for column, doubt in by_column.items()
        for index in (-doubt)
        .argsort(kind="stable")[: len(parse) // _WORDS_FOR_A_MARK or 1]
        .tolist()
        if doubt[index] > 0.5
    }


def _in_misc(sentence: Sentence) -> set[Cell]:
    cells = enumerate((cell.split("|") for cell in sentence.misc), start=1)
    return {(word, column) for word, own in cells for column in _NOTES if _NOTES[column] in own}


def _highlighted(sentence: Sentence, column: int) -> list[str]:
    """IDs, among which a user may have put those of ranges and empty nodes."""
    found = (_HIGHLIGHT.match(line) for _, line in sentence.other_lines)
    return [
        id_ for each in found if each and each[1] == _COMMENTS[column] for id_ in each[2].split()
    ]


def marks_of(sentence: Sentence) -> set[Cell]:
    numbers = {numeral(word): word for word in range(1, len(sentence) + 1)}
    ids = ((id_, column) for column in _COMMENTS for id_ in _highlighted(sentence, column))
    return _in_misc(sentence) | {(numbers[id_], column) for id_, column in ids if id_ in numbers}


def _changed(sentence: Sentence, *, removed: Set[Cell], added: Set[Cell]) -> Sentence:
    """Highlights that the user made stay."""
    misc, comments = [], []
    for word, cell in enumerate(sentence.column(MISC), start=1):
        gone = [BLANK, *(note for column, note in _NOTES.items() if (word, column) in removed)]
        new = [note for column, note in _NOTES.items() if (word, column) in added]
        misc.append("|".join(sorted(new) + [x for x in cell.split("|") if x not in gone]) or BLANK)
    for column, name in _COMMENTS.items():
        gone, new = ([str(w) for w, c in sorted(x) if c == column] for x in (removed, added))
        if ids := [x for x in _highlighted(sentence, column) if x not in gone + new] + new:
            comments.append((0, f"# highlight {name} = {' '.join(ids)}"))
    lines = [each for each in sentence.other_lines if not _HIGHLIGHT.match(each[1])]
    opening = sum(place == 0 and line.startswith("#") for place, line in lines)
    lines[opening:opening] = comments
    return replace(sentence, misc=tuple(misc), other_lines=tuple(lines))


def with_marks(sentence: Sentence, marks: Set[Cell]) -> Sentence:
    """With these in place of an earlier run's."""
    return _changed(sentence, removed=_in_misc(sentence), added=marks)


def without_settled_marks(sentence: Sentence) -> Sentence:
    """A tag or a whole arc that is given is the annotator's, and needs no more checking."""
    if "Check" not in "".join(sentence.misc):
        return sentence
    tree = sentence.given_arcs().tree
    is_given = {
        HEAD: [h != NO_HEAD and x != BLANK for h, x in zip(tree.heads, tree.labels, strict=True)],
        UPOS: [tag != BLANK for tag in sentence.column(UPOS)],
    }
    settled = {(word, column) for word, column in _in_misc(sentence) if is_given[column][word - 1]}
    return _changed(sentence, removed=settled, added=set())
