"""Confidences, as notes in CoNLL-U's MISC column."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy

from ..config.outputs import CONFIDENCES, DEPREL, HEAD, MISC, UPOS
from .sentence import Column, Sentence
from .trees import BLANK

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


def with_noted_confidences(sentence: Sentence) -> Sentence:
    """With the confidences that its MISC has, and NaN for each that it lacks."""
    found: dict[str, Any] = {}
    for name, key in _KEYS.items():
        notes = (re.search(rf"(?:^|\|){key}([01]\.[0-9]+)", cell) for cell in sentence.column(MISC))
        found[name] = numpy.array([float(note[1]) if note else math.nan for note in notes])
    return replace(sentence, **found)
