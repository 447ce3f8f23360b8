"""UD's universal rules on tags and trees: what its validator calls an error at level 3.

A rule says nothing about a tag or label that is missing, or is not UD's.
"""

from bisect import insort
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from ..config.outputs import DEPREL, FEATS, HEAD, LEMMA, MISC, UPOS
from .labels import ROOT, UD_RELATIONS, UD_TAGS
from .sentence import Sentence
from .trees import BLANK, NO_HEAD

PUNCT, GOES_WITH = "punct", "goeswith"
PUNCT_TAG = "PUNCT"


def _only(names: str) -> frozenset[str]:
    return frozenset(names.split())


def _all_but(names: str) -> frozenset[str]:
    return frozenset(UD_TAGS) - _only(names)


#: The tags that each relation takes. ``ExtPos``, where a word has it, counts as its tag.
_TAGS = dict.fromkeys(UD_RELATIONS, _all_but("PUNCT")) | {
    "advmod": _only("ADV ADJ CCONJ DET PART SYM"),
    "aux": _only("AUX"),
    "case": _all_but("PUNCT ADJ AUX DET NUM PRON PROPN"),
    "cc": _only("CCONJ ADP ADV PART SCONJ SYM X"),
    "cop": _only("AUX DET PRON SYM"),
    "det": _only("DET PRON"),
    "expl": _only("PRON DET PART"),
    "fixed": _all_but("PUNCT PROPN"),
    "mark": _all_but("PUNCT ADJ AUX DET INTJ NOUN NUM PRON PROPN"),
    "nummod": _only("NUM NOUN SYM"),
    PUNCT: _only("PUNCT"),
    ROOT: frozenset(UD_TAGS),
}
#: A function word may be split, repaired, coordinated, or the start of a fixed expression.
_OF_ANY = "goeswith reparandum conj punct fixed"
#: The only dependents that these take. All but punctuation may also be negated.
_DEPENDENTS = {
    "aux": _only(f"{_OF_ANY} cc"),
    "cop": _only(f"{_OF_ANY} cc"),
    "case": _only(f"{_OF_ANY} cc advmod obl"),
    "mark": _only(f"{_OF_ANY} cc advmod obl"),
    "clf": _only(f"{_OF_ANY} cc advmod obl"),
    "det": _only(f"{_OF_ANY} cc advmod obl case clf compound det discourse flat parataxis"),
    "cc": _only(_OF_ANY),
    "fixed": _only(_OF_ANY) - {"fixed"},
    GOES_WITH: frozenset[str](),
    PUNCT: _only(PUNCT),
}
#: A possessive determiner stands for a nominal, and may have these too.
_OF_POSSESSIVES = _only("acl appos nmod")
_HEAD_FIRST = _only("appos conj fixed flat goeswith")
#: A predicate has at most one of each, not counting the subject of an outer clause.
_ROLES = {"nsubj": "subject", "csubj": "subject", "obj": "object"}
#: A noun in one of these relations is no predicate, unless it has a subject or a copula.
_NOMINAL_TAGS = _only("NOUN PRON PROPN")
_NOMINAL_RELATIONS = _only("dislocated expl iobj nmod nsubj obj obl vocative")
_OF_PREDICATES = _only("cop csubj nsubj")

#: A rule's name is one of these, and for some the relation too, as in ``tag:advmod``.
_MESSAGES = {
    "tag": "a word tagged {tag} cannot be {label}",
    "order": "{label} must come after its head, word {other}",
    "dependents": "word {other} is {other_label}, which takes no {label}",
    "subject": "a second subject, after word {other}; that of an outer clause is {relation}:outer",
    "object": "a second object, after word {other}",
    "obl": "word {other} is a nominal and no predicate, so it takes nmod and not obl",
    "name": "a fixed expression cannot start with a proper noun, as word {other} is",
    "crossing": "punctuation crosses word {other}'s arc",
    "split": "goeswith joins parts that follow each other, with a space before each",
    "part": "only the first part of a split word is annotated: this one is X, with no features",
    "lemma": "only the first part of a split word has a lemma",
    "typo": "the first part of a split word must have Typo=Yes",
}
#: A treebank that breaks a rule in more than this share of its sentences, and this many, means to.
_HABIT_SHARE, _HABIT_COUNT = 0.01, 2


@dataclass(frozen=True, slots=True)
class Label:
    """All that the rules ask of a label."""

    #: Empty if it is not UD's.
    relation: str
    role: str
    misfits: frozenset[str]
    is_head_first: bool


@dataclass(frozen=True, slots=True)
class Category:
    """All that the rules ask of a tag and its features."""

    tag: str
    external_tag: str
    negates: bool
    is_possessive: bool
    #: X with no features, as a later part of a split word is.
    is_bare: bool


