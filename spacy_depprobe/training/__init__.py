"""One loop and one schedule, for any head."""

from .loop import TrainingData, train

__all__ = ["TrainingData", "train"]
