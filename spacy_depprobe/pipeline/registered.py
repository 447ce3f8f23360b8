"""Functions that training configs name. Entry points load this, so it must stay light."""

import random
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy
from spacy.language import DEFAULT_CONFIG, Language
from spacy.training import Example
from spacy.util import registry

from ..config.recipes import Recipe, batches_per_epoch, epoch_batches
from ..config.registry import SEGMENTER
from ..config.settings import AUTO, MAX_SENTENCE_WORDS, Settings


@registry.readers("spacy-depprobe.Corpus.v1")
def create_corpus(path: str | Path | None) -> Callable[[Language], Iterable[Example]]:
    """Gold words and sentences from a ``.conllu`` or ``.spacy`` file."""
    from .corpus import Corpus

    return Corpus(path)


@registry.batchers("spacy-depprobe.batch_by_sentences.v1")
def create_batcher(
    size: int, min_batches: int = 1
) -> Callable[[Iterable[Any]], Iterator[list[Any]]]:
    started = False

    def batcher(examples: Iterable[Any]) -> Iterator[list[Any]]:
        nonlocal started
        rng = numpy.random.default_rng(random.getrandbits(32))
        for batch in epoch_batches(
            list(examples), batch_size=size, min_batches=min_batches, rng=rng
        ):
            if not started:
                # spaCy evaluates at step 0 and every n steps on. With one step more at the
                # start, those evaluations fall at the ends of epochs.
                started = True
                yield batch
            yield batch

    return batcher


@cache
def _count_examples(path: str | Path | None, changed: int) -> int:
    from .corpus import count_examples

    return count_examples(path)


@registry.misc("spacy-depprobe.epochs.v1")
def steps_in_epochs(
    count: int, path: str | Path | None, batch_size: int, min_batches: int = 1
) -> int:
    """spaCy counts in steps, and the recipes in epochs."""
    changed = Path(path).stat().st_mtime_ns if path and Path(path).exists() else 0
    sentences = max(1, _count_examples(path, changed))
    return count * batches_per_epoch(sentences, batch_size=batch_size, min_batches=min_batches)


@registry.callbacks("spacy-depprobe.recipe.v1")
def create_recipe(schedule: str, steps: int) -> Callable[[Language, dict[str, int]], None]:
    """Has the package's components follow a schedule, and calibrates them before each save."""
    from .component import DependencyProbe
    from .spacy_training import TrainingRun

    Recipe(schedule=schedule)

    def before_update(nlp: Language, progress: dict[str, int]) -> None:
        for name, pipe in nlp.pipeline:
            if not isinstance(pipe, DependencyProbe):
                continue
            is_new = progress["step"] == 0 or pipe.training_run is None
            if is_new and name not in nlp.config["training"]["frozen_components"]:
                pipe.training_run = TrainingRun(nlp, pipe, schedule, steps)
            if pipe.training_run:
                pipe.training_run.progress = progress

    return before_update


@registry.callbacks("spacy-depprobe.complete.v1")
def create_complete_language() -> Callable[[Language], Language]:
    """For ``after_creation``, in a pipeline whose tokenizer is the segmenter."""
    from .language import as_complete

    return as_complete


def _language_tokenizer(nlp: Language) -> Any:
    block = DEFAULT_CONFIG.merge(nlp.default_config)["nlp"]["tokenizer"]
    return registry.resolve({"tokenizer": block})["tokenizer"](nlp)


@registry.tokenizers("spacy-depprobe.LanguageTokenizer.v1")
def create_language_tokenizer() -> Callable[[Language], Any]:
    """spaCy's own tokenizer for whichever language ``--nlp.lang`` gives."""
    return _language_tokenizer


@registry.tokenizers(SEGMENTER)
def create_segmenter(
    language: str | None = None,
    weights: str | None = AUTO,
    use_encoder: bool = True,
    encoder: str | None = None,
    revision: str | None = None,
    precision: str = "float32",
    max_sentence_words: int = MAX_SENTENCE_WORDS,
    embed_encoder: bool = False,
) -> Callable[[Language], Any]:
    """The trained segmenter. ``language`` is UD's code, where it is not ``nlp.lang``."""
    from .tokenizer import SegmentingTokenizer

    settings = Settings(
        parser="segmenter",
        weights=weights,
        encoder=encoder if use_encoder else None,
        revision=revision if use_encoder else None,
        precision=precision,
        max_sentence_words=max_sentence_words,
        embed_encoder=embed_encoder,
    )
    return partial(
        SegmentingTokenizer, settings=settings, language=language, use_encoder=use_encoder
    )
