"""Building a treebank: which sentences to correct, and what to look at again."""

from .checking import find_suspects
from .selecting import select_sentences, sentences_to_correct
from .suspects import Suspect

__all__ = ["Suspect", "find_suspects", "select_sentences", "sentences_to_correct"]
