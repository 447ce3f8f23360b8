"""The pipeline component, one class for every head: Docs to sentences, and back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from thinc.api import Optimizer

from ..config.settings import AUTO, Settings
from ..heads.batch import Dropout
from ..model import ParsingModel, VectorSource, predict
from ..system.errors import DepProbeError
from ..system.timing import stage
from ..training.fitting import stored_vectors
from ..treebank.sentence import Sentence, Words
from .component_weights import PipeWithWeights, language_of_pipeline
from .extensions import mark_multiword_tokens
from .gold import GoldReader, ReferenceCache
from .noun_chunks import noun_chunks
from .read_doc import DocReader, with_origin
from .scorer import Scores, score_examples
from .segmentation import Segment, segment, space_notes
from .spacy_training import TrainingRun
from .write_doc import Annotated, write_doc

if TYPE_CHECKING:
    from .upstream import Aligner


class DependencyProbe(PipeWithWeights):
    """Sets what its head gives: the tree with its confidences and sentences, or tags and such."""

    def __init__(self, nlp: Language, name: str, settings: Settings) -> None:
        super().__init__(nlp, name, settings)
        if settings.kind.labelled:
            nlp.vocab.get_noun_chunks = noun_chunks  # type: ignore[assignment]
        #: Under `spacy train`, the recipe's callback sets this.
        self.training_run: TrainingRun | None = None
        #: What an earlier component predicted for this one, in their shared pass of the encoder.
        self._predicted_ahead: dict[Words, Sentence] = {}
        self._unencoded: list[Words] = []
        self._references = ReferenceCache()
        self._rng = numpy.random.default_rng(0)

    def predict(self, docs: Iterable[Doc]) -> list[Annotated]:
        docs = list(docs)
        with stage("doc"):
            aligners = self._upstream.aligners(docs) if self._upstream else [None] * len(docs)
            read = list(map(self._read, docs, aligners))
        predicted = iter(self._predict([s for of_doc in read for _, s in of_doc if s]))
        return [[(found, s and next(predicted)) for found, s in of_doc] for of_doc in read]

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[Annotated]) -> None:
        metas = (self.nlp.get_pipe_meta(name) for name in self.nlp.pipe_names)
        leaves_tags = any(meta.factory == "tagger" for meta in metas)  # It fills only empty ones.
        with stage("doc"):
            for doc, annotated in zip(docs, scores, strict=True):
                write_doc(doc, annotated, self.settings.kind.fills)
                if not leaves_tags:
                    mark_multiword_tokens(doc)
                # A component that was borrowed with `source=` meets another vocabulary.
                if self.settings.kind.labelled and doc.vocab is not self.vocab:
                    doc.vocab.get_noun_chunks = noun_chunks  # type: ignore[assignment]
                    doc.noun_chunks_iterator = noun_chunks  # type: ignore[attr-defined]

    def _read(self, doc: Doc, align: "Aligner | None") -> Annotated:
        limit, language = self.settings.max_sentence_words, language_of_pipeline(self.nlp)
        reader, spaces = DocReader(doc) if self.settings.keep else None, space_notes(doc)

        def sentence_of(found: Segment) -> Sentence:
            words = with_origin(doc, found.forms)
            words = align(words, [[token] for token in found.words]) if align else words
            misc = found.notes_of_words(spaces)
            if reader:
                kept = reader.sentence_to_keep(found)
                return replace(kept, words=words, misc=misc, language=language)
            return Sentence(words, misc=misc, language=language)

        segments = reader.segments_to_keep(limit) if reader else segment(doc, max_words=limit)
        return [(found, sentence_of(found) if found.words else None) for found in segments]

    def _predict(self, sentences: list[Sentence]) -> list[Sentence]:
        """The first of the components that share an encoder runs the later ones' heads too."""
        model, words = self.parsing_model, [sentence.words for sentence in sentences]
        is_dev = self.training_run is not None and self.training_run.is_dev(words)
        if self._upstream or is_dev or self.settings.keep:
            source = self._stored(words) if self._upstream or is_dev else None
            return predict([model], sentences, source, keep=self.settings.keep)[0]
        # By their words, so that a component in between may still retokenise or move a boundary.
        ahead, self._predicted_ahead = self._predicted_ahead, {}
        missing, later = [s for s in sentences if s.words not in ahead], self._later_components()
        own, *others = predict([model, *(pipe.parsing_model for pipe in later)], missing)
        for pipe, predicted in zip(later, others, strict=True) if missing else ():
            pipe._predicted_ahead = {sentence.words: sentence for sentence in predicted}
        fresh = iter(own)
        return [ahead.get(sentence.words) or next(fresh) for sentence in sentences]

    def _later_components(self) -> list["DependencyProbe"]:
        pipes = [pipe for _, pipe in self.nlp.pipeline if isinstance(pipe, DependencyProbe)]
        if self not in pipes or not self.parsing_model.layers:
            return []
        return [
            pipe
            for pipe in pipes[pipes.index(self) + 1 :]
            if not (pipe._upstream or pipe.settings.keep)
            and pipe.labels
            and pipe.parsing_model.encoder is self.parsing_model.encoder
        ]

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """With trees to train on, ``auto`` and null start afresh; other weights are continued."""
        validate_get_examples(get_examples, f"{type(self).__name__}.initialize")
        if self._upstream:
            self._upstream.initialize()
        sentences = self._gold.training_set(get_examples())
        seed = (nlp.config.interpolate()["training"]["seed"] if nlp else None) or 0
        self._rng = numpy.random.default_rng([seed, 1])
        weights = self.settings.weights
        if (weights is None and not self._parsing_model) or (sentences and weights in (AUTO, None)):
            self.parsing_model = ParsingModel.create(self._encoder_settings, sentences, seed=seed)
        else:
            model = self.parsing_model
            if sentences:
                model.extend(sentences)
            self.parsing_model = model
        self._unencoded = [sentence.words for sentence in sentences]
        self._predicted_ahead, self.training_run = {}, None

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, f"{type(self).__name__}.update")
        docs = [example.predicted for example in examples]
        aligners = self._upstream.begin_update(docs) if self._upstream else []
        if sentences := self._gold.sentences(examples, aligners):
            source = self._stored([*self._unencoded, *(s.words for s in sentences)])
            if not self._upstream:
                self.parsing_model.measure_layers(self._unencoded, source)
            self._unencoded = []
            dropout = Dropout(drop, self._rng)
            losses[self.name] += self.parsing_model.learn(sentences, source, dropout)
            if sgd:
                self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        (self.training_run or self.parsing_model).finish_update(sgd)
        self._predicted_ahead = {}

    def calibrate(self, examples: Iterable[Example]) -> float:
        """Fit the confidences to held-out examples, and return the loss on them."""
        examples = list(examples)
        aligners = self._upstream.run([e.predicted for e in examples]) if self._upstream else []
        dev = self._gold.sentences(examples, aligners)
        if not dev:
            raise DepProbeError(
                f"The development data has no {self._gold.wanted} to score {self.name} on"
            )
        source = self._stored([sentence.words for sentence in dev])
        self.parsing_model.calibrate(dev, source)
        self._predicted_ahead = {}
        return self.parsing_model.loss(dev, source)

    def score(self, examples: Iterable[Example], **kwargs: object) -> Scores:
        kind, spec = self.settings.kind, self.parsing_model.head.spec
        scores = score_examples(list(examples), kind, keep_subtypes=spec.keep_subtypes)
        if self.training_run and self.training_run.dev_loss is not None:
            # spaCy keeps the highest score.
            scores[f"{kind.name}_fit"] = 1 / (1 + self.training_run.dev_loss)
        return scores

    @property
    def _gold(self) -> GoldReader:
        language = language_of_pipeline(self.nlp)
        return GoldReader(self.name, self.settings, language, self._references)

    def _stored(self, sentences: Sequence[Words]) -> VectorSource:
        return self._upstream or stored_vectors(self.parsing_model, sentences, self._store)
