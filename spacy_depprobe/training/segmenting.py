"""What is particular to a segmenter: it learns from running text, perhaps with no encoder."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..encoder.base import BaseEncoder
from ..model import ParsingModel
from ..parsing.splitting import Splitter, with_pieces
from ..scoring.aligned import score_sentences
from ..segment.training_text import training_passages
from ..system.errors import logger
from ..treebank.chunks import chunked
from ..treebank.languages import known_code
from ..treebank.sentence import Sentence
from ..treebank.text import running_text, sentence_at
from .data import TrainingData

_SCORES = ("tokens", "sentences", "words")
#: Each treebank is varied this many times as plain text. It is encoded once, and no more of it
#: than so many characters; that copy is seen as often as the plain ones together.
_COPIES, _ENCODED_CHARACTERS = 3, 400_000
#: The encoder pays if it adds this to the F1 of words, with that of sentences at a small weight.
_WORTH_IT, _SENTENCE_WEIGHT = 0.5, 0.06
#: Where nothing marks a sentence's end, few ends are likelier than not, and sentences run on.
#: Below this F1, their odds are multiplied by a factor if that adds so much to it.
_UNMARKED, _STOP_ODDS, _CLEAR_GAIN = 70, 2.5, 2


def as_passages(
    data: TrainingData, encoder: BaseEncoder, encoded_languages: Collection[str] | None
) -> TrainingData:
    """Each treebank as varied running text. None for the languages has all of them encoded."""
    train = {}
    for name, sentences in data.train.items():
        another, *copies = training_passages(sentences, _COPIES + 1)
        passages = [passage for copy in copies for passage in copy]
        if passages and (encoded_languages is None or passages[0].language in encoded_languages):
            first = next(chunked(another, words=_ENCODED_CHARACTERS, size=len))
            passages += [with_pieces(encoder, passage) for passage in first] * _COPIES
        train[name] = passages
    return replace(data, train=train, dev=[])


def split_again(gold: Sequence[Sentence], splitter: Splitter) -> list[Sentence]:
    """The sentences that a segmenter finds in the raw text of a treebank's."""
    text = running_text(gold)
    numbered = enumerate(next(splitter([text])), start=1)
    return [sentence_at(text, tokens, name=str(number)) for number, tokens in numbered]


def tune_language(model: ParsingModel, language: str, dev: Sequence[Sentence]) -> dict[str, float]:
    """Keep the encoder and bolder sentence ends only if they pay, and return the scores."""
    known = model.head.spec.survey["languages"]
    facts = known[known_code(known, language)]

    def measure(*, use_encoder: bool = True) -> dict[str, float]:
        return score_sentences(dev, split_again(dev, Splitter(model, language, use_encoder)))

    scores = measure(use_encoder=False)
    if facts["encoded"]:
        encoded = measure()
        words, sentences = (encoded[name] - scores[name] for name in ("words", "sentences"))
        facts["encoded"] = words + _SENTENCE_WEIGHT * sentences >= _WORTH_IT
        logger.info(
            "Segmenting %r, the encoder adds %.1f to words and %.1f to sentences: it is %s.",
            *(language, words, sentences, "used" if facts["encoded"] else "left out"),
        )
        scores = encoded if facts["encoded"] else scores
    if scores["sentences"] < _UNMARKED:
        facts["stop_odds"] = _STOP_ODDS
        if (bolder := measure())["sentences"] >= scores["sentences"] + _CLEAR_GAIN:
            scores = bolder
        else:
            del facts["stop_odds"]
    return {name: scores[name] for name in _SCORES}
