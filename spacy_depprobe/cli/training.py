"""``train``, ``config`` and ``info``."""

from argparse import ArgumentTypeError
from dataclasses import asdict, replace
from pathlib import Path

from ..analysis.measurements import Estimate
from ..config.files import names_segmenter
from ..config.registry import COMPONENTS
from ..config.settings import AUTO
from ..report.tables import Table
from ..system.errors import DepProbeError, logger
from ..system.protection import protect_inputs
from .learners import job_from, open_treebanks, training_options
from .options import (
    Arguments,
    Commands,
    add_command,
    add_json_option,
    add_model_options,
    fold_count,
)
from .output import print_json, print_tables


def train(args: Arguments) -> None:
    """Train a parser on one or more treebanks, and save a spaCy pipeline."""
    from ..pipeline.training import train_pipeline
    from ..system.device import use_device

    protect_inputs(args.output, [args.config])
    use_device(args.gpu_id)
    if args.parser == AUTO:
        args = _with_best_parser(args)
    settings, recipe, seed = training_options(args)
    model = train_pipeline(
        args.treebanks,
        args.output,
        replace(settings, embed_encoder=settings.embed_encoder or args.embed_encoder),
        recipe,
        seed=seed,
        language=args.lang,
        init_from=args.init_from,
        max_sentences=args.max_sentences,
        full=args.full or bool(args.config and names_segmenter(Path(args.config))),
        fast=args.fast,
        folds=args.folds,
        emphasis=dict(args.emphasis),
    )
    logger.info("Saved the pipeline to %s.", args.output)
    scores = model.about["dev_scores"]
    if args.json:
        print_json(scores)
        return
    shown = [
        [name, Estimate.of(scores, name) if args.folds else scores[name]]
        for name in scores
        if not name.endswith(("_low", "_high"))
        and (settings.kind.labelled or name not in ("las", "rel_acc"))
    ]
    heading = f"score over {args.folds} folds [95% interval]" if args.folds else "dev score"
    tables = [Table(["metric", heading], shown, decimals=2)]
    if model.head.spec.mix and model.layers:
        mix = model.head.mix_weights()
        rows = [[layer, *(shares[layer] for shares in mix.values())] for layer in model.layers]
        tables.append(Table(["layer", *mix], rows, "The learned mix", decimals=3))
    print_tables(tables)


def _with_best_parser(args: Arguments) -> Arguments:
    """The arguments with the flags that ``--parser auto`` chooses."""
    from ..pipeline.training import check_output
    from ..training.choosing import Choice, choose_parser
    from ..training.job import plan_job

    if args.config:
        raise DepProbeError("Give --parser auto or --config, which names a parser, not both")
    treebanks = open_treebanks(args)
    asked = plan_job(
        treebanks, language=args.lang, init_from=args.init_from, full=args.full, fast=args.fast
    )
    check_output(args.output, asked, args.treebanks)

    def with_choice(choice: Choice) -> Arguments:
        flags = choice._asdict() | {"full": args.full or choice.full, "lang": asked.language}
        return Arguments(**vars(args) | flags)

    data = asked.read(
        max_sentences=args.max_sentences, hold_out=False, emphasis=dict(args.emphasis)
    )
    return with_choice(choose_parser(asked, data, lambda c: job_from(with_choice(c), treebanks)))


def _factor(text: str) -> tuple[str, float]:
    name, _, factor = text.rpartition("=")
    try:
        return Path(name).name, float(factor)
    except ValueError:
        raise ArgumentTypeError(f"expected a name and a number, as in a=2, not {text!r}") from None


def config(args: Arguments) -> None:
    """Print a training config, for `spacy train` or for --config."""
    from ..config.files import named_config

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
