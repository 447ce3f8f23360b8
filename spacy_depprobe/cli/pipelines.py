"""Choosing and opening the pipeline that a command's arguments name."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ..config.registry import PARSERS
from ..system.errors import DepProbeError, logger
from ..weights.languages import shipped_code
from .options import (
    Arguments,
    Command,
    add_running_options,
    given,
)

if TYPE_CHECKING:
    from ..parsing.parser import TextParser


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


def open_parser(args: Arguments, language: str) -> "TextParser":
    from ..model.finding import find_language, find_model
    from ..pipeline.opening import open_pipeline, parser_alone
    from ..pipeline.text_parser import spacy_split, text_parser
    from ..system.device import use_device

    use_device(args.gpu_id)
    overrides = given(args, "encoder", "precision", "max_sentence_words")
    if args.weights and (args.model or args.fast):
        raise DepProbeError(f"Give --weights or --{'fast' if args.fast else 'model'}, not both")
    if args.parser or args.weights:
        name = args.parser or find_model(args.weights).parser
        overrides |= given(args, "weights")
        return text_parser(parser_alone(name, language, overrides))
    if not args.model:
        found = find_language(language, fast=args.fast)
        return text_parser(open_pipeline(found, overrides))
    found = find_model(args.model)
    parser = text_parser(open_pipeline(found, overrides))
    if not args.lang or found.language in (args.lang, shipped_code(args.lang)):
        return parser
    if found.is_complete:
        message = "--lang is not used: %s has its own segmenter, for %r."
        logger.warning(message, args.model, found.language)
        return parser
    return replace(parser, split=spacy_split(args.lang))
