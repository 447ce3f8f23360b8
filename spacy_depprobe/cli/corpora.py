"""``parse`` for folders, JSON Lines and several workers."""

import logging
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import __version__
from ..corpora.outputs import files_in
from ..corpora.parsing import Job, Parsed, parse_file, parse_folder
from ..corpora.pieces import Piece, is_json_lines, read_pieces
from ..corpora.workers import Workers, cluster_workers, default_jobs, local_workers
from ..system.errors import DepProbeError, logger
from ..system.files import checksum, digest, write_text
from ..system.protection import Kind, protect_inputs, protect_other_kinds
from ..treebank.reader import require_text
from ..treebank.sentence import Sentence
from .options import Arguments, Command, count
from .pipelines import (
    language_of_input,
    open_parser,
    parse_stream,
    reading_options,
)

if TYPE_CHECKING:
    from ..parsing.parser import TextParser

#: The arguments that change nothing in a file's parse.
_NO_PART_IN_A_PARSE = ("input", "output", "jobs", "scheduler", "run")
#: A worker's pipeline, under what it was loaded for.
_loaded: dict[Any, "TextParser"] = {}


def add_corpus_options(command: Command) -> None:
    command.add_argument(
        "--field", metavar="NAME", help="in JSON Lines, the field that has the text (default: text)"
    )
    where = command.add_mutually_exclusive_group()
    where.add_argument(
        "-j",
        "--jobs",
        type=count,
        metavar="N",
        help="processes of one thread each (default for a folder: one for each core)",
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="parse on a Dask cluster")


def is_corpus(args: Arguments) -> bool:
    if Path(args.input).is_dir() or is_json_lines(args.input, args.format, args.field):
        return True
    if args.field is not None:
        raise DepProbeError(
            f"--field is for JSON Lines, and {args.input} is read as text or CoNLL-U"
        )
    return bool(args.jobs or args.scheduler)


@contextmanager
def _collected_warnings() -> Iterator[list[logging.LogRecord]]:
    """A worker's stderr may be on another machine."""
    handler = BufferingHandler(sys.maxsize)
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)


def _pipeline(args: Arguments, settings: str) -> "TextParser":
    """Its faults are no file's, so it is tried at once."""
    key = (settings, Path.cwd(), None if args.model else language_of_input(args))
    if key not in _loaded:
        _loaded.clear()
        parser = open_parser(args)
        if parser.tree_model.encoder.reads_files:
            raise DepProbeError("Vectors from files belong to whole files: parse one at a time")
        list(parse_stream(args, parser, [Sentence(("Hello",))]))
        _loaded[key] = parser
    return _loaded[key]


def _rendered(args: Arguments, parser: "TextParser", piece: Piece) -> list[str]:
    from ..parsing.text import sentences_in

    options = replace(reading_options(args, parser), format=piece.format)
    sentences = list(sentences_in(iter(piece.lines), piece.source, options, parser.split))
    if piece.format == "conllu" and piece.lines[0][0] == 1:
        require_text((sentence.words for sentence in sentences), piece.source)
    names, rendered = dict(piece.documents), []
    for sentence, text in parse_stream(args, parser, sentences):
        name = names.pop(sentence.origin.lines[0], None) if sentence.origin else None
        rendered.append(text if name is None else f"# newdoc id = {name}\n{text}")
    return rendered


def parse_piece(args: Arguments, settings: str, piece: Piece) -> Parsed:
    args = Arguments(**{**vars(args), "input": piece.source})
    with _collected_warnings() as records:
        parser, fault = _pipeline(args, settings), None
        try:
            rendered = _rendered(args, parser, piece)
        except DepProbeError as error:
            rendered, fault = [], str(error)
        warnings = [record.getMessage() for record in records]
    is_numbered = piece.format == "text" or args.raw
    return Parsed("".join(rendered), len(rendered), is_numbered, warnings, fault)


def _check_piece(args: Arguments, settings: str, piece: Piece) -> None:
    from ..parsing.text import check_lines

    args = Arguments(**{**vars(args), "input": piece.source})
    parser = _pipeline(args, settings)
    options = replace(reading_options(args, parser), format=piece.format)
    check_lines(iter(piece.lines), piece.source, options, parser.split)


def _check_file(args: Arguments, job: Job, workers: Workers) -> None:
    """A late fault would lose all of a single file's work. Reading finds those of running text."""
    by_line = args.sentence_per_line or args.pretokenized
    pieces = (piece for piece in job.read(args.input) if by_line or piece.format == "conllu")
    tasks = ((None, partial(_check_piece, args, job.settings, piece)) for piece in pieces)
    deque(workers.in_order(tasks), maxlen=0)


def _settings(args: Arguments) -> str:
    """A model counts by its contents, since it may be trained again in the same place."""
    named = {name: value for name, value in vars(args).items() if name not in _NO_PART_IN_A_PARSE}
    for name in ("model", "weights"):
        if named[name] and (path := Path(named[name])).exists():
            files = [path / file for file in files_in(path)] if path.is_dir() else [path]
            named[name] = list(map(checksum, files))
    return digest(__version__, named)


def _workers(args: Arguments) -> AbstractContextManager[Workers]:
    if args.scheduler:
        return cluster_workers(args.scheduler)
    return local_workers(args.jobs or (default_jobs() if args.gpu_id < 0 else 1))


def parse_corpus(args: Arguments) -> None:
    is_folder, to_stdout = Path(args.input).is_dir(), args.output in (None, "-")
    if is_folder and to_stdout:
        raise DepProbeError(f"{args.input} is a folder: give an output folder with -o")
    if not to_stdout:
        protect_inputs(args.output, [args.input, args.model, args.weights])
    if not (to_stdout or is_folder):
        protect_other_kinds(args.output, Kind.CONLLU)
    by_line, settings = args.sentence_per_line or args.pretokenized, _settings(args)
    job = Job(
        read=partial(read_pieces, format=args.format, field=args.field, by_line=by_line),
        parse=partial(parse_piece, args, settings),
        settings=settings,
    )
    with _workers(args) as workers:
        if Path(args.input).is_file():
            _check_file(args, job, workers)
        if is_folder:
            parse_folder(Path(args.input), Path(args.output), job, workers)
        elif to_stdout:
            sys.stdout.writelines(parse_file(args.input, job, workers))
        else:
            write_text(args.output, parse_file(args.input, job, workers))
