"""Training a segmenter, and finding for which languages the encoder pays."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from ..config.recipes import Recipe
from ..config.settings import Settings
from ..encoder.base import BaseEncoder
from ..encoder.opening import make_encoder
from ..model import ParsingModel
from ..model.splitting import Splitter, with_pieces
from ..scoring.aligned import score_sentences
from ..segment.passage import Passage
from ..segment.training_text import training_passages
from ..system.errors import logger
from ..treebank.chunks import chunked
from ..treebank.languages import GENERAL
from ..treebank.sentence import Sentence
from ..treebank.text import running_text, sentence_at
from .loop import TrainingData, train

SEGMENT_SCORES = ("tokens", "sentences", "words")
#: Each treebank is varied this many times as plain text. It is encoded once, and no more of it
#: than so many characters; that copy is seen as often as the plain ones together.
_COPIES, _ENCODED_CHARACTERS = 3, 300_000
#: The encoder pays if it adds this to the F1 of words, with that of sentences at a small weight.
_WORTH_IT, _SENTENCE_WEIGHT = 0.7, 0.06


def _passages(sentences: Sequence[Sentence], encoder: BaseEncoder | None) -> list[Passage]:
    # The variations take no seed, so that every run finds the same text in the feature store.
    plain = [
        p for copy in range(1, _COPIES + 1) for p in training_passages(sentences, Random(copy))
    ]
    if encoder is None:
        return plain
    some = next(
        chunked(training_passages(sentences, Random(0)), words=_ENCODED_CHARACTERS, size=len)
    )
    return plain + [with_pieces(encoder, passage) for passage in some] * _COPIES


def split_again(gold: Sequence[Sentence], splitter: Splitter) -> list[Sentence]:
    """The sentences that a segmenter finds in the raw text of a treebank's."""
    text = running_text(gold)
    numbered = enumerate(splitter(text), start=1)
    return [sentence_at(text, tokens, name=str(number)) for number, tokens in numbered]


def _choose(model: ParsingModel, language: str, dev: Sequence[Sentence]) -> dict[str, float]:
    """Keep the encoder for a language only where it pays, and return the scores that follow."""
    head: Any = model.head
    facts = head.facts(language)
    scores = score_sentences(dev, split_again(dev, Splitter(model, language, use_encoder=False)))
    if facts["encoded"]:
        encoded = score_sentences(dev, split_again(dev, Splitter(model, language)))
        words, sentences = (encoded[name] - scores[name] for name in ("words", "sentences"))
        facts["encoded"] = words + _SENTENCE_WEIGHT * sentences >= _WORTH_IT
        logger.info(
            "Segmenting %r, the encoder adds %.1f to words and %.1f to sentences: it is %s.",
            *(language, words, sentences, "used" if facts["encoded"] else "left out"),
        )
        scores = encoded if facts["encoded"] else scores
    return {name: scores[name] for name in SEGMENT_SCORES}


def train_segmenter(
    data: TrainingData,
    settings: Settings,
    recipe: Recipe | None = None,
    *,
    seed: int,
    start: ParsingModel | None = None,
    store: Any = None,
    plain: Collection[str] = (),
) -> ParsingModel:
    """A new segmenter, or ``start`` continued.

    ``layers = []`` leaves the encoder out, and ``plain`` names treebanks not to try it on.
    """
    encoder = start.encoder if start else make_encoder(settings)
    reads = settings.layers != () and (start is None or bool(start.layers))
    if not start and reads and (encoder.reads_files or not encoder.depth):
        settings, reads = replace(settings, layers=()), False
    passages: Mapping[str, Any] = {
        name: _passages(sentences, encoder if reads and name not in plain else None)
        for name, sentences in data.train.items()
    }
    course = TrainingData(passages, [])
    model = start or ParsingModel.create(settings, course.sentences, seed=seed, encoder=encoder)
    if start:
        model.extend(course.sentences)
    recipe = recipe or model.head.kind.recipe
    train(
        model, course, model.head.kind.adapted(recipe) if start else recipe, seed=seed, store=store
    )
    dev: dict[str, list[Sentence]] = {}
    for sentence in data.dev:
        dev.setdefault(sentence.language or GENERAL, []).append(sentence)
    scores = {language: _choose(model, language, own) for language, own in dev.items()}
    model.about["treebanks"] = {name: len(own) for name, own in data.train.items()}
    model.about["dev_scores"] = next(iter(scores.values())) if len(scores) == 1 else scores
    return model
