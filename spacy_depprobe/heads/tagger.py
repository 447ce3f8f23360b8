"""Tags, features and lemmas."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy

from ..config.outputs import TAGS, UPOS
from ..config.registry import HeadKind
from ..treebank.languages import known_code
from ..treebank.sentence import Sentence
from .base import HeadSpec, Weights
from .batch import Batch, Ints
from .morphology import Morphology, survey_morphology
from .neural import ADAPTING, NEURAL_RECIPE, NeuralHead

_OF_THE_TREE = ("root", "arc_", "label")


class Tagger(NeuralHead):
    kind = HeadKind(
        name="tagger",
        summary="Tags, features and lemmas from a frozen encoder and spelling",
        layers=(6, 7),
        fills=(TAGS,),
        main_metric="upos",
        options={
            "buckets": 2**15,
            "spelling_width": 64,
            "input_width": 192,
            "lstm_layers": 1,
            "lstm_width": 128,
            "hidden_width": 192,
        },
        recipe=replace(NEURAL_RECIPE, batch_size=32),
        adapting=ADAPTING,
    )

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__(spec)
        self._morphologies: dict[str, Morphology] = {}
        self._parts: dict[Morphology, Any] = {}

    @classmethod
    def survey(
        cls, sentences: Sequence[Sentence], options: Mapping[str, Any], known: Mapping[str, Any]
    ) -> dict[str, Any]:
        return survey_morphology(sentences, known)

    @classmethod
    def adopt(cls, spec: HeadSpec, weights: Weights) -> tuple[HeadSpec, Weights]:
        """The tagging part of a ``spelling`` parser."""
        if (spec.parser, cls.kind.name) != ("spelling", "tagger"):
            return spec, weights
        own = {name: x for name, x in weights.items() if not name.startswith(_OF_THE_TREE)}
        return replace(spec, parser=cls.kind.name, labels=()), own

    def build(self) -> Any:
        from .networks.tagging import TaggingNetwork

        return TaggingNetwork(self.spec)

    def loss(self, network: Any, batch: Batch, vectors: Any) -> Any:
        numbers = self.language_numbers(network, self._numbers(batch))
        states, scores = network.encode(batch, vectors, numbers)
        pairs = [self.morphology(s.language).targets(s) for s in batch.sentences]
        tags, bundles = (numpy.concatenate(side) for side in zip(*pairs, strict=True))
        total = network.summed_loss(
            scores[:, : len(self.spec.survey["tags"])], network.tensor(tags)
        )
        for rows, of_bundles in self._bundle_scores(network, batch, scores):
            total = total + network.summed_loss(of_bundles, network.tensor(bundles[rows]))
        return total / (2 * batch.size) + self.more_loss(network, batch, states)

    def fill(self, network: Any, batch: Batch, vectors: Any) -> list[Sentence]:
        states, scores = network.encode(batch, vectors, self._numbers(batch))
        best = numpy.empty(batch.size, dtype=numpy.intp)
        for rows, of_bundles in self._bundle_scores(network, batch, scores):
            on_host = of_bundles.cpu().numpy()
            best[rows] = (self._with_tags(batch, rows, on_host) if batch.keep else on_host).argmax(
                1
            )
        chosen = best.tolist()
        return [
            replace(s, **self.morphology(s.language).columns(s.words, chosen[rows]))
            for s, rows in zip(self.fill_more(network, batch, states), batch.slices(), strict=True)
        ]

    def more_loss(self, network: Any, batch: Batch, states: Any) -> Any:
        """For a head that reads more than tags from the same states."""
        return 0.0

    def fill_more(self, network: Any, batch: Batch, states: Any) -> Sequence[Sentence]:
        return batch.sentences

    def morphology(self, language: str) -> Morphology:
        if language not in self._morphologies:
            code = known_code(self.spec.survey["languages"], language)
            self._morphologies[language] = Morphology(self.spec.survey, code)
        return self._morphologies[language]

    def lacking(self, language: str) -> list[str]:
        return self.morphology(language).missing

    def by_language(self, batch: Batch) -> Iterator[tuple[Morphology, Ints]]:
        """Each language of a batch, with the rows of its words."""
        codes: dict[str, int] = {}
        numbers = [codes.setdefault(s.language, len(codes)) for s in batch.sentences]
        of_words = numpy.repeat(numbers, batch.lengths)
        return ((self.morphology(c), numpy.flatnonzero(of_words == n)) for c, n in codes.items())

    def _with_tags(self, batch: Batch, rows: Ints, scores: Any) -> Any:
        """The features and lemma of a word whose tag is kept are to go with that tag."""
        given = [(s.language, tag) for s in batch.sentences for tag in s.column(UPOS)]
        tags = numpy.array([given[row][1] for row in rows])
        fits = tags[:, None] == numpy.array(self.morphology(given[rows[0]][0]).tags)
        return numpy.where(fits | ~fits.any(axis=1, keepdims=True), scores, -numpy.inf)

    def _numbers(self, batch: Batch) -> Ints:
        return numpy.array([self.morphology(s.language).number for s in batch.sentences])

    def _bundle_scores(self, network: Any, batch: Batch, scores: Any) -> Iterator[tuple[Ints, Any]]:
        groups = list(self.by_language(batch))
        in_order = scores[network.tensor(numpy.concatenate([rows for _, rows in groups]))]
        parts = in_order.split([len(rows) for _, rows in groups])
        for (morphology, rows), own in zip(groups, parts, strict=True):
            if morphology not in self._parts:
                self._parts[morphology] = network.tensor(morphology.parts)
            yield rows, network.summed_parts(own, self._parts[morphology])
