"""``select``, ``show`` and ``check``."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..config.outputs import NER
from ..config.settings import FOLDS, POOL_WORDS
from ..report.tables import printable
from ..system.device import use_device
from ..system.errors import DepProbeError, logger
from ..system.files import digest, is_stream, read_lines, source_name
from ..system.outputs import Output
from ..treebank import Sentence, open_treebank, read_conllu
from ..treebank.faults import find_faults
from ..treebank.writer import as_conllu
from .options import (
    Arguments,
    Commands,
    add_command,
    fold_count,
)
from .output import print_answer, print_tables
from .parsing import add_parsing_options, is_page, job_for, open_files, write
from .training import add_job_options, job_from


def select(args: Arguments) -> None:
    """Write the sentences most worth correcting, parsed, with marks on what is most doubtful.

    The best come first. Junk, near-duplicates and the sentences of --exclude are left out.
    """
    excluded = [file for path in args.exclude for file in open_treebank(path).files]
    job = job_for(args)
    if job.for_table:
        raise DepProbeError(f"select writes CoNLL-U or a page, and {args.output} names a table")
    source, output = open_files(args, job, excluded)
    source.count_pieces()  # Finds its faults before a model is loaded.
    # The first round of annotation may start from an empty treebank.
    filled = (file for file in excluded if any(line.strip() for _, line in read_lines(file)))
    exclude = [sentence for file in filled for sentence in read_conllu(file)]
    language = job.language_of(source)
    job.announce_languages([(source, language)])
    parser = job.open_parser(language)
    from ..annotation import sentences_to_correct

    chosen = sentences_to_correct(
        parser,
        source.sentences(parser.split, parser.max_words),
        words=args.words,
        exclude=exclude,
        tags=args.tag,
        keep=args.keep,
        pool_words=args.pool_words,
    )
    write(
        ["".join(as_conllu(each, confidence=args.confidence) for each in chosen)],
        output,
        source.name,
    )
    logger.info("Chose %d sentences of %s words.", len(chosen), f"{sum(map(len, chosen)):,}")


def show(args: Arguments) -> None:
    """Draw the trees of a CoNLL-U file, on a page that works offline.

    Given two files, draw only the sentences on which they differ, and print their agreement.
    """
    from ..report.trees import agreement_table, comparison_page, comparison_summary, trees_page
    from ..scoring.differences import compare

    if not is_page(args.output):
        raise DepProbeError(f"show writes a page, so its name must end in .html: {args.output}")
    paths = [args.file, *filter(None, [args.other])]
    names = list(map(source_name, paths))
    sides: list[Iterable[Sentence]] = list(map(read_conllu, paths))
    content = ""
    if any(map(is_stream, paths)):
        sides = list(map(list, sides))
        content = digest(*(as_conllu(sentence) for side in sides for sentence in side))
    page = Output(args.output, paths, content=content).check()
    if not args.other:
        page.write_text(trees_page(sides[0], names[0]))
        return
    comparison = compare(*map(list, sides))
    if not comparison.shared:
        raise DepProbeError(f"{names[0]} and {names[1]} have no sentence with the same text")
    page.write_text(comparison_page(comparison, names))
    print_tables([agreement_table(comparison)], comparison_summary(comparison, names))


def _require_sound_files(files: list[Path]) -> list[str]:
    """The warnings, once they are printed."""
    faults = find_faults(*files)
    for warning in faults.warnings:
        logger.warning("%s", printable(warning))
    for error in faults.errors:
        print(printable(error))
    if faults.errors:
        raise DepProbeError(
            f"Faults of format: {len(faults.errors)}. Fix them, and check again for likely errors"
        )
    return faults.warnings


def check(args: Arguments) -> None:
    """List a treebank's breaches of UD's rules, and its doubtful arcs, tags and lemmas.

    Faults of format are listed instead, all at once, if there are any.
    """
    files = [file for path in args.treebanks for file in open_treebank(path).files]
    page = Output(args.output, files).check() if args.output else None
    warnings = _require_sound_files(files)
    from ..annotation import find_suspects
    from ..report.suspects import suspect_record, suspects_page, suspects_table

    use_device(args.gpu_id)
    job = job_from(args)
    data = replace(job, treebanks=[replace(t, train=t.files, dev=()) for t in job.treebanks]).read()
    suspects = find_suspects(data, job.learner(), folds=args.folds)
    shown = {kind: own[: args.top] for kind, own in suspects.items()}
    counts = ", ".join(f"{len(own):,} {kind}" for kind, own in suspects.items())
    logger.info("Findings by kind: %s. Up to %d of each are listed.", counts, args.top)
    if page:
        page.write_text(suspects_page(suspects, args.top, warnings))
    records = [suspect_record(suspect) for own in shown.values() for suspect in own]
    tables = [suspects_table(kind, own) for kind, own in shown.items() if own]
    print_answer(records, *tables, as_json=args.json)


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "select", select)
    command.option("input", "INPUT", "a file as for parse, or - for stdin")
    command.number("--words", "how many words to choose", required=True)
    command.repeated("--exclude", "TREEBANK", "a file or folder that is annotated already")
    command.number("--pool-words", "choose from a sample of this many words", default=POOL_WORDS)
    add_parsing_options(command)
    command.set_defaults(left_out=[NER])  # Nobody has asked to correct entities.

    command = add_command(commands, "show", show)
    command.option("file", "FILE", "a CoNLL-U file, or - for stdin")
    command.option("other", "OTHER", "another annotation of the same sentences", nargs="?")
    command.option("-o --output", "PAGE.html", required=True)

    command = add_command(commands, "check", check)
    command.option("treebanks", "TREEBANK", "a folder of CoNLL-U files, or one file", nargs="+")
    command.option("-o --output", "PAGE.html", "also draw each, on a page")
    command.number("--top", "how many of each kind to list", default=100)
    command.option("--folds", "K", f"default: {FOLDS}", type=fold_count, default=FOLDS)
    command.option("--init-from", "WEIGHTS", "weights that never saw these trees", nargs=1)
    command.option("--lang", "CODE", "default: from the file names")
    add_job_options(command, "arcprobe")
