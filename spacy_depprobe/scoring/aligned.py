"""The CoNLL 2018 shared task's scores, for a parse whose words may differ from the gold ones."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

from ..config.outputs import WORD_OUTPUTS
from ..treebank.labels import UD_RELATIONS, without_subtype
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK
from .alignment import Span, align
from .metrics import scored_labels

SCORES = (
    "las", "uas", "uuas", "rel_acc", "tokens", "sentences", "words",
    *(output.score for output in WORD_OUTPUTS), "clas", "mlas", "blex",
)  # fmt: skip
FUNCTION_RELATIONS = frozenset(("aux", "case", "cc", "clf", "cop", "det", "mark"))
CONTENT_RELATIONS = frozenset(UD_RELATIONS) - FUNCTION_RELATIONS - {"punct"}
UNIVERSAL_FEATURES = frozenset((
    "Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender",
    "Mood", "NumType", "Number", "Person", "Polarity", "Polite", "Poss", "PronType", "Reflex",
    "Tense", "VerbForm", "Voice",
))  # fmt: skip
#: What stands for a word's number: the root, a missing head, and a word with no gold counterpart.
_ROOT, _MISSING, _UNPAIRED = -1, -2, -3


class Tally(NamedTuple):
    correct: int
    gold: int
    predicted: int


@dataclass(slots=True)
class _Word:
    """Its head and its children are given as the numbers of gold words."""

    head: int
    label: str
    #: Its value for each of the outputs for words, by the name of that one's score.
    values: dict[str, str]
    is_content: bool
    #: Each child that is a function word: its number, label, tag and features.
    function_words: list[tuple[int, str, str, str]] = field(default_factory=list)

    @property
    def morphology(self) -> tuple[str, str]:
        return self.values["upos"], self.values["ufeats"]


def _same_arc(gold: _Word, word: _Word) -> bool:
    return gold.head == word.head and gold.label == word.label


def _same_lemma(gold: _Word, word: _Word) -> bool:
    return gold.values["lemmas"] in (BLANK, word.values["lemmas"])


def _same_value(score: str, gold: _Word, word: _Word) -> bool:
    return gold.values[score] == word.values[score]


def _same_morphosyntax(gold: _Word, word: _Word) -> bool:
    return (
        _same_arc(gold, word)
        and gold.morphology == word.morphology
        and gold.function_words == word.function_words
    )


class _Metric(NamedTuple):
    is_right: Callable[[_Word, _Word], bool]
    #: The parts of a gold word that must be given for it to count as annotated.
    needs: set[str]
    content_only: bool = False


_METRICS = {
    "las": _Metric(_same_arc, {"head", "label"}),
    "uas": _Metric(lambda gold, word: gold.head == word.head, {"head"}),
    "rel_acc": _Metric(lambda gold, word: gold.label == word.label, {"label"}),
    "words": _Metric(lambda gold, word: True, set()),
    **{x.score: _Metric(partial(_same_value, x.score), {x.score}) for x in WORD_OUTPUTS},
    "lemmas": _Metric(_same_lemma, {"lemmas"}),
    "clas": _Metric(_same_arc, {"head", "label"}, content_only=True),
    "mlas": _Metric(_same_morphosyntax, {"head", "label", "upos"}, content_only=True),
    "blex": _Metric(
        lambda gold, word: _same_arc(gold, word) and _same_lemma(gold, word),
        {"head", "label", "lemmas"},
        content_only=True,
    ),
}


@lru_cache(maxsize=4096)
def _universal(features: str) -> str:
    pairs = (pair for pair in features.split("|") if pair.partition("=")[0] in UNIVERSAL_FEATURES)
    return "|".join(sorted(pairs))


def _words(
    sentences: Sequence[Sentence], as_gold: Sequence[int], *, keep_subtypes: bool
) -> list[_Word]:
    labels = scored_labels([sentence.tree for sentence in sentences], keep_subtypes=keep_subtypes)
    words = list[_Word]()
    for sentence in sentences:
        first, heads = len(words), sentence.tree.heads
        numbers = dict(enumerate([_ROOT, *as_gold[first : first + len(sentence)]]))
        columns = {output.score: sentence.column(output.column) for output in WORD_OUTPUTS}
        columns["ufeats"] = tuple(map(_universal, columns["ufeats"]))
        columns["lemmas"] = tuple(unicodedata.normalize("NFC", x) for x in columns["lemmas"])
        for head, *values in zip(heads, *columns.values(), strict=True):
            label = labels[len(words)]
            words.append(
                _Word(
                    head=numbers.get(head, _MISSING),
                    label=label,
                    values=dict(zip(columns, values, strict=True)),
                    is_content=without_subtype(label) in CONTENT_RELATIONS,
                )
            )
        for number, head in enumerate(heads, start=first):
            word = words[number]
            if 0 < head <= len(heads) and without_subtype(word.label) in FUNCTION_RELATIONS:
                child = (as_gold[number], word.label, *word.morphology)
                words[first + head - 1].function_words.append(child)
    return words


def _lacking(gold: list[_Word], *, annotated_only: bool) -> dict[str, set[int]]:
    """For each part of the annotation, the gold words that have none to be scored against."""
    tests: dict[str, Callable[[_Word], bool]] = {
        "head": lambda word: word.head == _MISSING,
        "label": lambda word: word.label == BLANK and (annotated_only or word.head != _ROOT),
    }
    if annotated_only:
        tests |= {x.score: partial(_is_blank, x.score) for x in WORD_OUTPUTS}
        # A tagged word may well have no features.
        tests["ufeats"] = lambda word: word.morphology == (BLANK, "")
    return {part: {n for n, word in enumerate(gold) if test(word)} for part, test in tests.items()}


def _is_blank(score: str, word: _Word) -> bool:
    return word.values[score] == BLANK


def _tally_spans(gold: list[Span], predicted: list[Span]) -> Tally:
    return Tally((Counter(gold) & Counter(predicted)).total(), len(gold), len(predicted))


def _tally_edges(gold: list[_Word], paired: dict[int, _Word], *, extra: int) -> Tally:
    """Arcs in either direction, of which the predicted trees have ``extra`` more."""
    edges = [(number, word.head) for number, word in enumerate(gold) if word.head >= 0]
    found = {(number, word.head) for number, word in paired.items()}
    correct = sum(edge in found or edge[::-1] in found for edge in edges)
    return Tally(correct, len(edges), max(correct, len(edges) + extra))


def tally_sentences(
    gold: Sequence[Sentence],
    predicted: Sequence[Sentence],
    *,
    keep_subtypes: bool = False,
    annotated_only: bool = False,
) -> dict[str, Tally]:
    """The counts behind :func:`score_sentences`."""
    alignment = align(gold, predicted)
    as_gold = [_UNPAIRED] * sum(map(len, predicted))
    for gold_number, number in alignment.words:
        as_gold[number] = gold_number
    gold_words = _words(gold, range(sum(map(len, gold))), keep_subtypes=keep_subtypes)
    words = _words(predicted, as_gold, keep_subtypes=keep_subtypes)
    paired = {gold_number: words[number] for gold_number, number in alignment.words}
    extra_edges = (len(words) - len(predicted)) - (len(gold_words) - len(gold))
    tallies = {
        "tokens": _tally_spans(*alignment.tokens),
        "sentences": _tally_spans(*alignment.sentences),
        "uuas": _tally_edges(gold_words, paired, extra=extra_edges),
    }
    lacking = _lacking(gold_words, annotated_only=annotated_only)
    for name, (is_right, needs, content_only) in _METRICS.items():
        left_out = set[int]().union(*(lacking.get(part, ()) for part in needs))
        counted = [
            number
            for number, word in enumerate(gold_words)
            if number not in left_out and (word.is_content or not content_only)
        ]
        tallies[name] = Tally(
            correct=sum(n in paired and is_right(gold_words[n], paired[n]) for n in counted),
            gold=len(counted),
            predicted=sum(
                number not in left_out and (word.is_content or not content_only)
                for number, word in zip(as_gold, words, strict=True)
            ),
        )
    return {name: tallies[name] for name in SCORES}


def f1_scores(tallies: dict[str, Tally]) -> dict[str, float]:
    """From 0 to 100. With nothing to count a score is 0, but UUAS is 100 if all words are roots."""
    scores = {
        name: 200 * correct / (gold + predicted) if correct else 0.0
        for name, (correct, gold, predicted) in tallies.items()
    }
    if tallies["uuas"] == (0, 0, 0) and tallies["uas"].gold:
        scores["uuas"] = 100.0
    return scores


def score_sentences(
    gold: Sequence[Sentence],
    predicted: Sequence[Sentence],
    *,
    keep_subtypes: bool = False,
    annotated_only: bool = False,
) -> dict[str, float]:
    """:data:`SCORES`, each an F1 from 0 to 100.

    A missing predicted arc is wrong. A word whose gold arc is missing is left out of the scores
    that need it; with ``annotated_only``, so is one whose gold tag or lemma is.
    """
    return f1_scores(
        tally_sentences(gold, predicted, keep_subtypes=keep_subtypes, annotated_only=annotated_only)
    )
