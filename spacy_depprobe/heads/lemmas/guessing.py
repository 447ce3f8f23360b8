"""The lemma of a form that training did not have. All words here are bare: see ``writing``."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from ...treebank.dictionary import Dictionary, without_accents
from .analogy import Analogies, by_analogy, shared_letters
from .writing import Letters

#: What a proposal adds to a lemma's score: this much, and this much times its source's record.
#: These and the weights below were fitted together, on dev data of the shipped languages.
_SOURCES = {
    "listed": (0.7, 3.1),
    "listed in another case": (1.0, 1.9),
    "listed, like another tag's": (1.1, 2.6),
    "listed, against the features": (1.7, 0.9),
    "irregular": (1.7, 0.9),
    "listed as a lemma": (-0.6, 1.8),
    "listed as a lemma, against the features": (0.7, 0.9),
    "lemma of the listed lemma": (0.1, 2.0),
    "listed compound": (1.1, 1.4),
    "listed end": (0.7, 0.7),
    "listed form that starts alike": (-0.2, 2.2),
    "known form that starts alike": (-1.6, 3.1),
    "known lemma at its start": (-1.5, 1.7),
    "known with another tag": (-0.9, 2.3),
    "before an apostrophe": (1.5, 1.9),
}
_WEIGHTS = {
    "votes": 0.52,
    "known with its tag": 1.59,
    "known": 0.86,
    "real word": 0.62,
    "ending": 0.24,
    "unchanged": 0.62,
    "features leave it unchanged": 0.35,
}
#: A source's record is taken from about this many of a tag's forms, each left out in turn.
_SAMPLE = 48
#: With such records, the dictionary is believed without asking the others: for any lemma,
#: for one that the tag has, and for that of an irregular form.
_SURE, _LIKELY, _POOR = 0.9, 0.7, 0.2
#: A real word with this share of the votes needs no more support.
_MOST_VOTES = 0.5
#: Features say whether a form is its own lemma if all but this share of their forms agree.
_EXCEPTIONS = 0.15
#: A tag has no inflection if this share of its forms are their own lemmas.
_UNINFLECTED = 0.985
#: An ending is another tag's if under this share of the lemmas with it have this tag.
_FOREIGN = 0.1
#: A listed form counts so much more for each letter that it shares, and less for each other.
_ALIKE, _UNLIKE = 4.0, 1.5
_BY_ANALOGY, _FEWEST_VOTES = 4, 0.002
_SHORTEST_STEM, _SHORTEST_END, _LONGEST_START = 3, 4, 20


NAMES = "PROPN"


class Proposal(NamedTuple):
    lemma: str
    source: str


class Vocabulary:
    """What the guessers of a language share. ``by_tag`` has each tag's forms with their lemmas."""

    def __init__(
        self, by_tag: Mapping[str, dict[str, str]], dictionary: Dictionary | None, letters: Letters
    ) -> None:
        self.dictionary, self.letters = dictionary, letters
        self.by_tag = sorted(by_tag.values(), key=len, reverse=True)
        #: How many forms each lemma has.
        self.forms_of = Counter[str]()
        self.common_lemmas = set[str]()
        for tag, lemmas in by_tag.items():
            self.forms_of.update(lemmas.values())
            self.common_lemmas.update(() if tag == NAMES else lemmas.values())
        self.endings = Counter([lemma[-2:] for lemma in self.forms_of])


