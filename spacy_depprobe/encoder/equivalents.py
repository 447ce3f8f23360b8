"""Plain equivalents of the characters that a vocabulary lacks."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress

#: What Unicode's own decompositions, names and categories do not lead to.
_LOOKALIKES = {
    character: plain
    for plain, characters in {
        "'": "‘’‚‛‹›`´′‵ʹʻʼʽʾʿꞌ❛❜",
        '"': "“”„‟«»″‶ʺ〝〞〟❝❞",
        "-": "−⁃─━",
        "/": "⁄∕",
        "*": "•‣◦∗",
        "...": "⋯",
    }.items()
    for character in characters
}
#: Dashes, spaces, and then accents and invisible marks, which are left out.
_BY_CATEGORY = {"Pd": "-", "Zs": " ", "Zl": " ", "Zp": " ", "Mn": "", "Me": "", "Cf": "", "Cc": ""}


def _candidates(character: str) -> Iterator[str]:
    """What could stand for ``character``, the most faithful first."""
    if character in _LOOKALIKES:
        yield _LOOKALIKES[character]
    if character.isspace():
        yield " "
    if (category := unicodedata.category(character)) in _BY_CATEGORY:
        yield _BY_CATEGORY[category]
    yield unicodedata.normalize("NFKC", character)
    parts = unicodedata.normalize("NFD", character)
    if len(parts) > 1 and unicodedata.category(parts[-1]).startswith("M"):
        yield unicodedata.normalize("NFC", parts[:-1])
    if character.isdigit():
        yield str(unicodedata.digit(character))
    if character.isalpha():
        with suppress(KeyError, ValueError):  # A stroke or a hook shows only in a letter's name.
            yield unicodedata.lookup(unicodedata.name(character).partition(" WITH ")[0])
    yield character.lower()


class PlainEquivalents(dict[int, str]):
    """A table for ``str.translate``. A character that is known, or has no equivalent, stays."""

    def __init__(self, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known

    def __missing__(self, code: int) -> str:
        plain = self._find(chr(code), tried="")
        self[code] = chr(code) if plain is None else plain
        return self[code]

    def _find(self, character: str, *, tried: str) -> str | None:
        if character in tried:
            return None
        if self._is_known(character):
            return character
        for candidate in _candidates(character):
            parts = [self._find(part, tried=tried + character) for part in candidate]
            if None not in parts:
                return "".join(filter(None, parts))
        return None


def composed_characters(text: str) -> tuple[str, list[tuple[int, int]]]:
    """``text`` in NFC, and for each of its characters the span of ``text`` it comes from."""
    if unicodedata.is_normalized("NFC", text):
        return text, [(index, index + 1) for index in range(len(text))]
    parts, spans, start = [], [], 0
    for end in range(1, len(text) + 1):
        following = text[end : end + 1]
        if following and unicodedata.combining(following):
            continue
        part = unicodedata.normalize("NFC", text[start:end])
        # Korean letters and some vowel signs compose although they are not combining marks.
        if unicodedata.normalize("NFC", part[-1] + following).startswith(part[-1]):
            parts.append(part)
            spans += [(start, end)] * len(part)
            start = end
    return "".join(parts), spans
