"""Each record's own language: the one that it names, or its text's, or else its file's."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

import regex

from ..system.errors import DepProbeError, logger
from ..treebank.dictionary import dictionary_of
from ..weights.languages import shipped_code, shipped_languages
from .languages import SURE, chances_of, detect_language, known_languages, language_name
from .lookalikes import passes_for

#: A file's languages are judged from so many records, and a record's from so many characters.
SAMPLE_RECORDS, LONGEST_TEXT = 500, 2000
#: Added to a language's share of the file. One with no pipeline needs far more evidence.
_WEIGHT_IF_SHIPPED, _WEIGHT_OTHERWISE = 0.05, 0.002
#: With so many bytes of letters, about six words, even a doubtful guess beats the file's.
_ENOUGH_BYTES = 32
#: So does a guess at a shorter record, if it is so many times likelier.
_CLEAR_LEAD = 100
#: Dictionaries are asked about a record with a word of over so many letters. `OK` is in some.
_SHORTEST_WORD, _MOST_DICTIONARIES = 3, 6
#: The detector confuses these with each other, and with Bosnian, which has no pipeline.
_DOUBTFUL = {"hr", "sr"}
_ADDRESS = re.compile(r"(?<!\S)\S*(?:://|www\.|\w@\w)\S*")
_NO_LETTER = regex.compile(r"[^\p{L}\p{M}]+")


@lru_cache(maxsize=1024)
def _code_of(name: str) -> str | None:
    """Values such as ``n/a`` and ``und`` name no language."""
    with suppress(DepProbeError):
        if code := shipped_code(name):
            return code
    code = re.split("[-_]", name.strip().lower())[0]
    return code if code in known_languages() else None


def _rules_out(text: str, code: str) -> bool:
    """Whether it has no Latin letter, though the language is written in them."""
    language = shipped_languages().get(code)
    return bool(language and language.scripts == "Latn" and not regex.search(r"\p{Latin}", text))


def _guess(text: str, shares: dict[str, float], usual: str = "") -> str | None:
    """None if the text is too short to tell, and may well be in the ``usual`` language."""
    text = _ADDRESS.sub("", text[:LONGEST_TEXT])
    if not (size := len(_NO_LETTER.sub("", text).encode())):
        return None
    weights: dict[str, float] = {}
    # The detector has seen few capitals.
    for answer, chance in chances_of(text.lower() if text.isupper() else text).items():
        code = _code_of("hr" if answer == "bs" else answer) or ""
        least = _WEIGHT_IF_SHIPPED if code in shipped_languages() else _WEIGHT_OTHERWISE
        weights[code] = weights.get(code, 0) + chance * (least + shares.get(code, 0))
    best = max(weights, key=weights.__getitem__)
    # A few records of a file in a lookalike show none of its signs.
    if passes_for(usual, best) and shares[usual] > 2 * shares.get(best, 0):
        return usual
    is_clear = usual and weights[best] > _CLEAR_LEAD * weights.get(usual, 0)
    is_telling = size >= _ENOUGH_BYTES or is_clear or _rules_out(text, usual)
    is_likely = best in shipped_languages() and is_telling
    return best if best and (is_likely or weights[best] >= SURE * sum(weights.values())) else None


@dataclass(frozen=True)
class RecordLanguages:
    """Close languages are told apart in favour of those that the file has."""

    #: For a record that is too short to tell.
    usual: str
    #: Each language's share of a sample, the largest first. With none, no text is looked at.
    shares: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of_sample(
        cls, sample: Sequence[tuple[str, str]], source: str, given: str | None = None
    ) -> "RecordLanguages":
        """From some records' texts, each with the language that it names, which may be empty."""
        if unknown := sorted({name for _, name in sample if name and not _code_of(name)}):
            message = "In %s, values such as %s name no known language, and count as empty."
            logger.warning(message, source, ", ".join(repr(name[:40]) for name in unknown[:3]))
        if given:
            return cls(given)
        counts = Counter(filter(None, (_code_of(name) or _guess(x, {}) for x, name in sample)))
        if not counts and (code := detect_language(" ".join(text for text, _ in sample))):
            counts[code] = 1
        if not counts:
            raise DepProbeError(
                f"Cannot tell the language of {source}: give --lang or --lang-field"
            )
        if doubtful := sorted(_DOUBTFUL & set(counts) - {_code_of(name) for _, name in sample}):
            logger.warning(
                "Records of %s that are taken as %s may be in a close language. "
                "To be sure, give --lang or --lang-field.",
                source,
                ", ".join(map(language_name, doubtful)),
            )
        shares = {code: count / counts.total() for code, count in counts.most_common()}
        return cls(next(iter(shares)), shares)

    def of(self, text: str, named: str = "") -> str:
        if code := _code_of(named):
            return code
        if not self.shares:
            return self.usual
        return _guess(text, self.shares, self.usual) or self._with_all_words(text) or self.usual

    def _with_all_words(self, text: str) -> str | None:
        """The commonest of the file's languages, or English, whose dictionary has every word."""
        words = _NO_LETTER.sub(" ", _ADDRESS.sub("", text[:LONGEST_TEXT])).split()
        if all(len(word) <= _SHORTEST_WORD for word in words):
            return None
        for code in (*islice(self.shares, _MOST_DICTIONARIES), "en"):
            known = dictionary_of(code)
            if known and all(word.lower() in known or word.title() in known for word in words):
                return code
        return None
