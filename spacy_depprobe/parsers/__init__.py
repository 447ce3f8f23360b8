"""Probes and full parsers, all behind :class:`Parser`."""

from importlib import import_module

from ..catalog import parser_kind
from .base import Parser, ParserSpec
from .batch import Batch, Dropout

__all__ = ["Batch", "Dropout", "Parser", "ParserSpec", "parser_class"]


def parser_class(name: str) -> type[Parser]:
    module, _, class_name = parser_kind(name).implementation.partition(".")
    found: type[Parser] = getattr(import_module(f"{__name__}.{module}"), class_name)
    return found
