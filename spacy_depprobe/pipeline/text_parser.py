"""A spaCy pipeline as a ``TextParser``, which makes Docs only for what is not ours."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from ..config.outputs import CONFIDENCES
from ..parsing.parser import TextParser
from ..parsing.splitting import Split
from ..system.errors import DepProbeError
from ..treebank.sentence import Sentence
from ..treebank.text import TokenSpan
from .component import DependencyProbe
from .component_weights import language_of_pipeline
from .corpus import one_sentence_doc
from .opening import blank_pipeline, find_component, models_of
from .read_doc import DocReader
from .segmentation import Segment, segment
from .tokenizer import SegmentingTokenizer

_TEXTS_IN_A_ZONE = 256


def text_parser(nlp: Language) -> TextParser:
    own = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, DependencyProbe)]
    is_ours = len(own) == len(nlp.pipeline)
    split: Split = partial(_split_by_rule, nlp)
    if isinstance(nlp.tokenizer, SegmentingTokenizer):
        split = nlp.tokenizer.splitter
    return TextParser(
        language=language_of_pipeline(nlp),
        split=split,
        models=models_of(nlp),
        max_words=find_component(nlp).settings.max_sentence_words,
        run_whole=None if is_ours else partial(_through_docs, nlp),
        reads_upstream=any(pipe.settings.upstream for pipe in own),
    )


def spacy_split(language: str) -> Split:
    """spaCy's own tokenizer for a language, made when it is first needed."""
    blank = cache(partial(blank_pipeline, language))
    return lambda texts, max_words: _split_by_rule(blank(), texts, max_words)


def _split_by_rule(
    nlp: Language, texts: Iterable[str], max_words: int
) -> Iterator[list[list[TokenSpan]]]:
    for batch in minibatch(texts, _TEXTS_IN_A_ZONE):
        with nlp.memory_zone():  # Or the vocabulary would grow with the corpus.
            found = [_sentences_of(nlp.tokenizer(text), max_words) for text in batch]
        yield from found


def _sentences_of(doc: Doc, max_words: int) -> list[list[TokenSpan]]:
    return [each.written_tokens(doc) for each in segment(doc, max_words=max_words) if each.words]


def _through_docs(nlp: Language, chunk: Sequence[Sentence]) -> list[Sentence]:
    with nlp.memory_zone():
        docs = (one_sentence_doc(nlp.vocab, sentence.words) for sentence in chunk)
        return list(map(_parse_in, nlp.pipe(docs, batch_size=len(chunk)), chunk))


def _parse_in(doc: Doc, given: Sentence) -> Sentence:
    parsed = DocReader(doc).sentence(Segment.of_all(doc))
    if len(parsed) != len(given) or not parsed.is_one_tree:
        raise DepProbeError(f"{given.where()}: the pipeline changed the words or split them")
    # Whitespace is attached by rule. What a later component changed has None, so NaN.
    head, label, tag = (
        numpy.array([0.0 if token.is_space else token._.get(name) for token in doc], dtype=float)
        for name in CONFIDENCES
    )
    tag = numpy.where([token.is_space for token in doc], numpy.nan, tag)
    return replace(parsed, head_confidence=head, label_confidence=label, tag_confidence=tag)
