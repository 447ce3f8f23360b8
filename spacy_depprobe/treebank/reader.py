"""Reading CoNLL-U, so that writing it back loses nothing."""

import re
import sys
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..config.outputs import DEPREL, HEAD, ID
from ..system.errors import DepProbeError
from ..system.files import MAX_LINE_CHARACTERS, read_lines, source_name, too_large
from .sentence import TEXT_COLUMNS, FileWords, Origin, Sentence, Words, numeral
from .trees import BLANK, NO_HEAD, Tree

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_NUMBER = re.compile("[0-9]{1,9}")
_RANGE_OR_EMPTY_NODE = re.compile("[0-9]{1,9}[-.][0-9]{1,9}")
_DECLARED_COLUMNS = re.compile(r"# *global\.columns *=(.*)")
_LANGUAGE_IN_NAME = re.compile(r"([a-z]{2,3})_[^-]+-s?ud-")


def language_of(path: str | Path) -> str | None:
    """The code that UD puts first in file names: ``en`` for ``en_ewt-ud-dev.conllu``."""
    match = _LANGUAGE_IN_NAME.match(Path(path).name)
    return match[1] if match else None


@lru_cache(maxsize=4096)
def _head(cell: str) -> int:
    return int(cell.strip()) if _NUMBER.fullmatch(cell.strip()) else NO_HEAD


@lru_cache(maxsize=4096)
def _label(cell: str) -> str:
    return cell.strip() or BLANK


@dataclass(slots=True)
class _Block:
    """The lines of one sentence, as they come."""

    source: str
    number: int = 0
    characters: int = 0
    rows: list[list[str]] = field(default_factory=list)
    line_numbers: list[int] = field(default_factory=list)
    other_lines: list[tuple[int, str]] = field(default_factory=list)

    def add(self, line: str, number: int) -> None:
        self.characters += len(line)
        if self.characters > MAX_LINE_CHARACTERS:
            raise too_large(f"{self.source}, line {number}", "the sentence")
        if not line.startswith("#"):
            row, next_id = line.split("\t"), len(self.rows) + 1
            is_plain = row[ID] == numeral(next_id) and len(row) == len(COLUMNS) and all(row)
            if not is_plain and (problem := find_row_problem(row, next_id=next_id)):
                raise DepProbeError(f"{self.source}, line {number}: {problem}")
            if is_plain or row[ID].isdigit():
                self.rows.append(row)
                self.line_numbers.append(number)
                return
        elif (declared := _DECLARED_COLUMNS.match(line)) and tuple(declared[1].split()) != COLUMNS:
            raise DepProbeError(
                f"{self.source}, line {number}: this is CoNLL-U Plus, with columns of its own; "
                f"save it as CoNLL-U, with the columns {' '.join(COLUMNS)}"
            )
        # A spreadsheet pads each comment to ten columns.
        self.other_lines.append((len(self.rows), line.rstrip("\t")))

    def sentence(self, language: str) -> Sentence:
        columns = list(zip(*self.rows, strict=True))
        heads, labels = tuple(map(_head, columns[HEAD])), tuple(map(_label, columns[DEPREL]))
        odd = {}
        if NO_HEAD in heads:
            cells = enumerate(map(str.strip, columns[HEAD]), start=1)
            odd = {
                n: cell for n, cell in cells if cell not in (BLANK, "") and heads[n - 1] == NO_HEAD
            }
        text: dict[str, Any] = {
            name: tuple(map(sys.intern, columns[index])) for index, name in TEXT_COLUMNS.items()
        }
        words = text["words"] = FileWords(text["words"])
        words.source, words.number = self.source, self.number
        return Sentence(
            **text,
            tree=Tree(heads, labels),
            other_lines=tuple(self.other_lines),
            language=language,
            origin=Origin(self.source, array("Q", self.line_numbers), odd),
        )


def find_row_problem(row: list[str], *, next_id: int) -> str | None:
    if row[ID].startswith('"#'):
        return (
            "this comment is in quotation marks, which a spreadsheet also puts around cells; "
            "save the file without them, or paste the cells into a text editor"
        )
    if len(row) != len(COLUMNS):
        return f"expected 10 columns, found {len(row)}; columns must be separated by tabs"
    if "" in row:
        return f"{COLUMNS[row.index('')]} is empty; CoNLL-U writes _ for no value"
    if _RANGE_OR_EMPTY_NODE.fullmatch(row[ID]):
        return None
    if not _NUMBER.fullmatch(row[ID]):
        return f"ID {row[ID][:40]!r} is not a word number, a range (2-3) or an empty node (2.1)"
    if int(row[ID]) != next_id:
        hint = "; a blank line must end each sentence" if int(row[ID]) == 1 else ""
        return f"expected word {next_id}, found {row[ID]}{hint}"
    return None


def too_long(where: str, max_words: int, *, remedy: str = "split it") -> DepProbeError:
    return DepProbeError(
        f"{where}: the sentence is longer than the limit of {max_words} words; "
        f"{remedy} or raise --max-sentence-words"
    )


def split_conllu(
    lines: Iterable[tuple[int, str]], source: str, *, max_words: int | None = None
) -> Iterator[Sentence]:
    block, found_any, number, language = _Block(source), False, 0, language_of(source) or ""
    for number, line in lines:
        if line.strip():
            block.add(line, number)
            if max_words is not None and len(block.rows) > max_words:
                raise too_long(block.sentence(language).where(), max_words)
        elif block.rows:
            yield block.sentence(language)
            block, found_any = _Block(source, block.number + 1), True
    if block.rows:
        yield block.sentence(language)
    elif block.other_lines:
        raise DepProbeError(f"{source}, line {number}: the file ends in a sentence with no words")
    elif not found_any:
        raise DepProbeError(f"{source}, line 1: the file is empty")


def read_conllu(path: str | Path, *, max_words: int | None = None) -> Iterator[Sentence]:
    """Stream a file's sentences. Their HEAD and DEPREL are not looked at."""
    return split_conllu(read_lines(path), source_name(path), max_words=max_words)


def require_text(sentences: Iterable[Words], source: str | Path) -> None:
    if all(word == "_" for words in sentences for word in words):
        raise DepProbeError(
            f"{source}: shipped without its text (every form is _); "
            "the treebank's README says how to restore it"
        )


def read_sentences(
    path: str | Path, *, max_words: int | None = None, partial: bool = False
) -> list[Sentence]:
    """Training or gold data: every sentence must have its words and one tree.

    With ``partial``, any HEAD or DEPREL may be ``_``, so long as the file has some head.
    """
    check = Sentence.given_arcs if partial else Sentence.annotated
    sentences = list(map(check, read_conllu(path, max_words=max_words)))
    if not any(sentence.has_heads for sentence in sentences):
        raise DepProbeError(f"{sentences[0].where()}: has no trees (every HEAD is _)")
    require_text((sentence.words for sentence in sentences), path)
    return sentences
