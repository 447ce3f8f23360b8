"""Lemmas of tagged words, with no network.

1. ``survey`` lists the training data's lemmas, and ``lemmatiser`` looks a word up among them.
2. For another word, ``guessing`` weighs what a dictionary and ``analogy`` propose.
3. ``writing`` gives that guess the treebank's marks, and ``lemmatiser`` gives it its case.
4. ``particles`` joins a separable verb to its particle, where the treebank does.
"""

from .lemmatiser import Lemmatiser
from .particles import with_particles
from .pooling import pooled_lemmas
from .survey import Lexicon, survey_lemmas

__all__ = ["Lemmatiser", "Lexicon", "pooled_lemmas", "survey_lemmas", "with_particles"]
