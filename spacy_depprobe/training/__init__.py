"""One way to train, for any head and any number of languages, with no spaCy.

Start at :func:`fit`, whose batches are in ``loop``.
"""

from .data import TrainingData
from .fitting import Learner, fit

__all__ = ["Learner", "TrainingData", "fit"]
