"""Likely errors in a treebank, and how those in arcs are found.

A parser trained on a small treebank disputes a third of its arcs, mostly in error. So a dispute
ranks high only if the parser is sure, and the rest of the treebank takes the parser's side.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator

from ..config.outputs import HEAD, UPOS
from ..config.settings import FOLDS
from ..model import predict
from ..system.errors import logger
from ..training import Learner, TrainingData
from ..training.folds import distinct_sentences, held_out_models, split_into_folds
from ..treebank.labels import ROOT, without_subtype
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK, NO_HEAD, Tree, find_defect
from .consistency import doubtful_lemmas, doubtful_tags
from .suspects import ARCS, LEMMAS, RULES, TAGS, Suspect, broken_rules, likeliest_first

#: Weights beside the log odds of the suggested arc, tuned on errors put into dev data.
_GIVEN_ARC, _PATTERNS, _BREAKS_TREE, _CHANGES_BOTH = -0.3, 0.8, -2.0, -2.0
_LEAST = 1e-6


def _arc(tree: Tree, word: int) -> tuple[int, str]:
    return tree.heads[word - 1], tree.labels[word - 1]


def _same_label(given: str, suggested: str) -> bool:
    """A parser that knows no subtypes has no quarrel with one."""
    return given in (BLANK, suggested) or without_subtype(given) == suggested


def disputed_words(given: Tree, suggested: Tree) -> list[int]:
    """The words, from 1, with a given head or label that is not the suggested one."""
    arcs = zip(given.heads, given.labels, suggested.heads, suggested.labels, strict=True)
    return [
        word
        for word, (head, label, new_head, new_label) in enumerate(arcs, start=1)
        if head not in (NO_HEAD, new_head) or not _same_label(label, new_label)
    ]


def _patterns(sentence: Sentence, word: int, head: int, label: str) -> list[Hashable]:
    """What an arc would be a case of, given the rest of its sentence's annotation."""
    heads, tags, label = sentence.tree.heads, sentence.column(UPOS), without_subtype(label)
    side = (head > word) - (0 < head < word)
    head_tag = tags[head - 1] if side else ROOT
    head_label = without_subtype(sentence.tree.labels[head - 1]) if side else ROOT
    left, right = sorted((word, head))
    crosses = bool(side) and any(
        left < inner < right and outer > 0 and not left <= outer <= right
        for ends in enumerate(heads, start=1)
        if ends[0] != word
        for inner, outer in (ends, ends[::-1])
    )
    return [
        ("tags", tags[word - 1], head_tag, label, side),
        ("labels", head_label, label, side),
        ("form", sentence.words[word - 1].lower(), label),
        ("crossing", crosses),
    ]


def _count_patterns(sentence: Sentence) -> Counter[Hashable]:
    arcs = enumerate(zip(sentence.tree.heads, sentence.tree.labels, strict=True), start=1)
    return Counter(
        pattern
        for word, (head, label) in arcs
        if head != NO_HEAD and label != BLANK
        for pattern in _patterns(sentence, word, head, label)
    )


def _chance(parse: Sentence, word: int) -> float:
    of_label = parse.label_confidence[word - 1] if parse.tree.heads[word - 1] else 1
    return float(min(max(parse.head_confidence[word - 1] * of_label, _LEAST), 1 - _LEAST))


def _suspects(
    sentence: Sentence, parse: Sentence, kept: Sentence, counts: Counter[Hashable]
) -> Iterator[Suspect]:
    """``kept`` has the given arcs with the parser's confidence, and fills in any missing part."""
    own = _count_patterns(sentence)
    for word in disputed_words(sentence.tree, parse.tree):
        given, suggested = _arc(kept.tree, word), _arc(parse.tree, word)
        for_given, for_suggested = (
            sum(math.log(1 + counts[p] - own[p]) for p in _patterns(sentence, word, *arc))
            for arc in (given, suggested)
        )
        heads = list(sentence.tree.heads)
        heads[word - 1] = suggested[0]
        chance = _chance(parse, word)
        score = (
            math.log(chance / (1 - chance))
            + _GIVEN_ARC * math.log(_chance(kept, word))
            + _PATTERNS * (for_suggested - for_given)
            + _BREAKS_TREE * bool(find_defect(heads, partial=True))
            + _CHANGES_BOTH * (given[0] != suggested[0] and not _same_label(given[1], suggested[1]))
        )
        yield Suspect(ARCS, sentence, word, (HEAD,), parse, score)


def doubtful_arcs(data: TrainingData, learner: Learner, *, folds: int = FOLDS) -> list[Suspect]:
    """Every arc that a model trained on the other folds disputes, likeliest error first."""
    counts = Counter[Hashable]()
    for sentence in data.sentences:
        counts.update(_count_patterns(sentence))
    splits, found = split_into_folds(data, folds, seed=learner.seed), list[Suspect]()
    for model, held_out, source in held_out_models(learner, splits):
        kept = predict([model], held_out, source, keep=True)[0]
        for each in zip(held_out, predict([model], held_out, source)[0], kept, strict=True):
            found += _suspects(*each, counts)
    return likeliest_first(found)


def find_suspects(
    data: TrainingData, learner: Learner, *, folds: int = FOLDS
) -> dict[str, list[Suspect]]:
    """By kind. One that the treebank gives no means to look for is left out."""
    sentences = data.sentences
    found = {RULES: broken_rules(sentences)}
    if len(distinct_sentences(data)) >= folds:
        found[ARCS] = doubtful_arcs(data, learner, folds=folds)
    else:
        logger.warning("No parser checks the arcs: %d folds need as many sentences.", folds)
    if data.has("tags"):
        found[TAGS] = doubtful_tags(sentences)
    if data.has("lemmas"):
        found[LEMMAS] = doubtful_lemmas(sentences)
    return found
