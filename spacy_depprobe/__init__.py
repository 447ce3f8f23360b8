"""Universal Dependencies in spaCy, from a frozen transformer."""

from collections.abc import Iterable, Iterator
from os import PathLike, fspath
from typing import TYPE_CHECKING

# Nothing heavy is imported here: thinc imports torch, which takes seconds.
from .system.version import __version__ as __version__

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span

    from .pipeline.mixed_records import ParsedRecord, TextOrRecord


def load(
    language: str | PathLike[str],
    *,
    fast: bool = False,
    lexicon: str | PathLike[str] | None = None,
    exclude: str | Iterable[str] = (),
    **settings: object,
) -> "Language":
    """The complete pipeline for a language's code or name, or a saved or installed pipeline.

    ``fast`` runs no transformer layer. ``lexicon`` is a file of forms and their lemmas, which win
    over the pipeline's. ``exclude`` names components to leave out, such as ``ner``. ``settings``
    are a component's, such as ``precision``.
    """
    from .corpora.lexicons import read_lexicon
    from .model.finding import find_language, find_model
    from .model.parsing_model import add_lexicon
    from .pipeline.opening import models_of, open_pipeline

    own_lemmas = None if lexicon is None else read_lexicon(fspath(lexicon))
    found = find_model(str(language), fast=fast, any_language=True)
    if fast and found.folder and found.name == found.language:  # Saved under its language's code.
        found = find_language(found.name, fast=True)
    nlp = open_pipeline(found, settings, exclude=exclude)
    if own_lemmas:
        add_lexicon(models_of(nlp), own_lemmas)
    return nlp


def parse_records(
    records: "Iterable[TextOrRecord]",
    *,
    field: str = "text",
    lang_field: str | None = None,
    fast: bool = False,
    exclude: str | Iterable[str] = (),
    batch_size: int = 1000,
    **settings: object,
) -> Iterator["ParsedRecord"]:
    """Each text or dictionary with its language and its Doc, in order, a batch at a time.

    The language is the one that ``lang_field`` names, or else is told from the text. A record that
    is too short to tell gets the commonest among the first 500. The rest is as for ``load``.
    """
    from .model.finding import find_language
    from .pipeline.mixed_records import parse_mixed
    from .pipeline.opening import open_pipeline

    def open_language(code: str) -> "Language":
        return open_pipeline(find_language(code, fast=fast), settings, exclude=exclude)

    return parse_mixed(
        records, open_language, field=field, lang_field=lang_field, batch_size=batch_size
    )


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
