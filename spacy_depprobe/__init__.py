"""Universal Dependencies in spaCy, from a frozen transformer."""

from collections.abc import Iterator
from os import PathLike, fspath
from typing import TYPE_CHECKING

# Nothing heavy is imported here: thinc imports torch, which takes seconds.
from .system.version import __version__ as __version__

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span


def load(
    language: str | PathLike[str],
    *,
    fast: bool = False,
    lexicon: str | PathLike[str] | None = None,
    **settings: object,
) -> "Language":
    """The complete pipeline for a language's code or name, or a saved or installed pipeline.

    ``fast`` runs no transformer layer. ``lexicon`` is a file of forms and their lemmas, which win
    over the pipeline's. ``settings`` are a component's, such as ``precision``.
    """
    from .corpora.lexicons import read_lexicon
    from .model.finding import find_language, find_model
    from .model.parsing_model import add_lexicon
    from .pipeline.opening import models_of, open_pipeline

    own_lemmas = None if lexicon is None else read_lexicon(fspath(lexicon))
    found = find_model(str(language), fast=fast, any_language=True)
    if fast and found.folder and found.name == found.language:  # Saved under its language's code.
        found = find_language(found.name, fast=True)
    nlp = open_pipeline(found, settings)
    if own_lemmas:
        add_lexicon(models_of(nlp), own_lemmas)
    return nlp


def to_conllu(doc: "Doc | Span", *, first_id: int = 1) -> str:
    """The sentences of a Doc or a Span as CoNLL-U, with multiword tokens and ``SpaceAfter``."""
    from .pipeline.read_doc import exported
    from .treebank.writer import as_conllu

    return "".join(map(as_conllu, exported(doc, first_id=first_id)))


def noun_chunks(doc: "Doc | Span") -> Iterator["Span"]:
    """``doc.noun_chunks`` by UD's labels, also for a Doc that was read under another vocabulary."""
    from spacy.tokens import Span

    from .pipeline import noun_chunks as rules

    return (Span(doc.doc, *chunk) for chunk in rules.noun_chunks(doc))
