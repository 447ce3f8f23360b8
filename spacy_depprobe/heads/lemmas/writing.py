"""What a treebank writes in its lemmas that no form shows: the joints of parts, and vowel signs."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import cache
from sys import intern

from ...treebank.dictionary import Dictionary
from ...treebank.reading import lower_case

#: Between the parts of a compound in Finnish and in Dutch, and between Korean morphemes.
JOINTS = "#_+"
_VOWEL_SIGNS = "\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652\u0670`"
_JOINT, _MARK = re.compile(f"[{JOINTS}]"), re.compile(f"[{JOINTS}{_VOWEL_SIGNS}]")
has_joint = _JOINT.search
#: Arabic letters that are never part of a pattern, and so must be the root's.
_ROOT_LETTER = re.compile("[بثجحخدذرزسشصضطظعغفقكله]|(?<=...)[متن]")
#: A mark is a treebank's habit if this share of a tag's lemmas have it, and a rule if most do.
_HABIT, _RULE = 0.04, 0.4
_SHORTEST_WORD, _LONGEST_COMPOUND = 4, 40
#: The logarithm of a part's chance if only the dictionary has it; else for it and for each letter.
_LISTED_PART, _NEW_PART, _NEW_LETTER = -10.0, -3.0, -5.5


class Letters:
    """A language's capitals and small letters."""

    def __init__(self, language: str) -> None:
        self._language, self._has_dotless_i = language, lower_case("I", language) != "i"
        self._marks = _MARK if language == "ar" else _JOINT

    def lower(self, word: str) -> str:
        return lower_case(word, self._language)

    def capitalised(self, word: str) -> str:
        first = "İ" if self._has_dotless_i and word[0] == "i" else word[0].title()
        return first + word[1:]

    def bare(self, word: str) -> str:
        """In lower case, and without the marks that only a lemma has."""
        return self.lower(word if word.isalpha() else self._marks.sub("", word) or word)

    def all_bare(self, words: Collection[str]) -> list[str]:
        """The same for many words, and far quicker. Equal words share one string."""
        found = self.bare("\n".join(words)).split("\n")
        if len(found) != len(words):
            return list(map(self.bare, words))
        return [
            word if bare in (word, "") else intern(bare)
            for bare, word in zip(found, words, strict=True)
        ]


def marker(
    lemmas: Collection[str], others: Collection[str], dictionary: Dictionary | None
) -> Callable[[str], str]:
    """What marks a new lemma as one tag's ``lemmas`` are marked. ``others`` are of all tags."""
    marked = list(filter(_MARK.search, lemmas))
    for joint in JOINTS:
        share = sum(joint in lemma[1:-1] for lemma in marked) / max(1, len(lemmas))
        if share > _HABIT:
            return _Joints(joint, lemmas, others, dictionary, in_most=share > _RULE).marked
    has_vowels = sum(not set(lemma).isdisjoint(_VOWEL_SIGNS) for lemma in marked)
    return _Vowels(marked).marked if has_vowels > _RULE * len(lemmas) else str


class _Joints:
    """Cuts a lemma into its likeliest parts. Unless most have parts, each must be a known one."""

    def __init__(
        self,
        joint: str,
        lemmas: Collection[str],
        others: Collection[str],
        dictionary: Dictionary | None,
        *,
        in_most: bool,
    ) -> None:
        self._joint, self._dictionary, self._in_most = joint, dictionary, in_most
        self._counts = Counter[tuple[str, bool]]()
        for lemma in (*lemmas, *others):
            *firsts, last = lemma.lower().split(joint)
            if firsts or in_most:
                self._counts.update([*((part, False) for part in firsts), (last, True)])
        self._total = self._counts.total()
        # Nouns take any word before them, and verbs one of a few particles.
        firsts = [lemma.partition(joint)[0] for lemma in lemmas if joint in lemma]
        self._takes_new_starts = len(set(firsts)) > _RULE * len(firsts)

    def _score(self, part: str, is_last: bool) -> float | None:
        if count := self._counts.get((part, is_last)):
            return math.log(count / self._total)
        if self._in_most:
            return _NEW_PART + _NEW_LETTER * len(part)
        if not self._dictionary or len(part) < _SHORTEST_WORD:
            return None
        lemma = self._dictionary.lemma(part)
        is_word = lemma == part if is_last else lemma and self._takes_new_starts
        return _LISTED_PART if is_word else None

    def marked(self, lemma: str) -> str:
        @cache
        def best(end: int) -> tuple[float, str]:
            found, is_last = [(-math.inf, lemma[:end])], end == len(lemma)
            # A dictionary lists whole compounds too.
            may_be_whole = self._in_most or not is_last
            if may_be_whole and (score := self._score(lemma[:end], is_last)) is not None:
                found.append((score, lemma[:end]))
            shortest = 1 if self._in_most else 3
            for start in range(shortest, end - shortest + 1):
                if (score := self._score(lemma[start:end], is_last)) is not None:
                    before, parts = best(start)
                    found.append((before + score, parts + self._joint + lemma[start:end]))
            return max(found, key=lambda each: each[0])

        if len(lemma) > _LONGEST_COMPOUND:
            return lemma
        if "-" in lemma[1:-1] and not self._in_most:
            return self._joint.join(map(self.marked, filter(None, lemma.split("-"))))
        return best(len(lemma))[1]


class _Vowels:
    """Gives an Arabic lemma the vowels of most lemmas that differ from it only in their root."""

    def __init__(self, lemmas: Collection[str]) -> None:
        counts = Counter(
            (_ROOT_LETTER.sub(".", _MARK.sub("", lemma)), tuple(re.split(r"\w", lemma)[1:]))
            for lemma in lemmas
        )
        self._vowels = dict(pair for pair, _ in reversed(counts.most_common()))

    def marked(self, lemma: str) -> str:
        vowels = self._vowels.get(_ROOT_LETTER.sub(".", lemma), ())
        return "".join(map(str.__add__, lemma, vowels)) if len(vowels) == len(lemma) else lemma
