"""A form's lemmas by analogy with the forms that begin or end as it does."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property

from ...treebank.rewriting import KEEP, Edit, edits_between, stem_of

_FRONT, _BACK = 0, 1
_NEIGHBOURS = 5
#: A neighbour's vote is multiplied by this for each letter that it shares, and for its features.
_PER_LETTER, _SAME_FEATURES = 2.5, 8.0
_VOTES = [_PER_LETTER**letters for letters in range(9)]
#: A form's front is left alone unless more than this share of the forms like it change theirs.
_FRONTS_CHANGED = 0.03


def shared_letters(one: str, other: str) -> int:
    count = 0
    for letter, same in zip(one, other, strict=False):
        if letter != same:
            break
        count += 1
    return count


class Analogies:
    """Some forms with their lemmas, sorted so that those that begin or end alike lie together."""

    def __init__(self, lemmas: Mapping[str, str]) -> None:
        self.lemmas = lemmas
        #: For each end, the edits found so far.
        self._edits: tuple[dict[str, Edit], ...] = ({}, {})

    @cached_property
    def forms(self) -> list[str]:
        return sorted(self.lemmas)

    @cached_property
    def _backwards(self) -> list[str]:
        return sorted([form[::-1] for form in self.lemmas])

    @cached_property
    def unchanged(self) -> int:
        """How many forms are their own lemmas."""
        return sum(map(str.__eq__, self.lemmas, self.lemmas.values()))

    @cached_property
    def changes_fronts(self) -> bool:
        changed = sum(form[:2] != lemma[:2] for form, lemma in self.lemmas.items())
        return changed > _FRONTS_CHANGED * len(self.lemmas)

    def vote(self, form: str, end: int, weight: float, votes: dict[Edit, float]) -> None:
        """Add the nearest forms' votes for their edits at that end."""
        keys, key = (self._backwards, form[::-1]) if end else (self.forms, form)
        place, start, edits = bisect_left(keys, key), key[: len(_VOTES) - 1], self._edits[end]
        for other in keys[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS]:
            if (edit := edits.get(other)) is None:
                known = other[::-1] if end else other
                edit = edits[other] = edits_between(known, self.lemmas[known])[end]
            if len(edit.old) <= (shared := shared_letters(start, other)):
                votes[edit] = votes.get(edit, 0) + weight * _VOTES[shared]


def by_analogy(form: str, groups: Sequence[Analogies]) -> dict[str, float]:
    """Each lemma's share of the votes of a tag's forms, and then of those with its features."""
    fronts, backs, changes_fronts = {KEEP: 1.0}, {KEEP: 1.0}, groups[-1].changes_fronts
    for group, weight in zip(groups, (1.0, _SAME_FEATURES), strict=False):
        group.vote(form, _BACK, weight, backs)
        if changes_fronts:
            group.vote(form, _FRONT, weight, fronts)
    votes: dict[str, float] = {}
    for front, front_votes in fronts.items():
        for back, back_votes in backs.items():
            if stem := stem_of(form, front, back):
                lemma = front.new + stem + back.new
                votes[lemma] = votes.get(lemma, 0) + front_votes * back_votes
    total = sum(votes.values())
    return {lemma: count / total for lemma, count in votes.items()}
