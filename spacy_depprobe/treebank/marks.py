"""``Check=Yes`` in MISC, which asks an annotator to look at a word's arc."""

from collections.abc import Iterable
from dataclasses import replace

from ..config.outputs import MISC
from .sentence import Sentence
from .trees import BLANK, NO_HEAD

MARK = "Check=Yes"


def with_marks_on(sentence: Sentence, wanted: Iterable[bool]) -> Sentence:
    """The mark on each word for which it is ``wanted``, and on no other."""
    misc = []
    for cell, is_wanted in zip(sentence.column(MISC), wanted, strict=True):
        notes = [note for note in cell.split("|") if note not in (BLANK, MARK)]
        misc.append("|".join([MARK, *notes] if is_wanted else notes) or BLANK)
    return replace(sentence, misc=tuple(misc))


def without_settled_marks(sentence: Sentence) -> Sentence:
    """An arc that is given whole is the annotator's, and needs no more checking."""
    if not any(MARK in cell for cell in sentence.misc):
        return sentence
    tree = sentence.given_arcs().tree
    words = zip(sentence.misc, tree.heads, tree.labels, strict=True)
    return with_marks_on(
        sentence,
        (MARK in cell.split("|") and (h == NO_HEAD or label == BLANK) for cell, h, label in words),
    )
