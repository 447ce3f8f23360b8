"""The cheapest changes that make one sentence's analysis obey UD's rules.

Each word has its heads, its labels under each head, and its tags, all in order of score. A breach
names the choices that cause it, so any valid analysis has moved on from one of them. A best-first
search tries each such step, and then mends in the same way whatever that step broke.

It always ends in a valid analysis: steps only go forward, a word's last label is ``dep``, its last
tag is not PUNCT, and no rule can be broken with those alone.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import NamedTuple

import numpy

from ..config.outputs import DEPREL, HEAD, UPOS
from ..treebank.rules import (
    PUNCT_TAG,
    Analysis,
    Breach,
    Category,
    Cell,
    category_of,
    label_of,
)
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK, NO_HEAD
from .batch import Ints
from .decoding import Scores
from .inventory import Inventory

#: A word may take so many of its best heads and labels, and a few that are always safe.
_HEADS, _LABELS = 6, 8
#: The analyses that a round's searches share, and the fewest that one search may try.
_TRIALS, _FEWEST_TRIALS = 200, 8
_CAREFUL_ROUNDS = 3


@dataclass(frozen=True)
class Evidence:
    """One sentence's log scores. Here words count from 0, though heads are CoNLL-U's."""

    #: ``[words, words]``, with the root on the diagonal.
    arcs: Scores
    #: ``[words, labels]``, under the heads that were first chosen.
    labels: Scores
    #: For a word and some other heads, ``[heads, labels]``.
    labels_under: Callable[[int, Sequence[int]], Scores]
    #: ``[words, bundles]``
    bundles: Scores


class Change(NamedTuple):
    #: From 0.
    word: int
    head: int
    label: int
    bundle: int
    arc_score: float
    label_scores: Scores


class _Ranking(NamedTuple):
    values: list[int]
    #: How much lower each scores than the first.
    losses: list[float]

    @classmethod
    def of(cls, values: list[int], scores: Scores) -> "_Ranking":
        first, *_ = found = scores.tolist()
        return cls(values, [first - each for each in found])


#: How far a word has gone down its heads, its labels under that head, and its bundles.
_Ranks = tuple[int, int, int]
_Trial = dict[int, _Ranks]
_FIRST: _Ranks = (0, 0, 0)


class _Options:
    """What one word may be. Most of it is never asked for, so each part is ranked when it is."""

    def __init__(
        self,
        word: int,
        first: tuple[int, int, int],
        evidence: Evidence,
        inventory: Inventory,
        given: Sentence | None,
    ) -> None:
        self._word, self._evidence, self._inventory = word, evidence, inventory
        self._head, self._label, self._bundle = first
        self._given = _given_cells(given, word) if given else _NOTHING
        self._is_label_given = self._given.label != BLANK
        self._heads: _Ranking | None = None
        self._bundles: _Ranking | None = None
        self._labels: dict[int, _Ranking] = {}
        self._under_other_heads: Scores | None = None

    def heads(self) -> _Ranking:
        if self._heads is None:
            word, row = self._word, self._evidence.arcs[self._word]
            columns = [self._head - 1 if self._head else word]
            if self._given.head == NO_HEAD:
                barred = columns + [word] * self._is_label_given
                best = (-row).argsort(kind="stable")[:_HEADS].tolist()
                columns += [x for x in best if x not in barred]
                # Punctuation crosses nothing if its head is beside it.
                columns += [x for x in (word - 1, word + 1) if 0 <= x < len(row)]
            self._heads = _Ranking.of([0 if x == word else x + 1 for x in columns], row[columns])
        return self._heads

    def labels(self, head_rank: int) -> _Ranking:
        if head_rank not in self._labels:
            inventory = self._inventory
            if self._is_label_given or self._head_at(head_rank) == 0:
                found = _Ranking([self._label if self._is_label_given else inventory.root], [0.0])
            else:
                scores = self._label_scores(head_rank)
                best = (-scores[inventory.below_root]).argsort(kind="stable")[:_LABELS]
                ids = inventory.below_root[best].tolist() + inventory.last_resorts
                found = _Ranking.of(ids, scores[ids])
            self._labels[head_rank] = found
        return self._labels[head_rank]

    def bundles(self) -> _Ranking:
        """The best bundle of each category."""
        if self._bundles is None:
            scores, inventory = self._evidence.bundles[self._word], self._inventory
            order = (-scores).argsort(kind="stable")
            _, firsts = numpy.unique(inventory.category_ids[order], return_index=True)
            ids = order[numpy.sort(firsts)].tolist()
            if self._given.tag != BLANK:
                ids = [x for x in ids if inventory.categories[x].tag == self._given.tag] or ids[:1]
            else:
                ids += [x for x in ids if inventory.categories[x].external_tag != PUNCT_TAG][:1]
            self._bundles = _Ranking.of(ids, scores[ids])
        return self._bundles

    def steps(self, ranks: _Ranks, column: int, *, hurry: bool) -> Iterator[tuple[_Ranks, float]]:
        """The next choice in a column, if there is one, and what the step costs.

        In a hurry, the only heads left are the two neighbours.
        """
        head, label, bundle = ranks
        if column == HEAD and head + 1 < len(losses := self.heads().losses):
            regained = self.labels(head).losses[label] if label else 0
            later = max(head + 1, len(losses) - 2) if hurry else head + 1
            yield (later, 0, bundle), losses[later] - losses[head] - regained
        elif column == DEPREL and label + 1 < len(losses := self.labels(head).losses):
            yield (head, label + 1, bundle), losses[label + 1] - losses[label]
        elif column == UPOS and bundle + 1 < len(losses := self.bundles().losses):
            yield (head, label, bundle + 1), losses[bundle + 1] - losses[bundle]

    def chosen(self, ranks: _Ranks) -> tuple[int, int, int]:
        head, label, bundle = ranks
        return (
            self._head_at(head),
            self.labels(head).values[label] if head or label else self._label,
            self.bundles().values[bundle] if bundle else self._bundle,
        )

    def put(self, ranks: _Ranks, analysis: Analysis) -> None:
        (head, label, bundle), word = self.chosen(ranks), self._word + 1
        analysis.attach(word, head)
        if not self._is_label_given:
            analysis.labels[word] = self._inventory.labels[label]
        analysis.categories[word] = _category(self._inventory, bundle, self._given)

    def change(self, ranks: _Ranks) -> Change:
        (head, label, bundle), word = self.chosen(ranks), self._word
        arc = self._evidence.arcs.item(word, head - 1 if head else word)
        return Change(word, head, label, bundle, arc, self._label_scores(ranks[0]))

    def _head_at(self, rank: int) -> int:
        return self.heads().values[rank] if rank else self._head

    def _label_scores(self, head_rank: int) -> Scores:
        if not head_rank:
            return self._evidence.labels[self._word]
        if self._under_other_heads is None:
            others = self.heads().values[1:]
            self._under_other_heads = self._evidence.labels_under(self._word, others)
        return self._under_other_heads[head_rank - 1]


class _Given(NamedTuple):
    head: int
    label: str
    tag: str
    features: str


_NOTHING = _Given(NO_HEAD, BLANK, BLANK, BLANK)


def _given_cells(given: Sentence, word: int) -> _Given:
    tag, features = (column[word] if column else BLANK for column in (given.tags, given.features))
    return _Given(given.tree.heads[word], given.tree.labels[word], tag, features)


def _category(inventory: Inventory, bundle: int, given: _Given) -> Category:
    if given.tag == given.features == BLANK:
        return inventory.categories[bundle]
    tag, features = inventory.morphology.tags[bundle], inventory.morphology.features[bundle]
    return category_of(
        tag if given.tag == BLANK else given.tag,
        features if given.features == BLANK else given.features,
    )


class _Search:
    def __init__(
        self,
        analysis: Analysis,
        options_of: Callable[[int], _Options],
        waived: Collection[str],
        *,
        may_fail: bool,
    ) -> None:
        self._analysis, self._options_of = analysis, options_of
        self._waived, self._may_fail = waived, may_fail
        self._options: dict[int, _Options] = {}
        self._settled: _Trial = {}
        #: What the analysis holds just now, over what is settled.
        self._shown: _Trial = {}
        self._rounds = 0

    @property
    def _hurry(self) -> bool:
        """Only nonsense takes many rounds. Each search then moves no word but its own."""
        return self._rounds > _CAREFUL_ROUNDS

    def changes(self, breaches: list[Breach]) -> list[Change]:
        words, hopeless = range(1, len(self._analysis.heads)), set[Breach]()
        while breaches:
            known, self._rounds = set(breaches), self._rounds + 1
            trials = max(_FEWEST_TRIALS, 0 if self._hurry else _TRIALS // len(breaches))
            if self._may_fail:
                hopeless.update(x for x in breaches if not any(self._steps({}, x.cells)))
            for breach in (each for each in breaches if each not in hopeless):
                if (best := self._best_trial(breach, known, hopeless, trials)) is None:
                    hopeless.add(breach)
                self._show(best or {})
                self._settled |= self._shown
                self._shown = {}
            breaches = [each for each in self._breaches(words) if each not in hopeless]
        return [self._of(word).change(ranks) for word, ranks in self._settled.items()]

    def _best_trial(
        self, target: Breach, known: set[Breach], hopeless: set[Breach], trials: int
    ) -> _Trial | None:
        """The cheapest that mends the target, and any known breach that shares a word with it.

        If the trials run out, it is the one that came nearest, which a later search goes on from.
        """
        concerned = {word for word, _ in target.cells}

        def matters(breach: Breach) -> bool:
            is_near = not concerned.isdisjoint(word for word, _ in breach.cells)
            return breach not in hopeless and (is_near or breach not in known)

        watched = {target.word, self._analysis.heads[target.word]}
        if target not in self._breaches(watched - {0}):
            return {}
        queue: list[tuple[float, int, _Trial]] = [(0.0, 0, {})]
        seen, nearest, fewest = set(), None, numpy.inf
        while queue and (trials > 0 or nearest is None):
            cost, _, trial = heappop(queue)
            trials -= 1
            watched.update(self._analysis.heads[word] for word in trial)
            self._show(trial)
            if not trial:
                cells = target.cells
            elif not (cells := self._tangled(trial)):
                words = {*trial, *watched, *(self._analysis.heads[word] for word in trial)}
                left = list(filter(matters, self._breaches(sorted(words - {0}))))
                if not left:
                    return trial
                if len(left) < fewest:
                    nearest, fewest = trial, len(left)
                cells = left[0].cells
            for step, following in self._steps(trial, cells) if trials > 0 else ():
                if (key := frozenset(following.items())) not in seen:
                    seen.add(key)
                    heappush(queue, (cost + step, len(seen), following))
        return None if self._may_fail else nearest

    def _steps(self, trial: _Trial, cells: Sequence[Cell]) -> Iterator[tuple[float, _Trial]]:
        for word, column in cells:
            if self._hurry and column == HEAD and (trial or word != cells[0][0]):
                continue
            ranks = trial.get(word) or self._settled.get(word, _FIRST)
            for following, cost in self._of(word).steps(ranks, column, hurry=self._hurry):
                yield cost, {**trial, word: following}

    def _tangled(self, trial: _Trial) -> tuple[Cell, ...]:
        """The heads that make two roots or a cycle."""
        heads, roots = self._analysis.heads, self._analysis.children[0]
        if len(roots) > 1:
            return (roots[0], HEAD), (roots[1], HEAD)
        for word, ranks in trial.items():
            path: dict[int, int] = {}
            while ranks[0] and word and word not in path:
                path[word], word = len(path), heads[word]
            if word in path:
                return tuple((each, HEAD) for each in list(path)[path[word] :][:_HEADS])
        return ()

    def _show(self, trial: _Trial) -> None:
        for word in self._shown.keys() | trial.keys():
            if self._shown.get(word) != (ranks := trial.get(word)):
                self._of(word).put(ranks or self._settled.get(word, _FIRST), self._analysis)
        self._shown = trial

    def _breaches(self, words: Collection[int]) -> list[Breach]:
        return [each for each in self._analysis.breaches(words) if each.rule not in self._waived]

    def _of(self, word: int) -> _Options:
        if word not in self._options:
            self._options[word] = self._options_of(word - 1)
        return self._options[word]


def mend(
    sentence: Sentence,
    first: tuple[Ints, Ints, Ints],
    evidence: Evidence,
    inventory: Inventory,
    *,
    keep: bool = False,
) -> list[Change]:
    """``first`` has each word's head, label and bundle, which make a tree.

    With ``keep``, what the sentence has stays, as does a breach that there is no good way round.
    """
    heads, label_ids, bundles = (each.tolist() for each in first)
    labels = [inventory.labels[index] for index in label_ids]
    categories = [inventory.categories[index] for index in bundles]
    has_any = keep and (
        not sentence.tree.is_blank or sentence.has("tags") or sentence.has("features")
    )
    for word in range(len(sentence)) if has_any else ():
        given = _given_cells(sentence, word)
        labels[word] = labels[word] if given.label == BLANK else label_of(given.label)
        categories[word] = _category(inventory, bundles[word], given)
    analysis = Analysis(sentence, heads, labels, categories)
    breaches = analysis.breaches(range(1, len(sentence) + 1))
    if not (breaches := [each for each in breaches if each.rule not in inventory.waived]):
        return []

    def options_of(word: int) -> _Options:
        own = heads[word], label_ids[word], bundles[word]
        return _Options(word, own, evidence, inventory, sentence if has_any else None)

    return _Search(analysis, options_of, inventory.waived, may_fail=has_any).changes(breaches)
