"""From a command's model options to a way of training, and ``--parser auto``'s choice of one."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..analysis.measurements import Estimate
from ..config.recipes import Recipe
from ..config.settings import AUTO, MAX_SENTENCE_WORDS, Settings
from ..report.tables import format_cell
from ..system.errors import DepProbeError, logger
from ..treebank import Treebank, open_treebank
from ..treebank.languages import GENERAL
from ..weights import shipped_names
from ..weights.languages import shipped_code
from .options import Arguments, resolve_model_options

if TYPE_CHECKING:
    from ..training import Learner, TrainingData

#: With fewer, a BiLSTM that starts from nothing is slow to train and behind the probe.
_FEWEST_WORDS_FOR_A_NETWORK = 5000


def training_options(args: Arguments) -> tuple[Settings, Recipe, int]:
    """As :func:`resolve_model_options`, where ``--init-from`` and ``--seed`` have a say too."""
    from ..model.finding import find_model

    if args.init_from not in (None, AUTO) and not args.parser:
        args.default_parser = find_model(args.init_from, fast=args.fast).parser
    settings, recipe, seed = resolve_model_options(args)
    seed = seed if args.seed is None else args.seed
    if seed < 0:
        raise DepProbeError(f"The seed must not be negative, as {seed} is")
    return settings, recipe, seed


def open_treebanks(args: Arguments) -> list[Treebank]:
    limit = args.max_sentence_words or MAX_SENTENCE_WORDS
    return [open_treebank(path, max_words=limit, partial=True) for path in args.treebanks]


def read_all(args: Arguments, treebanks: Sequence[Treebank]) -> tuple["TrainingData", str]:
    """The train and dev sentences together, and their language."""
    from ..model.finding import find_model
    from ..training import TrainingData
    from ..training.all_heads import language_of_treebanks

    start = find_model(args.init_from) if args.init_from else None
    language = args.lang or language_of_treebanks(treebanks, start)
    language = shipped_code(language) or language
    data = TrainingData.from_treebanks(
        treebanks,
        languages=[language] * len(treebanks),
        max_sentences=args.max_sentences,
        hold_out=False,
    )
    return data, language


def learner_from(args: Arguments, language: str) -> "Learner":
    from ..model.finding import find_model
    from ..training.all_heads import fast_settings, learner_for

    settings, recipe, seed = training_options(args)
    name = args.init_from or (settings.weights if settings.weights != AUTO else None)
    start = find_model(name, fast=args.fast) if name else None
    settings = fast_settings(settings) if args.fast else settings
    return learner_for(settings, recipe, start, language=language, seed=seed)


def starting_points(language: str, words: int) -> Iterator[tuple[str, str | None]]:
    """Parsers worth trying, each with what ``--init-from`` would name."""
    yield "arcprobe", None
    if words >= _FEWEST_WORDS_FOR_A_NETWORK:
        yield "spelling", None
    for name in ("arcprobe-multilingual", f"arcprobe-{language}"):
        if name in shipped_names():
            yield "arcprobe", name
    yield "spelling", shipped_code(language) or GENERAL


def with_best_parser(args: Arguments) -> Arguments:
    """The arguments with the --parser and --init-from that score best on held-out sentences."""
    from ..model.finding import find_model
    from ..training.checkpoints import Checkpoints
    from ..training.fitting import prepare
    from ..training.folds import compare

    if args.config:
        raise DepProbeError("Give --parser auto or --config, which names a parser, not both")
    data, language = read_all(args, open_treebanks(args))
    points = list(starting_points(language, sum(map(len, data.sentences))))
    if args.init_from not in (None, AUTO):
        points.append((find_model(args.init_from, fast=args.fast).parser, args.init_from))
    tried, learners, refusals = [], [], []
    for parser, start in dict.fromkeys(points):
        own = Arguments(**{**vars(args), "parser": parser, "init_from": start})
        try:
            learner = learner_from(own, language)
            prepare(learner, data)
        except DepProbeError as error:
            if start and start == args.init_from:
                raise
            refusals.append((_flags(own), error))
        else:
            tried.append(own)
            learners.append(learner)
    if not tried:
        raise refusals[0][1]
    for flags, _ in refusals:
        logger.info("Not trying %s: it does not go with the other options.", flags)
    with Checkpoints() as checkpoints:
        scores = compare(learners, data, checkpoints)
    metric = "las" if "las" in scores[0] else "uas"
    ranked = sorted(zip(scores, tried, strict=True), key=lambda each: -each[0][metric])
    for score, own in ranked:
        shown = format_cell(Estimate.of(score, metric), 1)
        logger.info("Held-out %s %s: %s", metric.upper(), shown, _flags(own))
    logger.info("Chose %s.", _flags(ranked[0][1]))
    return ranked[0][1]


def _flags(args: Arguments) -> str:
    return f"--parser {args.parser}" + f" --init-from {args.init_from}" * bool(args.init_from)
