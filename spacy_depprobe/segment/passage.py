"""A stretch of text as the segmenter reads it."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import regex

from ..treebank.characters import DIRECTION_MARKS, GAP_CHARACTERS, composed
from ..treebank.sentence import Sentence, Words

_GAP = f"[{regex.escape(GAP_CHARACTERS)}]"
_ODD_GAP = regex.compile(f"{_GAP}{{2,}}|(?! ){_GAP}")
#: Composing accents changes nothing beyond one letter with its marks, or one Korean syllable.
_ODD_GAP_OR_LETTER = regex.compile(rf"{_ODD_GAP.pattern}|(?! ).[\p{{M}}\u1160-\u11ff]*")


@dataclass(frozen=True, slots=True, kw_only=True)
class Passage(Sentence):
    """To an encoder it is a sentence whose words are wordpieces. It has none if it needs none."""

    #: In NFC, with single spaces and no direction marks.
    text: str
    #: Each wordpiece's span in the text.
    pieces: Sequence[tuple[int, int]] = field(default=(), repr=False)
    #: Where its tokens end, and where its sentences do.
    token_ends: Sequence[int] = ()
    sentence_ends: Sequence[int] = ()
    #: The words of each multiword token, by its end.
    expansions: Mapping[int, Words] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """It has no tree to fill in."""

    def __len__(self) -> int:
        return len(self.text)

    def spans(self) -> list[tuple[int, int]]:
        text, ends = self.text, self.token_ends
        return [(a + (text[a] == " "), b) for a, b in zip((0, *ends), ends, strict=False)]


def tidied(text: str) -> tuple[str, Sequence[int], Sequence[int]]:
    """A passage's text, and where in ``text`` each of its characters starts and ends."""
    is_composed = text.isascii() or unicodedata.is_normalized("NFC", text)
    if is_composed and text.isprintable() and "  " not in text:
        return text, range(len(text)), range(1, len(text) + 1)
    parts, starts, ends, done = list[str](), list[int](), list[int](), 0
    for found in (_ODD_GAP if is_composed else _ODD_GAP_OR_LETTER).finditer(text):
        start, end = found.span()
        part = composed(found[0])
        if found[0][0] in GAP_CHARACTERS:
            part = " " if found[0].strip(DIRECTION_MARKS) else ""
        parts += (text[done:start], part)
        starts += (*range(done, start), *[start] * len(part))
        ends += (*range(done + 1, start + 1), *[end] * len(part))
        done = end
    starts += range(done, len(text))
    ends += range(done + 1, len(text) + 1)
    return "".join(parts) + text[done:], starts, ends
