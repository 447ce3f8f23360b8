"""From the arguments of ``train``, ``distill`` and ``check`` to a way of training."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..config.recipes import Recipe
from ..config.settings import MAX_SENTENCE_WORDS, Settings
from ..treebank import Treebank, open_treebank
from .options import Arguments, resolve_model_options

if TYPE_CHECKING:
    from ..training.job import TrainingJob


def training_options(args: Arguments) -> tuple[Settings, Recipe, int]:
    """As :func:`resolve_model_options`, where ``--init-from`` and ``--seed`` have a say too."""
    from ..model.finding import find_model

    if args.init_from:
        args.default_parser = find_model(args.init_from[0], fast=args.fast).parser
    elif args.full or args.fast:
        args.default_parser = "spelling"
    settings, recipe, seed = resolve_model_options(args)
    return settings, recipe, seed if args.seed is None else args.seed


def open_treebanks(args: Arguments) -> list[Treebank]:
    limit = args.max_sentence_words or MAX_SENTENCE_WORDS
    return [open_treebank(path, max_words=limit, partial=True) for path in args.treebanks]


def job_from(args: Arguments, treebanks: Sequence[Treebank]) -> "TrainingJob":
    from ..training.job import plan_job

    settings, recipe, seed = training_options(args)
    return plan_job(
        treebanks,
        settings,
        recipe,
        seed=seed,
        language=args.lang,
        init_from=args.init_from,
        full=args.full,
        fast=args.fast,
    )
