"""Tags and lemmas that the rest of a treebank speaks against. No network is trained.

A word is left out of the counts that judge it, so that an error cannot vouch for itself.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from ..config.outputs import LEMMA, UPOS
from ..config.settings import FOLDS
from ..heads.lemmas import Lemmatiser, survey_lemmas
from ..heads.lemmas.analogy import shared_letters
from ..heads.morphology import bundles_of
from ..treebank.labels import without_subtype
from ..treebank.languages import by_language
from ..treebank.sentence import Column, Sentence
from ..treebank.trees import BLANK
from .suspects import LEMMAS, TAGS, Suspect, likeliest_first

#: How much each clue to a tag counts. These and the rest were tuned on errors put into dev data.
_TAG_CLUES = {"form": 1.0, "lemma": 1.0, "ending": 0.5, "arc": 0.5, "dependents": 0.5}
_LEMMA_CLUES = {"form": 1.0, "lemma": 1.0, "change": 0.2}
#: How often a value counts as seen with a clue that it never had.
_UNSEEN = 0.1
#: A lower score is not listed.
_LEAST = {TAGS: 2.0, LEMMAS: 0.0}


def _with_value(column: Column, index: int, value: str) -> Column:
    return (*column[:index], value, *column[index + 1 :])


def _tag_clues(sentence: Sentence) -> Iterator[tuple[int, str, dict[str, Hashable]]]:
    """Each tagged word's index, its tag, and what hints at that."""
    heads, labels = sentence.tree.heads, list(map(without_subtype, sentence.tree.labels))
    below = defaultdict[int, set[str]](set)
    for head, label in zip(heads, labels, strict=True):
        below[head - 1].add(label)
    columns = zip(sentence.words, sentence.column(UPOS), sentence.column(LEMMA), strict=True)
    for index, (form, tag, lemma) in enumerate(columns):
        clues: dict[str, Hashable] = {
            "form": form.lower(),
            "ending": (form[-3:].lower(), index > 0 and form[:1].isupper()),
        }
        if lemma != BLANK:
            clues["lemma"] = lemma
        if labels[index] != BLANK:
            clues["arc"] = (labels[index], heads[index] > index)
            clues["dependents"] = frozenset(below[index] - {"punct", "conj", "cc"})
        if tag != BLANK:
            yield index, tag, clues


def doubtful_tags(sentences: Sequence[Sentence]) -> list[Suspect]:
    """A tag is doubted if like words, in like places, have another."""
    counts = defaultdict[Hashable, Counter[str]](Counter)
    for sentence in sentences:
        for _, tag, clues in _tag_clues(sentence):
            for clue in clues.items():
                counts[clue][tag] += 1
    found = []
    for sentence in sentences:
        for index, tag, clues in _tag_clues(sentence):
            scores = defaultdict[str, float](float)
            for name, value in clues.items():
                seen = counts[name, value]
                for other, count in seen.items():
                    scores[other] += _TAG_CLUES[name] * math.log1p(
                        (count - (other == tag)) / _UNSEEN
                    )
            best = max(scores, key=scores.__getitem__)
            if (score := scores[best] - scores[tag]) > _LEAST[TAGS]:
                suggested = replace(sentence, tags=_with_value(sentence.tags, index, best))
                found.append(Suspect(TAGS, sentence, index + 1, (UPOS,), suggested, score))
    return likeliest_first(found)


def _lemma_clues(form: str, tag: str, lemma: str) -> dict[str, Hashable]:
    form = form.lower()
    stem = shared_letters(form, lemma.lower())
    change = (tag, form[max(0, stem - 1) :], lemma[max(0, stem - 1) :])
    return {"form": (form, tag, lemma), "lemma": lemma, "change": change}


def _guessed_lemmas(sentences: Sequence[Sentence]) -> Iterator[tuple[Sentence, list[str]]]:
    """For the given tags, by a lemmatiser that learnt from other sentences."""
    for language, own in by_language(sentences).items():
        tagged = any(sentence.has("tags") for sentence in own)
        bundles = [bundles_of(sentence, tagged=tagged) for sentence in own]
        for fold in range(FOLDS):
            rest = [n for n in range(len(own)) if n % FOLDS != fold]
            lexicon = survey_lemmas([own[n] for n in rest], [bundles[n] for n in rest], {})
            lemmatiser = Lemmatiser(lexicon, language)
            for n in range(fold, len(own), FOLDS):
                yield own[n], lemmatiser(own[n].words, bundles[n])


def doubtful_lemmas(sentences: Sequence[Sentence]) -> list[Suspect]:
    """A lemma is doubted if the lemmatiser has another, and the rest of the treebank agrees."""
    sentences = [sentence for sentence in sentences if sentence.has("lemmas")]
    counts = Counter(
        clue
        for sentence in sentences
        for word in zip(sentence.words, sentence.column(UPOS), sentence.lemmas, strict=True)
        for clue in _lemma_clues(*word).items()
    )
    found = []
    for sentence, guesses in _guessed_lemmas(sentences):
        words = zip(sentence.words, sentence.column(UPOS), sentence.lemmas, guesses, strict=True)
        for index, (form, tag, lemma, guess) in enumerate(words):
            if lemma in (BLANK, guess):
                continue
            own = _lemma_clues(form, tag, lemma)
            for_given, for_guess = (
                sum(
                    _LEMMA_CLUES[name] * math.log(_UNSEEN + counts[name, x] - (own[name] == x))
                    for name, x in clues.items()
                )
                for clues in (own, _lemma_clues(form, tag, guess))
            )
            if (score := for_guess - for_given) > _LEAST[LEMMAS]:
                suggested = replace(sentence, lemmas=_with_value(sentence.lemmas, index, guess))
                found.append(Suspect(LEMMAS, sentence, index + 1, (LEMMA,), suggested, score))
    return likeliest_first(found)
