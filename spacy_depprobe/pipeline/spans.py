"""A span getter that gives an upstream transformer one sentence at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from spacy.tokens import Doc, Span
from spacy_transformers.util import registry

from .segmentation import sentence_starts


def _sentence_spans(doc: Doc, max_characters: int) -> Iterator[Span]:
    starts = sentence_starts(doc)
    for start, stop in zip(starts, [*starts[1:], len(doc)], strict=False):
        end = start
        while end < stop:
            end += 1
            while end < stop and doc[end].idx + len(doc[end]) - doc[start].idx <= max_characters:
                end += 1
            yield doc[start:end]
            start = (start + end + 1) // 2


def _spans_of_docs(docs: Iterable[Doc], max_characters: int) -> list[list[Span]]:
    return [list(_sentence_spans(doc, max_characters)) for doc in docs]


@registry.span_getters("spacy-depprobe.sentence_spans.v1")  # type: ignore[attr-defined]
def create_sentence_spans(max_characters: int = 500) -> Callable[[Iterable[Doc]], list[list[Span]]]:
    """Spans for an upstream transformer: sentences, the long ones in overlapping windows."""
    return partial(_spans_of_docs, max_characters=max_characters)
