"""Labelled dependency trees from a frozen transformer, as a spaCy component."""

# Nothing is imported here: thinc imports torch, which takes seconds.
__version__ = "0.1.0"
