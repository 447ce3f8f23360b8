"""What Kiperwasser and Goldberg's (2016) two parsers share: their words, and their labels."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy
import torch
from torch import Tensor, nn

from ...system.errors import DepProbeError
from ...treebank.characters import STRAIGHT_QUOTES
from ...treebank.languages import Facts
from ...treebank.sentence import Sentence
from ..base import HeadSpec
from ..batch import Batch
from ..lstm import BiLstm
from ..neural import NeuralHead
from .base import Parser

if TYPE_CHECKING:
    from spacy.vocab import Vocab

_UNKNOWN = 0
_CHARACTER_WIDTH = 64


def _vocab_with_vectors(pipeline: str) -> "Vocab":
    import spacy

    try:
        vocab = spacy.load(pipeline).vocab
    except OSError:
        raise DepProbeError(
            f"Cannot load the spaCy pipeline {pipeline!r} for its vectors"
        ) from None
    if not vocab.vectors_length:
        raise DepProbeError(f"The spaCy pipeline {pipeline!r} has no word vectors")
    return vocab


def _numbered(items: Sequence[str]) -> dict[str, int]:
    return {item: index for index, item in enumerate(items, start=_UNKNOWN + 1)}


def _id(ids: dict[str, int], item: str) -> int:
    return ids.get(item) or ids.get(item.translate(STRAIGHT_QUOTES), _UNKNOWN)


class WordRepresentation(nn.Module):
    """A BiLSTM over any of: word embeddings, fixed vectors, characters and encoder layers."""

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__()
        options = spec.options
        self.word_ids = _numbered(spec.survey["words"])
        self.character_ids = _numbered(spec.survey["characters"])
        self._vectors_pipeline: str | None = options["vectors"]
        self.words = self.characters = None
        width = options["word_width"] + 2 * options["char_width"] + spec.survey["vector_width"]
        width += spec.width if spec.layers else 0
        if not width:
            raise DepProbeError(f"{spec.parser} has no input: every part of it is switched off")
        if options["word_width"]:
            self.words = nn.Embedding(len(self.word_ids) + 1, options["word_width"])
            nn.init.normal_(self.words.weight, std=0.1)
        if options["char_width"]:
            self.characters = nn.Embedding(len(self.character_ids) + 1, _CHARACTER_WIDTH)
            self.spelling = BiLstm(_CHARACTER_WIDTH, width=options["char_width"], layers=1)
        self.lstm = BiLstm(width, width=options["lstm_width"], layers=options["lstm_layers"])
        self.width = self.lstm.width

    @cached_property
    def _vocab(self) -> "Vocab | None":
        return _vocab_with_vectors(self._vectors_pipeline) if self._vectors_pipeline else None

    def forward(self, batch: Batch, vectors: Tensor | None, owner: NeuralHead) -> Tensor:
        words = [word for sentence in batch.words for word in sentence]
        parts = []
        if self.words is not None:
            ids = owner.tensor(numpy.array([_id(self.word_ids, w.lower()) for w in words]))
            if self.training:
                ids = ids * (torch.rand(ids.shape, device=ids.device) >= owner.dropout_rate)
            parts.append(self.words(ids))
        if self.characters is not None:
            parts.append(self._spell(words, owner))
        if (vocab := self._vocab) is not None:
            rows = [vocab.get_vector(w if vocab.has_vector(w) else w.lower()) for w in words]
            parts.append(owner.tensor(numpy.stack([batch.ops.to_numpy(row) for row in rows])))
        parts = [owner.drop(part) for part in parts] + ([] if vectors is None else [vectors])
        return self.lstm(torch.cat(parts, dim=1), batch.lengths, owner.drop)

    def _spell(self, words: list[str], owner: NeuralHead) -> Tensor:
        assert self.characters is not None
        distinct = {word: index for index, word in enumerate(dict.fromkeys(words))}
        lengths = numpy.array([len(word) for word in distinct])
        ids = numpy.array([_id(self.character_ids, c) for word in distinct for c in word])
        states = self.spelling(self.characters(owner.tensor(ids)), lengths, nn.Identity())
        (forward, backward), ends = states.chunk(2, dim=1), numpy.cumsum(lengths)
        both = [owner.rows_of(forward, ends - 1), owner.rows_of(backward, ends - lengths)]
        return owner.rows_of(torch.cat(both, dim=1), numpy.array([distinct[w] for w in words]))


class BiLstmParser(NeuralHead, Parser):
    words: WordRepresentation

    @classmethod
    def survey(cls, sentences: Sequence[Sentence], options: Facts, known: Facts) -> Facts:
        """Words and characters seen only once are left to train the unknown's embedding."""
        words = [word for sentence in sentences for word in sentence.words]
        counts = {
            "words": Counter(word.lower() for word in words if options["word_width"]),
            "characters": Counter("".join(words) if options["char_width"] else ""),
        }
        vectors = options["vectors"]
        return {
            **{name: sorted(k for k, n in seen.items() if n > 1) for name, seen in counts.items()},
            "vector_width": _vocab_with_vectors(vectors).vectors_length if vectors else 0,
            **known,
        }

    def build_labeller(self) -> None:
        hidden = self.spec.options["hidden_width"]
        self.label_hidden = nn.Linear(2 * self.words.width, hidden)
        self.label_output = nn.Linear(hidden, len(self.spec.labels))

    def score_labels(self, dependents: Tensor, heads: Tensor) -> Tensor:
        hidden = torch.tanh(self.label_hidden(torch.cat([dependents, heads], dim=1)))
        return self.label_output(self.drop(hidden))
