"""A parser together with its encoder: made, saved and loaded without spaCy."""

from .parsing_model import EncoderRecord, ParsingModel, VectorSource
from .storage import load_weights, model_from_bytes, model_to_bytes, save_weights

__all__ = [
    "EncoderRecord",
    "ParsingModel",
    "VectorSource",
    "load_weights",
    "model_from_bytes",
    "model_to_bytes",
    "save_weights",
]
