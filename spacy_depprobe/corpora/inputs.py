"""What every command reads: a file in any of the formats, stdin, or the files of a folder."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from ..parsing.text import TextOptions
from ..system.errors import DepProbeError
from ..system.files import Lines, digest, is_stream, source_name
from ..treebank.characters import is_gap
from ..treebank.reader import split_conllu
from ..treebank.sentence import Sentence
from ..weights.languages import language_of_file
from .formats import CONLLU, RECORD_READERS, open_format
from .languages import drawn, language_of_lines
from .pieces import (
    ConlluPiece,
    Piece,
    TextPiece,
    conllu_pieces,
    record_pieces,
    text_of_conllu,
    text_pieces,
)
from .record_languages import LONGEST_TEXT, SAMPLE_RECORDS, RecordLanguages
from .records import Record

if TYPE_CHECKING:
    from ..parsing.splitting import Split


def _raise(error: OSError) -> None:
    raise error


def files_in(folder: Path) -> list[Path]:
    """All but the hidden ones, at any depth, relative to ``folder``."""
    found = []
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        here = Path(parent).resolve()
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and not here.is_relative_to(Path(parent, name).resolve())
        ]
        found += [Path(parent, name).relative_to(folder) for name in files if name[0] != "."]
    return sorted(found)


class Input:
    """A file can be read any number of times. A stream can be once, after a look at its start."""

    def __init__(self, path: str | Path, options: TextOptions) -> None:
        self.path, self.name = path, source_name(path)
        self.format, lines = open_format(path, options.format, options.field)
        #: ``raw`` means nothing for a file that is not CoNLL-U.
        self.options = replace(options, raw=options.raw and self.format == CONLLU)
        self._stream = self._cut(lines) if is_stream(path) else None
        self._start = [next(self._stream)] if self._stream else []

    def pieces(self) -> Iterator[Piece]:
        if self._stream:
            return chain(self._start, self._stream)
        return self._cut(open_format(self.path, self.options.format, self.options.field)[1])

    def preview(self) -> Iterator[Piece]:
        """As much as can be read before parsing: all of a file, and the start of a stream."""
        return iter(self._start) if self._stream else self.pieces()

    @property
    def stream_content(self) -> str:
        """Stands for a stream, as its checksum does for a file."""
        return digest(self._start[0].lines) if self._stream else ""

    @cached_property
    def language(self) -> str:
        """From a name such as UD's files have, or else from the text."""
        lines = (line for piece in self.preview() for line in piece.lines)
        return language_of_file(self.path) or language_of_lines(lines, self.name)

    def _records(self) -> Iterator[Record]:
        pieces = (piece for piece in self.preview() if isinstance(piece, TextPiece))
        return (record for piece in pieces for record in piece.records)

    def record_languages(self, field: str | None, given: str | None) -> RecordLanguages:
        """A record's ``field`` may name its language. ``given`` is for those that name none."""
        if field and all(record.key(field) is None for record in self._records()):
            raise DepProbeError(f"No record of {self.name} has {field!r}, the --lang-field")
        rows = ((r.text[:LONGEST_TEXT], r.value(field) if field else "") for r in self._records())
        return RecordLanguages.of_sample(drawn(rows, SAMPLE_RECORDS), self.name, given)

    def count_pieces(self) -> int | None:
        """Unknown for a stream. This raises any fault that can be found without a parser."""
        return None if self._stream else sum(1 for _ in self.pieces())

    def check(self, split: "Split", max_words: int) -> None:
        """Raise now any fault that :meth:`sentences` would, at little of its cost."""
        for piece in self.preview():
            piece.check(split, max_words)

    def sentences(self, split: "Split", max_words: int) -> Iterator[Sentence]:
        """Those of CoNLL-U as they are, and those of text unparsed."""
        count = 0
        for piece in self.pieces():
            for sentence in piece.sentences(split, max_words, first_id=count + 1):
                count += 1
                yield sentence

    def _cut(self, lines: Lines) -> Iterator[Piece]:
        options = self.options
        pieces: Iterator[Piece]
        if self.format in RECORD_READERS:
            records = RECORD_READERS[self.format](lines, self.name, options.field)
            pieces = record_pieces(records, self.name, options)
        elif self.format != CONLLU:
            pieces = text_pieces(lines, self.name, options)
        elif options.raw:
            text = text_of_conllu(split_conllu(lines, self.name), by_line=options.by_line)
            pieces = text_pieces(text, self.name, options)
        else:
            pieces = conllu_pieces(split_conllu(lines, self.name), self.name)
        is_empty = True
        for piece in pieces:
            if isinstance(piece, ConlluPiece) or not all(is_gap(line) for _, line in piece.lines):
                is_empty = False
                yield piece
            elif piece.records:  # A table has a row for each, even with no words.
                yield piece
        if is_empty:
            raise DepProbeError(f"{self.name}, line 1: the file is empty of text")
