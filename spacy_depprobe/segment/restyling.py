"""A training passage as someone else might type it. Every character keeps its place."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from ..treebank.dictionary import without_accents
from ..treebank.languages import GENERAL
from .passage import Passage

#: The first letters of alphabets that no treebank has. The first two have small letters.
_ALPHABETS = "ꭰⰰꭰⰰꭰⰰꀀꔀᐁᚠⴰߊꓐꚠᱚᠠܒހ"
_LETTERS = 22


def restyled(passage: Passage, rng: Random, *, any_script: bool) -> Passage:
    """Mostly as it is; else with other capitals, with no accents or in a made-up script.

    The last is only for weights that serve ``any_script``. Wordpieces would no longer fit.
    """
    chance = rng.random()
    if passage.words or chance > 0.14 or not any(map(str.islower, passage.text)):
        return passage
    if chance < 0.05:
        return _respelt(passage, str.lower)
    if chance < 0.06:
        return _with_small_openers(passage)
    if chance < 0.09:
        return _respelt(passage, str.upper)
    if chance < 0.12 or not any_script:
        return _respelt(passage, without_accents)
    first, letters = ord(rng.choice(_ALPHABETS)), sorted(filter(str.isalpha, set(passage.text)))
    cipher = {ord(letter): first + rng.randrange(_LETTERS) for letter in letters}
    return replace(passage, text=passage.text.translate(cipher), language=GENERAL, expansions={})


def _respelt(passage: Passage, respell: Callable[[str], str]) -> Passage:
    table = {ord(old): new for old in set(passage.text) if len(new := respell(old)) == 1}
    expansions = {
        end: tuple(word.translate(table) for word in words)
        for end, words in passage.expansions.items()
    }
    return replace(passage, text=passage.text.translate(table), expansions=expansions)


def _with_small_openers(passage: Passage) -> Passage:
    """Names keep their capitals."""
    letters = list(passage.text)
    for end in (0, *passage.sentence_ends[:-1]):
        start = end + (letters[end] == " ")
        letters[start] = letters[start].lower()[0]
    return replace(passage, text="".join(letters))