@lru_cache(maxsize=4096)
def label_of(label: str) -> Label:
    relation, _, subtype = label.partition(":")
    if relation not in _TAGS:
        return Label("", "", frozenset(), False)
    role = _ROLES.get(relation, "")
    role = "" if (role, subtype) == ("subject", "outer") else role
    return Label(relation, role, frozenset(UD_TAGS) - _TAGS[relation], relation in _HEAD_FIRST)


@lru_cache(maxsize=16384)
def category_of(tag: str, features: str) -> Category:
    values = dict(pair.partition("=")[::2] for pair in features.split("|"))
    return Category(
        tag=tag,
        external_tag=values.get("ExtPos", tag),
        negates=tag in ("ADV", "PART") and values.get("Polarity") == "Neg",
        is_possessive=values.get("Poss") == "Yes",
        is_bare=features == BLANK and (tag == "X" or tag not in UD_TAGS),
    )


#: A word, and its column: HEAD, DEPREL or UPOS, which stands for the features too.
Cell = tuple[int, int]


class Breach(NamedTuple):
    rule: str
    word: int
    #: The other word concerned, if there is one.
    other: int
    #: To change any of these may mend it.
    cells: tuple[Cell, ...]


class Analysis:
    """A sentence's arcs and tags, which may be changed and checked again. Words count from 1."""

    def __init__(
        self,
        sentence: Sentence,
        heads: Sequence[int],
        labels: Iterable[Label],
        categories: Iterable[Category],
    ) -> None:
        """Only the spaces are read from ``sentence``."""
        self._sentence = sentence
        self.heads = [NO_HEAD, *heads]
        self.labels = [label_of(BLANK), *labels]
        self.categories = [category_of(BLANK, BLANK), *categories]
        self.children: list[list[int]] = [[] for _ in self.heads]
        for word, head in enumerate(heads, start=1):
            if head != NO_HEAD:
                self.children[head].append(word)
        self._spaced: set[int] | None = None

    def attach(self, word: int, head: int) -> None:
        if head != self.heads[word]:
            self.children[self.heads[word]].remove(word)
            insort(self.children[head], word)
            self.heads[word] = head

    def breaches(self, words: Iterable[int], *, is_tree: bool = True) -> list[Breach]:
        """Of the rules on these words' own arcs, and on their dependents.

        Unless ``is_tree``, those rules are left out that only a whole tree can be held to.
        """
        found = []
        for word in words:
            label, head = self.labels[word], self.heads[word]
            if self.categories[word].external_tag in label.misfits and not self._is_excused(word):
                cells = (*_arcs(word), (word, UPOS))
                is_mark = self.categories[word].external_tag == PUNCT_TAG
                found.append(Breach(f"tag:{PUNCT if is_mark else label.relation}", word, 0, cells))
            if label.is_head_first and head > word:
                found.append(Breach(f"order:{label.relation}", word, head, _arcs(word)))
            if label.relation == PUNCT and is_tree and (other := self._crossed_by(word)):
                found.append(Breach("crossing", word, other, (*_arcs(word), (other, HEAD))))
            if self.children[word]:
                found += self._among_dependents(word, is_tree)
        return found

    def _is_excused(self, word: int) -> bool:
        """An adverb that is written apart may have the tag of its first part."""
        return (
            self.labels[word].relation == "advmod"
            and self.categories[word].external_tag != PUNCT_TAG
            and self._has(word, {GOES_WITH})
        )

    def _has(self, word: int, relations: frozenset[str] | set[str]) -> bool:
        return any(self.labels[child].relation in relations for child in self.children[word])

    def _among_dependents(self, head: int, is_tree: bool) -> Iterator[Breach]:
        above, category = self.labels[head].relation, self.categories[head]
        allowed, latest, end = _DEPENDENTS.get(above), dict[str, int](), head
        for word in self.children[head]:
            label = self.labels[word]
            relation = label.relation
            if allowed is not None and relation and relation not in allowed:
                yield from self._under_function_word(word, head)
            if label.role:
                if other := latest.get(label.role):
                    yield Breach(label.role, word, other, _arcs(word, other))
                latest[label.role] = word
            elif relation == "obl":
                is_nominal = category.tag in _NOMINAL_TAGS and above in _NOMINAL_RELATIONS
                if is_tree and is_nominal and not self._has(head, _OF_PREDICATES):
                    yield Breach("obl", word, head, (*_arcs(word, head), (head, UPOS)))
            elif relation == "fixed":
                if category.external_tag == "PROPN":
                    yield Breach("name", word, head, (*_arcs(word), (head, UPOS)))
            elif relation == GOES_WITH and word > head:
                if word != end + 1 or not self._has_space_after(end):
                    yield Breach("split", word, head, _arcs(word))
                if not self.categories[word].is_bare:
                    yield Breach("part", word, head, (*_arcs(word), (word, UPOS)))
                end = word

    def _under_function_word(self, word: int, head: int) -> Iterator[Breach]:
        above, relation = self.labels[head].relation, self.labels[word].relation
        cells = _arcs(word, head)
        if relation == "advmod" and above != PUNCT:
            if self.categories[word].negates:
                return
            cells += ((word, UPOS),)
        if relation in _OF_POSSESSIVES and above == "det":
            if self.categories[head].is_possessive:
                return
            cells += ((head, UPOS),)
        yield Breach(f"dependents:{above}", word, head, cells)

    def _has_space_after(self, word: int) -> bool:
        if self._spaced is None:
            self._spaced = {t.words.stop for t in self._sentence.tokens() if t.space_after}
        return word in self._spaced

    def _crossed_by(self, mark: int) -> int:
        """A word whose arc crosses the mark's, so that either arc is not projective; or 0."""
        head = self.heads[mark]
        low, high = (head, mark) if head < mark else (mark, head)
        for word in range(low + 1, high) if head else ():
            above = self.heads[word]
            if not low <= above <= high:
                if not self._is_under(word, head):
                    return word
                if _is_between(mark, word, above) and not self._is_under(mark, above):
                    return word
            if below := self.children[word]:
                farthest = below[-1 if head < mark else 0]
                if _is_between(mark, word, farthest) and not self._is_under(mark, word):
                    return farthest
        return 0

    def _is_under(self, word: int, ancestor: int) -> bool:
        while word and word != ancestor:
            word = self.heads[word]
        return word == ancestor


