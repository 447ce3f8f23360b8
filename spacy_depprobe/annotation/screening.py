"""Sentences that are not worth an annotator's time: junk, and near-copies of others."""

import re
import unicodedata
from collections.abc import Iterable

from ..treebank.characters import composed
from ..treebank.sentence import Sentence

FEWEST_WORDS, MOST_WORDS = 3, 80
#: Two sentences are near-copies if they share this much of their runs of letters.
_SHARED_RUNS, _RUN_LENGTH = 0.6, 4
_ADDRESS_OR_MARKUP = re.compile(r"://|\bwww\.|</?[a-z][^>]*>|[{}|\ufffd]")


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LM"


def letters(sentence: Sentence) -> str:
    """What stays the same when case, numbers, punctuation or the split into words change."""
    text = "".join(token.form for token in sentence.tokens())
    return "".join(filter(_is_letter, composed(text).casefold()))


def is_junk(sentence: Sentence) -> bool:
    """Too short or long, mostly not letters, one thing repeated, or a web page's debris."""
    words = sentence.words
    spelled = [word for word in words if any(map(_is_letter, word))]
    return (
        not FEWEST_WORDS <= len(words) <= MOST_WORDS
        or 2 * len(spelled) < len(words)
        or 2 * len(set(spelled)) <= len(spelled)
        or bool(_ADDRESS_OR_MARKUP.search("".join(words)))
    )


def _runs(sentence: Sentence) -> frozenset[str]:
    text = letters(sentence)
    return frozenset(text[n : n + _RUN_LENGTH] for n in range(max(1, len(text) - _RUN_LENGTH + 1)))


class NearCopies:
    """Some sentences. Another is ``in`` them if it nearly repeats one."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._known = list(map(_runs, sentences))

    def add(self, sentence: Sentence) -> None:
        self._known.append(_runs(sentence))

    def __contains__(self, sentence: Sentence) -> bool:
        own = _runs(sentence)
        return any(len(own & other) >= _SHARED_RUNS * len(own | other) for other in self._known)