class Guesser:
    """For one tag. ``lemmas`` has its known forms, and ``bundles`` has them by their features."""

    def __init__(
        self,
        lemmas: dict[str, str],
        bundles: Mapping[str, Mapping[str, str]],
        every: Vocabulary,
        *,
        has_capitals: bool,
        tag: str,
    ) -> None:
        self._lemmas, self._known, self._analogies = lemmas, set(lemmas.values()), Analogies(lemmas)
        self._bundles = {bundle: Analogies(some) for bundle, some in bundles.items()}
        self._every, self._has_capitals, self._of_names = every, has_capitals, tag == NAMES
        # The dictionary takes an adjective such as "forgotten" back to its verb.
        self._may_be_irregular = tag in ("NOUN", "VERB")
        self._endings = Counter([lemma[-size:] for lemma in self._known for size in (2, 3)])

    def __call__(self, form: str, bundle: str) -> str:
        if form in self._lemmas:
            return self._lemmas[form]
        if self._unchanged("") > _UNINFLECTED:
            return form
        listed = self._listed(form, bundle)
        if not listed and (accented := self._with_accents(form)):
            return self(accented, bundle)
        if listed and self._is_sure(listed, bundle):
            return listed.lemma
        votes = self._votes(form, bundle)
        favourite = max(votes, key=votes.__getitem__)
        is_unopposed = not listed and favourite != form and votes[favourite] > _MOST_VOTES
        if (listed and listed.lemma == favourite) or (is_unopposed and self._is_real(favourite)):
            return favourite
        proposals = list(self._proposals(form, listed))
        scores = self._scores(form, bundle, votes, proposals)
        bonus, best = _WEIGHTS["real word"] * self._realness, max(scores.values())
        near = [lemma for lemma, score in scores.items() if score >= best - bonus]
        if len(near) > 1:
            compounds = [lemma for lemma, source in proposals if source == "listed compound"]
            for lemma in near:
                scores[lemma] += bonus * (lemma in compounds or self._is_real(lemma))
        return max(near, key=scores.__getitem__)

    def _is_real(self, lemma: str) -> bool:
        return self._look_up(lemma)[0] == lemma

    def _is_sure(self, listed: Proposal, bundle: str) -> bool:
        record = self._records.get(listed.source, 0.5)
        if listed.source == "irregular":  # A tagger may well take "geese" for a singular.
            return record > _POOR
        if listed.source == "listed as a lemma":
            return self._unchanged(bundle) > 1 - _EXCEPTIONS
        is_known = listed.lemma in self._known
        return listed.source == "listed" and record > (_LIKELY if is_known else _SURE)

    def _votes(self, form: str, bundle: str) -> dict[str, float]:
        groups = [self._analogies, *([self._bundles[bundle]] if bundle in self._bundles else [])]
        return by_analogy(form, groups)

    def _scores(
        self, form: str, bundle: str, votes: dict[str, float], proposals: list[Proposal]
    ) -> dict[str, float]:
        ranked = sorted(votes, key=votes.__getitem__, reverse=True)
        likely = (x for rank, x in enumerate(ranked) if rank < _BY_ANALOGY or x in self._known)
        scores = {
            lemma: _WEIGHTS["votes"] * math.log(votes.get(lemma, 0) + _FEWEST_VOTES)
            + _WEIGHTS["known with its tag"] * (lemma in self._known)
            + _WEIGHTS["known"] * (lemma in self._every.forms_of)
            + _WEIGHTS["ending"] * math.log(self._endings.get(lemma[-3:], 0) + 0.3)
            for lemma in dict.fromkeys((*likely, form, *(each.lemma for each in proposals)))
        }
        odds = (share := self._unchanged(bundle)) / (1 - share)
        scores[form] += _WEIGHTS["features leave it unchanged"] * math.log(odds)
        scores[form] += _WEIGHTS["unchanged"]
        for lemma, source in proposals:
            always, by_record = _SOURCES[source]
            scores[lemma] += always + by_record * self._records.get(source, 0.5)
        return scores

    def _unchanged(self, bundle: str) -> float:
        """The chance that a form with these features is its own lemma."""
        share = (self._analogies.unchanged + 0.5) / (len(self._lemmas) + 1)
        group = self._bundles.get(bundle)
        return (group.unchanged + share) / (len(group.lemmas) + 1) if group else share

    def _is_like_another_tag(self, lemma: str) -> bool:
        ending = lemma[-2:]
        return self._endings.get(ending, 0) + 0.5 < _FOREIGN * self._every.endings.get(ending, 0)

    def _is_irregular(self, form: str, lemma: str) -> bool:
        """Whether the stem changes, and nothing suggests that the lemma is another word's."""
        is_of_another_tag = lemma in self._every.common_lemmas and lemma not in self._known
        if not self._may_be_irregular or is_of_another_tag or self._is_like_another_tag(lemma):
            return False
        return 0 < shared_letters(form, lemma) < min(len(form), len(lemma)) - 1

    def _spelt(self, form: str) -> str:
        return self._every.letters.capitalised(form) if self._has_capitals else form

    def _look_up(self, form: str) -> tuple[str, bool]:
        """The dictionary's lemma, if any, and whether it is of the form in the tag's own case."""
        if dictionary := self._every.dictionary:
            letters, own = self._every.letters, self._spelt(form)
            for spelt in dict.fromkeys((own, form, letters.capitalised(form))):
                if lemma := dictionary.lemma(spelt):
                    return letters.bare(lemma), spelt == own
        return "", False

    def _is_word(self, start: str) -> bool:
        """Of a compound's start, which may end in a letter that links it to the rest."""
        return bool(self._look_up(start)[0] or self._look_up(start[:-1])[0])

    def _listed(self, form: str, bundle: str) -> Proposal | None:
        """The dictionary knows no tags, so its lemma may be that of another word of this form."""
        lemma, is_own_case = self._look_up(form)
        if not lemma:
            return None
        if lemma == form:
            is_odd = self._unchanged(bundle) < _EXCEPTIONS or self._is_like_another_tag(lemma)
            return Proposal(lemma, "listed as a lemma" + ", against the features" * is_odd)
        if self._unchanged(bundle) > 1 - _EXCEPTIONS:
            is_irregular = self._is_irregular(form, lemma)
            return Proposal(lemma, "irregular" if is_irregular else "listed, against the features")
        if self._is_like_another_tag(lemma):
            return Proposal(lemma, "listed, like another tag's")
        return Proposal(lemma, "listed" if is_own_case else "listed in another case")

    def _with_accents(self, form: str) -> str | None:
        """A word that the dictionary has only with accents was typed without them."""
        if not self._every.dictionary or self._of_names or without_accents(form) != form:
            return None
        found = map(
            self._every.letters.bare, self._every.dictionary.with_accents(self._spelt(form))
        )
        return max((x for x in found if x != form), key=self._lemmas.__contains__, default=None)

    def _proposals(self, form: str, listed: Proposal | None, own: str = "") -> Iterator[Proposal]:
        """For a known form that is left out, ``own`` is its lemma."""
        if listed:
            yield listed
        if dictionary := self._every.dictionary:
            yield from self._from_other_entries(dictionary, form, listed)
        if "'" in form[1:]:
            yield Proposal(form[: form.index("'", 1)], "before an apostrophe")
        for end in range(min(_LONGEST_START, len(form) - 1), 1 + len(form) // 10, -1):
            if self._every.forms_of.get(start := form[:end], 0) > (start == own):
                yield Proposal(start, "known lemma at its start")
                break
        forms = self._analogies.forms
        place = bisect_left(forms, form)
        near = [other for other in forms[max(0, place - 1) : place + 2] if other != form]
        shared, other = max(((shared_letters(form, x), x) for x in near), default=(0, ""))
        if other and shared >= max(_SHORTEST_END, len(form) - 4, len(self._lemmas[other]) - 1):
            yield Proposal(self._lemmas[other], "known form that starts alike")
        for lemmas in self._every.by_tag:
            if form in lemmas and lemmas is not self._lemmas:
                yield Proposal(lemmas[form], "known with another tag")
                break

    def _from_other_entries(
        self, dictionary: Dictionary, form: str, listed: Proposal | None
    ) -> Iterator[Proposal]:
        bare = self._every.letters.bare
        if listed and listed.lemma != form:
            # A dictionary may stop at a participle, where the treebank goes on to the verb.
            further = self._lemmas.get(listed.lemma) or self._look_up(listed.lemma)[0]
            if further and further != listed.lemma:
                yield Proposal(further, "lemma of the listed lemma")
        if not listed and not self._of_names:
            for start in range(_SHORTEST_STEM, min(_LONGEST_START, len(form) - _SHORTEST_END + 1)):
                if of_end := dictionary.lemma(self._spelt(form[start:])):
                    is_compound = len(form) - start > _SHORTEST_END and self._is_word(form[:start])
                    source = "listed compound" if is_compound else "listed end"
                    yield Proposal(form[:start] + bare(of_end), source)
                    break
        if (not listed or "," in listed.source) and not self._of_names:
            spelt, least = self._spelt(form), max(_SHORTEST_STEM, len(form) - 3)
            support = defaultdict[str, float](float)
            for other, lemma in dictionary.around(spelt, spelt[:least]):
                shared = shared_letters(spelt, other)
                if len(other) - shared <= _SHORTEST_END:
                    support[lemma] += _ALIKE**shared / _UNLIKE ** (len(other) - shared)
            for lemma in map(bare, sorted(support, key=support.__getitem__, reverse=True)):
                if lemma != form and not self._is_like_another_tag(lemma):
                    yield Proposal(lemma, "listed form that starts alike")
                    break

    @cached_property
    def _records(self) -> dict[str, float]:
        """How often each source is right about this tag, and how often its lemmas are listed."""
        known = [
            (form, bundle, lemma)
            for bundle, group in sorted(self._bundles.items())
            for form, lemma in group.lemmas.items()
        ]
        tried, right = Counter[str](), Counter[str]()
        for form, bundle, own in known[:: len(known) // _SAMPLE + 1]:
            real = Proposal(self._look_up(own)[0], "real word")
            for lemma, source in (real, *self._proposals(form, self._listed(form, bundle), own)):
                tried[source] += 1
                right[source] += lemma == own
        return {source: (right[source] + 0.5) / (count + 1) for source, count in tried.items()}

    @cached_property
    def _realness(self) -> float:
        """The more of a tag's lemmas the dictionary has, the less likely is one that it lacks."""
        return -math.log(1 - self._records.get("real word", 0))
