"""Sentences, tokens and multiword tokens. Its batches hold passages, not sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy

from ..config.outputs import TOKENS
from ..config.registry import HeadKind
from ..segment.candidates import Candidates, Floats
from ..segment.cutting import Abbreviations, cut
from ..segment.doubts import DoubtFeatures, find_doubts
from ..segment.expansion import Expander
from ..segment.passage import Passage
from ..segment.survey import general_facts, survey_language
from ..treebank.languages import GENERAL, Facts, known_code, survey_languages
from ..treebank.sentence import Sentence
from .base import HeadSpec, Weights
from .batch import Batch, Ints
from .neural import ADAPTING, NEURAL_RECIPE, NeuralHead

if TYPE_CHECKING:
    from torch import Tensor

    from .networks.boundaries import BoundaryNetwork


class Segmenter(NeuralHead):
    kind = HeadKind(
        name="segmenter",
        summary="Sentences, tokens and multiword tokens from characters, and perhaps the encoder",
        layers=(4,),
        fills=(TOKENS,),
        main_metric="words",
        options={"buckets": 2**15, "spelling_width": 32, "hidden_width": 96},
        recipe=replace(NEURAL_RECIPE, epochs=5, batch_size=16, min_batches=80, dropout=0.25),
        adapting=ADAPTING,
    )
    normalises = False

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__(spec)
        self._expanders: dict[int, Expander] = {}

    @classmethod
    def survey(
        cls, sentences: Sequence[Sentence], options: Mapping[str, Any], known: Mapping[str, Any]
    ) -> dict[str, Any]:
        survey = survey_languages(sentences, known, survey_language)
        languages = survey["languages"]
        if len(languages) > 1 and GENERAL not in languages:
            languages[GENERAL] = general_facts(languages.values())
        return survey

    @classmethod
    def adopt(cls, spec: HeadSpec, weights: Weights) -> tuple[HeadSpec, Weights]:
        """Less what reads the encoder, if none of its languages does."""
        languages = spec.survey.get("languages", {}).values()
        if spec.parser != cls.kind.name or any(facts["encoded"] for facts in languages):
            return spec, weights
        own = {name: x for name, x in weights.items() if not name.startswith(("around", "within"))}
        return replace(spec, layers=(), width=0), own

    def facts(self, language: str) -> Facts:
        languages: dict[str, Facts] = self.spec.survey["languages"]
        return languages[known_code(languages, language)]

    def build(self) -> "BoundaryNetwork":
        from .networks.boundaries import BoundaryNetwork

        return BoundaryNetwork(self.spec)

    def fill(
        self, network: "BoundaryNetwork", batch: Batch, vectors: "Tensor | None"
    ) -> list[Sentence]:
        candidates, languages, expanders = self._prepare(batch)
        states = network.states(candidates, languages, vectors)
        chances = network.endings(states).sigmoid().cpu().numpy()
        passages = [
            self._cut(passage, *own)
            for passage, own in zip(
                candidates.passages, candidates.by_passage(chances), strict=True
            )
        ]
        for passage, expander in zip(passages, expanders, strict=True):
            passage.expansions.update(expander.marks_moved_out(passage))
        if doubts := find_doubts(passages, expanders):
            features = DoubtFeatures(doubts, candidates, languages)
            choices = network.reading_scores(features, states, vectors).argmax(dim=1).tolist()
            for (owner, end, form, readings), choice in zip(doubts, choices, strict=True):
                if choice:
                    passages[owner].expansions[end] = readings[choice].spelt_like(form)
        return list(passages)

    def loss(self, network: "BoundaryNetwork", batch: Batch, vectors: "Tensor | None") -> "Tensor":
        candidates, languages, expanders = self._prepare(batch)
        states = network.states(candidates, self.language_numbers(network, languages), vectors)
        total = network.ending_loss(states, *candidates.gold())
        if doubts := find_doubts(candidates.passages, expanders):
            features = DoubtFeatures(doubts, candidates, languages)
            scores = network.reading_scores(features, states, vectors)
            gold = numpy.array([doubt.gold(candidates.passages[doubt.owner]) for doubt in doubts])
            total = total + network.reading_loss(scores, gold)
        return total / len(states)

    def _prepare(self, batch: Batch) -> tuple[Candidates, Ints, list[Expander]]:
        """The batch's candidates, and for each passage its language's number and expander."""
        passages = cast("Sequence[Passage]", batch.sentences)
        facts = [self.facts(passage.language) for passage in passages]
        for each in facts:
            if each["number"] not in self._expanders:
                self._expanders[each["number"]] = Expander(each)
        numbers = [each["number"] for each in facts]
        candidates = Candidates(passages, [each["splits"] for each in facts])
        return candidates, numpy.array(numbers), [self._expanders[number] for number in numbers]

    def _cut(self, passage: Passage, candidates: Ints, chances: Floats) -> Passage:
        facts = self.facts(passage.language)
        known = Abbreviations(**facts.get("abbreviations", {}))
        tokens, sentences = cut(passage.text, candidates, chances, known, spaced=facts["spaced"])
        return replace(passage, token_ends=tokens, sentence_ends=sentences, expansions={})
