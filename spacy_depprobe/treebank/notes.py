"""Our notes in CoNLL-U's MISC column: confidences, and the mark that asks for a second look."""

import math
from collections.abc import Iterable
from dataclasses import replace

from ..config.outputs import MISC
from .sentence import Sentence
from .trees import BLANK, NO_HEAD, Tree

MARK = "Check=Yes"
_HEAD, _LABEL = _CONFIDENCES = ("HeadConfidence=", "LabelConfidence=")


def _without(misc: str, keys: tuple[str, ...]) -> list[str]:
    return [note for note in misc.split("|") if misc != BLANK and not note.startswith(keys)]


def with_confidence(misc: str, head: float, label: float) -> str:
    """One that is not known, which is NaN, is left out."""
    values = zip(_CONFIDENCES, (head, label), strict=True)
    added = [f"{key}{value:.3f}" for key, value in values if not math.isnan(value)]
    return "|".join(_without(misc, _CONFIDENCES) + added) or BLANK


def without_stale(misc: tuple[str, ...], old: Tree, new: Tree) -> tuple[str, ...]:
    """Less the confidences in arcs of ``old`` that ``new`` does not have."""
    if "Confidence=" not in "".join(misc):
        return misc
    kept = []
    for word, notes in enumerate(misc):
        stale = (_LABEL,) if old.labels[word] != new.labels[word] else ()
        is_moved = old.heads[word] != new.heads[word]
        kept.append("|".join(_without(notes, _CONFIDENCES if is_moved else stale)) or BLANK)
    return tuple(kept)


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
    open_marks = (MARK in cell.split("|") and (h == NO_HEAD or x == BLANK) for cell, h, x in words)
    return with_marks_on(sentence, open_marks)
