"""Kiperwasser and Goldberg's (2016) transition-based parser."""

from dataclasses import replace

import numpy
import torch
from torch import Tensor, nn

from ...system.timing import stage
from ...treebank.sentence import Sentence
from ..batch import Batch, Ints
from ..losses import EXCLUDED, HOST, log_softmax
from .arc_hybrid import NOTHING, ROOT, State, oracle
from .graph import GraphParser
from .kiperwasser import BiLstmParser, WordRepresentation

_SLOTS, _MOVES = 4, 4


def _feature_rows(batch: Batch, sentences: Ints, features: Ints) -> Ints:
    """Rows of :meth:`TransitionParser.slot_vectors` for states' features, ``[states, slots]``."""
    rows = batch.starts[sentences, None] + features - 1
    rows[features == ROOT], rows[features == NOTHING] = batch.size, batch.size + 1
    return rows * _SLOTS + numpy.arange(_SLOTS)


class TransitionParser(BiLstmParser):
    """One hidden layer over four words of the state picks the move; another labels each arc."""

    kind = replace(
        GraphParser.kind,
        name="transition",
        summary="Kiperwasser and Goldberg's BiLSTM parser: arc-hybrid with SWAP",
    )

    def build(self) -> None:
        hidden = self.spec.options["hidden_width"]
        self.words = WordRepresentation(self.spec)
        self.root_and_nothing = nn.Parameter(torch.randn(2, self.words.width) * 0.1)
        self.slots = nn.Linear(self.words.width, _SLOTS * hidden)
        self.moves = nn.Linear(hidden, _MOVES)
        self.build_labeller()

    def slot_vectors(self, states: Tensor) -> Tensor:
        """What each word adds to the hidden layer from each slot, computed once for all moves."""
        vectors: Tensor = self.slots(torch.cat([states, self.root_and_nothing]))
        return vectors.reshape(-1, self.moves.in_features)

    def label_logits(self, batch: Batch, states: Tensor, heads: Ints) -> Tensor:
        return self.score_labels(states, self.rows_of(states, batch.head_rows(heads)))

    def loss(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        states = self.words(batch, vectors, self)
        steps = [
            (sentence, state.features, state.allowed, move)
            for sentence, tree in enumerate(batch.trees)
            for state, move in oracle(tree.heads)
        ]
        sentences, features, allowed, moves = map(numpy.array, zip(*steps, strict=True))
        rows = _feature_rows(batch, sentences, features)
        hidden = torch.tanh(self.rows_of(self.slot_vectors(states), rows).sum(dim=1))
        logits = self.moves(self.drop(hidden)).masked_fill(self.tensor(~allowed), EXCLUDED)
        of_moves, labels = self.summed_loss(logits, moves), self.gold_label_ids(batch.trees)
        of_labels = self.summed_loss(self.label_logits(batch, states, batch.heads), labels)
        return (of_moves + of_labels) / batch.size

    def fill(self, batch: Batch, vectors: Tensor | None) -> list[Sentence]:
        states = self.words(batch, vectors, self)
        slot_vectors = self.slot_vectors(states).cpu().numpy()
        weight, bias = (part.detach().cpu().numpy() for part in self.moves.parameters())
        heads, confidence = numpy.empty(batch.size, dtype=numpy.intp), numpy.empty(batch.size)
        unfinished = {index: State(length) for index, length in enumerate(batch.lengths.tolist())}
        with stage("decoding"):
            while unfinished:
                features = numpy.array([state.features for state in unfinished.values()])
                allowed = numpy.array([state.allowed for state in unfinished.values()])
                rows = _feature_rows(batch, numpy.array(list(unfinished)), features)
                logits = numpy.tanh(slot_vectors[rows].sum(axis=1)) @ weight.T + bias
                logits = numpy.where(allowed, numpy.nan_to_num(logits), -numpy.inf)
                scores = log_softmax(HOST, logits)
                for (sentence, state), options in zip(unfinished.items(), scores, strict=True):
                    move = int(options.argmax())
                    if arc := state.apply(move):
                        row = batch.starts[sentence] + arc[0] - 1
                        heads[row], confidence[row] = arc[1], numpy.exp(options[move])
                unfinished = {i: state for i, state in unfinished.items() if not state.is_final}
        labels = self.label_logits(batch, states, heads).cpu().numpy()
        return self.assemble(batch, heads, confidence, labels)
