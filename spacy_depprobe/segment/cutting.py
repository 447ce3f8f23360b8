"""From the chances that tokens and sentences end to where they do, within what holds everywhere."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy
import regex

from ..treebank.characters import CLASS_OF
from .layout import MARKER

_IN_ADDRESS = r"[^\s<>\"“”«»`|—–()\[\]\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}]"
_ADDRESS = regex.compile(
    r"(?<![a-zA-Z0-9])(?:[a-z]{3,8}://|www\.|(?<![.@-])(?:[a-z0-9-]{2,63}\.){1,4}[a-z]{2,3}/(?=\w))"
    rf"(?:{_IN_ADDRESS}|\({_IN_ADDRESS}{{1,99}}\))*"
    r"(?<![\p{Terminal_Punctuation}'’…*~])"
    r"|(?<![a-zA-Z0-9_.+-])[a-zA-Z0-9][a-zA-Z0-9_.+-]{0,63}@[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)+"
)
_EMOJI_START = regex.compile(r"[\p{Emoji_Presentation}\p{RI}]|\p{Emoji}[\ufe0f\u20e3\u200d]")
#: A row of flags is taken in pairs, since ``\X`` would count back to its start for each one.
_EMOJI = regex.compile(rf"(?={_EMOJI_START.pattern})(?:\p{{RI}}{{2}}(?=\p{{RI}})|\X)")
#: A letter with a mark, or the two sides of a zero-width joiner or non-joiner.
_JOINT = regex.compile(
    r"[^ ]?(?:[\p{M}\p{Emoji_Modifier}\u1160-\u11ff]|[\u200c\u200d\u00ad\u2060][^ ]?)"
)
_INSEPARABLE = regex.compile(_JOINT.pattern + "+")
#: In a text's classes: final marks, and the quotes, brackets and symbols that follow them.
_ENDING = regex.compile(r'(?<!\.)\.++(?: ?[")($])+')
#: No sentence ends inside a row of initials, as in "z. B.", or a date such as "12. 3. 1950".
_DOTTED = regex.compile(
    r"(?<![\w.'’])(?:(?:[\p{Lu}\p{Ll}]\. )+[\p{Lu}\p{Ll}](?=\.)|\d\d?\. ?\d\d?(?:\. \d{4}|(?=\.)))"
)
_SAME_MARKS = regex.compile(r"([.!?-])\1{2,}")
#: Not Dutch's opening quotation mark of two commas, nor a winking face.
_PAUSE = regex.compile(r" ?[,;،؛，；、](?![,()DP-])")
_WORD_BEFORE_STOP = regex.compile(r"(?<![\w.'’-])(\p{L}+)\.\Z", regex.REVERSE)
_CERTAIN = 0.9999
_NEXT_WORD = regex.compile(r" ?(\w+)")


def _wholes(text: str) -> Iterator[tuple[int, int]]:
    """The spans that are one token in any language."""
    if "/" in text or "www." in text or "@" in text:
        yield from (found.span() for found in _ADDRESS.finditer(text))
    if not text.isascii():
        yield from (found.span() for found in _EMOJI.finditer(text))


def _closes(text: str, index: int) -> bool | None:
    """Whether the sign at ``index`` belongs to the sentence before it. None if nothing tells."""
    sign = text[index]
    kind = sign.translate(CLASS_OF)
    if kind == "$":
        return True if _EMOJI_START.match(text, index) or _JOINT.match(text, index - 1) else None
    if kind != '"':
        return kind == ")"
    space_before, space_after = text[index - 1] == " ", text[index + 1 : index + 2] in " "
    if space_before != space_after:
        return space_after
    return None if sign in "\"'" else sign in "”’»›"


def _settle_endings(text: str, stops: Any) -> None:
    """A sentence that ends among quotes ends after the closing ones and before the opening ones."""
    for found in _ENDING.finditer(text.translate(CLASS_OF)):
        start, end = found.span()
        cut, closes = start + found[0].count("."), None
        for index in (i for i in range(cut, end) if text[i] != " "):
            if not (closes := _closes(text, index)):
                break
            cut = index + 1
        if closes is None:
            stops[start + 1 : cut] = 0
            cut += stops[cut : end + 1].argmax()
        chance = stops[cut] if closes is None else stops[start + 1 : end + 1].sum()
        stops[start + 1 : end + 1], stops[cut] = 0, chance


class Abbreviations(NamedTuple):
    """Known ones end a sentence only before one of its usual openers. All are in lower case."""

    forms: Sequence[str] = ()
    openers: Sequence[str] = ()
    #: Whether the full stop is a part of the token.
    keep_stop: bool = False

    def go_on(self, text: str, offset: int, chance: float) -> bool:
        before = _WORD_BEFORE_STOP.match(text, 0, offset)
        after = before and _NEXT_WORD.match(text, offset)
        if not (before and after):
            return False
        if after[1].islower():
            return len(before[1]) == 1 or before[1].lower() in self.forms
        if chance > _CERTAIN and before[1].islower() and len(before[1]) > 2:
            return False  # Some are also words, as Russian's кот is.
        return before[1].lower() in self.forms and after[1].lower() not in self.openers


def _move_stops(text: str, ends: Any, stops: Any, known: Abbreviations) -> None:
    """No sentence ends at an abbreviation, or starts with a comma."""
    for offset in numpy.flatnonzero(stops > 0.5).tolist():
        if pause := _PAUSE.match(text, offset):
            # After a word, it was the comma that ended the sentence. After "Why?", nothing did.
            stops[pause.end()] += stops[offset] * text[offset - 1].isalpha()
            stops[offset] = 0
        elif known.go_on(text, offset, stops[offset]):
            stops[offset], ends[offset] = 0, True
            ends[offset - 1] &= not known.keep_stop


def cut(
    text: str, candidates: Any, chances: Any, *, spaced: bool, known: Abbreviations | None = None
) -> tuple[list[int], list[int]]:
    """Where tokens and sentences end. ``chances`` has those of both for each of the ``candidates``.

    Only in a ``spaced`` language may a token hold a space.
    """
    ends, stops = numpy.zeros(len(text) + 1, dtype=bool), numpy.zeros(len(text) + 1)
    ends[candidates], stops[candidates] = chances[:, 0] > 0.5, chances[:, 1]
    if not spaced:
        ends[[offset for offset in candidates.tolist() if text[offset : offset + 1] == " "]] = True
    for found in _SAME_MARKS.finditer(text):
        inside = ends[found.start() + 1 : found.end()]
        inside[:] = inside.all()
    _settle_endings(text, stops)
    _move_stops(text, ends, stops, known or Abbreviations())
    if marker := MARKER.match(text):
        stops[: marker.end() + 1] = 0
    for found in _DOTTED.finditer(text):
        stops[found.start() + 1 : found.end()] = 0
    ends |= stops > 0.5
    for start, end in _wholes(text):
        ends[start + 1 : end], ends[end] = False, True
        ends[start - (text[start - 1] == " ")] = start > 0
    if not text.isascii():
        for found in _INSEPARABLE.finditer(text):
            ends[found.start() + 1 : found.end()] = False
    ends[0], ends[-1], stops[-1] = False, True, 1
    return numpy.flatnonzero(ends).tolist(), numpy.flatnonzero(ends & (stops > 0.5)).tolist()


def tokens_before(token_ends: Sequence[int], offset: int) -> int:
    """How many tokens end at or before ``offset``."""
    return bisect_left(token_ends, offset + 1)
