"""Serbian's two alphabets, which match letter for letter."""

import re
from dataclasses import replace
from string import printable

from .sentence import Sentence

_SPELLINGS = (
    "аa бb вv гg дd ђđ еe жž зz иi јj кk лl љlj мm нn њnj оo пp рr сs тt ћć уu фf хh цc чč џdž шš"
)
_LATIN = {pair[0]: pair[1:] for pair in _SPELLINGS.split()}
_LATIN |= {letter.upper(): latin.title() for letter, latin in _LATIN.items()}
_CYRILLIC = {latin: letter for letter, latin in _LATIN.items()} | {"LJ": "Љ", "NJ": "Њ", "DŽ": "Џ"}
_LATIN_LETTER = re.compile("|".join(sorted(_CYRILLIC, key=len, reverse=True)))
_TO_LATIN = str.maketrans(_LATIN)
#: One character for one, so that offsets in the text stay as they are.
TO_ONE_LATIN_LETTER = str.maketrans({letter: latin[0] for letter, latin in _LATIN.items()})


def in_latin_letters(sentence: Sentence) -> Sentence:
    return replace(sentence, words=tuple(map(_in_latin, sentence.words)))


def _in_latin(word: str) -> str:
    latin = word.translate(_TO_LATIN)
    return latin.upper() if word.isupper() and len(word) > 1 else latin


def with_own_letters(parse: Sentence, sentence: Sentence) -> Sentence:
    """A parse of ``sentence`` in Latin letters, with its own words and lemmas in their script."""
    lemmas = tuple(map(_in_script_of, sentence.words, parse.lemmas))
    return replace(parse, words=sentence.words, lemmas=lemmas)


def _in_script_of(word: str, lemma: str) -> str:
    if _in_latin(word) in (word, lemma):
        return lemma if _in_latin(word) == word else word
    # A word may start in Latin letters, as Windows-ом does.
    own = lemma[: len(word) - len(word.lstrip(printable))]
    rest = _LATIN_LETTER.sub(lambda letter: _CYRILLIC[letter[0]], lemma[len(own) :])
    for letter, pair in (("њ", "нј"), ("џ", "дж"), ("љ", "лј")):  # As in инјекција.
        rest = rest.replace(letter, pair) if pair in word.lower() else rest
    return own + rest
