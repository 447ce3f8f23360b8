"""``distill``."""

from pathlib import Path

from ..report.tables import Table
from ..system.errors import logger
from ..system.outputs import protect_inputs
from ..treebank.languages import GENERAL
from .options import (
    Arguments,
    Commands,
    add_command,
    add_json_option,
    add_model_options,
    add_text_options,
    given,
    text_options,
)
from .output import print_json, print_table
from .training import job_from


def distill(args: Arguments) -> None:
    """Teach a fast pipeline from a slower one and your own raw text.

    --precision is the teacher's. The other model options are the fast pipeline's.
    """
    from ..corpora.inputs import Input, files_in
    from ..model.finding import find_model
    from ..pipeline.opening import open_pipeline
    from ..pipeline.text_parser import text_parser
    from ..pipeline.training import train_and_save
    from ..system.device import use_device
    from ..training.distilling import Teacher

    files = [
        file
        for path in map(Path, args.texts)
        for file in ([path / name for name in files_in(path)] if path.is_dir() else [path])
    ]
    protect_inputs(args.output, [args.model, args.config, *files])
    use_device(args.gpu_id)
    found = find_model(args.model, any_language=True)
    overrides = given(args, "precision", "max_sentence_words")
    parser = text_parser(open_pipeline(found, overrides, language=args.lang or GENERAL))
    job = job_from(args, precision=None, lang=parser.language, fast=True)
    teacher = Teacher(parser, [Input(file, text_options(args)) for file in files])
    model = train_and_save(job, args.output, teacher)
    logger.info("Saved the pipeline to %s.", args.output)
    scores = model.about["dev_scores"]
    if args.json:
        print_json(scores)
    else:
        title = "dev score" if args.treebanks else "agreement with the teacher"
        print_table(Table(["metric", title], list(scores.items()), decimals=2))


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "distill", distill)
    add = command.add_argument
    add("model", metavar="MODEL", help="the teacher: a saved pipeline, or a language's code")
    add("texts", nargs="+", metavar="TEXT", help="files or folders of text")
    add("-o", "--output", required=True, metavar="FAST")
    add(
        "--treebank",
        dest="treebanks",
        action="append",
        default=[],
        metavar="TREEBANK",
        help="also learn from this treebank, and score on its dev data",
    )
    add("--init-from", nargs=1, metavar="WEIGHTS", help="continue from a fast pipeline")
    add("--seed", type=int, metavar="N", help="default: 41")
    add_text_options(command)
    add_model_options(command, default_parser="spelling")
    add_json_option(command)
