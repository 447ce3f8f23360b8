"""The trained segmenter as a spaCy tokenizer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from pathlib import Path
from typing import Any, Self

import numpy
from spacy.attrs import SENT_START
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch
from spacy.vocab import Vocab

from ..config.settings import AUTO, Settings
from ..model import ParsingModel, load_weights, model_from_bytes, model_to_bytes
from ..model.splitting import Splitter
from ..system.errors import DepProbeError
from ..system.files import atomic_file
from ..system.locking import Lock
from ..system.timing import stage
from ..treebank.text import Token
from ..weights import find_weights, is_shipped
from .extensions import FUSED, JOINED, key, register_words

_LOADING = Lock()


class SegmentingTokenizer:
    """Sets tokens and sentence starts. Whitespace beyond one space, and direction marks, are
    tokens of their own, so that ``doc.text`` is the input.
    """

    def __init__(
        self, nlp: Language, settings: Settings, *, language: str | None, use_encoder: bool
    ) -> None:
        self.vocab, self.settings, self.use_encoder = nlp.vocab, settings, use_encoder
        #: UD's code, for which spaCy may have no class.
        self.language: str = language or nlp.lang or "xx"
        self._model: ParsingModel | None = None
        register_words()
        # spaCy tokenises one text at a time, which for short ones takes ten times as long.
        vars(nlp)["pipe"] = partial(_pipe_in_batches, nlp)

    @property
    def model(self) -> ParsingModel:
        """The ``weights`` setting is read when first needed."""
        with _LOADING:
            if self._model is None:
                weights = self.settings.weights or AUTO
                path = find_weights(weights, parser="segmenter", language=self.language)
                language = self.language if is_shipped(path) else None
                self._model = load_weights(path, self.settings, language=language)
        return self._model

    @model.setter
    def model(self, model: ParsingModel) -> None:
        self._model = model

    @property
    def splitter(self) -> Splitter:
        limit = self.settings.max_sentence_words
        return Splitter(self.model, self.language, self.use_encoder, limit)

    def __call__(self, text: str) -> Doc:
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(texts, batch_size):
            for text, sentences in zip(batch, self.splitter.each(batch), strict=True):
                with stage("doc"):
                    doc = _doc(self.vocab, text, sentences)
                yield doc

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Any]] | None = None,
        *,
        nlp: Language | None = None,
        train: str | None = None,
        dev: str | None = None,
        **of_the_language: Any,
    ) -> None:
        """Given CoNLL-U files, train on them: spaCy's examples have lost their multiword tokens.

        ``auto`` and null start afresh; other weights are continued.
        """
        if not train:
            return
        from ..training import Learner, TrainingData, fit
        from ..treebank import read_conllu

        def read(path: str | None) -> list[Any]:
            if path and (Path(path).suffix == ".spacy" or Path(path).is_dir()):
                raise DepProbeError(f"The segmenter learns from a CoNLL-U file, not from {path}")
            return [replace(s, language=self.language) for s in (read_conllu(path) if path else ())]

        seed = (nlp.config.interpolate()["training"]["seed"] if nlp else None) or 0
        settings = self.settings if self.use_encoder else replace(self.settings, layers=())
        learner = Learner(settings, settings.kind.recipe, seed)
        if settings.weights not in (AUTO, None):
            recipe = settings.kind.adapted(learner.recipe)
            learner = Learner(settings, recipe, seed, earlier=lambda: self.model)
        self.model = fit(learner, TrainingData({Path(train).stem: read(train)}, read(dev)))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        head: Any = self.model.head
        embed = self.settings.embed_encoder and head.facts(self.language)["encoded"]
        return model_to_bytes(self.model, embed_encoder=embed)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self.model = model_from_bytes(bytes_data, self.settings, source="the saved tokenizer")
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        with atomic_file(path) as file:
            file.write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.model = model_from_bytes(Path(path).read_bytes(), self.settings, source=path)
        return self


def _pipe_in_batches(nlp: Language, texts: Iterable[Any], **options: Any) -> Iterator[Any]:
    """``Language.pipe``, with the texts of each batch tokenised together."""
    tokenizer: Any = nlp.tokenizer
    size = options.get("batch_size") or nlp.batch_size

    def tokenised(batch: list[Any]) -> Iterator[Any]:
        pairs = batch if options.get("as_tuples") else [(each, None) for each in batch]
        is_text = [isinstance(x, str) and len(x) <= nlp.max_length for x, _ in pairs]
        docs = tokenizer.pipe((text for text, _ in compress(pairs, is_text)), size)
        for (given, context), own in zip(pairs, is_text, strict=True):
            doc = next(docs) if own else given
            yield (doc, context) if options.get("as_tuples") else doc

    if isinstance(tokenizer, SegmentingTokenizer) and options.get("n_process", 1) == 1:
        texts = chain.from_iterable(map(tokenised, minibatch(texts, size)))
    return type(nlp).pipe(nlp, texts, **options)


def _doc(vocab: Vocab, text: str, sentences: Sequence[list[Token]]) -> Doc:
    words, spaces, starts = list[str](), list[bool](), [0]
    notes: dict[Any, Any] = {}
    done = 0

    def add_gap(gap: str) -> None:
        if words and gap[0] == " ":
            spaces[-1], gap = True, gap[1:]
        if gap:
            words.append(gap)
            spaces.append(False)

    for number, sentence in enumerate(sentences):
        is_first = number > 0
        for start, end, parts in sentence:
            if start > done:
                add_gap(text[done:start])
            if is_first:
                starts.append(len(words))
            is_first, done = False, end
            if parts:
                words += _pieces(text[start:done], parts, start, notes)
                spaces += [False] * (len(words) - len(spaces))
            else:
                words.append(text[start:done])
                spaces.append(False)
    if done < len(text):
        add_gap(text[done:])
    doc = Doc(vocab, words=words, spaces=spaces, user_data=notes)
    if words:
        flags = numpy.full(len(words), -1)
        flags[starts] = 1
        doc.from_array([SENT_START], flags.view(numpy.uint64))
    return doc


def _pieces(form: str, words: tuple[str, ...], start: int, notes: dict[Any, Any]) -> list[str]:
    """A multiword token's words if they spell it, or else the token with a note of them."""
    if "".join(words) != form:
        notes[key(FUSED, start)] = {"text": form, "words": list(words)}
        return [form]
    for word in words[:-1]:
        start += len(word)
        notes[key(JOINED, start)] = True
    return list(words)
