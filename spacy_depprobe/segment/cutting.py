"""From the chances that tokens and sentences end to where they do, within what holds everywhere."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy
import regex
from numpy.typing import NDArray

from ..treebank.characters import CLASS_OF
from ..treebank.hashing import code_points
from .candidates import Floats, Ints
from .conventions import sure_stops, whole_tokens
from .layout import MARKER

#: For each offset of a text: whether a token ends there, and the chance that a sentence does.
_Ends = NDArray[numpy.bool_]
_Stops = NDArray[numpy.float64]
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
#: Every emoji and every joint has one of these.
_SIGN = regex.compile(
    r"[\p{Emoji_Presentation}\p{M}\u1160-\u11ff\u200c\u200d\u00ad\u2060\p{RI}\p{Emoji_Modifier}]"
)
#: In a text's classes: final marks, and the quotes, brackets and symbols that follow them.
_ENDING = regex.compile(r'(?<!\.)\.++(?: ?[")($])+')
#: Such as "z. B." and "12. 3. 1950".
_INITIALS_OR_DATE = regex.compile(
    r"(?<![\w.'’])(?:(?:[\p{Lu}\p{Ll}]\. )+[\p{Lu}\p{Ll}](?=\.)|\d\d?\. ?\d\d?(?:\. \d{4}|(?=\.)))"
)
#: References to footnotes after a final mark, as an encyclopedia has them.
_CITATIONS = regex.compile(r"(?<=[\p{Sentence_Terminal}\p{Pf}\p{Pe}\"])(?:\[\w{1,3}\])+")
_PAUSE = regex.compile(r"[.,;:!?)]+(?!\S)")
_SAME_MARKS = regex.compile(r"([.!?-])\1{2,}")
#: Not Dutch's opening quotation mark of two commas, nor a winking face.
_COMMA = regex.compile(r" ?[,;،؛，；、](?![,()DP-])")
#: The Japanese particles that join a quotation to the verb that reports it.
_QUOTING = regex.compile(r"(?<=[」』])(?:と(?!ころ|ても)|って)")
_WORD_BEFORE_STOP = regex.compile(r"(?<![\w.'’-])(\p{L}+)\.\Z", regex.REVERSE)
_NEXT_WORD = regex.compile(r" ?(\w+)")
#: Common in mid-sentence, and missing from spaCy's lists. Since the network also splits text with
#: no capitals, the next word's case does not keep it from ending a sentence after them.
_CLIPPED = {"approx", "appt", "asst", "avg", "dept", "esp", "excl", "govt", "incl", "misc", "resp"}
_ENDS_WITH_MARK = regex.compile(r"\p{Sentence_Terminal}\W{0,3}\Z", regex.REVERSE)
_UNLIKELY, _LIKELY, _CERTAIN = 0.15, 0.75, 0.9999


class Abbreviations(NamedTuple):
    """Known ones end a sentence only before one of its usual openers. All are in lower case."""

    forms: Sequence[str] = ()
    openers: Sequence[str] = ()
    #: Whether the full stop is a part of the token.
    keep_stop: bool = False

    def continue_sentence(self, text: str, offset: int, chance: float) -> bool:
        """Whether one ends at ``offset``, and overrules the ``chance`` that a sentence does."""
        before = _WORD_BEFORE_STOP.match(text, 0, offset)
        after = before and _NEXT_WORD.match(text, offset)
        if not (before and after):
            return False
        word, next_word = before[1], after[1]
        if next_word.islower():
            return len(word) == 1 or word.lower() in self.forms or word.lower() in _CLIPPED
        if chance > _CERTAIN and word.islower() and len(word) > 2:
            return False  # Some are also words, as Russian's кот is.
        return word.lower() in self.forms and next_word.lower() not in self.openers


def cut(
    text: str,
    candidates: Ints,
    chances: Floats,
    abbreviations: Abbreviations,
    *,
    spaced: bool,
    rules: Collection[str] = (),
) -> tuple[list[int], list[int]]:
    """Where tokens and sentences end. ``chances`` has those of both for each candidate.

    Only in a ``spaced`` language may a token hold a space. ``rules`` names its conventions.
    """
    ends, stops = numpy.zeros(len(text) + 1, dtype=bool), numpy.zeros(len(text) + 1)
    ends[candidates], stops[candidates] = chances[:, 0] > 0.5, chances[:, 1]
    if not spaced:
        ends[:-1] |= code_points(text) == ord(" ")
    for found in _SAME_MARKS.finditer(text):
        inside = ends[found.start() + 1 : found.end()]
        inside[:] = inside.all()
    stops[sure_stops(text, rules)] = 1
    _end_after_closing_quotes(text, stops)
    for found in _CITATIONS.finditer(text) if "[" in text else ():
        start, end = found.span()
        stops[start:end], stops[end] = 0, stops[start : end + 1].sum()
    _drop_false_stops(text, ends, stops, abbreviations)
    ends |= stops > 0.5
    # Where a sentence ends, it takes less to part a full stop from its word.
    is_final = (stops[candidates + 1 - (candidates == len(text))] > 0.5) & (
        candidates < len(text) - 1
    )
    for offset in candidates[is_final & (chances[:, 0] > _UNLIKELY)].tolist():
        ends[offset] |= text[offset] == "." and text[offset - 1].isalpha()
    _keep_whole(text, ends, rules)
    ends[0], ends[-1], stops[-1] = False, True, 1
    return numpy.flatnonzero(ends).tolist(), numpy.flatnonzero(ends & (stops > 0.5)).tolist()


def _end_after_closing_quotes(text: str, stops: _Stops) -> None:
    """A sentence that ends among quotes ends after the closing ones and before the opening ones."""
    for found in _ENDING.finditer(text.translate(CLASS_OF)):
        start, end = found.span()
        stop, closes = start + found[0].count("."), None
        for index in (i for i in range(stop, end) if text[i] != " "):
            if not (closes := _closes(text, index)):
                break
            stop = index + 1
        if closes is None:
            stop += stops[stop : end + 1].argmax()
        chance = stops[stop] if closes is None else stops[start + 1 : end + 1].sum()
        stops[start + 1 : end + 1], stops[stop] = 0, chance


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


def _drop_false_stops(text: str, ends: _Ends, stops: _Stops, abbreviations: Abbreviations) -> None:
    """No sentence ends before a comma, at an abbreviation, or in a marker, initials or a date."""
    for offset in numpy.flatnonzero(stops > 0.5).tolist():
        if comma := _COMMA.match(text, offset):
            # After a word, it was the comma that ended the sentence. After "Why?", nothing did.
            stops[comma.end()] += stops[offset] * text[offset - 1].isalpha()
            stops[offset] = 0
        elif _QUOTING.match(text, offset):
            stops[offset] = 0
        elif stops[offset] < _LIKELY and text[offset - 1].isalnum() and _ENDS_WITH_MARK.match(text):
            stops[offset] = 0  # Treebanks have run-on headings, but this writer marks sentences.
        elif abbreviations.continue_sentence(text, offset, stops[offset]):
            stops[offset], ends[offset] = 0, True
            ends[offset - 1] &= not abbreviations.keep_stop
    if marker := MARKER.match(text):
        stops[: marker.end() + 1] = 0
    for found in _INITIALS_OR_DATE.finditer(text):
        stops[found.start() + 1 : found.end()] = 0


def _keep_whole(text: str, ends: _Ends, rules: Collection[str]) -> None:
    """An address or an emoji is one token in any language, and no mark leaves its letter."""
    for start, end in whole_tokens(text, rules):
        ends[start + 1 : end] = False
        ends[end] |= _PAUSE.match(text, end) is not None
    # Most texts are spared the patterns, which are slow.
    has_signs = not text.isascii() and _SIGN.search("".join(set(text)))
    addresses = _ADDRESS.finditer(text) if "/" in text or "www." in text or "@" in text else ()
    for found in (*addresses, *(_EMOJI.finditer(text) if has_signs else ())):
        start, end = found.span()
        ends[start + 1 : end], ends[end] = False, True
        ends[start - (text[start - 1] == " ")] = start > 0
    for found in _INSEPARABLE.finditer(text) if has_signs else ():
        ends[found.start() + 1 : found.end()] = False
