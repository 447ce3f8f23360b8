"""Where two annotations of the same sentences differ, and how far they agree."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..config.outputs import DEPREL, FEATS, FORM, HEAD, LEMMA, UPOS, XPOS
from ..treebank.characters import composed
from ..treebank.rules import Cell
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK
from .alignment import align, characters

#: Each kind of agreement, with the columns that must be the same.
_AGREEMENTS = {
    "word": (FORM,),
    "head and label (LAS)": (HEAD, DEPREL),
    "head (UAS)": (HEAD,),
    "label": (DEPREL,),
    "UPOS": (UPOS,),
    "XPOS": (XPOS,),
    "features": (FEATS,),
    "lemma": (LEMMA,),
}


class Difference(NamedTuple):
    sentences: tuple[Sentence, Sentence]
    #: Of each sentence. A word that the other lacks has its FORM here.
    cells: tuple[set[Cell], set[Cell]]
    #: For each word of the first sentence, the same word of the second, or 0.
    partners: dict[int, int]


@dataclass
class Comparison:
    differences: list[Difference]
    #: The number of sentences that both have, and of those that each has alone.
    shared: int
    unshared: tuple[int, int]
    #: The words that agree, and those for which both have a value.
    agreement: dict[str, tuple[int, int]]


def _text(sentence: Sentence) -> str:
    return "".join(characters(token.form) for token in sentence.tokens())


def _shared(
    first: Sequence[Sentence], second: Sequence[Sentence]
) -> list[tuple[Sentence, Sentence]]:
    """By their text, in the order of the first. Copies are paired in their own order."""
    waiting = defaultdict[str, deque[Sentence]](deque)
    for sentence in second:
        waiting[_text(sentence)].append(sentence)
    return [(each, same.popleft()) for each in first if (same := waiting[_text(each)])]


def _values(sentence: Sentence, *, has_features: bool) -> list[dict[int, object]]:
    """What is annotated of each word. A tagged word may well have no features."""
    columns = {n: sentence.column(n) for n in (FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL)}
    found = []
    for cells in zip(*columns.values(), strict=True):
        row = dict(zip(columns, map(composed, cells), strict=True))
        own: dict[int, object] = {n: x for n, x in row.items() if x != BLANK or n == FORM}
        if FEATS in own or (has_features and UPOS in own):
            own[FEATS] = set(row[FEATS].split("|"))
        found.append(own)
    return found


def _verdicts(
    one: Sentence, other: Sentence, has_features: Sequence[bool]
) -> Iterator[tuple[int, int, dict[int, bool]]]:
    """A word of each, or 0 where it has none, and whether they agree in each column they have."""
    partners = {left + 1: right + 1 for left, right in align([one], [other]).words}
    ours, theirs = (
        _values(s, has_features=x) for s, x in zip((one, other), has_features, strict=True)
    )
    for word, (own, head) in enumerate(zip(ours, one.tree.heads, strict=True), start=1):
        if word not in partners:
            yield word, 0, {FORM: False}
            continue
        if HEAD in own and 0 < head <= len(one):
            own[HEAD] = str(partners.get(head))
        its = theirs[partners[word] - 1]
        yield (
            word,
            partners[word],
            {column: own[column] == its[column] for column in own.keys() & its},
        )
    for word in set(range(1, len(other) + 1)).difference(partners.values()):
        yield 0, word, {FORM: False}


def compare(first: Sequence[Sentence], second: Sequence[Sentence]) -> Comparison:
    """A ``_`` differs from nothing, since it says only that the word was not annotated."""
    has_features = [any(s.has("features") for s in side) for side in (first, second)]
    pairs, differences, same, compared = _shared(first, second), [], Counter[str](), Counter[str]()
    for pair in pairs:
        cells, partners = (set[Cell](), set[Cell]()), dict[int, int]()
        for *words, agrees in _verdicts(*pair, has_features):
            partners[words[0]] = words[1]
            for word, own in zip(words, cells, strict=True):
                own.update((word, column) for column in agrees if word and not agrees[column])
            for name, columns in _AGREEMENTS.items():
                if agrees.keys() >= set(columns):
                    compared[name] += 1
                    same[name] += all(agrees[column] for column in columns)
        if any(cells):
            differences.append(Difference(pair, cells, partners))
    agreement = {name: (same[name], compared[name]) for name in _AGREEMENTS if compared[name]}
    unshared = len(first) - len(pairs), len(second) - len(pairs)
    return Comparison(differences, len(pairs), unshared, agreement)
