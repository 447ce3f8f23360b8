"""Tags, features and lemmas, by a BiLSTM over the encoder's vectors and hashed spelling."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy
import torch
from torch import Tensor, nn

from ..config.outputs import TAGS, UPOS
from ..config.registry import HeadKind
from ..system.errors import DepProbeError
from ..treebank.languages import Facts, base_language, known_code
from ..treebank.sentence import Sentence
from .base import HeadSpec, Weights
from .batch import Array, Batch, Ints
from .lstm import BiLstm
from .morphology import Morphology, survey_morphology
from .neural import ADAPTING, NEURAL_RECIPE, NeuralHead, zero_table
from .spelling import WHOLE_WORD, spelling_rows

#: The share of words that lose one of their two inputs in training, and that lose their identity.
_INPUT_DROPOUT, _WORD_DROPOUT = 0.15, 0.25
_BUNDLE_WIDTH = 48
_OF_THE_TREE = ("root", "arc_", "label")


class WordScorer(NeuralHead):
    """Scores each word for the survey's ``tags`` and ``features``."""

    reads_spelling = True

    def build(self) -> None:
        options, survey, width = self.spec.options, self.spec.survey, self.spec.width
        read = min(width, options["input_width"])
        inputs = read + options["spelling_width"]
        if not inputs:
            raise DepProbeError(f"{self.spec.parser} has no input: give it layers or spelling")
        if options["spelling_width"]:
            # A feature that training never saw stays at zero, and so says nothing.
            self.table = zero_table(options["buckets"], options["spelling_width"])
        self.languages = nn.Parameter(torch.zeros(survey["language_count"], inputs))
        # Stored weights give this layer the name of one of a head's methods.
        self._modules["project"] = nn.Linear(width, read) if read < width else nn.Identity()
        self.lstm = BiLstm(
            inputs,
            width=options["lstm_width"],
            layers=options["lstm_layers"],
            residual=options.get("residual", False),  # Weights of format 2 do not name it.
        )
        self.tag_view = nn.Linear(self.lstm.width + inputs, options["hidden_width"])
        self.tags = nn.Linear(options["hidden_width"], len(survey["tags"]))
        self.features = nn.Linear(options["hidden_width"], max(1, len(survey["features"])))
        # A second treebank shares all that is its language's, and adds a vector of its own.
        self._base_numbers = numpy.arange(survey["language_count"])
        for code, facts in (languages := survey.get("languages", {})).items():
            base = languages.get(base_language(code), facts)
            self._base_numbers[facts["number"]] = base["number"]

    def encode(
        self, batch: Batch, vectors: Tensor | None, languages: Ints
    ) -> tuple[Tensor, Tensor]:
        """Each word's state, and the view of it from which tags are scored."""
        languages = numpy.repeat(languages, batch.lengths)
        bases = self._base_numbers[languages]
        parts = [self._spelling(batch, bases)] if self.spec.options["spelling_width"] else []
        if vectors is not None:
            parts.append(dict(self.named_children())["project"](vectors))
            if self.training:
                parts = [part * self._kept((len(part), 1), _INPUT_DROPOUT) for part in parts]
        inputs = torch.cat(parts, dim=1) + self.rows_of(self.languages, bases)
        if (is_second := languages != bases).any():
            inputs += self.rows_of(self.languages, languages) * self.tensor(is_second[:, None])
        states = self._states(inputs, batch.lengths)
        return states, self.hidden(self.tag_view, torch.cat([states, inputs], dim=1))

    def _spelling(self, batch: Batch, languages: Ints) -> Tensor:
        rows, weights = spelling_rows(batch.spelling, languages, len(self.table)), None
        if self.training:
            weights = self._kept(rows.shape, self.dropout_rate / 2)
            weights[:, WHOLE_WORD] *= self._kept((len(rows), 1), _WORD_DROPOUT)
        return self.summed_rows(self.table, rows, weights)

    def _states(self, inputs: Tensor, lengths: Ints) -> Tensor:
        if not (self.in_int8 and self.loaded and self.lstm.layers):
            return self.lstm(inputs, lengths, self.drop)
        if "lstm" not in self.loaded.compiled:
            from ..runtime.int8_lstm import Int8Lstm

            self.loaded.compiled["lstm"] = Int8Lstm(self.lstm.layers, residual=self.lstm.residual)
        return torch.from_numpy(self.loaded.compiled["lstm"](inputs.numpy(), lengths))

    def _kept(self, shape: tuple[int, ...], rate: float) -> Tensor:
        return (torch.rand(shape, device=self.device) >= rate) / (1 - rate)


