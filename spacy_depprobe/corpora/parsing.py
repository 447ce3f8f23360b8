"""The one way from files to CoNLL-U or a table's entries: a piece at a time, on any workers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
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
from .formats import CONLLU, RECORD_READERS
from .inputs import Input
from .languages import language_name
from .pieces import ConlluPiece, Piece, TextPiece
from .record_languages import RecordLanguages
from .records import Record
from .workers import Kept, Workers, kept_open

if TYPE_CHECKING:
    from ..parsing.parser import TextParser

_SENTENCE_ID = re.compile(r"^# sent_id = [0-9]+$", re.MULTILINE)
#: A file's one language, or the way to each of its records' own.
Languages = str | RecordLanguages


class Parsed(NamedTuple):
    """What a worker makes of a piece."""

    #: CoNLL-U, or the entries of a table.
    text: str
    #: How many sentences of CoNLL-U are to be numbered.
    numbered: int

    def after(self, earlier: int, prefix: str = "") -> str:
        """The text, as it goes on from so many numbered sentences."""
        if not self.numbered:
            return self.text
        numbers = count(earlier + 1)
        return _SENTENCE_ID.sub(lambda _: f"# sent_id = {prefix}{next(numbers)}", self.text)


def _with_comments(sentence: Sentence, comments: Iterable[str]) -> Sentence:
    """They follow its first comment, which may be ``# newdoc``."""
    first, *rest = sentence.other_lines
    return replace(sentence, other_lines=(first, *((0, f"# {each}") for each in comments), *rest))


def _with_language(sentence: Sentence) -> Sentence:
    lines = sentence.other_lines
    place = next(n for n, (_, line) in enumerate(lines) if _SENTENCE_ID.match(line)) + 1
    comment = (0, f"# lang = {sentence.language}")
    return replace(sentence, other_lines=(*lines[:place], comment, *lines[place:]))


@dataclass(frozen=True, kw_only=True)
class Job:
    """How to parse. It is sent to the workers, so it must pickle."""

    #: Takes a language.
    open_parser: Callable[[str], "TextParser"]
    #: Stands for all that the output depends on, beside the input.
    settings: str
    #: None gives each file or record its own.
    language: str | None
    #: The field in which a record may name its language.
    language_field: str | None = None
    #: Whether each sentence of text gets a comment with its language.
    notes_language: bool = False
    options: TextOptions
    tags: bool
    keep: bool
    confidence: bool
    #: Whether to make a table's entries instead of CoNLL-U.
    for_table: bool = False

    def language_of(self, source: Input) -> str:
        return source.language if self.language is None else self.language

    def languages_of(self, source: Input) -> Languages:
        """One for the file, unless each of its records is to have its own."""
        given = self.language_given(source)
        if source.format in RECORD_READERS and (self.language_field or given is None):
            return source.record_languages(self.language_field, given)
        return self.language_of(source)

    def language_given(self, source: Input) -> str | None:
        return language_of_file(source.path) if self.language is None else self.language

    def _parser(self, language: str, kept: Kept) -> "TextParser":
        run = (self.settings, Path.cwd())
        if any(key[0] != run for key in list(kept)):  # An earlier run's, on a cluster.
            kept.clear()
        return kept_open(kept, (run, language), lambda _: self.open_parser(language))

    def _by_language(
        self, piece: Piece, languages: Languages, kept: Kept
    ) -> Iterator[tuple[Piece, "TextParser"]]:
        """The part of a piece that is in each language. Those whose parser is open come first."""
        if isinstance(languages, str):
            yield piece, self._parser(languages, kept)
            return
        assert isinstance(piece, TextPiece)
        records = defaultdict[str, list[Record]](list)
        for record in piece.records:
            named = record.value(self.language_field) if self.language_field else ""
            records[languages.of(record.text, named)].append(record)
        are_open = {language for _, language in list(kept)}
        for language in sorted(records, key=lambda language: language not in are_open):
            part = TextPiece.of_records(piece.source, records[language], piece.options)
            yield part, self._parser(language, kept)

    def check(self, piece: Piece, languages: Languages, kept: Kept) -> None:
        for part, parser in self._by_language(piece, languages, kept):
            self._check(part, parser)

    def _check(self, piece: Piece, parser: "TextParser") -> None:
        """Raise the piece's faults as its file's, unlike the parser's, which stop all work."""
        try:
            piece.check(parser.split, parser.max_words)
            for sentence in piece.given if self.keep and isinstance(piece, ConlluPiece) else ():
                sentence.given_arcs()
        except DepProbeError as error:
            raise FileFault(str(error)) from None

    def parse(self, piece: Piece, languages: Languages, kept: Kept) -> Parsed:
        texts, found = dict[int, str](), 0
        for part, parser in self._by_language(piece, languages, kept):
            self._check(part, parser)
            sentences = self._sentences(part, parser)
            found += len(sentences)
            if isinstance(part, TextPiece) and self.notes_language:
                sentences = list(map(_with_language, sentences))
            if isinstance(part, TextPiece) and part.records:
                texts |= self._of_records(part.records, sentences, parser)
            elif self.for_table:
                texts[0] = "".join(map(as_line, self._entries(part, sentences, parser)))
            else:
                texts[0] = self._as_conllu(sentences)
        is_numbered = isinstance(piece, TextPiece) and not self.for_table
        return Parsed("".join(texts[line] for line in sorted(texts)), found * is_numbered)

    def _as_conllu(self, sentences: Iterable[Sentence]) -> str:
        return "".join(as_conllu(each, confidence=self.confidence) for each in sentences)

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
                texts[record.line] = self._as_conllu(own)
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

    def announce_languages(self, found: Iterable[tuple[Input, Languages]]) -> None:
        """Say in one message which languages were told from the text."""
        names: dict[str, list[str]] = {}
        for source, languages in found:
            if self.language_given(source) is None:
                codes = [languages] if isinstance(languages, str) else languages.shares
                names.setdefault(", ".join(map(language_name, codes)), []).append(source.name)
        parts = [
            f"{languages} in {', '.join(some[:3])}"
            + (f" and {len(some) - 3:,} more" if len(some) > 3 else "")
            for languages, some in names.items()
        ]
        if parts:
            logger.info("Found %s. To choose the language, give --lang.", "; ".join(parts))


def parse_file(source: Input, job: Job, workers: Workers) -> Iterator[str]:
    """Its output, a piece at a time. A late fault would lose all the work, so is sought first."""
    total = source.count_pieces()
    language, earlier = job.languages_of(source), 0
    job.announce_languages([(source, language)])
    if source.format == CONLLU or source.options.by_line:
        list(workers.run(partial(job.check, piece, language) for piece in source.preview()))
    with progress_bar("Parsing", total=total, unit="piece") as bar:
        for parsed in workers.run(partial(job.parse, piece, language) for piece in source.pieces()):
            yield parsed.after(earlier)
            earlier += parsed.numbered
            bar.update()
