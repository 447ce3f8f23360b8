"""Training from the feature store, without spaCy's loop."""

from .loop import TrainingData, train
from .pipelines import train_pipeline

__all__ = ["TrainingData", "train", "train_pipeline"]
