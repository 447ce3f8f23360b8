"""Sentences, tokens and multiword tokens, by convolutions over the candidate token ends."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import cast

import numpy
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..config.outputs import TOKENS
from ..config.registry import HeadKind
from ..segment.candidates import CHARACTER_FEATURES, Candidates, Floats
from ..segment.cutting import Abbreviations, cut
from ..segment.doubts import STEM_FEATURE, DoubtFeatures, find_doubts
from ..segment.expansion import Expander
from ..segment.lexicon import Lexicon
from ..segment.passage import Passage
from ..segment.restyling import restyled
from ..segment.survey import general_facts, survey_language
from ..treebank.languages import GENERAL, Facts, known_code, survey_languages
from ..treebank.sentence import Sentence
from .base import HeadSpec, Weights
from .batch import Batch, Ints
from .neural import ADAPTING, NEURAL_RECIPE, NeuralHead, zero_table
from .spelling import LONG_PARTS, spelling_hashes, spelling_rows

#: How far each convolution looks to either side, in candidates.
_REACHES = (1, 2, 4)
#: The share of encoded passages that hide their characters in training. The table could learn
#: the training text by heart, and would leave the encoder's weights nothing to learn from.
_BLINDED = 0.4
#: Of the features. Weights that name no version have the first, and go on reading those.
_VERSION = 2
_OF_THE_ENCODER = ("around", "within", "layer_scale")


class Segmenter(NeuralHead):
    """Its batches hold passages. ``vectors`` has a row for each wordpiece, if they have any."""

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

    @classmethod
    def survey(cls, sentences: Sequence[Sentence], options: Facts, known: Facts) -> Facts:
        survey = survey_languages(sentences, known, survey_language)
        languages = survey["languages"]
        if len(languages) > 1 and GENERAL not in languages:
            languages[GENERAL] = general_facts(languages.values())
        return survey | {"version": known.get("version", 1) if known else _VERSION}

    @classmethod
    def adopt(cls, spec: HeadSpec, weights: Weights) -> tuple[HeadSpec, Weights]:
        """Less what reads the encoder, if none of its languages does."""
        languages = spec.survey.get("languages", {}).values()
        if spec.parser != cls.kind.name or any(facts["encoded"] for facts in languages):
            return spec, weights
        own = {name: x for name, x in weights.items() if not name.startswith(_OF_THE_ENCODER)}
        return replace(spec, layers=(), width=0), own

    def facts(self, language: str) -> Facts:
        languages: dict[str, Facts] = self.spec.survey["languages"]
        return languages[known_code(languages, language)]

    def build(self) -> None:
        spec, self._expanders = self.spec, dict[int, Expander]()
        self._lexicons = dict[int, Lexicon | None]()
        self._is_first_version = spec.survey.get("version", 1) == 1
        hashed, hidden = spec.options["spelling_width"], spec.options["hidden_width"]
        self.table = zero_table(spec.options["buckets"], hashed)
        self.enter = nn.Linear(hashed, hidden)
        self.convolutions = nn.ModuleList(nn.Linear(3 * hidden, hidden) for _ in _REACHES)
        self.endings = nn.Linear(hidden, 2)
        self.token = nn.Linear(2 * hidden + hashed, hidden)
        self.query = nn.Linear(hidden, hashed)
        if spec.layers:
            # At a candidate: the piece before it, the one after, or the one that it lies inside.
            self.around = nn.Linear(spec.width, 3 * hidden)
            self.within = nn.Linear(spec.width, 2 * hidden)

    def fill(self, batch: Batch, vectors: Tensor | None) -> list[Sentence]:
        candidates, languages, expanders = self._prepare(cast("list[Passage]", batch.sentences))
        states = self._states(candidates, languages, vectors)
        chances = candidates.by_passage(self.endings(states).sigmoid().cpu().numpy())
        passages = [self._cut(p, *own) for p, own in zip(candidates.passages, chances, strict=True)]
        for passage, expander in zip(passages, expanders, strict=True):
            passage.expansions.update(expander.marks_moved_out(passage))
        if doubts := find_doubts(passages, expanders):
            features = DoubtFeatures(doubts, candidates, languages)
            choices = self._reading_scores(features, states, vectors).argmax(dim=1).tolist()
            for (owner, end, form, readings), choice in zip(doubts, choices, strict=True):
                if choice:
                    passages[owner].expansions[end] = readings[choice].spelt_like(form)
                elif words := expanders[owner].as_contraction(form):
                    passages[owner].expansions[end] = words
        return list(passages)

    def loss(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        passages = cast("list[Passage]", batch.sentences)
        if self.training:
            rng, codes = Random(int(torch.randint(2**31, ()))), self.spec.survey["languages"]
            any_script = GENERAL in codes and len(codes) > 1
            passages = [restyled(passage, rng, any_script=any_script) for passage in passages]
        candidates, languages, expanders = self._prepare(passages)
        states = self._states(candidates, self.some_hidden(languages), vectors)
        endings, counted = map(self.tensor, candidates.gold())
        total = nn.functional.binary_cross_entropy_with_logits(
            self.endings(states), endings, counted, reduction="sum"
        )
        if doubts := find_doubts(passages, expanders):
            features = DoubtFeatures(doubts, candidates, languages)
            scores = self._reading_scores(features, states, vectors)
            gold = numpy.array([doubt.gold(passages[doubt.owner]) for doubt in doubts])
            total = total + self.summed_loss(scores, gold)
        return total / len(states)

    def _prepare(self, passages: Sequence[Passage]) -> tuple[Candidates, Ints, list[Expander]]:
        """The passages' candidates, and for each its language's number and expander."""
        facts = [self.facts(passage.language) for passage in passages]
        for each in facts:
            if each["number"] not in self._expanders:
                words = each.get("lexicon")
                self._lexicons[each["number"]] = Lexicon(words) if words else None
                self._expanders[each["number"]] = Expander(each)
        numbers = [each["number"] for each in facts]
        candidates = Candidates(passages, [each["splits"] for each in facts])
        return candidates, numpy.array(numbers), [self._expanders[number] for number in numbers]

    def _cut(self, passage: Passage, candidates: Ints, chances: Floats) -> Passage:
        facts = self.facts(passage.language)
        if (odds := facts.get("stop_odds", 1)) != 1:
            chances[:, 1] *= odds / (1 + (odds - 1) * chances[:, 1])
        known = Abbreviations(**facts.get("abbreviations", {}))
        spaced, rules = facts["spaced"], facts.get("rules", ())
        tokens, sentences = cut(
            passage.text, candidates, chances, known, spaced=spaced, rules=rules
        )
        return replace(passage, token_ends=tokens, sentence_ends=sentences, expansions={})

    def _states(self, candidates: Candidates, languages: Ints, vectors: Tensor | None) -> Tensor:
        """``[candidates, hidden]``, from the characters and wordpieces around each."""
        lexicons = None if self._is_first_version else list(map(self._lexicons.get, languages))
        rows, owners = candidates.features(languages, len(self.table), lexicons), candidates.owners
        noise = self._feature_noise(rows)
        if vectors is None:
            states = self.enter(self.summed_rows(self.table, rows, noise))
        else:
            before = candidates.pieces_at(candidates.ends - 1)
            after = candidates.pieces_at(candidates.next_starts)
            if noise is not None:
                is_blind = torch.rand(len(candidates.passages), device=noise.device) < _BLINDED
                is_hidden = is_blind[self.tensor(owners)] & self.tensor(before >= 0)
                noise[:, CHARACTER_FEATURES] *= ~is_hidden[:, None]
            views = numpy.stack([3 * before + 2 * (before == after), 3 * after + 1], axis=1)
            shown = numpy.stack([before >= 0, before != after], axis=1)
            states = self.enter(self.summed_rows(self.table, rows, noise))
            states = states + self._summed_views(self.around(vectors), views, shown)
        states = states.relu()
        for reach, layer in zip(_REACHES, cast("list[nn.Linear]", self.convolutions), strict=True):
            # A candidate sees nothing of another passage.
            same = self.tensor(owners[reach:] == owners[:-reach])[:, None]
            dropped = self.drop(states)
            # Adding up three products is faster than laying the neighbours side by side.
            left, middle, right = layer.weight.T.chunk(3)
            summed = torch.addmm(layer.bias, dropped, middle)
            summed[reach:].addmm_(dropped[:-reach] * same, left)
            summed[:-reach].addmm_(dropped[reach:] * same, right)
            states = states + summed.relu_()
        return states

    def _reading_scores(
        self, doubts: DoubtFeatures, states: Tensor, vectors: Tensor | None
    ) -> Tensor:
        """``[doubts, most readings]``, -inf where a token has fewer."""
        spelling = spelling_rows(spelling_hashes(doubts.forms), doubts.languages, len(self.table))
        readings, counts = doubts.reading_rows(len(self.table)), self.tensor(doubts.reading_counts)
        if self._is_first_version:
            readings = numpy.ascontiguousarray(readings[:, : STEM_FEATURE + 1])
        sides = self.rows_of(states, doubts.sides).flatten(start_dim=1)
        spelling_noise, reading_noise = map(self._feature_noise, (spelling, readings))
        if spelling_noise is not None and reading_noise is not None:
            # As a new word would be: with none of its longer parts known.
            is_known = torch.rand(len(counts), device=counts.device) >= _BLINDED
            spelling_noise[:, LONG_PARTS] *= is_known[:, None]
            has_stem = is_known.repeat_interleave(counts, output_size=len(readings))
            reading_noise[:, STEM_FEATURE] *= has_stem
        spelt = self.summed_rows(self.table, spelling, spelling_noise)
        hidden = self.token(torch.cat([self.drop(sides), spelt], dim=1))
        if vectors is not None:
            views = 2 * doubts.pieces + numpy.arange(2)
            hidden = hidden + self._summed_views(self.within(vectors), views, views >= 0)
        query = self.query(self.drop(hidden.relu()))
        keys = self.summed_rows(self.table, readings, reading_noise)
        scores = (query.repeat_interleave(counts, dim=0, output_size=len(keys)) * keys).sum(dim=1)
        is_real = torch.arange(doubts.reading_counts.max(), device=counts.device) < counts[:, None]
        return scores.new_full(is_real.shape, -torch.inf).masked_scatter(is_real, scores)

    def _feature_noise(self, rows: Ints) -> Tensor | None:
        return self.drop(torch.ones(rows.shape, device=self.device)) if self.training else None

    def _summed_views(self, projected: Tensor, views: Ints, shown: NDArray[numpy.bool_]) -> Tensor:
        """Each wordpiece is projected to several views, which are numbered through all pieces."""
        return nn.functional.embedding_bag(
            self.tensor(views * shown),
            projected.reshape(-1, self.enter.out_features),
            mode="sum",
            per_sample_weights=self.tensor(shown.astype(numpy.float32)),
        )
