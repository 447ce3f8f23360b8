"""CoNLL-U files and folders of them."""

from .folders import Treebank, find_treebanks, open_treebank
from .reader import ConlluSentence, read_conllu, read_sentences

__all__ = [
    "ConlluSentence",
    "Treebank",
    "find_treebanks",
    "open_treebank",
    "read_conllu",
    "read_sentences",
]