class Tagger(WordScorer):
    """A bundle's score has two parts.

    The sum of its tag's and its features' scores is learnt from all languages. A vector of its own
    holds what one language does otherwise.
    """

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
            "residual": True,
        },
        recipe=replace(NEURAL_RECIPE, batch_size=32),
        adapting=ADAPTING,
    )

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__(spec)
        self._morphologies: dict[str, Morphology] = {}

    @classmethod
    def survey(cls, sentences: Sequence[Sentence], options: Facts, known: Facts) -> Facts:
        return survey_morphology(sentences, known)

    @classmethod
    def adopt(cls, spec: HeadSpec, weights: Weights) -> tuple[HeadSpec, Weights]:
        """The tagging part of a ``spelling`` parser."""
        if (spec.parser, cls.kind.name) != ("spelling", "tagger"):
            return spec, weights
        own = {name: x for name, x in weights.items() if not name.startswith(_OF_THE_TREE)}
        return replace(spec, parser=cls.kind.name, labels=()), own

    def build(self) -> None:
        super().build()
        if count := self.spec.survey.get("bundle_count"):
            self.bundle_view = nn.Linear(self.tags.in_features, _BUNDLE_WIDTH)
            self.bundle_table = zero_table(count, _BUNDLE_WIDTH)

    def loss(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        _, views = self.encode(batch, vectors, self.some_hidden(self.language_numbers(batch)))
        return self.tag_loss(batch, views)

    def fill(self, batch: Batch, vectors: Tensor | None) -> list[Sentence]:
        _, views = self.encode(batch, vectors, self.language_numbers(batch))
        return self.tagged(batch.sentences, batch, *self.best_bundles(batch, views))

    def tag_loss(self, batch: Batch, views: Tensor) -> Tensor:
        pairs = [self.morphology(s.language).targets(s) for s in batch.sentences]
        tags, bundles = (numpy.concatenate(side) for side in zip(*pairs, strict=True))
        total = self.summed_loss(self.tags(views), tags)
        morphologies, rows_of_each = zip(*self.by_language(batch), strict=True)
        in_order = self.rows_of(views, numpy.concatenate(rows_of_each))
        scores = self._bundle_scores(morphologies, in_order, list(map(len, rows_of_each)))
        for rows, of_bundles in zip(rows_of_each, scores, strict=True):
            total = total + self.summed_loss(of_bundles, bundles[rows])
        return total / (2 * batch.size)

    def best_bundles(self, batch: Batch, views: Tensor) -> tuple[Ints, list[Array]]:
        """Each word's best bundle, and each sentence's scores for all of its language's."""
        best, by_start = numpy.empty(batch.size, dtype=numpy.intp), dict[int, Array]()
        is_first = numpy.bincount(batch.starts, minlength=batch.size)
        for morphology, rows in self.by_language(batch):
            own = self._scorer_of(morphology)(self.rows_of(views, rows)).cpu().numpy()
            if batch.keep:  # The features and lemma are to go with the tag that is kept.
                tags = numpy.array([tag for s in batch.sentences for tag in s.column(UPOS)])
                fits = tags[rows, None] == numpy.array(morphology.tags)
                own = numpy.where(fits | ~fits.any(axis=1, keepdims=True), own, -numpy.inf)
            best[rows] = own.argmax(axis=1)
            firsts = numpy.flatnonzero(is_first[rows])
            by_start.update(zip(rows[firsts].tolist(), numpy.split(own, firsts[1:]), strict=True))
        return best, [by_start[start] for start in batch.starts.tolist()]

    def tagged(
        self, sentences: Sequence[Sentence], batch: Batch, bundles: Ints, scores: Sequence[Array]
    ) -> list[Sentence]:
        """``sentences`` are the batch's, perhaps with more filled in."""
        chosen = bundles.tolist()
        return [
            replace(
                s,
                **self.morphology(s.language).columns(s, chosen[rows]),
                tag_confidence=self.morphology(s.language).tag_confidence(own, bundles[rows]),
            )
            for s, rows, own in zip(sentences, batch.slices(), scores, strict=True)
        ]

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

    def language_numbers(self, batch: Batch) -> Ints:
        return numpy.array([self.morphology(s.language).number for s in batch.sentences])

    def _scorer_of(self, morphology: Morphology) -> Callable[[Tensor], Tensor]:
        """Scores are an affine map of the views, which for fixed weights is found only once."""

        def scores(views: Tensor) -> Tensor:
            return self._bundle_scores([morphology], views, [len(views)])[0]

        if not self.loaded:
            return scores
        if (name := f"{morphology.code} on {self.device}") not in self.loaded.compiled:
            units = torch.eye(self.tags.in_features, device=self.device)
            at_zero = scores(0 * units[:1])
            self.loaded.compiled[name] = partial(torch.addmm, at_zero, mat2=scores(units) - at_zero)
        return self.loaded.compiled[name]

    def _bundle_scores(
        self, morphologies: Sequence[Morphology], views: Tensor, sizes: list[int]
    ) -> list[Tensor]:
        """Each language has so many of the views, one language after another."""
        shared = torch.cat([self.tags(views), self.features(views)], dim=1).float().split(sizes)
        # In bfloat16 each language's shapes would be compiled anew in each batch.
        with torch.autocast(self.device.type, enabled=False):
            scores = [
                own.index_select(1, self.tensor(each.own_parts)) @ self.tensor(each.parts)
                for each, own in zip(morphologies, shared, strict=True)
            ]
            if self.spec.survey.get("bundle_count"):
                wanted = [each.bundle_rows for each in morphologies]
                vectors = self.rows_of(self.bundle_table, numpy.concatenate(wanted))
                queries = self.bundle_view(views.float()).split(sizes)
                pairs = zip(scores, queries, vectors.split(list(map(len, wanted))), strict=True)
                scores = [summed.addmm(query, own.T) for summed, query, own in pairs]
        return scores
