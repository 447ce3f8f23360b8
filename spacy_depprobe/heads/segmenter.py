"""Sentences, tokens and multiword tokens. Its batches hold passages, not sentences."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy

from ..config.registry import TOKENS, HeadKind
from ..segment.candidates import Candidates, count_splits
from ..segment.cutting import Abbreviations, cut
from ..segment.expansion import Expander, Reading, survey_expansions
from ..segment.passage import Passage
from ..treebank.characters import FOLDED
from ..treebank.hashing import salted, string_hashes, table_rows
from ..treebank.languages import GENERAL, Facts, known_code, survey_languages
from ..treebank.sentence import Sentence
from .base import HeadSpec, Weights
from .batch import Batch, Ints
from .neural import ADAPTING, NEURAL_RECIPE, NeuralHead
from .spelling import spelling_rows

#: Less than this is taken for typing errors: of letters split apart, and of tokens with a space.
_SPLIT_SHARE, _SPACED_SHARE = 0.005, 0.0003


class _Doubt(NamedTuple):
    """A token that may be several words."""

    passage: int
    start: int
    end: int
    readings: list[Reading]


class _Tokens(NamedTuple):
    """For each doubtful token: its first and last candidate and piece, spelling and readings."""

    candidates: Ints
    pieces: Any
    spelling: Ints
    counts: Ints


def _survey_language(passages: Sequence[Passage], known: Facts) -> Facts:
    counts = count_splits(passages)
    splits = {kind for kind, (n, met) in counts.items() if n >= max(10, _SPLIT_SHARE * met)}
    spaced = [" " in p.text[start:end] for p in passages for start, end in p.spans()]
    return {
        "scripts": "".join(sorted(kind for kind, (_, met) in counts.items() if met >= 1000)),
        "splits": "".join(sorted(splits | set(known.get("splits", "")))),
        "spaced": known.get("spaced", False) or sum(spaced) > _SPACED_SHARE * len(spaced),
        "abbreviations": known.get("abbreviations", {}),
        **survey_expansions(passages, known),
        "encoded": any(passage.words for passage in passages),
    }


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
        """An unknown language splits the scripts that most of their languages split."""
        survey = survey_languages(sentences, known, _survey_language)
        languages = survey["languages"]
        if len(languages) > 1 and GENERAL not in languages:
            votes = Counter[str]()
            for facts in languages.values():
                votes.update({k: 1 if k in facts["splits"] else -1 for k in facts["scripts"]})
            languages[GENERAL] = {
                "number": 0,
                "scripts": "",
                "splits": "".join(sorted(+votes)),
                "spaced": False,
                "expansions": {},
                "whole": [],
                "encoded": False,
            }
        return survey

    @classmethod
    def adopt(cls, spec: HeadSpec, weights: Weights) -> tuple[HeadSpec, Weights]:
        """Less what reads the encoder, if none of its languages does."""
        if spec.parser != cls.kind.name or any(
            f["encoded"] for f in spec.survey["languages"].values()
        ):
            return spec, weights
        own = {name: x for name, x in weights.items() if not name.startswith(("around", "within"))}
        return replace(spec, layers=(), width=0), own

    def facts(self, language: str) -> Facts:
        languages: dict[str, Facts] = self.spec.survey["languages"]
        return languages[known_code(languages, language)]

    def build(self) -> Any:
        from .networks.boundaries import BoundaryNetwork

        return BoundaryNetwork(self.spec)

    def loss(self, network: Any, batch: Batch, vectors: Any) -> Any:
        passages: Any = batch.sentences
        numbers = self.language_numbers(network, self._numbers(passages))
        candidates, states = self._read(network, passages, vectors, numbers)
        gold = numpy.zeros((len(candidates.text), 2), dtype=numpy.float32)
        counted = numpy.ones_like(gold)
        for passage, offset in zip(passages, candidates.offsets, strict=True):
            gold[offset + passage.token_ends, 0] = gold[offset + passage.sentence_ends, 1] = 1
            counted[offset + len(passage)] = 0
        total = network.ending_loss(states, gold[candidates.ends], counted[candidates.ends])
        if doubts := self._doubts(passages):
            scores = self._score(network, passages, doubts, candidates, states, vectors)
            targets = [_gold_reading(doubt, passages[doubt.passage]) for doubt in doubts]
            total = total + network.reading_loss(scores, numpy.array(targets))
        return total / len(states)

    def fill(self, network: Any, batch: Batch, vectors: Any) -> list[Sentence]:
        given: Any = batch.sentences
        candidates, states = self._read(network, given, vectors, self._numbers(given))
        chances = network.endings(states).sigmoid().cpu().numpy()
        bounds = candidates.owners.searchsorted(range(len(given) + 1)).tolist()
        passages = []
        for index, passage in enumerate(given):
            own, facts = slice(*bounds[index : index + 2]), self.facts(passage.language)
            ends = candidates.ends[own] - candidates.offsets[index]
            known = Abbreviations(**facts.get("abbreviations", {}))
            tokens, sentences = cut(
                passage.text, ends, chances[own], spaced=facts["spaced"], known=known
            )
            passages.append(
                replace(passage, token_ends=tokens, sentence_ends=sentences, expansions={})
            )
        if doubts := self._doubts(passages):
            scores = self._score(network, passages, doubts, candidates, states, vectors)
            for doubt, best in zip(doubts, scores.argmax(dim=1).tolist(), strict=True):
                if best:
                    passage = passages[doubt.passage]
                    form = passage.text[doubt.start : doubt.end]
                    passage.expansions[doubt.end] = doubt.readings[best].spelt_like(form)
        return [_with_marks_out(p, self._expander(p.language).inner_marks) for p in passages]

    def _expander(self, language: str) -> Expander:
        facts = self.facts(language)
        if facts["number"] not in self._expanders:
            self._expanders[facts["number"]] = Expander(facts)
        return self._expanders[facts["number"]]

    def _numbers(self, passages: Sequence[Passage]) -> Ints:
        return numpy.array([self.facts(passage.language)["number"] for passage in passages])

    def _read(
        self, network: Any, passages: Sequence[Passage], vectors: Any, numbers: Ints
    ) -> tuple[Candidates, Any]:
        candidates = Candidates(passages, [self.facts(p.language)["splits"] for p in passages])
        pieces = None
        if vectors is not None:
            pieces = [
                candidates.pieces_at(passages, x) for x in (candidates.ends - 1, candidates.nexts)
            ]
        rows = candidates.features(numbers, len(network.table))
        return candidates, network.states(rows, candidates.owners, vectors, pieces)

    def _doubts(self, passages: Sequence[Passage]) -> list[_Doubt]:
        doubts = list[_Doubt]()
        for index, passage in enumerate(passages):
            if expander := self._expander(passage.language):
                text = passage.text.translate(FOLDED)
                for start, end in passage.spans():
                    if readings := expander(text[start:end]):
                        doubts.append(_Doubt(index, start, end, readings))
        return doubts

    def _score(
        self,
        network: Any,
        passages: Sequence[Passage],
        doubts: Sequence[_Doubt],
        candidates: Candidates,
        states: Any,
        vectors: Any,
    ) -> Any:
        owners = numpy.array([doubt.passage for doubt in doubts])
        numbers, size = self._numbers(passages)[owners], len(network.table)
        spans = (
            numpy.array([(d.start, d.end - 1) for d in doubts]) + candidates.offsets[owners, None]
        )
        at = candidates.ends.searchsorted(spans, side="right")
        # The candidate before a token sees how it begins. A passage's first token has none.
        at[:, 0] = numpy.maximum(at[:, 0] - 1, candidates.owners.searchsorted(owners))
        forms = [passages[d.passage].text[d.start : d.end] for d in doubts]
        counts = numpy.array([len(doubt.readings) for doubt in doubts])
        pieces = None if vectors is None else candidates.pieces_at(passages, spans)
        tokens = _Tokens(at, pieces, spelling_rows(forms, numbers, size), counts)
        readings = [reading for doubt in doubts for reading in doubt.readings]
        cuts = spans.repeat(counts, axis=0) + [
            (len(r.front.old), -len(r.back.old)) for r in readings
        ]
        # Whether wordpieces end where the stem does.
        agree = numpy.zeros_like(cuts)
        if vectors is not None:
            inner, outer = (
                candidates.pieces_at(passages, cuts + step) for step in ((0, 0), (-1, 1))
            )
            agree = (inner >= 0) * (1 + (inner != outer))
        strings = [
            x for pair in zip(readings, agree.tolist(), strict=True) for x in _describe(*pair)
        ]
        hashes = salted(string_hashes(strings).reshape(len(readings), -1), numbers.repeat(counts))
        return network.reading_scores(states, vectors, tokens, table_rows(hashes, size))


def _with_marks_out(passage: Passage, marks: Sequence[str]) -> Passage:
    moved = {
        end: (form.replace(mark, ""), mark)
        for mark in marks
        for start, end in passage.spans()
        if mark in (form := passage.text[start:end])[1:-1] and form.count(mark) == 1
    }
    return replace(passage, expansions={**moved, **passage.expansions}) if moved else passage


def _describe(reading: Reading, agree: Sequence[int]) -> tuple[str, ...]:
    """The features of a reading. The last alone names its stem."""
    (front, stem, back, support), size = reading, min(len(reading.stem), 6)
    before, after, splits = "\n".join(front), "\n".join(back), f"{bool(front.old)}{bool(back.old)}"
    return (
        before,
        after,
        f"{before}{agree[0]}",
        f"{after}{agree[1]}",
        f"{splits}{support}",
        f"{splits}{size}",
        stem[:1],
        stem[-1:],
        stem[:2],
        stem,
    )


def _gold_reading(doubt: _Doubt, passage: Passage) -> int:
    """-1 if it is not among the readings, as in dev data."""
    words = [word.translate(FOLDED) for word in passage.expansions.get(doubt.end, ())]
    return next(
        (n for n, each in enumerate(doubt.readings) if not words or each.words == words), -1
    )
