"""Word vectors from a ``transformer`` component earlier in the pipeline."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy_transformers.data_classes import TransformerData
from spacy_transformers.layers.listener import TransformerListener
from spacy_transformers.util import registry
from transformers.utils.generic import ModelOutput

from ..encoder.architectures import quiet_loading
from ..encoder.base import Vectors
from ..system.errors import DepProbeError
from ..treebank.sentence import Words
from .segmentation import sentence_starts

#: Ties words, each made of some of a Doc's tokens, to the upstream's wordpieces for that Doc.
Aligner = Callable[[Words, Sequence[Sequence[int]]], Words]


class AlignedWords(tuple[str, ...]):
    """A sentence that knows where its words' wordpieces are in the upstream's output."""

    data: TransformerData
    pieces: list[list[int]]


def _config_hint(encoder: str) -> str:
    model = {"name": encoder, "transformer_config": {"output_hidden_states": True}}
    return (
        f"Add the transformer with config={json.dumps({'model': model})}, "
        "as `depprobe config depprobe_shared` shows."
    )


class Upstream:
    """A source of vectors that reads the Docs' ``trf_data`` and never changes the transformer."""

    takes_any_words = False

    def __init__(self, nlp: Language, name: str) -> None:
        self._nlp, self._name = nlp, name
        self.listener = TransformerListener(upstream_name=name)

    @property
    def _pipe(self) -> Any:
        pipe: Any = dict(self._nlp.components).get(self._name)
        if "has_transformer" not in getattr(getattr(pipe, "model", None), "attrs", ()):
            raise DepProbeError(
                f"upstream = {self._name!r} needs a spacy-transformers component of that name"
            )
        return pipe

    @property
    def encoder_name(self) -> str:
        return str(self._pipe.model.attrs["name"])

    def initialize(self) -> None:
        """spaCy does not initialise a frozen component, so its listener has to."""
        if self._pipe.model.transformer is None:
            with quiet_loading():
                self._pipe.initialize(list, nlp=self._nlp)
        if not self._pipe.model.transformer.config.output_hidden_states:
            raise self._no_hidden_states()

    def aligners(self, docs: Sequence[Doc]) -> list[Aligner]:
        if any(getattr(doc._, "trf_data", None) is None for doc in docs):
            raise DepProbeError(
                f"The component {self._name!r} has not run: it must be enabled and come first"
            )
        return [self._aligner(doc._.trf_data) for doc in docs]

    def run(self, docs: Sequence[Doc]) -> list[Aligner]:
        """For Docs that have not been through the pipeline."""
        return self.aligners(list(self._pipe.pipe(doc.copy() for doc in docs)))

    def begin_update(self, docs: list[Doc]) -> list[Aligner]:
        """For a training batch. The gradient of its outputs, zero, is sent back at once."""
        if not any(map(len, docs)):
            return []
        outputs, backprop = self.listener.begin_update(docs)
        send: Callable[[list[TransformerData]], Any] = backprop
        # Even a zero is owed: the transformer updates only when its last listener answers.
        send(
            [
                TransformerData(
                    data.wordpieces,
                    ModelOutput(last_hidden_state=self.listener.ops.alloc(states.shape)),
                    data.align,
                )
                for data in outputs
                if (states := data.model_output.get("last_hidden_state")) is not None
            ]
        )
        return list(map(self._aligner, outputs))

    def _aligner(self, data: TransformerData) -> Aligner:
        lengths = numpy.asarray(self.listener.ops.to_numpy(data.align.lengths))
        flat = self.listener.ops.to_numpy(data.align.dataXd).ravel()
        of_token = [part.tolist() for part in numpy.split(flat, lengths.cumsum()[:-1])]
        window = self._pipe.model.tokenizer.model_max_length
        may_be_cut = max(data.wordpieces.lengths, default=0) >= window

        def align(words: Words, tokens: Sequence[Sequence[int]]) -> Words:
            pieces = [
                [piece for token in some if token < len(of_token) for piece in of_token[token]]
                for some in tokens
            ]
            if may_be_cut and not all(pieces):
                raise DepProbeError(
                    f"{self._name!r} cut a span short at {window} wordpieces, which leaves "
                    f"{words[pieces.index([])]!r} without a vector. Give it the span getter "
                    "spacy-depprobe.sentence_spans.v1, or a smaller window."
                )
            # A word with no wordpiece borrows those of the word before it.
            borrowed = next((some for some in pieces if some), [0])
            aligned = AlignedWords(words)
            aligned.data, aligned.pieces = data, [borrowed := some or borrowed for some in pieces]
            return aligned

        return align

    def encode(self, sentences: Sequence[Any], layers: Sequence[int]) -> Vectors:
        ops = self.listener.ops
        counts = ops.asarray1i([len(some) for words in sentences for some in words.pieces])
        rows = [ops.asarray1i([p for some in words.pieces for p in some]) for words in sentences]
        vectors = {}
        for layer in layers:
            states = (self._hidden_states(words.data, layer) for words in sentences)
            pieces = [s.reshape(-1, s.shape[-1])[r] for s, r in zip(states, rows, strict=True)]
            joined = ops.xp.concatenate(pieces).astype("float32", copy=False)
            vectors[layer] = ops.reduce_mean(joined, counts)
        return vectors

    def _hidden_states(self, data: TransformerData, layer: int) -> Any:
        states = data.model_output.get("hidden_states")
        if states is None:
            raise self._no_hidden_states()
        if layer >= len(states):
            raise DepProbeError(
                f"{self._name!r} has no layer {layer}: the valid range is 0 to {len(states) - 1}. "
                "Raise num_hidden_layers in its transformer_config."
            )
        return states[layer]

    def _no_hidden_states(self) -> DepProbeError:
        return DepProbeError(
            f"{self._name!r} does not keep its hidden states. {_config_hint(self.encoder_name)}"
        )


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
