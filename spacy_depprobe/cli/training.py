"""``train``, ``distill``, ``config`` and ``info``."""

from argparse import ArgumentTypeError
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..analysis.measurements import Estimate
from ..config.files import names_segmenter
from ..config.registry import COMPONENTS
from ..config.settings import AUTO, Settings
from ..report.tables import Table
from ..system.device import use_device
from ..system.errors import DepProbeError, logger
from ..system.outputs import protect_inputs
from ..treebank.languages import GENERAL
from . import options
from .options import Arguments, Command, Commands, add_command, given
from .output import print_answer, print_json

if TYPE_CHECKING:
    from ..training.distilling import Teacher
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
    settings, recipe, seed = options.resolve_model_options(args)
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
    job = replace(job, max_sentences=args.max_sentences, folds=args.folds)
    return replace(job, emphasis=dict(args.emphasis), named=vars(recipe).keys() & dict(args.set))


def _train(
    args: Arguments, job: "TrainingJob", heading: str, teacher: "Teacher | None" = None
) -> None:
    """Train, save, and print the scores under ``heading``."""
    from ..pipeline.training import train_and_save

    model = train_and_save(job, args.output, teacher)
    logger.info("Saved the pipeline to %s.", args.output)
    scores = model.about["dev_scores"]
    shown = [
        [name, Estimate.of(scores, name) if job.folds else scores[name]]
        for name in scores
        if not name.endswith(("_low", "_high"))
        and (model.head.kind.labelled or name not in ("las", "rel_acc"))
    ]
    tables = [Table(["metric", heading], shown, decimals=2)]
    if model.head.spec.mix and model.layers:
        mix = model.head.mix_weights()
        rows = [[layer, *(shares[layer] for shares in mix.values())] for layer in model.layers]
        tables.append(Table(["layer", *mix], rows, "The learned mix", decimals=3))
    print_answer(scores, *tables, as_json=args.json)


def train(args: Arguments) -> None:
    """Train a parser on one or more treebanks, and save a spaCy pipeline."""
    protect_inputs(args.output, [args.config])
    use_device(args.gpu_id)
    heading = f"score over {args.folds} folds [95% interval]" if args.folds else "dev score"
    _train(args, _best_job(args) if args.parser == AUTO else job_from(args), heading)


def distill(args: Arguments) -> None:
    """Teach a fast pipeline from a slower one and your own raw text.

    --precision is the teacher's. The other model options are the fast pipeline's.
    """
    from ..corpora.inputs import Input, files_in
    from ..model.finding import find_model
    from ..pipeline.opening import open_pipeline
    from ..pipeline.text_parser import text_parser
    from ..training.distilling import Teacher

    files = [
        file
        for path in map(Path, args.texts)
        for file in ([path / name for name in files_in(path)] if path.is_dir() else [path])
    ]
    protect_inputs(args.output, [args.model, args.config])
    use_device(args.gpu_id)
    found = find_model(args.model, any_language=True)
    overrides = given(args, "precision", "max_sentence_words")
    parser = text_parser(open_pipeline(found, overrides, language=args.lang or GENERAL))
    job = job_from(args, precision=None, lang=parser.language, fast=True)
    teacher = Teacher(parser, [Input(file, options.text_options(args)) for file in files])
    heading = "dev score" if args.treebanks else "agreement with the teacher"
    _train(args, job, heading, teacher)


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


def add_job_options(command: Command, default_parser: str, *, auto: bool = False) -> None:
    command.option("--seed", "N", "default: 41", type=int)
    options.add_model_options(command, default_parser=default_parser, auto=auto)
    options.add_json_option(command)


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "train", train)
    command.option("treebanks", "TREEBANK", "a folder of CoNLL-U files, or one file", nargs="+")
    command.option("-o --output", "MODEL_DIR", required=True)
    command.option("--lang", "CODE", "the pipeline's language (default: from the file names)")
    command.flag("--full", "train a segmenter, tags, features and lemmas too")
    command.flag("--fast", "as --full, with no transformer layer")
    start = "a language or weights to continue from, each head from the first that has it"
    command.repeated("--init-from", "WEIGHTS", start)
    command.repeated("--emphasis", "TREEBANK=X", "multiply its share of training", type=_factor)
    command.flag("--embed-encoder", "save the encoder too, for offline use")
    folds = "score by cross-validation, with an interval, then train on every sentence"
    command.option("--folds", "K", folds, type=options.fold_count)
    add_job_options(command, "depprobe", auto=True)

    command = add_command(commands, "distill", distill)
    command.option("model", "MODEL", "the teacher: a saved pipeline, or a language's code")
    command.option("texts", "TEXT", "files or folders of text", nargs="+")
    command.option("-o --output", "FAST", required=True)
    command.repeated("--treebank", "TREEBANK", "learn from and score on it too", dest="treebanks")
    command.option("--init-from", "WEIGHTS", "continue from a fast pipeline", nargs=1)
    options.add_text_options(command)
    add_job_options(command, "spelling")

    command = add_command(commands, "config", config)
    names = [*COMPONENTS, "depprobe_shared", "depprobe_paper", "full"]
    command.option("name", "NAME", ", ".join(names))

    command = add_command(commands, "info", info)
    command.option("weights", "WEIGHTS", "a saved pipeline or a shipped name")
