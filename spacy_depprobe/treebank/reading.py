"""A sentence as a network that knows spelling reads it. The user's text is never changed."""

import unicodedata
from dataclasses import replace

from .characters import plain_letters
from .sentence import Sentence, Words


def _without(*spans: tuple[int, int]) -> dict[int, str]:
    return {code: "" for first, last in spans for code in range(first, last + 1)}


def _swapping(typed: str, read: str) -> dict[int, str]:
    return dict(zip(map(ord, typed), read, strict=True))


_ARABIC_VOWELS = _without((0x64B, 0x652))
#: Letters that another keyboard gives for a language's own, and marks that most writers leave out.
_LETTER_VARIANTS = {
    "ar": _ARABIC_VOWELS | _swapping("یک", "يك"),
    "fa": _without((0x64E, 0x652)) | _swapping("يىك", "ییک"),
    "ha": _without((0x2D0, 0x2D0), (0x300, 0x303)),
    "he": _without((0x591, 0x5BD), (0x5BF, 0x5BF), (0x5C1, 0x5C2), (0x5C7, 0x5C7)),
    "la": _without((0x304, 0x304), (0x306, 0x306)),
    "ro": {0x327: "\u0326"},
    "tr": {0x326: "\u0327"},
    "uz": _swapping("ʻʼ‘’`", "'''''"),
}
_DOTLESS_I = ("az", "tr")
#: Text in capitals with no word as long as this may well be abbreviations.
_SHORTEST_WORD = 4


def lower_case(word: str, language: str) -> str:
    if language in _DOTLESS_I:
        word = word.replace("I", "ı")
    return word.replace("İ", "i").lower()


def _is_in_capitals(words: Words) -> bool:
    if not "".join(words).isupper():
        return False
    lettered = [word for word in words if any(map(str.isalpha, word))]
    is_shouted = len(lettered) > 1 and all(map(str.isupper, lettered))
    return is_shouted and any(len(word) >= _SHORTEST_WORD and word.isalpha() for word in lettered)


def _in_sentence_case(words: Words, language: str) -> Words:
    first = next(index for index, word in enumerate(words) if word.isupper())
    lowered = [lower_case(word, language) for word in words]
    lowered[first] = words[first][0] + lower_case(words[first][1:], language)
    return tuple(lowered)


def _with_standard_letters(word: str, variants: dict[int, str]) -> str:
    parts = unicodedata.normalize("NFD", word).translate(variants)
    return unicodedata.normalize("NFC", parts) or word


def as_read(sentence: Sentence, language: str, *, letter_variants: bool) -> Sentence:
    """With plain letters, and in ordinary case if it is all in capitals.

    ``letter_variants`` is for weights that learnt from the language's standard letters.
    """
    words, text = sentence.words, "\n".join(sentence.words)
    if plain_letters(text) != text:
        words = tuple(map(plain_letters, words))
    if letter_variants and (variants := _LETTER_VARIANTS.get(language)):
        words = tuple(_with_standard_letters(word, variants) for word in words)
    if _is_in_capitals(words):
        words = _in_sentence_case(words, language)
    return sentence if words == sentence.words else replace(sentence, words=words)
