"""A Doc as CoNLL-U."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from spacy.tokens import Doc

from ..treebank.labels import ROOT
from ..treebank.sentence import Sentence
from ..treebank.text import Token, sentence_at
from ..treebank.trees import BLANK, NO_HEAD, Tree
from .extensions import JOINED, Word, key
from .segmentation import Segment, segment


def written_tokens(doc: Doc, found: Segment) -> list[Token]:
    """A sentence's tokens as the text has them: the Doc's tokens of one multiword token are one."""
    data: Any = doc.user_data
    tokens: list[Token] = []
    for index, pairs in groupby(zip(found.words, found.forms, strict=True), lambda pair: pair[0]):
        start, words = doc[index].idx, tuple(form for _, form in pairs)
        end = start + len(doc[index])
        if tokens and tokens[-1][1] == start and data.get(key(JOINED, start)):
            start, _, before = tokens.pop()
            words = before + words
        tokens.append((start, end, words))
    return [(start, end, words if len(words) > 1 else ()) for start, end, words in tokens]


def _tree(words: list[Word], owners: list[int]) -> Tree:
    first = {token: number for number, token in reversed(list(enumerate(owners, start=1)))}
    heads, labels = [], []
    for number, word in enumerate(words, start=1):
        head = first[word.head.i] + word.head_word if word.dep and word.head.i in first else NO_HEAD
        heads.append(0 if head == number else head)
        labels.append(ROOT if head == number else word.dep or BLANK)
    return Tree(tuple(heads), tuple(labels))


def sentences_of(doc: Doc, *, first_id: int = 1) -> Iterator[Sentence]:
    text = doc.text
    segments = (found for found in segment(doc, max_words=len(text) + 1) if found.words)
    for number, found in enumerate(segments, start=first_id):
        words = [word for token in dict.fromkeys(found.words) for word in doc[token]._.words]
        yield replace(
            sentence_at(text, written_tokens(doc, found), name=str(number)),
            tree=_tree(words, found.words),
            tags=tuple(word.pos or BLANK for word in words),
            lemmas=tuple(" ".join(word.lemma.split()) or BLANK for word in words),
            features=tuple(word.morph or BLANK for word in words),
        )
