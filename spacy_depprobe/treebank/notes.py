"""Our notes in CoNLL-U's MISC column: confidences, and the mark that asks for a second look."""

import math
from collections.abc import Iterable
from dataclasses import replace

from ..config.outputs import CONFIDENCES, DEPREL, HEAD, MISC, UPOS
from .sentence import Column, Sentence
from .trees import BLANK, NO_HEAD

MARK = "Check=Yes"
#: The key of each confidence, such as ``HeadConfidence=``.
_KEYS = {name: name.title().replace("_", "") + "=" for name in CONFIDENCES}
_HEAD, _LABEL, _TAG = _KEYS.values()
#: The confidences that no longer hold once a column has changed.
_ABOUT = {HEAD: (_HEAD, _LABEL), DEPREL: (_LABEL,), UPOS: (_TAG,)}


def _without(misc: str, keys: tuple[str, ...]) -> list[str]:
    return [note for note in misc.split("|") if misc != BLANK and not note.startswith(keys)]


def with_confidences(misc: Column, parse: Sentence) -> Column:
    """Those that ``parse`` has replace any of their kind. One that is NaN is left out."""
    found = {key: x for name, key in _KEYS.items() if (x := getattr(parse, name)) is not None}
    cells = []
    for word, notes in enumerate(misc):
        added = [f"{key}{x[word]:.3f}" for key, x in found.items() if not math.isnan(x[word])]
        cells.append("|".join(_without(notes, tuple(found)) + added) or BLANK)
    return tuple(cells)


def without_stale(old: Sentence, new: Sentence) -> Column:
    """The MISC of ``old``, less the confidences in arcs and tags that ``new`` does not have."""
    if "Confidence=" not in "".join(old.misc):
        return old.misc
    cells = list(old.misc)
    for column, keys in _ABOUT.items():
        for word, (was, now) in enumerate(zip(old.column(column), new.column(column), strict=True)):
            if was != now:
                cells[word] = "|".join(_without(cells[word], keys)) or BLANK
    return tuple(cells)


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
