"""What reads word vectors and fills in its part of a sentence. A new head needs these names."""

from ..config.recipes import Recipe
from ..config.registry import HeadKind
from .base import Head, HeadSpec, random_matrix
from .batch import Batch, Dropout
from .decoding import chu_liu_edmonds
from .losses import cross_entropy, log_softmax
from .parsers.base import Parser

__all__ = [
    "Batch",
    "Dropout",
    "Head",
    "HeadKind",
    "HeadSpec",
    "Parser",
    "Recipe",
    "chu_liu_edmonds",
    "cross_entropy",
    "log_softmax",
    "random_matrix",
]
