"""``rank``, ``layers``, ``encoders``, ``transfer`` and ``schemes``."""

from typing import TYPE_CHECKING

from ..system.errors import DepProbeError, logger
from ..treebank.reader import language_of
from .options import (
    Arguments,
    Command,
    Commands,
    JoinLists,
    add_command,
    add_model_options,
    add_result_options,
    add_text_options,
    given,
    numbers,
    resolve_model_options,
    text_options,
)
from .output import print_json, print_result

if TYPE_CHECKING:
    from ..studies import Plan


def _plan(args: Arguments) -> "Plan":
    settings, recipe, seed = resolve_model_options(args)
    from ..studies import Plan

    return Plan(
        settings=settings,
        recipe=recipe,
        seeds=args.seeds or [seed],
        max_sentences=args.max_sentences,
        gpu_id=args.gpu_id,
        scheduler=args.scheduler,
        command=args.command_line,
    )


def rank(args: Arguments) -> None:
    """Rank source treebanks for a target, with gold trees or with none."""
    plan = _plan(args)
    from ..studies import rank_sources

    result = rank_sources(
        args.target,
        args.sources,
        args.output,
        plan,
        language=args.lang or language_of(args.target) or "xx",
        text=text_options(args),
        exclude=args.exclude,
        save_joint=args.save_joint,
    )
    if args.json:
        print_json(result["ranking"])
    else:
        print_result(result, as_json=False)
    if result["method"] == "agreement" and not args.save_joint:
        logger.info(
            "The model trained on all sources together usually parses better than any one of "
            "them: add --save-joint MODEL_DIR to keep it. It will not be trained again."
        )


def layers(args: Arguments) -> None:
    """Score every layer of an encoder, from one pass, and name the layers to use.

    Repeat --encoder to compare several, or --revision to follow one through its training.
    """
    from ..studies import sweep_layers

    repeated = given(args, "encoders", "revisions")
    several = repeated if any(values[1:] for values in repeated.values()) else {}
    result = sweep_layers(
        args.treebanks, args.output, _plan(args), controls=args.controls, **several
    )
    print_result(result, as_json=args.json)


def encoders(args: Arguments) -> None:
    """Rank encoders for a language, each at its own best layers, with its cost."""
    from ..studies import rank_encoders

    result = rank_encoders(args.treebank, args.names, args.output, _plan(args))
    print_result(result, as_json=args.json)


def transfer(args: Arguments) -> None:
    """Train on every treebank under ROOT, and test each on all."""
    from ..studies import transfer as run_transfer

    result = run_transfer(
        args.root,
        args.output,
        _plan(args),
        sources=args.only,
        models=args.models,
        save_predictions=args.save_predictions,
        leave_one_out=args.leave_one_out,
    )
    print_result(result, as_json=args.json)


def schemes(args: Arguments) -> None:
    """Probe the same sentences under two annotation schemes, such as UD and SUD."""
    if len(args.treebanks) % 2:
        raise DepProbeError("Give the treebanks in pairs: A B [A B ...]")
    from ..studies import compare_schemes

    if args.mix is None and not args.config:
        args.mix = True
    pairs = list(zip(args.treebanks[::2], args.treebanks[1::2], strict=True))
    print_result(compare_schemes(pairs, args.output, _plan(args)), as_json=args.json)


def _add_study_options(
    command: Command, *, default_parser: str = "depprobe", needs_output: bool = False
) -> None:
    add_result_options(command, required=needs_output)
    command.add_argument(
        "--seeds", nargs="+", type=numbers, action=JoinLists, metavar="N", help="default: 41"
    )
    command.add_argument("--scheduler", metavar="ADDRESS", help="run the tasks on a Dask cluster")
    add_model_options(command, default_parser=default_parser)


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "rank", rank)
    add = command.add_argument
    add(
        "target",
        metavar="TARGET",
        help="plain text, CoNLL-U with or without trees, or a treebank folder",
    )
    add("--sources", required=True, metavar="ROOT", help="a folder of treebanks")
    add("--exclude", nargs="+", default=[], metavar="NAME", help="source folders to leave out")
    add("--save-joint", metavar="MODEL_DIR", help="save the ArcProbe trained on all sources")
    add_text_options(command)
    _add_study_options(command, default_parser="arcprobe")

    command = add_command(commands, "layers", layers)
    command.add_argument("treebanks", nargs="+", metavar="TREEBANK")
    command.add_argument(
        "--controls",
        action="store_true",
        help="add the random-weights twin and a control task",
    )
    _add_study_options(command)

    command = add_command(commands, "encoders", encoders)
    command.add_argument("treebank", metavar="TREEBANK")
    command.add_argument("names", nargs="+", metavar="NAME", help="Hugging Face names or folders")
    _add_study_options(command)

    command = add_command(commands, "transfer", transfer)
    add = command.add_argument
    add("root", metavar="ROOT", help="a folder of treebanks")
    add("--only", nargs="+", default=[], metavar="NAME", help="train on these folders only")
    add("--models", metavar="DIR", help="test the trained pipelines DIR/NAME instead of training")
    add("--save-predictions", action="store_true", help="write each parse as CoNLL-U")
    add("--leave-one-out", action="store_true", help="also train on all sources but each target")
    _add_study_options(command, needs_output=True)

    command = add_command(commands, "schemes", schemes)
    command.add_argument(
        "treebanks", nargs="+", metavar="A B", help="one or more pairs of treebanks"
    )
    _add_study_options(command, default_parser="dirprobe")
