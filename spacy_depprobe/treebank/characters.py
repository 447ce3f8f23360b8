"""Characters that are no part of any word, and those that are typed in several ways."""

import unicodedata
import zlib
from collections.abc import Callable
from itertools import groupby

import regex

#: Invisible marks that only direct the layout: which way a line runs, and where it may break.
DIRECTION_MARKS = (
    "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
    "\u00ad\u200b\u2060\ufeff"
)
#: For ``str.translate``: quotation marks as a typewriter has them.
STRAIGHT_QUOTES = str.maketrans("‘’‚‛ʼ´“”„‟", "''''''" + '""""')
#: Those, other signs of no width, and what only chooses a character's look.
#: The joiner and non-joiner are part of Persian and Indic spelling, and stay.
_INVISIBLE = regex.compile(f"[{DIRECTION_MARKS}\u034f\u2061-\u2064\\p{{Variation_Selector}}]")
#: Letters and digits with only a look of their own: full or half width, bold, or ligatures.
_STYLED = regex.compile(
    r"(?=[\p{L}\p{Nd}])[\u0132\u0133\ufb00-\ufdef\ufe70-\uffef\U0001d400-\U0001d7ff]"
)
#: Stress marks, the Arabic stretching stroke, and the dot that lower-casing İ leaves on an i.
_ORNAMENTS = regex.compile(
    r"(?<=[аеёиіїєоуыэюя])[\u0300\u0301]|(?<=\p{Arabic})\u0640+|(?<=i)\u0307",
    regex.IGNORECASE,
)
_WHITESPACE = "".join(c for c in map(chr, range(0x3001)) if c.isspace())
GAP_CHARACTERS = _WHITESPACE + DIRECTION_MARKS
_MANY_MARKS = regex.compile(r"\p{M}{30,}")

#: The first pattern that fits names a character's class. Other letters go by their script.
_CLASSES = {
    " ": r"\s",
    "A": r"[\p{Lu}\p{Lt}]",
    "a": r"[\p{Ll}\p{Block=Combining_Diacritical_Marks}]",
    "0": r"\p{N}",
    ".": r"[\p{Sentence_Terminal}…]",
    '"': r"[\p{Pi}\p{Pf}\"']",
    "(": r"\p{Ps}",
    ")": r"\p{Pe}",
    "-": r"\p{Pd}",
    ",": r"\p{P}",
    "$": r"[^\p{L}\p{M}]",
}
FIRST_SCRIPT = 0x100


class _Translation(dict[int, str]):
    """A table for ``str.translate`` that fills as it is used."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._rule(chr(code)))


def _class_of(character: str) -> str:
    for name, pattern in _CLASSES.items():
        if regex.match(pattern, character):
            return name
    script = regex.split("[ -]", unicodedata.name(character, ""))[0]
    return chr(FIRST_SCRIPT + zlib.crc32(script.encode()) % 0x4000)


# Shipped weights depend on both tables.
CLASS_OF = _Translation(lambda character: _class_of(character.translate(STRAIGHT_QUOTES)))
#: Lower case and straight quotes, at the same length.
FOLDED = _Translation(lambda character: character.translate(STRAIGHT_QUOTES).lower()[0])


def is_gap(text: str) -> bool:
    return not text.strip(GAP_CHARACTERS)


def composed(text: str) -> str:
    """``text`` in NFC. Python sorts marks in quadratic time, so long rows are sorted first."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MANY_MARKS.sub(lambda row: _sorted_marks(row[0]), text))


def _sorted_marks(marks: str) -> str:
    parts = "".join(unicodedata.normalize("NFD", mark) for mark in marks)
    rows = groupby(parts, key=lambda mark: unicodedata.combining(mark) > 0)
    return "".join(mark for _, row in rows for mark in sorted(row, key=unicodedata.combining))


def plain_character(character: str) -> str:
    """Nothing for an invisible one, and ordinary letters for a styled one."""
    if _STYLED.match(character):
        return unicodedata.normalize("NFKC", character).strip()
    return "" if _INVISIBLE.match(character) else character


_PLAIN_CHARACTERS = _Translation(plain_character)


def plain_letters(word: str) -> str:
    """A word as it would be typed with no ornament. Its case and punctuation stay."""
    if word.isascii():
        return word
    return _ORNAMENTS.sub("", composed(word.translate(_PLAIN_CHARACTERS))) or word


def plain_form(word: str) -> str:
    """The same for a word however its letters, quotes and inner spaces were typed."""
    if not word.isascii():
        word = plain_letters(word).translate(STRAIGHT_QUOTES)
    return word if word.isprintable() else " ".join(word.split()) or word
