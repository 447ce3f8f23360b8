"""Measuring speed and memory."""

from .scaling import measure_scaling
from .speed import measure_speed
from .subject import Subject

__all__ = ["Subject", "measure_scaling", "measure_speed"]
