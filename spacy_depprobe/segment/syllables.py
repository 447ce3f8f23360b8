"""Ethiopic letters as consonants and vowels, since an Amharic word may end between the two."""

import re

#: A row of eight letters has one consonant, and the sixth of them has no vowel.
_FIRST, _LAST, _ROW, _BARE = 0x1200, 0x1357, 8, 5
#: Unicode has no signs for the vowels, so characters for private use stand in.
_FIRST_VOWEL = 0xF8F0
#: The consonant that carries a vowel which has no other.
_CARRIER = "እ"
_SOUNDS = {
    code: chr(code - code % _ROW + _BARE) + chr(_FIRST_VOWEL + code % _ROW)
    for code in range(_FIRST, _LAST + 1)
    if code % _ROW != _BARE
}
_LETTERS = {sounds: chr(code) for code, sounds in _SOUNDS.items()}
_CONSONANTS = "".join(sorted({sounds[0] for sounds in _LETTERS}))
_SYLLABLE = re.compile(f"[{_CONSONANTS}]?[{chr(_FIRST_VOWEL)}-{chr(_FIRST_VOWEL + _ROW - 1)}]")


def in_sounds(word: str) -> str:
    return word.translate(_SOUNDS)


def has_syllables(word: str) -> bool:
    return in_sounds(word) != word


def in_syllables(sounds: str) -> str:
    return _SYLLABLE.sub(lambda found: _LETTERS.get(found[0].rjust(2, _CARRIER), ""), sounds)
