"""Telling a text's language, or that it cannot be told."""

import heapq
import random
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import TypeVar

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from ..system.errors import DepProbeError, logger
from ..weights.languages import shipped_code, shipped_languages
from .lookalikes import passes_for, shown_by

Item = TypeVar("Item")
SURE = 0.7
#: A few English words may score under another language. They count at this share of its chance.
_ENGLISH_SHARE = 0.3
#: Varieties that the detector takes a shipped language for.
_VARIETIES = {"ary": "ar", "arz": "ar", "hbo": "he", "wuu": "zh"}
#: Its answers for Serbian in Latin letters, and for no language.
_NEVER_SURE = {"bs", "hr", "zxx"}
#: A file is told from a sample of so many passages, each a line or so many characters of one.
_PASSAGES, _LONGEST_PASSAGE = 200, 300
#: A shorter passage says too little to contradict its file.
_SHORTEST_PASSAGE = 20
#: A file is refused if more than this share of it is in other languages.
_MIXED_SHARE = 0.1


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@cache
def known_languages() -> frozenset[str]:
    """The detector's codes, less the one for no language."""
    return frozenset(_identifier().nb_classes) - {"zxx"}


def chances_of(text: str) -> dict[str, float]:
    chances: dict[str, float] = {}
    for code, chance in _identifier().rank(text):
        code = _VARIETIES.get(code, code)
        chances[code] = chances.get(code, 0) + chance
    hidden = shown_by(text, max(chances, key=chances.__getitem__))
    return {hidden: 1.0} if hidden else chances


def detect_language(text: str) -> str | None:
    """A language's code, or None if the text is too short or may be in one that cannot be told."""
    chances = chances_of(text)
    best = max(chances, key=chances.__getitem__)
    if chances[best] < SURE:
        is_plain = all(each.isascii() for each in text if each.isalpha())
        if not is_plain or chances["en"] < _ENGLISH_SHARE * chances[best]:
            return None
        best = "en"
    if best in _NEVER_SURE or (best == "sr" and not re.search("[а-џ]", text.lower())):
        return None
    return shipped_code(best) or best


def language_name(code: str) -> str:
    return f"{shipped_languages()[code].name} ({code})" if code in shipped_languages() else code


def drawn(items: Iterable[Item], count: int) -> list[Item]:
    """Some from all through a file, and always the same ones."""
    draws = random.Random(0)
    return heapq.nsmallest(count, items, key=lambda _: draws.random())


def _sample(lines: Iterable[tuple[int, str]]) -> list[tuple[int, str]]:
    passages = (
        (number, line[start : start + _LONGEST_PASSAGE])
        for number, line in lines
        for start in range(0, len(line.rstrip()), _LONGEST_PASSAGE)
    )
    return sorted(drawn(passages, _PASSAGES))


def language_of_lines(lines: Iterable[tuple[int, str]], source: str) -> str:
    """The one language of a file's numbered lines. Without one, it asks for ``--lang``."""
    sample = _sample(lines)
    text = " ".join(passage for _, passage in sample)
    language, sizes, first_lines = detect_language(text), Counter[str](), dict[str, int]()
    for number, passage in sample:
        code = detect_language(passage) if len(passage) >= _SHORTEST_PASSAGE else None
        if code and not passes_for(language, code):
            sizes[code] += len(passage)
            first_lines.setdefault(code, number)
    found = ", ".join(f"{language_name(code)} in line {line}" for code, line in first_lines.items())
    if len(sizes) > 1 and sizes.total() - max(sizes.values()) > _MIXED_SHARE * len(text):
        raise DepProbeError(
            f"{source} seems to mix languages: {found}. Split it, or choose one with --lang"
        )
    if language is None:
        raise DepProbeError(
            f"Cannot tell the language of {source}: give --lang. It may be too short, or in "
            "Croatian or Serbian, which pass for each other"
        )
    if set(sizes) - {language}:
        logger.warning(
            "All of %s is taken as %s, though it seems to have %s.", source, language, found
        )
    return language
