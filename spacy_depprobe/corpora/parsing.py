"""The one way from files to CoNLL-U or a table's entries: a piece at a time, on any workers."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..parsing.text import TextOptions
from ..system.errors import DepProbeError, FileFault, logger
from ..system.progress import progress_bar
from ..treebank.marks import without_settled_marks
from ..treebank.sentence import Sentence
from ..treebank.writer import as_conllu
from ..weights.languages import language_of_file
from .entries import Entry, as_line, offsets, word_columns
from .formats import CONLLU
from .inputs import Input
from .languages import language_name
from .pieces import ConlluPiece, Piece, TextPiece
from .records import Record
from .workers import Kept, Workers

if TYPE_CHECKING:
    from ..parsing.parser import TextParser

_SENTENCE_ID = re.compile(r"^# sent_id = ([0-9]+)$", re.MULTILINE)


class Parsed(NamedTuple):
    """What a worker makes of a piece."""

    #: CoNLL-U, or the entries of a table.
    text: str
    #: How many sentences of CoNLL-U it numbered, from 1.
    numbered: int

    def after(self, earlier: int, prefix: str = "") -> str:
        """The text, as it goes on from so many numbered sentences."""
        if not self.numbered:
            return self.text
        return _SENTENCE_ID.sub(lambda m: f"# sent_id = {prefix}{int(m[1]) + earlier}", self.text)


def _with_comments(sentence: Sentence, comments: Iterable[str]) -> Sentence:
    """They follow its first comment, which may be ``# newdoc``."""
    first, *rest = sentence.other_lines
    return replace(sentence, other_lines=(first, *((0, f"# {each}") for each in comments), *rest))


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
    #: Whether to make a table's entries instead of CoNLL-U.
    for_table: bool = False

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
        sentences = self._sentences(piece, parser)
        texts: Iterable[str]
        if isinstance(piece, TextPiece) and piece.records:
            texts = self._of_records(piece.records, sentences, parser).values()
        elif self.for_table:
            texts = map(as_line, self._entries(piece, sentences, parser))
        else:
            texts = (as_conllu(each, confidence=self.confidence) for each in sentences)
        is_numbered = isinstance(piece, TextPiece) and not self.for_table
        return Parsed("".join(texts), len(sentences) * is_numbered)

    def _sentences(self, piece: Piece, parser: "TextParser") -> list[Sentence]:
        sentences = piece.sentences(parser.split, parser.max_words)
        if self.keep:
            sentences = map(without_settled_marks, sentences)
        return [parse for _, parse in parser.parse(sentences, tags=self.tags, keep=self.keep)]

    def _of_records(
        self, records: Sequence[Record], sentences: Iterable[Sentence], parser: "TextParser"
    ) -> dict[int, str]:
        """What is written for each, by its line."""
        by_line: dict[int, list[Sentence]] = {record.line: [] for record in records}
        for sentence in sentences:
            assert sentence.origin
            by_line[sentence.origin.lines[0]].append(sentence)
        texts = {}
        for record, own in zip(records, by_line.values(), strict=True):
            if self.for_table:
                entry = self._entry(own, parser, record.fields, record.text)
                entry["about"]["record"] = record.index
                texts[record.line] = as_line(entry)
            else:
                own[:1] = [_with_comments(first, record.comments()) for first in own[:1]]
                texts[record.line] = "".join(as_conllu(s, confidence=self.confidence) for s in own)
        return texts

    def _entries(
        self, piece: Piece, sentences: Sequence[Sentence], parser: "TextParser"
    ) -> Iterator[Entry]:
        if isinstance(piece, ConlluPiece):
            for sentence in sentences:
                yield self._entry([sentence], parser, {"sent_id": sentence.comments.get("sent_id")})
        else:
            text = None if piece.options.raw else "\n".join(line for _, line in piece.lines)
            yield self._entry(sentences, parser, {}, text, piece.start)

    def _entry(
        self,
        sentences: Sequence[Sentence],
        parser: "TextParser",
        fields: dict[str, object],
        text: str | None = None,
        start: int = 0,
    ) -> Entry:
        parts = {part for model in parser.models for part in model.head.kind.fills}
        words = [word_columns(each, parts, confidence=self.confidence) for each in sentences]
        if text is not None:
            for columns, places in zip(words, offsets(sentences, text, start), strict=True):
                columns.update(places)
        return Entry(fields=fields, about={"lang": parser.language}, sentences=words)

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
    """Its output, a piece at a time. A late fault would lose all the work, so is sought first."""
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
