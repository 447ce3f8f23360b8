"""Sentences and their trees, CoNLL-U files, and folders of them."""

from .folders import Treebank, find_treebanks, open_treebank
from .reader import read_conllu, read_sentences
from .sentence import Sentence

__all__ = [
    "Sentence",
    "Treebank",
    "find_treebanks",
    "open_treebank",
    "read_conllu",
    "read_sentences",
]
