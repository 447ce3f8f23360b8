"""Shipped languages that the detector takes for others, and the signs that give them away."""

import re
from typing import NamedTuple


class Lookalike(NamedTuple):
    #: The detector's answers for it.
    taken_for: frozenset[str]
    #: Words and spellings that are common in it, and that those languages lack.
    signs: re.Pattern[str]


def _lookalike(taken_for: str, words: str, *spellings: str) -> Lookalike:
    whole = [rf"(?<!\w)(?:{'|'.join(words.split())})(?!\w)"] if words else []
    return Lookalike(frozenset(taken_for.split()), re.compile("|".join([*whole, *spellings])))


_LOOKALIKES = {
    "bm": _lookalike("bcl fuv gcf guw ha kab ln nso so", "bɛɛ? kɛ tɛ fɛ fɔ mɔgɔw? kɔnɔ kɛra yɛrɛ"),
    "gv": _lookalike(
        "af cy en fuv fy gd pcm so", "ayns echey ooilley [tv]['’]eh lesh shoh nyn jeh nagh"
    ),
    "hsb": _lookalike(
        "bs cs hr pl sk sl sr",
        r"tež wón běše hdyž wot dokelž hižo wjele wjace kotr\w+ž wulk[iaeu] přez",
        r"wě|mjez|dźě|ł[aeouy][čšřž]|[ěř]\w*[ćł]",
    ),
    "hyw": _lookalike("hy", "կը կ՚ մը մըն մէջ վրայ"),
    "myv": _lookalike(
        "be bg ru uk",
        "сынь мейле марто истя истямо истяжо ульнесь седе кодамо мезе арась",
        r"(?:нть|нз[оэ]|стэ|[нл]сэ|нтень)\b",
    ),
    "nds": _lookalike(
        "af de fy lb nl",
        "hett heff hebb hebbt hevt harr ouk düsse düt bün büst sünd weern wöör ümmer wull sik mutt",
        "öär",
    ),
    "pcm": _lookalike("en", "dey wetin"),
    "sd": _lookalike("ar fa ps sdh ur", "", "[ٻڄڃڇڌڍڏڦڱڳڻٺٽٿ۽۾]"),
    "wo": _lookalike("fuv om so", "ci ak ngir ñu moo benn dafa"),
    "yi": _lookalike("he", "איז נישט ניט דער דאָ?ס וואָ?ס האָט זיך מיט פֿון זענען"),
}
#: A text with fewer signs than one in so many characters may only be quoting.
_CHARACTERS_A_SIGN = 500


def shown_by(text: str, answer: str) -> str | None:
    """The language whose signs a text has, among those that are taken for ``answer``."""
    most_by_chance = len(text) // _CHARACTERS_A_SIGN
    for code, (taken_for, signs) in _LOOKALIKES.items():
        if answer in taken_for and len(signs.findall(text.lower())) > most_by_chance:
            return code
    return None


def passes_for(language: str | None, answer: str) -> bool:
    return language in _LOOKALIKES and answer in _LOOKALIKES[language].taken_for
