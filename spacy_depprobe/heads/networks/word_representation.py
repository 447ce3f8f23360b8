"""Kiperwasser and Goldberg's (2016) word representation, shared by their two parsers."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy
import torch
from torch import Tensor, nn

from ...system.errors import DepProbeError
from ...treebank.characters import STRAIGHT_QUOTES
from ..base import HeadSpec
from ..batch import Batch
from .base import BiLstm, Network

if TYPE_CHECKING:
    from spacy.vocab import Vocab

_UNKNOWN = 0
_CHARACTER_WIDTH = 64


def vocab_with_vectors(pipeline: str) -> "Vocab":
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
        return vocab_with_vectors(self._vectors_pipeline) if self._vectors_pipeline else None

    def forward(self, batch: Batch, vectors: Tensor | None, owner: Network) -> Tensor:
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
        return self.lstm(torch.cat(parts, dim=1), batch.lengths, owner.dropout_rate)

    def _spell(self, words: list[str], owner: Network) -> Tensor:
        assert self.characters is not None
        distinct = {word: index for index, word in enumerate(dict.fromkeys(words))}
        lengths = numpy.array([len(word) for word in distinct])
        ids = numpy.array([_id(self.character_ids, c) for word in distinct for c in word])
        states = self.spelling(self.characters(owner.tensor(ids)), lengths, 0)
        forward, backward = states.chunk(2, dim=1)
        ends = numpy.cumsum(lengths)
        spelled = torch.cat(
            [forward[owner.tensor(ends - 1)], backward[owner.tensor(ends - lengths)]], 1
        )
        return nn.functional.embedding(
            owner.tensor(numpy.array([distinct[w] for w in words])), spelled
        )
