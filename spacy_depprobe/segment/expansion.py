"""The ways in which a token may stand for several words, as a treebank shows them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from ..treebank.characters import FOLDED
from ..treebank.rewriting import KEEP, Edit, edits_between, stem_of
from ..treebank.sentence import Words
from .passage import Passage

_BETWEEN = "\t"
#: An edit seen on this many forms is tried on new ones too, if it leaves a stem.
_PRODUCTIVE, _SHORTEST_STEM = 2, 2
_KEPT_FORMS = 65536


class Reading(NamedTuple):
    """A folded form's words: what comes before its stem, the stem, and what comes after."""

    front: Edit
    stem: str
    back: Edit
    #: How many other forms of the training data hold the stem as a word, up to two.
    support: int = 0

    @property
    def words(self) -> list[str]:
        return (self.front.new + self.stem + self.back.new).split(_BETWEEN)

    def spelt_like(self, form: str) -> Words:
        """The words with the capitals and quotes of the token as it was typed."""
        words, start = self.words, 0
        if "".join(words) == form.translate(FOLDED):
            return tuple(form[start : (start := start + len(word))] for word in words)
        stem = form[len(self.front.old) :][: len(self.stem)]
        joined = self.front.new + stem + self.back.new
        if form.isupper() and len(form) > 1:
            joined = joined.upper()
        elif form[0].isupper():
            joined = joined[0].upper() + joined[1:]
        return tuple(joined.split(_BETWEEN))


def _edits(form: str, words: Sequence[str], counts: Mapping[str, int]) -> list[str]:
    """The stem is sought in the rarest word, so that the edits are the part that recurs."""
    host = min(range(len(words)), key=lambda n: (counts[words[n]], -len(words[n])))
    front, back = edits_between(form, words[host])
    before, after = [*words[:host], front.new], [back.new, *words[host + 1 :]]
    return [front.old, _BETWEEN.join(before), back.old, _BETWEEN.join(after)]


def survey_expansions(passages: Sequence[Passage], known: Mapping[str, Any]) -> dict[str, Any]:
    """``expansions`` has each way in which a folded form was split: two edits, as four strings.

    ``whole`` has the forms that were not split, if any edit is to be tried on new forms.
    """
    counts, split, whole = Counter[str](), set[tuple[str, Words]](), set(known.get("whole", ()))
    for passage in passages:
        text = passage.text.translate(FOLDED)
        for start, end in passage.spans():
            words = tuple(word.translate(FOLDED) for word in passage.expansions.get(end, ()))
            counts.update(words or [text[start:end]])
            if words:
                split.add((text[start:end], words))
            elif text[start:end].isalpha():
                whole.add(text[start:end])
    found = {form: list(ways) for form, ways in known.get("expansions", {}).items()}
    for form, words in sorted(split):
        ways = found.setdefault(form, [])
        if list(words) not in (_reading(form, way).words for way in ways):
            ways.append(_edits(form, words, counts))
    return {"expansions": found, "whole": sorted(whole) if _productive(found) else []}


def _productive(expansions: Mapping[str, Any]) -> list[tuple[Edit, Edit]]:
    """The edits that recur. Those that only split at the front and at the back also combine."""
    ways = [(Edit(*way[:2]), Edit(*way[2:])) for each in expansions.values() for way in each]
    found = [pair for pair, count in Counter(ways).items() if count >= _PRODUCTIVE]
    fronts, backs = (
        [e for e, n in Counter(side).items() if n >= _PRODUCTIVE and e.old and _only_splits(e)]
        for side in ([front for front, _ in ways], [back for _, back in ways])
    )
    found += product([KEEP, *fronts], [KEEP, *backs])
    return [(front, back) for front, back in dict.fromkeys(found) if front.old or back.old]


def _only_splits(edit: Edit) -> bool:
    return edit.new != edit.old == edit.new.replace(_BETWEEN, "")


def _reading(form: str, way: Sequence[str]) -> Reading:
    front, back = Edit(*way[:2]), Edit(*way[2:])
    return Reading(front, stem_of(form, front, back) or "", back)


def _inner_marks(expansions: Mapping[str, Any]) -> list[str]:
    readings = ((form, _reading(form, w).words) for form, ways in expansions.items() for w in ways)
    counts = Counter(
        mark
        for form, (*words, mark) in readings
        if not mark.isalnum() and mark in form[1:-1] and "".join(words) == form.replace(mark, "")
    )
    return sorted(mark for mark, count in counts.items() if count >= _PRODUCTIVE)


class Expander:
    def __init__(self, facts: Mapping[str, Any]) -> None:
        self._seen, self._whole = facts["expansions"], set(facts["whole"])
        self._stems = Counter(
            stem
            for form, ways in self._seen.items()
            for stem in {_reading(form, w).stem for w in ways}
        )
        #: By the last letter that they need, if any.
        self._productive = defaultdict[str, list[tuple[Edit, Edit]]](list)
        for front, back in _productive(self._seen):
            self._productive[back.old[-1:]].append((front, back))
        self._readings: dict[str, list[Reading]] = {}
        #: Marks that are written inside a word and follow it as words, as Armenian's ՞ does.
        self.inner_marks = _inner_marks(self._seen)

    def __bool__(self) -> bool:
        return bool(self._seen)

    def __call__(self, form: str) -> list[Reading]:
        """A folded form's readings, the first being the form whole; or none if that is all."""
        found = self._readings.get(form)
        if found is None:
            if len(self._readings) > _KEPT_FORMS:
                self._readings = {}
            found = self._readings[form] = self._find(form)
        return found

    def _find(self, form: str) -> list[Reading]:
        found = [_reading(form, way) for way in self._seen.get(form, ())]
        own = {reading.stem for reading in found}
        if " " not in form and "/" not in form:
            for front, back in (*self._productive.get(form[-1], ()), *self._productive.get("", ())):
                if len(stem := stem_of(form, front, back) or "") >= _SHORTEST_STEM:
                    found.append(Reading(front, stem, back))
        distinct = {tuple(reading.words): reading for reading in reversed(found)}
        readings = [Reading(KEEP, form, KEEP), *distinct.values()] if distinct else []
        # A form does not vouch for itself, or it would always be right in training.
        others = (
            self._stems[r.stem] - (r.stem in own) + (r.stem != form and r.stem in self._whole)
            for r in readings
        )
        return [r._replace(support=min(n, 2)) for r, n in zip(readings, others, strict=True)]
