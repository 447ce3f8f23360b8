"""A user's own lemmas, which win over any that a model finds."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from ..config.outputs import LEMMA, UPOS
from .characters import plain_form
from .reading import lower_case
from .sentence import Sentence

ANY_TAG = ""


@dataclass(frozen=True)
class UserLexicon:
    #: For each plain form, its lemma under each tag or under :data:`ANY_TAG`.
    entries: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def __or__(self, newer: Self) -> "UserLexicon":
        """A form in both has only its newer entries."""
        return UserLexicon({**self.entries, **newer.entries})

    def to_bytes(self) -> bytes:
        return zlib.compress(json.dumps(self.entries, sort_keys=True).encode())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(json.loads(zlib.decompress(data)))

    def applied_to(self, sentence: Sentence) -> Sentence:
        if not self.entries:
            return sentence
        words = zip(sentence.words, sentence.column(UPOS), sentence.column(LEMMA), strict=True)
        lemmas = (self._lemma(word, tag, sentence.language) or own for word, tag, own in words)
        return replace(sentence, lemmas=tuple(lemmas))

    def _lemma(self, word: str, tag: str, language: str) -> str | None:
        """A word may have more capitals than its entry, as at a sentence's start, but not fewer."""
        form = plain_form(word)
        lower = lower_case(form, language)
        for spelt in (form, form[0] + lower[1:], lower):
            if (by_tag := self.entries.get(spelt)) and (tag in by_tag or ANY_TAG in by_tag):
                return by_tag.get(tag) or by_tag[ANY_TAG]
        return None
