"""CoNLL-U, kept as its own lines so that writing it back loses nothing."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from conllu.parser import parse_comment_line

from ..errors import DepProbeError
from ..files import read_lines, source_name
from ..labels import ROOT
from ..trees import Parse, Sentence, Tree, Words, find_defect

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
MAX_SENTENCE_WORDS = 2000
_NUMBER = re.compile("[0-9]{1,9}")
_RANGE_OR_EMPTY_NODE = re.compile("[0-9]{1,9}[-.][0-9]{1,9}")
_NO_SPACE = "SpaceAfter=No"
_CONFIDENCE_KEYS = ("HeadConfidence=", "LabelConfidence=")


@dataclass(slots=True)
class ConlluSentence:
    """One sentence's lines: comments, words, multiword ranges and empty nodes."""

    source: str
    lines: list[str] = field(default_factory=list)
    #: For each syntactic word: its columns, its index in ``lines``, and its line in the file.
    rows: list[list[str]] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    line_numbers: list[int] = field(default_factory=list)

    @classmethod
    def from_words(
        cls, words: Sequence[str], spaces: Sequence[bool], *, name: str, source: str, line: int
    ) -> "ConlluSentence":
        """An unparsed sentence, for words that came from text."""
        sentence = cls(source)
        text = "".join(word + " " * space for word, space in zip(words, spaces, strict=True))
        sentence.lines += [f"# sent_id = {name}", f"# text = {text.rstrip()}"]
        for number, (word, space) in enumerate(zip(words, spaces, strict=True), start=1):
            sentence.add_line(
                "\t".join([str(number), word, *"_" * 7, "_" if space else _NO_SPACE]), line
            )
        return sentence

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def has_heads(self) -> bool:
        return any(row[HEAD] != "_" for row in self.rows)

    @property
    def words(self) -> Words:
        return self.column(FORM)

    def column(self, index: int) -> tuple[str, ...]:
        return tuple(sys.intern(row[index]) for row in self.rows)

    def spaces(self) -> list[bool]:
        """Whether a space follows each word. Words that do not spell their token stay apart."""
        spaces = [_NO_SPACE not in row[MISC].split("|") for row in self.rows]
        for row in (line.split("\t") for line in self.lines if not line.startswith("#")):
            first, _, last = row[ID].partition("-")
            if last and 0 < int(first) <= int(last) <= len(self):
                inside = range(int(first) - 1, int(last))
                for word in inside:
                    spaces[word] = "".join(self.rows[w][FORM] for w in inside) != row[FORM]
                spaces[inside[-1]] = _NO_SPACE not in row[MISC].split("|")
        return spaces

    def where(self, word: int = 1) -> str:
        """File, line and sentence ID of a word, for messages."""
        comments = (line for line in self.lines if line.startswith("#"))
        name = dict(pair for line in comments for pair in parse_comment_line(line)).get("sent_id")
        place = f"{self.source}, line {self.line_numbers[word - 1]}"
        return f"{place} (sentence {name})" if name else place

    def annotated(self, *, must_be_tree: bool = True) -> Sentence:
        """The words with their tree. The word with HEAD 0 is labelled ``root``."""
        if not self.has_heads:
            raise DepProbeError(f"{self.where()}: has no trees (every HEAD is _)")
        heads, labels = [], []
        for word, row in enumerate(self.rows, start=1):
            head, label = row[HEAD].strip(), row[DEPREL].strip()
            if not _NUMBER.fullmatch(head) or int(head) > len(self):
                raise DepProbeError(
                    f"{self.where(word)}: head {head!r} is out of range (0 to {len(self)})"
                )
            if must_be_tree and int(head) and label in ("_", ""):
                raise DepProbeError(
                    f"{self.where(word)}: has a HEAD but no DEPREL; 'dep' marks an unknown relation"
                )
            heads.append(int(head))
            labels.append(sys.intern(label) if int(head) else ROOT)
        if must_be_tree and (defect := find_defect(heads)):
            raise DepProbeError(f"{self.where(defect[0])}: {defect[1]}")
        return Sentence(self.words, Tree(tuple(heads), tuple(labels)), self.column(UPOS))

    def render(self, parse: Parse | None = None, *, confidence: bool = False) -> str:
        """The sentence as read, with HEAD and DEPREL from ``parse`` if one is given."""
        lines = list(self.lines)
        for word, position in enumerate(self.positions if parse else ()):
            assert parse is not None
            row = list(self.rows[word])
            row[HEAD], row[DEPREL] = str(parse.tree.heads[word]), parse.tree.labels[word]
            if confidence:
                row[MISC] = _with_confidence(
                    row[MISC], parse.head_confidence[word], parse.label_confidence[word]
                )
            lines[position] = "\t".join(row)
        return "\n".join(lines) + "\n\n"

    def add_line(self, line: str, number: int) -> None:
        if not line.startswith("#"):
            row = line.split("\t")
            if problem := _find_problem(row, next_id=len(self) + 1):
                raise DepProbeError(f"{self.source}, line {number}: {problem}")
            if _NUMBER.fullmatch(row[ID]):
                self.rows.append(row)
                self.positions.append(len(self.lines))
                self.line_numbers.append(number)
        self.lines.append(line)


def _with_confidence(misc: str, head: float, label: float) -> str:
    kept = [] if misc == "_" else misc.split("|")
    kept = [item for item in kept if not item.startswith(_CONFIDENCE_KEYS)]
    added = [
        f"{key}{value:.3f}" for key, value in zip(_CONFIDENCE_KEYS, (head, label), strict=True)
    ]
    return "|".join(kept + added)


def _find_problem(row: list[str], *, next_id: int) -> str | None:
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


def too_long(where: str, max_words: int) -> DepProbeError:
    return DepProbeError(
        f"{where}: the sentence is longer than the limit of {max_words} words; "
        "split it or raise --max-sentence-words"
    )


def split_conllu(
    lines: Iterable[tuple[int, str]], source: str, *, max_words: int | None
) -> Iterator[ConlluSentence]:
    sentence, found_any, number = ConlluSentence(source), False, 0
    for number, line in lines:
        line = line.removeprefix("\ufeff")  # Joining files leaves their byte-order marks inside.
        if line.strip():
            sentence.add_line(line, number)
            if max_words is not None and len(sentence) > max_words:
                raise too_long(sentence.where(), max_words)
        elif sentence.rows:
            yield sentence
            sentence, found_any = ConlluSentence(source), True
    if sentence.rows:
        yield sentence
    elif sentence.lines:
        raise DepProbeError(f"{source}, line {number}: the file ends in a sentence with no words")
    elif not found_any:
        raise DepProbeError(f"{source}, line 1: the file is empty")


def read_conllu(path: str | Path, *, max_words: int | None = None) -> Iterator[ConlluSentence]:
    """Stream a file's sentences. Their HEAD and DEPREL are not looked at."""
    return split_conllu(read_lines(path), source_name(path), max_words=max_words)


def require_text(sentences: Iterable[Words], source: str | Path) -> None:
    if all(word == "_" for words in sentences for word in words):
        raise DepProbeError(
            f"{source}: shipped without its text (every form is _); "
            "the treebank's README says how to restore it"
        )


def read_sentences(path: str | Path, *, max_words: int | None = None) -> list[Sentence]:
    """Training or gold data: every sentence must have its words and one tree."""
    sentences = [sentence.annotated() for sentence in read_conllu(path, max_words=max_words)]
    require_text((sentence.words for sentence in sentences), path)
    return sentences
