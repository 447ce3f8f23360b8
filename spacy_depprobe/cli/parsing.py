"""``parse`` and ``convert``."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from .. import __version__
from ..corpora.formats import RECORD_READERS
from ..system.device import use_device
from ..system.errors import DepProbeError, logger
from ..system.files import checksum, digest, plain_suffix, writing_to
from ..system.outputs import Output
from ..treebank.reader import split_conllu
from ..weights.languages import shipped_code
from .options import (
    Arguments,
    Command,
    Commands,
    add_command,
    add_pipeline_options,
    add_text_options,
    count,
    given,
    text_options,
)

if TYPE_CHECKING:
    from ..corpora.inputs import Input
    from ..corpora.parsing import Job
    from ..parsing.parser import TextParser

#: The arguments that change nothing in a file's parse.
_NO_PART_IN_A_PARSE = ("input", "output", "jobs", "scheduler", "run", "command_line")


def _open_parser(args: Arguments, language: str) -> "TextParser":
    from ..model.finding import find_language, find_model
    from ..pipeline.opening import open_pipeline, parser_alone
    from ..pipeline.text_parser import spacy_split, text_parser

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
        return text_parser(open_pipeline(found, overrides, exclude=args.left_out))
    found = find_model(args.model)
    parser = text_parser(open_pipeline(found, overrides, exclude=args.left_out))
    if not args.lang or found.language in (args.lang, shipped_code(args.lang)):
        return parser
    if found.is_complete:
        message = "--lang is not used: %s has its own segmenter, for %r."
        logger.warning(message, args.model, found.language)
        return parser
    return replace(parser, split=spacy_split(args.lang))


def _open_with_lexicon(args: Arguments, lexicon: bytes, language: str) -> "TextParser":
    from ..model.parsing_model import add_lexicon
    from ..treebank.lexicon import UserLexicon

    parser = _open_parser(args, language)
    if lexicon:
        add_lexicon(parser.models, UserLexicon.from_bytes(lexicon))
    return parser


def _settings(args: Arguments, lexicon: bytes) -> str:
    """A model counts by its contents, since it may be trained again in the same place."""
    named = {name: value for name, value in vars(args).items() if name not in _NO_PART_IN_A_PARSE}
    for name in ("model", "weights"):
        named[name] = named[name] and (checksum(Path(named[name])) or named[name])
    return digest(__version__, {**named, "lexicon": lexicon.hex()})


def job_for(args: Arguments) -> "Job":
    from ..corpora.lexicons import read_lexicon
    from ..corpora.parsing import Job
    from ..corpora.tables import table_format

    if args.raw and args.keep:
        raise DepProbeError("Give --keep or --raw, which drops the file's annotation, not both")
    language_field = getattr(args, "lang_field", None)
    if language_field and args.model:
        raise DepProbeError("Give --lang-field or --model, which has its own language, not both")
    # It is read once, here, and goes to the workers with their tasks.
    lexicon = b"" if args.lexicon is None else read_lexicon(args.lexicon).to_bytes()
    outlasts = Path(args.input).is_dir() or given(args, "scheduler")
    return Job(
        open_parser=partial(_open_with_lexicon, args, lexicon),
        # Only a folder's outputs and a cluster's workers outlast the command.
        settings=_settings(args, lexicon) if outlasts else "",
        # A model has its own language.
        language=args.lang or ("" if args.model else None),
        language_field=language_field,
        options=text_options(args),
        tags=args.tag,
        keep=args.keep,
        confidence=args.confidence or (is_page(args.output) and not Path(args.input).is_dir()),
        for_table=bool(table_format(args.output)),
    )


def open_files(
    args: Arguments, job: "Job", copies: Sequence[Path] = ()
) -> tuple["Input", Output | None]:
    """The one input, and the output unless that is stdout."""
    from ..corpora.inputs import Input

    source = Input(args.input, job.options)
    if (args.field or job.language_field) and source.format not in RECORD_READERS:
        option = "--field" if args.field else "--lang-field"
        raise DepProbeError(
            f"{option} is for JSON Lines, CSV and TSV, and {source.name} is read as "
            f"{source.format}; if that is wrong, give --format"
        )
    if args.output in (None, "-"):
        return source, None
    inputs = [args.input, *given(args, "lexicon").values()]
    output = Output(args.output, inputs, content=source.stream_content, copies=copies)
    return source, output.check()


def is_page(path: str | Path | None) -> bool:
    return plain_suffix(path or "") in (".html", ".htm")


def write(pieces: Iterable[str], output: Output | None, source: str) -> None:
    """A job's whole sentences, as they are, or as the page or table that the output is named as."""
    from ..corpora.tables import table_format, write_table

    if output and table_format(output.path):
        write_table(pieces, output)
        return
    if output and is_page(output.path):
        from ..report.trees import trees_page

        lines = (line for piece in pieces for line in piece.removesuffix("\n").split("\n"))
        pieces = trees_page(split_conllu(enumerate(lines, start=1), source), source)
    if output:
        output.write_text(pieces)
        return
    for text in pieces:
        with writing_to("stdout"):
            sys.stdout.write(text)
            sys.stdout.flush()


