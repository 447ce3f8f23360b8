"""Building a treebank: which sentences to correct, and which arcs to look at again."""

from .checking import Suspect, find_suspects
from .selecting import mark_doubtful, select_sentences, sentences_to_correct

__all__ = ["Suspect", "find_suspects", "mark_doubtful", "select_sentences", "sentences_to_correct"]
