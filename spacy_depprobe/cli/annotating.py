"""``select`` and ``check``."""

from dataclasses import replace
from pathlib import Path

from ..config.settings import FOLDS, POOL_WORDS
from ..report.tables import Table, printable
from ..system.errors import DepProbeError, logger
from ..system.files import read_lines
from ..system.outputs import Output
from ..treebank import open_treebank, read_conllu
from ..treebank.faults import find_faults
from ..treebank.writer import as_conllu
from .options import (
    Arguments,
    Commands,
    add_command,
    add_json_option,
    add_model_options,
    count,
    fold_count,
)
from .output import print_json, print_table
from .parsing import add_parsing_options, job_for, open_files, write
from .training import job_from


def select(args: Arguments) -> None:
    """Write the sentences most worth correcting, parsed, with Check=Yes on doubtful words.

    The best come first. Junk, near-duplicates and the sentences of --exclude are left out.
    """
    excluded = [file for path in args.exclude for file in open_treebank(path).files]
    job = job_for(args)
    source, output = open_files(args, job, excluded)
    source.count_pieces()
    # The first round of annotation may start from an empty treebank.
    filled = (file for file in excluded if any(line.strip() for _, line in read_lines(file)))
    exclude = [sentence for file in filled for sentence in read_conllu(file)]
    job.announce_languages([source])
    parser = job.open_parser(job.language_of(source))
    from ..annotation import sentences_to_correct

    source.check(parser.split, parser.max_words)
    chosen = sentences_to_correct(
        parser,
        source.sentences(parser.split, parser.max_words),
        words=args.words,
        exclude=exclude,
        tags=args.tag,
        keep=args.keep,
        pool_words=args.pool_words,
    )
    write(["".join(as_conllu(each, confidence=args.confidence) for each in chosen)], output)
    logger.info("Chose %d sentences of %s words.", len(chosen), f"{sum(map(len, chosen)):,}")


def _require_sound_files(files: list[Path]) -> None:
    faults = find_faults(*files)
    for warning in faults.warnings:
        logger.warning("%s", printable(warning))
    for error in faults.errors:
        print(printable(error))
    if faults.errors:
        raise DepProbeError(
            f"Faults of format: {len(faults.errors)}. Fix them, and check again for likely errors"
        )


def check(args: Arguments) -> None:
    """List a treebank's likely annotation errors, the likeliest first.

    Faults of format are listed instead, all at once, if there are any.
    """
    files = [file for path in args.treebanks for file in open_treebank(path).files]
    page = Output(args.output, files).check() if args.output else None
    _require_sound_files(files)
    from ..annotation import find_suspects
    from ..report.suspects import suspect_record, suspects_page
    from ..system.device import use_device

    use_device(args.gpu_id)
    job = job_from(args)
    data = replace(job, treebanks=[replace(t, train=t.files, dev=()) for t in job.treebanks]).read()
    suspects = find_suspects(data, job.learner(), folds=args.folds)
    shown = suspects[: args.top]
    logger.info("The parser disputes %d arcs; these are the first %d.", len(suspects), len(shown))
    if page:
        page.write_text([suspects_page(shown)])
    records = list(map(suspect_record, shown))
    if args.json:
        print_json(records)
        return
    rows = [
        [r["file"], str(r["line"]), f"{r['id']} {r['form']}", r["given"], r["suggested"]]
        for r in records
    ]
    print_table(Table(["file", "line", "word", "given", "suggested"], rows))


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "select", select)
    add = command.add_argument
    add("input", metavar="INPUT", help="a file as for parse, or - for stdin")
    add("--words", type=count, required=True, metavar="N", help="how many words to choose")
    add(
        "--exclude",
        action="append",
        default=[],
        metavar="TREEBANK",
        help="CoNLL-U that is annotated already, a file or a folder; may be repeated",
    )
    add(
        "--pool-words",
        type=count,
        default=POOL_WORDS,
        metavar="N",
        help=f"choose from a sample of this many words (default: {POOL_WORDS})",
    )
    add_parsing_options(command)

    command = add_command(commands, "check", check)
    add = command.add_argument
    add("treebanks", nargs="+", metavar="TREEBANK", help="a folder of CoNLL-U files, or one file")
    add("-o", "--output", metavar="PAGE.html", help="also draw both trees of each, on a page")
    add("--top", type=count, default=100, metavar="N", help="how many to list (default: 100)")
    add("--folds", type=fold_count, default=FOLDS, metavar="K", help=f"default: {FOLDS}")
    add("--init-from", nargs=1, metavar="WEIGHTS", help="weights that never saw these trees")
    add("--lang", metavar="CODE", help="default: from the file names")
    add("--seed", type=int, metavar="N", help="default: 41")
    add_model_options(command, default_parser="arcprobe")
    add_json_option(command)
