"""The one way from files to parsed CoNLL-U: a piece at a time, on any workers."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..parsing.text import TextOptions
from ..system.errors import DepProbeError, FileFault, logger
from ..system.progress import progress_bar
from ..treebank.marks import without_settled_marks
from ..treebank.writer import as_conllu
from ..weights.languages import language_of_file
from .formats import CONLLU
from .inputs import Input
from .languages import language_name
from .pieces import ConlluPiece, Piece
from .workers import Kept, Workers

if TYPE_CHECKING:
    from ..parsing.parser import TextParser

_SENTENCE_ID = re.compile(r"^# sent_id = ([0-9]+)$", re.MULTILINE)


class Parsed(NamedTuple):
    """What a worker makes of a piece."""

    conllu: str
    #: How many sentences it found in text. It numbers them from 1.
    numbered: int

    def after(self, earlier: int, prefix: str = "") -> str:
        """The CoNLL-U, as it goes on from so many numbered sentences."""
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
    language: str | None
    options: TextOptions
    tags: bool
    keep: bool
    confidence: bool

    def language_of(self, source: Input) -> str:
        return source.language if self.language is None else self.language

    def _parser(self, language: str, kept: Kept) -> "TextParser":
        key = (self.settings, language, Path.cwd())
        if key not in kept:
            kept.clear()
            kept[key] = self.open_parser(language)
        return kept[key]

    def check(self, piece: Piece, language: str, kept: Kept) -> None:
        """Raise the piece's faults as its file's, unlike the parser's, which stop all work."""
        parser = self._parser(language, kept)
        try:
            piece.check(parser.split, parser.max_words)
            for sentence in piece.given if self.keep and isinstance(piece, ConlluPiece) else ():
                sentence.given_arcs()
        except DepProbeError as error:
            raise FileFault(str(error)) from None

    def parse(self, piece: Piece, language: str, kept: Kept) -> Parsed:
        self.check(piece, language, kept)
        parser = self._parser(language, kept)
        sentences = piece.sentences(parser.split, parser.max_words)
        if self.keep:
            sentences = map(without_settled_marks, sentences)
        parses = parser.parse(sentences, tags=self.tags, keep=self.keep)
        written = [as_conllu(parse, confidence=self.confidence) for _, parse in parses]
        return Parsed("".join(written), 0 if isinstance(piece, ConlluPiece) else len(written))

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


def parse_file(source: Input, job: Job, workers: Workers) -> Iterator[str]:
    """Its CoNLL-U, a piece at a time. A late fault would lose all the work, so is sought first."""
    total = source.count_pieces()
    language, earlier = job.language_of(source), 0
    job.announce_languages([source])
    if source.format == CONLLU or source.options.by_line:
        list(workers.run(partial(job.check, piece, language) for piece in source.preview()))
    with progress_bar("Parsing", total=total, unit="piece") as bar:
        for parsed in workers.run(partial(job.parse, piece, language) for piece in source.pieces()):
            yield parsed.after(earlier)
            earlier += parsed.numbered
            bar.update()
