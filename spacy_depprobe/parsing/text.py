"""Lines of text as unparsed sentences."""

import re
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import TYPE_CHECKING, NamedTuple

from ..system.errors import logger
from ..treebank.characters import composed, is_gap
from ..treebank.reader import too_long
from ..treebank.sentence import Origin, Sentence
from ..treebank.text import TokenSpan, sentence_at, with_comment, with_marks, within_limit

if TYPE_CHECKING:
    from .splitting import Split


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    #: None to tell from the file.
    format: str | None = None
    #: In a file of records, the one that has the text.
    field: str = "text"
    sentence_per_line: bool = False
    #: One sentence a line, its words separated by spaces.
    pretokenized: bool = False
    #: Cut a line of too many words into sentences, instead of refusing it.
    split_long: bool = False
    #: Take the ``# text`` lines of CoNLL-U as text, and nothing else of it.
    raw: bool = False

    @property
    def by_line(self) -> bool:
        return self.sentence_per_line or self.pretokenized


class _Found(NamedTuple):
    #: Which of the lines a sentence starts in, from 0.
    row: int
    #: What its tokens' offsets count in.
    text: str
    tokens: list[TokenSpan]


def _running_text(lines: Sequence[str], split: "Split", max_words: int) -> Iterator[_Found]:
    text, row, done = "\n".join(lines), 0, 0
    for tokens in next(split([text], max_words)):
        row, done = row + text.count("\n", done, tokens[0][0]), tokens[0][0]
        yield _Found(row, text, tokens)


def _size(token: TokenSpan) -> int:
    return len(token[2]) or 1


def _given_tokens(text: str) -> tuple[str, list[TokenSpan]]:
    forms = [form.strip() for form in re.findall(r"[^ \t]+", text) if form.strip()]
    ends = accumulate(len(form) + 1 for form in forms)
    return " ".join(forms), [(e - len(f) - 1, e - 1, ()) for f, e in zip(forms, ends, strict=True)]


def _tokenised(texts: Sequence[str], split: "Split") -> Iterator[tuple[str, list[TokenSpan]]]:
    """Each text with all its tokens."""
    for text, sentences in zip(texts, split(texts, sys.maxsize), strict=True):
        yield text, list(chain(*sentences))


@dataclass(frozen=True)
class Text:
    """Some numbered lines of a file, which start and end between sentences."""

    source: str
    lines: Sequence[tuple[int, str]]
    options: TextOptions
    #: Whether it starts inside a paragraph.
    goes_on: bool = False

    def check(self, split: "Split", max_words: int) -> None:
        """Raise now any error that :meth:`sentences` would, at little of its cost."""
        if self.options.by_line and not self.options.split_long:
            # Only a line of that many characters can have too many words.
            long_lines = [each for each in self.lines if len(each[1]) > max_words]
            if long_lines:
                deque(replace(self, lines=long_lines).sentences(split, max_words), maxlen=0)

    def sentences(self, split: "Split", max_words: int, *, first_id: int = 1) -> Iterator[Sentence]:
        lines = [composed(line) for _, line in self.lines]
        find = self._line_by_line if self.options.by_line else _running_text
        paragraphs = {row + 1 for row, line in enumerate(lines) if is_gap(line)}
        paragraphs |= set() if self.goes_on else {0}
        for name, (row, text, tokens) in enumerate(find(lines, split, max_words), first_id):
            if self.options.raw:
                # A treebank's forms hold all its text, and the official scorer wants ours to.
                tokens = [with_marks(text, token) for token in tokens]
            origin = Origin(self.source, [self.lines[row][0]] * sum(map(_size, tokens)))
            sentence = sentence_at(text, tokens, name=str(name), origin=origin)
            yield with_comment(sentence, "newpar") if row in paragraphs else sentence
            paragraphs.discard(row)

    def _line_by_line(self, lines: Sequence[str], split: "Split", limit: int) -> Iterator[_Found]:
        texts, lines_split = [" ".join(line.splitlines()) for line in lines], 0
        found = map(_given_tokens, texts) if self.options.pretokenized else _tokenised(texts, split)
        for row, (text, tokens) in enumerate(found):
            is_long = sum(map(_size, tokens)) > limit
            if is_long and not self.options.split_long:
                where = f"{self.source}, line {self.lines[row][0]}"
                raise too_long(where, limit, remedy="give --long-sentences split")
            lines_split += is_long
            yield from (_Found(row, text, part) for part in within_limit(tokens, limit))
        if lines_split:
            message = "In lines %d to %d of %s, those split for being over %d words: %d."
            first, last = self.lines[0][0], self.lines[-1][0]
            logger.warning(message, first, last, self.source, limit, lines_split)
