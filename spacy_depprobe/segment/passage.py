"""A stretch of text as the segmenter reads it, and the way back to the text as it was typed."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import regex

from ..treebank.characters import DIRECTION_MARKS, GAP_CHARACTERS, composed, plain_letters
from ..treebank.sentence import Sentence, Words
from ..treebank.text import TokenSpan

_GAP = f"[{regex.escape(GAP_CHARACTERS)}]"
_ODD_GAP = regex.compile(f"{_GAP}{{2,}}|(?! ){_GAP}")
#: What is written on a letter: marks, the rest of a Korean syllable, Arabic's stretching stroke.
_ON_LETTER = r"[\p{M}\u1160-\u11ff\u0640\uff9e\uff9f\u2061-\u2064]"
#: Making letters plain changes nothing beyond one letter with its marks.
_ODD_GAP_OR_LETTER = regex.compile(
    rf"{_ODD_GAP.pattern}|[^ ]{_ON_LETTER}+|(?=\w)\p{{NFKC_Quick_Check=No}}"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Passage(Sentence):
    """To an encoder it is a sentence whose words are wordpieces. It has none if it needs none."""

    #: As :func:`tidied` leaves it.
    text: str
    #: Each wordpiece's span in the text.
    pieces: Sequence[tuple[int, int]] = field(default=(), repr=False)
    token_ends: Sequence[int] = ()
    sentence_ends: Sequence[int] = ()
    #: The words of each multiword token, by its end.
    expansions: dict[int, Words] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """It has no tree to fill in."""

    def __len__(self) -> int:
        return len(self.text)

    def token_spans(self) -> list[tuple[int, int]]:
        return [(a + (self.text[a] == " "), b) for a, b in pairwise((0, *self.token_ends))]


class Tidied(NamedTuple):
    """A passage's text, and where each of its characters starts and ends in the original."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    def sentences(self, passage: Passage, offset: int) -> list[list[TokenSpan]]:
        """The passage's sentences in a text that has the original at ``offset``."""
        starts, ends = self.starts, self.ends
        if not isinstance(starts, range):
            passage = self._outside_ligatures(passage)
        expansions = passage.expansions
        tokens = [
            (offset + starts[start], offset + ends[end - 1], expansions.get(end, ()))
            for start, end in passage.token_spans()
        ]
        bounds = [bisect_right(passage.token_ends, end) for end in passage.sentence_ends]
        return [tokens[first:last] for first, last in pairwise((0, *bounds))]

    def _outside_ligatures(self, passage: Passage) -> Passage:
        """No token ends between two letters that were typed as one."""
        *inner, last = passage.token_ends
        inside = {end for end in inner if self.starts[end] < self.ends[end - 1]}
        if not inside:
            return passage
        merged = {end for before, end in pairwise((*inner, last)) if before in inside}
        return replace(
            passage,
            token_ends=[end for end in passage.token_ends if end not in inside],
            sentence_ends=[end for end in passage.sentence_ends if end not in inside],
            expansions={end: x for end, x in passage.expansions.items() if end not in merged},
        )


def tidied(text: str) -> Tidied:
    """In plain letters, with single spaces, no direction marks, and no gap at either end."""
    text = text.rstrip(GAP_CHARACTERS)
    done = len(text) - len(text.lstrip(GAP_CHARACTERS))
    is_plain = plain_letters(text) == text
    if is_plain and text.isprintable() and "  " not in text:
        return Tidied(text[done:], range(done, len(text)), range(done + 1, len(text) + 1))
    parts, starts, ends = list[str](), list[int](), list[int]()
    for found in (_ODD_GAP if is_plain else _ODD_GAP_OR_LETTER).finditer(text, done):
        start, end = found.span()
        if text[start] in GAP_CHARACTERS:
            part = " " if found[0].strip(DIRECTION_MARKS) else ""
        elif text[start].isalpha() or (text[start].isdecimal() and end == start + 1):
            part = plain_letters(found[0])
        else:
            part = composed(found[0])  # An emoji is told by its variation selector.
        parts += (text[done:start], part)
        starts += (*range(done, start), *[start] * len(part))
        ends += (*range(done + 1, start + 1), *[end] * len(part))
        done = end
    starts += range(done, len(text))
    ends += range(done + 1, len(text) + 1)
    return Tidied("".join(parts) + text[done:], starts, ends)
