"""The one way from files to parsed CoNLL-U: a piece at a time, on any workers."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..parsing.text import TextOptions
from ..system.errors import DepProbeError, logger
from ..system.files import is_gzip_name
from ..system.progress import progress_bar
from ..treebank.marks import without_settled_marks
from ..treebank.sentence import Sentence
from ..treebank.writer import as_conllu
from ..weights.languages import language_of_file
from .formats import CONLLU
from .inputs import Input
from .languages import language_name
from .pieces import ConlluPiece, Piece
from .workers import Kept, Task, Workers

if TYPE_CHECKING:
    from ..parsing.parser import TextParser

_SENTENCE_ID = re.compile(r"^# sent_id = ([0-9]+)$", re.MULTILINE)


@dataclass(frozen=True)
class Parsed:
    """What a worker makes of a piece."""

    conllu: str = ""
    #: How many sentences it found in text. It numbers them from 1.
    numbered: int = 0
    #: What is wrong with the piece, if anything. A fault of the parser is raised instead.
    fault: str | None = None

    def after(self, earlier: int, prefix: str = "") -> str:
        """The CoNLL-U, as it goes on from so many numbered sentences."""
        if self.fault is not None:
            raise DepProbeError(self.fault)
        if not self.numbered:
            return self.conllu
        return _SENTENCE_ID.sub(lambda m: f"# sent_id = {prefix}{int(m[1]) + earlier}", self.conllu)


@dataclass(frozen=True, kw_only=True)
class Job:
    """How to parse. It is sent to the workers, so it must pickle."""

    #: Takes a language.
    open_parser: Callable[[str], "TextParser"]
    #: Stands for all that the output depends on, beside the input.
    settings: str
    #: None gives each file its own.
    language: str | None = None
    options: TextOptions
    tags: bool = False
    keep: bool = False
    confidence: bool = False

    def language_of(self, source: Input) -> str:
        return source.language if self.language is None else self.language

    def parser(self, language: str, kept: Kept) -> "TextParser":
        key = (self.settings, language, Path.cwd())
        if key not in kept:
            kept.clear()
            kept[key] = self.open_parser(language)
        parser: TextParser = kept[key]
        return parser

    def check(self, piece: Piece, language: str, kept: Kept) -> Parsed:
        parser = self.parser(language, kept)
        try:
            piece.check(parser.split, parser.max_words)
            if self.keep and isinstance(piece, ConlluPiece):
                deque(map(Sentence.given_arcs, piece.given), maxlen=0)
        except DepProbeError as error:
            return Parsed(fault=str(error))
        return Parsed()

    def parse(self, piece: Piece, language: str, kept: Kept) -> Parsed:
        if (checked := self.check(piece, language, kept)).fault:
            return checked
        parser = self.parser(language, kept)
        sentences = piece.sentences(parser.split, parser.max_words)
        if self.keep:
            sentences = map(without_settled_marks, sentences)
        parses = parser.parse(sentences, tags=self.tags, keep=self.keep)
        written = [as_conllu(parse, confidence=self.confidence) for _, parse in parses]
        return Parsed("".join(written), 0 if isinstance(piece, ConlluPiece) else len(written))

    def tasks(self, source: Input, *, skip: int = 0) -> Iterator[tuple[int, Task[Parsed]]]:
        """One for each piece, with the bytes of the file that it stands for."""
        language, done = self.language_of(source), 0
        for piece in islice(source.pieces(), skip, None):
            yield source.bytes_read - done, partial(self.parse, piece, language)
            done = source.bytes_read

    def announce_languages(self, sources: Iterable[Input]) -> None:
        """Say in one message which languages were told from the text."""
        names: dict[str, list[str]] = {}
        for source in sources:
            if self.language is None and not language_of_file(source.path):
                names.setdefault(source.language, []).append(source.name)
        parts = [
            f"{language_name(code)} in {', '.join(some[:3])}"
            + (f" and {len(some) - 3:,} more" if len(some) > 3 else "")
            for code, some in names.items()
        ]
        if parts:
            logger.info("Found %s. To choose the language, give --lang.", "; ".join(parts))


def text_size(path: Path) -> int:
    """For the progress bar. A gzip file ends with the size of its text, modulo 2³²."""
    size = path.stat().st_size if path.is_file() else 0
    if is_gzip_name(path) and size > 4:
        with path.open("rb") as file:
            file.seek(-4, 2)
            return min(max(size, int.from_bytes(file.read(), "little")), 50 * size)
    return size


def parse_file(source: Input, job: Job, workers: Workers) -> Iterator[str]:
    """Its CoNLL-U, a piece at a time. A late fault would lose all the work, so is sought first."""
    source.check_format()
    language, earlier = job.language_of(source), 0
    job.announce_languages([source])
    has_limits = source.format == CONLLU or source.options.by_line
    checks = ((None, partial(job.check, piece, language)) for piece in source.preview())
    for _, checked in workers.in_order(checks) if has_limits else ():
        if checked.fault:
            raise DepProbeError(checked.fault)
    with progress_bar("Parsing", total=text_size(Path(source.path)) or None, unit="B") as bar:
        bar.unit_scale = True
        for size, parsed in workers.in_order(job.tasks(source)):
            yield parsed.after(earlier)
            earlier += parsed.numbered
            bar.update(size)
