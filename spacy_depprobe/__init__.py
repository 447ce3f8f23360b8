"""Universal Dependencies in spaCy, from a frozen transformer."""

from typing import TYPE_CHECKING, Any

# Nothing heavy is imported here: thinc imports torch, which takes seconds.
from .system.version import __version__ as __version__

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc


def load(language: str, *, fast: bool = False, **settings: Any) -> "Language":
    """The complete pipeline for a language's code or name, from raw text to tagged trees.

    ``fast`` runs no transformer layer. ``settings`` are a component's, such as ``precision``.
    """
    from .pipeline.shipped import load_shipped

    return load_shipped(language, fast=fast, overrides=settings)


def to_conllu(doc: "Doc", *, first_id: int = 1) -> str:
    """A Doc's sentences as CoNLL-U, with multiword tokens and ``SpaceAfter``."""
    from .pipeline.exporting import sentences_of
    from .treebank.writer import as_conllu

    return "".join(as_conllu(sentence) for sentence in sentences_of(doc, first_id=first_id))
