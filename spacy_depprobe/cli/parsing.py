"""``parse`` and ``convert``."""

import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..config.settings import MAX_SENTENCE_WORDS
from ..system.errors import DepProbeError, logger
from ..system.files import is_stream, read_lines, write_text
from ..system.progress import progress_bar
from ..system.protection import Kind, protect_inputs, protect_other_kinds
from ..treebank import Sentence, read_conllu
from ..treebank.detection import looks_like_conllu
from ..treebank.reader import require_text, split_conllu
from .corpora import add_corpus_options, is_corpus, parse_corpus
from .options import (
    Arguments,
    Command,
    add_command,
    add_text_options,
)
from .pipelines import (
    add_pipeline_options,
    open_parser,
    parse_stream,
    reading_options,
)

if TYPE_CHECKING:
    from ..parsing.parser import TextParser


def _check_file(args: Arguments) -> int | None:
    """Find a file's faults before any slow work, and count its words if it is CoNLL-U."""
    is_conllu, lines = looks_like_conllu(args.input, read_lines(args.input), args.format)
    if not is_conllu:
        deque(lines, maxlen=0)
        return None
    # A saved pipeline may have a limit of its own, which is applied once it is loaded.
    limit = args.max_sentence_words or (None if args.model else MAX_SENTENCE_WORDS)
    sentences = split_conllu(lines, args.input, max_words=limit)
    lengths = [len(sentence.given_arcs() if args.keep else sentence) for sentence in sentences]
    require_text((sentence.words for sentence in read_conllu(args.input)), args.input)
    return sum(lengths)


def open_input(args: Arguments) -> tuple["TextParser", Iterator[Sentence], int | None]:
    """The pipeline, the input's sentences, and their number of words if that is known."""
    total = None if is_stream(args.input) else _check_file(args)
    from ..parsing.text import check_input, read_input

    parser = open_parser(args)
    options = reading_options(args, parser)
    check_input(args.input, options, parser.split)
    return parser, read_input(args.input, options, parser.split), None if args.raw else total


def parse(args: Arguments) -> None:
    """Parse plain text, CoNLL-U or JSON Lines, gzipped or not, and write CoNLL-U.

    Text gets every column that the model has. In CoNLL-U input only HEAD and DEPREL change.
    A folder, or JSON Lines, is parsed in pieces on all cores; run again, a folder is resumed.
    """
    if is_corpus(args):
        parse_corpus(args)
        return
    if args.output not in (None, "-"):
        protect_inputs(args.output, [args.input, args.model, args.weights])
        protect_other_kinds(args.output, Kind.CONLLU)
    parser, sentences, total = open_input(args)

    def rendered() -> Any:
        with progress_bar("Parsing", total=total, unit=" words") as bar:
            for sentence, text in parse_stream(args, parser, sentences):
                bar.update(len(sentence))
                yield text

    if args.output not in (None, "-"):
        write_text(args.output, rendered())
        return
    for text in rendered():
        sys.stdout.write(text)
        sys.stdout.flush()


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
    command.add_argument("-o", "--output", metavar="OUT", help="default: stdout")
    command.add_argument(
        "--confidence", action="store_true", help="add each word's confidences to MISC"
    )
    command.add_argument(
        "--tag", action="store_true", help="in CoNLL-U, write tags, features and lemmas too"
    )
    command.add_argument(
        "--raw", action="store_true", help="in CoNLL-U, start again from the '# text' lines"
    )
    command.add_argument(
        "--keep",
        action="store_true",
        help="in CoNLL-U, keep every head, label and tag that is given, and fill in each _",
    )
    add_pipeline_options(command)
    add_text_options(command)


def add_commands(commands: Any) -> None:
    command = add_command(commands, "parse", parse)
    command.add_argument("input", metavar="INPUT", help="a file, a folder, or - for stdin")
    add_parsing_options(command)
    add_corpus_options(command)

    command = add_command(commands, "convert", convert)
    command.add_argument("input", metavar="INPUT", help="a CoNLL-U file, or a folder of treebanks")
    command.add_argument(
        "output",
        nargs="?",
        metavar="OUTPUT",
        help="a .spacy file or a folder (default: beside INPUT)",
    )