def _arcs(*words: int) -> tuple[Cell, ...]:
    return tuple((word, column) for word in words for column in (DEPREL, HEAD))


def _is_between(word: int, one: int, other: int) -> bool:
    return one < word < other or other < word < one


class Violation(NamedTuple):
    #: From 1.
    word: int
    message: str
    rule: str


def violations(sentence: Sentence) -> list[Violation]:
    """In the order of the words. Any part of the annotation may be missing."""
    tags, features, names = sentence.column(UPOS), sentence.column(FEATS), sentence.tree.labels
    heads = [head if 0 <= head <= len(sentence) else NO_HEAD for head in sentence.tree.heads]
    labels = [
        replace(label, role="") if label.role == "subject" and "Subject=Outer" in notes else label
        for label, notes in zip(map(label_of, names), sentence.column(MISC), strict=True)
    ]
    analysis = Analysis(sentence, heads, labels, map(category_of, tags, features))
    breaches = analysis.breaches(range(1, len(sentence) + 1), is_tree=sentence.is_one_tree)
    found = []
    for rule, word, other, _ in [*breaches, *_unfinished(sentence)]:
        message = _MESSAGES[rule.partition(":")[0]].format(
            tag=analysis.categories[word].external_tag,
            label=names[word - 1],
            relation=labels[word - 1].relation,
            other=other,
            other_label=names[other - 1],
        )
        found.append(Violation(word, message, rule))
    return sorted(found)


def _later_parts(sentence: Sentence) -> dict[int, int]:
    """Each word that is ``goeswith``, and its head."""
    heads, labels = sentence.tree.heads, sentence.tree.labels
    words = range(len(heads)) if GOES_WITH in "".join(labels) else ()
    return {
        word + 1: heads[word]
        for word in words
        if label_of(labels[word]).relation == GOES_WITH and 0 < heads[word] <= len(heads)
    }


def _unfinished(sentence: Sentence) -> Iterator[Breach]:
    """What follows from ``goeswith``, and so leaves a parser nothing to choose."""
    parts, lemmas, features = _later_parts(sentence), sentence.column(LEMMA), sentence.column(FEATS)
    yield from (Breach("lemma", word, 0, ()) for word in parts if lemmas[word - 1] != BLANK)
    for head in set(parts.values()) if parts and sentence.has("features") else ():
        if "Typo=Yes" not in features[head - 1].split("|"):
            yield Breach("typo", head, 0, ())


def with_split_words_marked(sentence: Sentence, *, waived: Collection[str] = ()) -> Sentence:
    """With ``Typo=Yes`` on the first part, if there are features, and no lemma on the others."""
    if not (parts := _later_parts(sentence)):
        return sentence
    lemmas, features = list(sentence.lemmas), list(sentence.features)
    for word, head in parts.items():
        if lemmas and "lemma" not in waived:
            lemmas[word - 1] = BLANK
        if features and "typo" not in waived:
            own = (x for x in features[head - 1].split("|") if not x.startswith("Typo="))
            features[head - 1] = "|".join(sorted({*own, "Typo=Yes"} - {BLANK}, key=str.lower))
    return replace(sentence, lemmas=tuple(lemmas), features=tuple(features))


def habitually_broken(sentences: Sequence[Sentence]) -> list[str]:
    """The names of the rules that a treebank does not go by."""
    counts = Counter(rule for s in sentences for rule in {each.rule for each in violations(s)})
    most = max(_HABIT_COUNT, _HABIT_SHARE * len(sentences))
    return sorted(rule for rule, count in counts.items() if count > most)
