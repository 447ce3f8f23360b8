"""``train``, ``config`` and ``info``."""

from argparse import ArgumentTypeError
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..analysis.measurements import Estimate
from ..config.files import names_segmenter
from ..config.registry import COMPONENTS
from ..config.settings import AUTO
from ..report.tables import Table
from ..system.errors import DepProbeError, logger
from ..system.outputs import protect_inputs
from .options import (
    Arguments,
    Commands,
    add_command,
    add_json_option,
    add_model_options,
    fold_count,
    resolve_model_options,
)
from .output import print_json, print_tables

if TYPE_CHECKING:
    from ..training.job import TrainingJob

#: What the options of ``train`` are for a command that trains, and lacks them.
_UNSET = {"full": False, "fast": False, "embed_encoder": False, "folds": None, "emphasis": ()}


def job_from(args: Arguments, **changes: object) -> "TrainingJob":
    """What ``train``, ``distill`` or ``check`` is to train, with ``changes`` to its arguments."""
    from ..model.finding import find_model
    from ..training.job import plan_job

    args = Arguments(**_UNSET | vars(args) | changes)
    if args.init_from:
        args.default_parser = find_model(args.init_from[0], fast=args.fast).parser
    elif args.full or args.fast:
        args.default_parser = "spelling"
    settings, recipe, seed = resolve_model_options(args)
    job = plan_job(
        args.treebanks,
        replace(settings, embed_encoder=settings.embed_encoder or args.embed_encoder),
        recipe,
        seed=seed if args.seed is None else args.seed,
        language=args.lang,
        init_from=args.init_from,
        full=args.full or bool(args.config and names_segmenter(Path(args.config))),
        fast=args.fast,
    )
    emphasis = dict(args.emphasis)
    return replace(job, max_sentences=args.max_sentences, folds=args.folds, emphasis=emphasis)


def train(args: Arguments) -> None:
    """Train a parser on one or more treebanks, and save a spaCy pipeline."""
    from ..pipeline.training import train_and_save
    from ..system.device import use_device

    protect_inputs(args.output, [args.config])
    use_device(args.gpu_id)
    job = _best_job(args) if args.parser == AUTO else job_from(args)
    model = train_and_save(job, args.output)
    logger.info("Saved the pipeline to %s.", args.output)
    scores = model.about["dev_scores"]
    if args.json:
        print_json(scores)
        return
    shown = [
        [name, Estimate.of(scores, name) if args.folds else scores[name]]
        for name in scores
        if not name.endswith(("_low", "_high"))
        and (model.head.kind.labelled or name not in ("las", "rel_acc"))
    ]
    heading = f"score over {args.folds} folds [95% interval]" if args.folds else "dev score"
    tables = [Table(["metric", heading], shown, decimals=2)]
    if model.head.spec.mix and model.layers:
        mix = model.head.mix_weights()
        rows = [[layer, *(shares[layer] for shares in mix.values())] for layer in model.layers]
        tables.append(Table(["layer", *mix], rows, "The learned mix", decimals=3))
    print_tables(tables)


def _best_job(args: Arguments) -> "TrainingJob":
    from ..pipeline.training import check_output
    from ..training.choosing import Choice, choose_parser

    if args.config:
        raise DepProbeError("Give --parser auto or --config, which names a parser, not both")
    asked = job_from(args, parser=None, set=[], rank=None)  # These may be another parser's.
    check_output(args.output, asked)

    def job_for(choice: Choice) -> "TrainingJob":
        flags = choice._asdict() | {"full": args.full or choice.full}
        return job_from(args, lang=asked.language, **flags)

    return choose_parser(asked, job_for)


def _factor(text: str) -> tuple[str, float]:
    name, _, factor = text.rpartition("=")
    try:
        return Path(name).name, float(factor)
    except ValueError:
        raise ArgumentTypeError(f"expected a name and a number, as in a=2, not {text!r}") from None


def config(args: Arguments) -> None:
    """Print a training config, for `spacy train` or for --config."""
    from ..pipeline.configs import named_config

    print(named_config(args.name), end="")


def info(args: Arguments) -> None:
    """Describe saved or shipped weights as JSON: encoder, layers, mix, data and licence."""
    from ..config.settings import Settings
    from ..model import load_weights
    from ..model.finding import find_model

    found = find_model(args.weights)
    model = load_weights(found.file(found.parser), Settings(parser=found.parser))
    print_json(
        {
            **{name: value for name, value in asdict(model.head.spec).items() if name != "survey"},
            "parameters": model.head.count_parameters(),
            "layer_shares": model.head.mix_weights(),
            "encoder": model.record and asdict(model.record),
            **model.about,
        }
    )


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "train", train)
    add = command.add_argument
    add("treebanks", nargs="+", metavar="TREEBANK", help="a folder of CoNLL-U files, or one file")
    add("-o", "--output", required=True, metavar="MODEL_DIR")
    add("--seed", type=int, metavar="N", help="default: 41")
    add("--lang", metavar="CODE", help="the pipeline's language (default: from the file names)")
    add("--full", action="store_true", help="train a segmenter, tags, features and lemmas too")
    add("--fast", action="store_true", help="as --full, with no transformer layer")
    add(
        "--init-from",
        action="append",
        default=[],
        metavar="WEIGHTS",
        help="continue from a language's pipeline, shipped weights or a saved pipeline; if "
        "repeated, each head continues from the first that has it",
    )
    add(
        "--emphasis",
        type=_factor,
        action="append",
        default=[],
        metavar="TREEBANK=X",
        help="multiply a treebank's share of training; may be repeated",
    )
    add("--embed-encoder", action="store_true", help="save the encoder too, for offline use")
    add(
        "--folds",
        type=fold_count,
        metavar="K",
        help="score by cross-validation, with an interval, then train on every sentence",
    )
    add_model_options(command, auto=True)
    add_json_option(command)

    command = add_command(commands, "config", config)
    names = [*COMPONENTS, "depprobe_shared", "depprobe_paper", "full"]
    command.add_argument("name", metavar="NAME", help=", ".join(names))

    command = add_command(commands, "info", info)
    command.add_argument("weights", metavar="WEIGHTS", help="a saved pipeline or a shipped name")
