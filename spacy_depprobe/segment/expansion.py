"""The ways in which a token may stand for several words, as a treebank shows them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple, TypeVar

from ..treebank.characters import FOLDED
from ..treebank.languages import Facts
from ..treebank.rewriting import KEEP, Edit, edits_between, stem_of
from ..treebank.sentence import Words
from .passage import Passage

#: For each folded form, the ways it was split: the edits to its front and back, as four strings.
_Splits = Mapping[str, Sequence[Sequence[str]]]
#: What parts two words in an edit.
_BETWEEN = "\t"
#: An edit seen on this many forms is tried on new ones too, if it leaves a stem.
_PRODUCTIVE, _SHORTEST_STEM = 2, 2
_KEPT_FORMS = 65536
_Item = TypeVar("_Item")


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


class Expander:
    """Finds the readings of a language's tokens. It is false if the treebank split no token."""

    def __init__(self, facts: Facts) -> None:
        self._seen = {
            form: [_reading(form, way) for way in ways]
            for form, ways in facts["expansions"].items()
        }
        self._whole = set(facts["whole"])
        self._stems = Counter(s for seen in self._seen.values() for s in {r.stem for r in seen})
        #: By the last letter that they need, if any.
        self._productive = defaultdict[str, list[tuple[Edit, Edit]]](list)
        for front, back in _productive_edits(facts["expansions"]):
            self._productive[back.old[-1:]].append((front, back))
        self._inner_marks = _inner_marks(self._seen)
        self._found: dict[str, list[Reading]] = {}

    def __bool__(self) -> bool:
        return bool(self._seen)

    def readings(self, form: str) -> list[Reading]:
        """A folded form's readings, the first being the form whole; or none if that is all."""
        found = self._found.get(form)
        if found is None:
            if len(self._found) > _KEPT_FORMS:
                self._found = {}
            found = self._found[form] = self._find(form)
        return found

    def marks_moved_out(self, passage: Passage) -> dict[int, Words]:
        """By its end, the words of each token that holds a mark such as Armenian's ՞."""
        return {
            end: (form.replace(mark, ""), mark)
            for mark in self._inner_marks
            for start, end in passage.token_spans()
            if mark in (form := passage.text[start:end])[1:-1] and form.count(mark) == 1
        }

    def _find(self, form: str) -> list[Reading]:
        found = list(self._seen.get(form, ()))
        own_stems = {reading.stem for reading in found}
        if " " not in form and "/" not in form:
            for front, back in (*self._productive.get(form[-1], ()), *self._productive.get("", ())):
                if len(stem := stem_of(form, front, back) or "") >= _SHORTEST_STEM:
                    found.append(Reading(front, stem, back))
        if not found:
            return []
        distinct = {tuple(reading.words): reading for reading in reversed(found)}
        readings = []
        for front, stem, back, _ in (Reading(KEEP, form, KEEP), *distinct.values()):
            # A form does not vouch for itself, or it would always be right in training.
            support = (
                self._stems[stem] - (stem in own_stems) + (stem != form and stem in self._whole)
            )
            readings.append(Reading(front, stem, back, min(support, 2)))
        return readings


def _reading(form: str, way: Sequence[str]) -> Reading:
    front, back = Edit(*way[:2]), Edit(*way[2:])
    return Reading(front, stem_of(form, front, back) or "", back)


def _productive_edits(splits: _Splits) -> list[tuple[Edit, Edit]]:
    """The edits that recur. Those that only split at the front and at the back also combine."""
    pairs = [(Edit(*way[:2]), Edit(*way[2:])) for ways in splits.values() for way in ways]
    fronts = filter(_only_splits, _recurring(front for front, _ in pairs))
    backs = filter(_only_splits, _recurring(back for _, back in pairs))
    found = [*_recurring(pairs), *product([KEEP, *fronts], [KEEP, *backs])]
    return [(front, back) for front, back in dict.fromkeys(found) if front.old or back.old]


def _only_splits(edit: Edit) -> bool:
    return bool(edit.old) and edit.new != edit.old == edit.new.replace(_BETWEEN, "")


def _inner_marks(seen: Mapping[str, Sequence[Reading]]) -> list[str]:
    """The marks that are written inside a word, and follow it as words of their own."""
    marks = []
    for form, readings in seen.items():
        for *words, mark in (reading.words for reading in readings):
            if (
                not mark.isalnum()
                and mark in form[1:-1]
                and "".join(words) == form.replace(mark, "")
            ):
                marks.append(mark)
    return sorted(_recurring(marks))


def _recurring(items: Iterable[_Item]) -> list[_Item]:
    return [item for item, count in Counter(items).items() if count >= _PRODUCTIVE]


def survey_expansions(passages: Sequence[Passage], known: Facts) -> Facts:
    """``expansions`` has the forms that were split. If any of their edits is to be tried on new
    forms, ``whole`` has those that were not.
    """
    counts, split, whole = Counter[str](), set[tuple[str, Words]](), set(known.get("whole", ()))
    for passage in passages:
        text = passage.text.translate(FOLDED)
        for start, end in passage.token_spans():
            form = text[start:end]
            words = tuple(word.translate(FOLDED) for word in passage.expansions.get(end, ()))
            counts.update(words or [form])
            if words:
                split.add((form, words))
            elif form.isalpha():
                whole.add(form)
    splits = {form: list(ways) for form, ways in known.get("expansions", {}).items()}
    for form, words in sorted(split):
        ways = splits.setdefault(form, [])
        if list(words) not in (_reading(form, way).words for way in ways):
            ways.append(_way_to_split(form, words, counts))
    return {"expansions": splits, "whole": sorted(whole) if _productive_edits(splits) else []}


def _way_to_split(form: str, words: Words, counts: Counter[str]) -> list[str]:
    """The stem is sought in the rarest word, so that the edits are the part that recurs."""
    host = min(range(len(words)), key=lambda n: (counts[words[n]], -len(words[n])))
    front, back = edits_between(form, words[host])
    before, after = [*words[:host], front.new], [back.new, *words[host + 1 :]]
    return [front.old, _BETWEEN.join(before), back.old, _BETWEEN.join(after)]
