"""Choosing, loading and running the pipeline that a command's arguments name."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from ..config.registry import PARSERS
from ..system.errors import DepProbeError, logger
from ..treebank import Sentence
from ..treebank.writer import as_conllu
from ..weights.languages import language_of_file, shipped_code
from .options import (
    Arguments,
    Command,
    add_running_options,
    given,
    text_options,
)

if TYPE_CHECKING:
    from spacy.language import Language

    from ..pipeline.text import TextOptions


def add_pipeline_options(command: Command, default: str = "the whole pipeline") -> None:
    choice = command.add_mutually_exclusive_group()
    choice.add_argument("-m", "--model", metavar="MODEL_DIR", help="a trained pipeline")
    choice.add_argument(
        "--parser",
        choices=PARSERS,
        metavar="NAME",
        help=f"a shipped parser alone, after spaCy's tokenizer (default: {default})",
    )
    choice.add_argument(
        "--fast", action="store_true", help="the pipeline for --lang that runs no transformer layer"
    )
    command.add_argument(
        "--weights", metavar="NAME", help="which shipped weights (default: the best for --lang)"
    )
    command.add_argument(
        "--encoder", metavar="NAME", help="where the model's encoder is now, or vectors:FOLDER"
    )
    add_running_options(command)


def language_of_input(args: Arguments) -> str:
    return args.lang or language_of_file(args.input) or "en"


def load_pipeline_for(args: Arguments) -> "Language":
    from ..pipeline.building import load_pipeline, shipped_pipeline
    from ..pipeline.shipped import load_shipped
    from ..system.device import use_device

    use_device(args.gpu_id)
    overrides = given(args, "encoder", "precision", "max_sentence_words")
    if args.weights and (args.model or args.fast):
        raise DepProbeError(f"Give --weights or --{'fast' if args.fast else 'model'}, not both")
    if args.model:
        return load_pipeline(args.model, overrides)
    language = language_of_input(args)
    if args.parser or args.weights:
        return shipped_pipeline(
            args.parser or "depprobe", language, overrides | given(args, "weights")
        )
    return load_shipped(language, fast=args.fast, overrides=overrides)


def tokenizer_for(args: Arguments, nlp: "Language") -> Callable[[], "Language"]:
    """--lang replaces a saved pipeline's tokenizer, unless that was trained with it."""
    from ..pipeline.building import blank_pipeline
    from ..pipeline.tokenizer import SegmentingTokenizer

    own = nlp.tokenizer.language if isinstance(nlp.tokenizer, SegmentingTokenizer) else None
    if args.model and args.lang and own not in (None, args.lang, shipped_code(args.lang)):
        logger.warning("--lang is not used: %s has its own segmenter, for %r.", args.model, own)
    is_kept = not (args.model and args.lang) or own is not None
    return cache(lambda: nlp if is_kept else blank_pipeline(args.lang))


def reading_options(args: Arguments, nlp: "Language") -> "TextOptions":
    from ..pipeline.building import find_component

    if args.raw and args.keep:
        raise DepProbeError("Give --keep or --raw, which drops the file's annotation, not both")
    options = text_options(args, find_component(nlp).settings.max_sentence_words)
    return replace(options, raw=args.raw)


def parse_stream(
    args: Arguments, nlp: "Language", sentences: Iterable[Sentence]
) -> Iterator[tuple[Sentence, str]]:
    """Each sentence, with its parse as CoNLL-U."""
    from ..pipeline.parsing import parse_sentences

    for sentence, parsed in parse_sentences(nlp, sentences, tags=args.tag, keep=args.keep):
        yield sentence, as_conllu(parsed, confidence=args.confidence)
