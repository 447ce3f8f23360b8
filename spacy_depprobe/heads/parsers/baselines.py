"""The full parsers that the probes are compared with. Their networks are in ``networks``."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...config.registry import HeadKind
from ...treebank.sentence import Sentence
from ..batch import Batch
from ..neural import NEURAL_RECIPE, NeuralHead
from .base import Parser

if TYPE_CHECKING:
    from torch import Tensor

    from ..networks.base import ParserNetwork


class NeuralParser(NeuralHead["ParserNetwork"], Parser):
    needs_whole_trees = False

    def loss(self, network: "ParserNetwork", batch: Batch, vectors: "Tensor | None") -> "Tensor":
        return network.loss(batch, vectors, self.gold_label_ids(batch.trees))

    def fill(
        self, network: "ParserNetwork", batch: Batch, vectors: "Tensor | None"
    ) -> list[Sentence]:
        return self.assemble(batch, *network.decode(batch, vectors))


class Biaffine(NeuralParser):
    kind = HeadKind(
        name="biaffine",
        summary="Dozat and Manning's deep biaffine parser on a frozen encoder",
        layers=(4, 8),
        mix=True,
        options={
            "lstm_layers": 1,
            "lstm_width": 256,
            "arc_width": 384,
            "label_width": 96,
            "fine_tune": False,
        },
        recipe=replace(NEURAL_RECIPE, epochs=10),
    )

    def build(self) -> "ParserNetwork":
        from ..networks.biaffine import BiaffineNetwork

        return BiaffineNetwork(self.spec)


class FineTunedBiaffine(Biaffine):
    kind = HeadKind(
        name="biaffine_finetuned",
        summary="The biaffine parser, updating its encoder: the DepProbe paper's BAP",
        layers=(12,),
        options={**Biaffine.kind.options, "lstm_layers": 0, "fine_tune": True},
        recipe=replace(NEURAL_RECIPE, batch_size=16, min_batches=25, beta2=0.99, dropout=0.2),
    )


class GraphParser(NeuralParser):
    kind = HeadKind(
        name="graph",
        summary="Kiperwasser and Goldberg's arc-factored BiLSTM parser",
        layers=(4, 8),
        mix=True,
        options={
            "word_width": 100,
            "char_width": 100,
            "vectors": None,
            "lstm_layers": 2,
            "lstm_width": 200,
            "hidden_width": 200,
        },
        recipe=NEURAL_RECIPE,
    )

    @classmethod
    def survey(
        cls, sentences: Sequence[Sentence], options: Mapping[str, Any], known: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Words and characters seen only once are left to train the unknown's embedding."""
        from ..networks.word_representation import vocab_with_vectors

        words = [word for sentence in sentences for word in sentence.words]
        counts = {
            "words": Counter(word.lower() for word in words if options["word_width"]),
            "characters": Counter("".join(words) if options["char_width"] else ""),
        }
        vectors = options["vectors"]
        return {
            **{name: sorted(k for k, n in seen.items() if n > 1) for name, seen in counts.items()},
            "vector_width": vocab_with_vectors(vectors).vectors_length if vectors else 0,
            **known,
        }

    def build(self) -> "ParserNetwork":
        from ..networks.graph import GraphNetwork

        return GraphNetwork(self.spec)


class TransitionParser(GraphParser):
    kind = replace(
        GraphParser.kind,
        name="transition",
        summary="Kiperwasser and Goldberg's BiLSTM parser: arc-hybrid with SWAP",
    )
    needs_whole_trees = True

    def build(self) -> "ParserNetwork":
        from ..networks.transition import TransitionNetwork

        return TransitionNetwork(self.spec)