def parse(args: Arguments) -> None:
    """Parse plain text, CoNLL-U, JSON Lines, CSV or TSV, gzipped or not, to CoNLL-U or a table.

    An output in .csv, .tsv, .jsonl or .parquet gets a row for each word.
    Text gets every column that the model has. In CoNLL-U input only the trees change.
    With no --lang or model, each file's or record's language is told from its text. A folder, or a
    file of records, is parsed on all cores; run again, a folder is resumed.
    """
    from ..corpora.folders import parse_folder
    from ..corpora.parsing import parse_file
    from ..corpora.workers import choose_workers

    job = job_for(args)
    choose = partial(choose_workers, args.jobs, args.scheduler, on_gpu=args.gpu_id >= 0)
    # A corpus may have several languages.
    for_corpus = replace(job, notes_language=job.language is None or bool(job.language_field))
    if not Path(args.input).is_dir():
        source, output = open_files(args, job)
        is_corpus = source.format in RECORD_READERS
        with choose(is_corpus=is_corpus) as workers:
            pieces = parse_file(source, for_corpus if is_corpus else job, workers)
            write(pieces, output, source.name)
    elif args.output in (None, "-"):
        raise DepProbeError(f"{args.input} is a folder: give an output folder or a table with -o")
    else:
        with choose(is_corpus=True) as workers:
            parse_folder(Path(args.input), Path(args.output), for_corpus, workers)


def convert(args: Arguments) -> None:
    """Convert CoNLL-U to .spacy, keeping syntactic words and sentences.

    A folder of treebanks gives OUTPUT/NAME/train.spacy, dev.spacy and test.spacy.
    """
    from ..pipeline.conversion import convert_file, convert_treebanks

    if Path(args.input).is_dir():
        if not args.output:
            raise DepProbeError("Converting a folder needs an output folder")
        written = convert_treebanks(args.input, args.output)
    else:
        written = [convert_file(args.input, args.output)]
    for path in written:
        logger.info("Wrote %s.", path)


def add_parsing_options(command: Command) -> None:
    command.option("-o --output", "OUT", "default: stdout; a name in .html gets a page of trees")
    command.flag("--confidence", "add each word's confidences to MISC")
    command.flag("--tag", "in CoNLL-U, write tags, features, lemmas and entities too")
    command.flag("--raw", "in CoNLL-U, start again from the '# text' lines")
    command.flag("--keep", "in CoNLL-U, keep every given head, label and tag, and fill in each _")
    command.option("--lexicon", "FILE", "your own lemmas: rows of form, lemma and perhaps UPOS")
    add_pipeline_options(command)
    add_text_options(command)


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "parse", parse)
    command.option("input", "INPUT", "a file, a folder, or - for stdin")
    add_parsing_options(command)
    command.option("--lang-field", "NAME", "in JSON Lines or CSV, which names a record's language")
    command.repeated("--exclude", "NAME", "a component to leave out, such as ner", dest="left_out")
    add = command.add_mutually_exclusive_group().add_argument
    jobs = "processes of one thread each (default for a folder: one for each core)"
    add("-j", "--jobs", type=count, metavar="N", help=jobs)
    add("--scheduler", metavar="ADDRESS", help="parse on a Dask cluster")

    command = add_command(commands, "convert", convert)
    command.option("input", "INPUT", "a CoNLL-U file, or a folder of treebanks")
    command.option("output", "OUTPUT", "a .spacy file or folder (default: beside INPUT)", nargs="?")
