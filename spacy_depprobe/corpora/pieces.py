"""Cutting a file into pieces that are parsed apart.

The cuts depend on the file alone, so the output does not depend on who parses which piece.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from ..parsing.text import Text, TextOptions
from ..system.errors import DepProbeError, logger
from ..system.files import Lines
from ..treebank.chunks import chunked
from ..treebank.reader import require_text, too_long
from ..treebank.sentence import Sentence
from ..treebank.text import running_text, starts_paragraph, with_comment
from .records import Record

if TYPE_CHECKING:
    from ..parsing.splitting import Split

#: Each is about the same amount of work.
PIECE_CHARACTERS, PIECE_WORDS = 100_000, 20_000
#: Text with no blank line is cut after so many pieces' worth: at a full stop, or else anywhere.
_AT_A_FULL_STOP, _AT_ANY_LINE = 10, 20
_FULL_STOPS = tuple(".!?。！？؟।")


@dataclass(frozen=True)
class TextPiece(Text):
    #: How many characters of a file of text come before it, with one for each line's end.
    start: int = 0
    #: In a file of records, those whose lines it has.
    records: Sequence[Record] = ()

    @classmethod
    def of_records(cls, source: str, records: Sequence[Record], options: TextOptions) -> Self:
        lines = [line for record in records for line in record.lines()]
        return cls(source, lines, options, records=records)

    def sentences(self, split: "Split", max_words: int, *, first_id: int = 1) -> Iterator[Sentence]:
        names = {record.line: record.name for record in self.records}
        for sentence in super().sentences(split, max_words, first_id=first_id):
            name = sentence.origin and names.pop(sentence.origin.lines[0], None)
            yield with_comment(sentence, f"newdoc id = {name}") if name else sentence


@dataclass(frozen=True)
class ConlluPiece:
    given: list[Sentence]

    @property
    def lines(self) -> list[tuple[int, str]]:
        """Each sentence as it is written."""
        return [(each.origin.lines[0], running_text([each])) for each in self.given if each.origin]

    def check(self, split: "Split", max_words: int) -> None:
        for sentence in self.given:
            if len(sentence) > max_words:
                raise too_long(sentence.where(), max_words)

    def sentences(self, split: "Split", max_words: int, *, first_id: int = 1) -> Iterator[Sentence]:
        self.check(split, max_words)
        return iter(self.given)


Piece = TextPiece | ConlluPiece


def conllu_pieces(sentences: Iterable[Sentence], source: str) -> Iterator[ConlluPiece]:
    for number, some in enumerate(chunked(sentences, words=PIECE_WORDS, size=len)):
        if not number:
            require_text((sentence.words for sentence in some), source)
        yield ConlluPiece(some)


def text_of_conllu(sentences: Iterable[Sentence], *, by_line: bool) -> Lines:
    """The ``# text`` lines, one to a line or run on as paragraphs, as UD's raw text has them."""
    number, held = 1, list[str]()
    for sentence in sentences:
        if not (text := sentence.comments.get("text")):
            raise DepProbeError(
                f"{sentence.where()}: --raw needs a '# text =' line, and it has none"
            )
        if held and (by_line or starts_paragraph(sentence)):
            yield number, "".join(held)
            if starts_paragraph(sentence):
                yield number, ""
            held = []
        if sentence.origin and not held:
            number = sentence.origin.lines[0]
        held += (text, " " * sentence.tokens()[-1].space_after)
    yield number, "".join(held)


def text_pieces(lines: Lines, source: str, options: TextOptions) -> Iterator[TextPiece]:
    held, start, size, goes_on = list[tuple[int, str]](), 0, 0, False
    for number, line in lines:
        if size >= PIECE_CHARACTERS:
            before = held[-1][1].rstrip()
            is_safe = options.by_line or not before or not line.strip()
            patience = _AT_A_FULL_STOP if before.endswith(_FULL_STOPS) else _AT_ANY_LINE
            if is_safe or size >= patience * PIECE_CHARACTERS:
                if not is_safe and patience == _AT_ANY_LINE:
                    logger.warning(
                        "%s goes on for so long without a blank line that it is cut at the ends "
                        "of some lines. If each line is a sentence, give --sentence-per-line.",
                        source,
                    )
                yield TextPiece(source, held, options, goes_on, start)
                start += size
                held, size, goes_on = [], 0, bool(before and line.strip())
        held.append((number, line))
        size += len(line) + 1
    yield TextPiece(source, held, options, goes_on, start)


def _size(record: Record) -> int:
    """Its other fields take memory, but little work."""
    return len(record.text) + 1 + len(str(record.fields)) // 10


def record_pieces(
    records: Iterable[Record], source: str, options: TextOptions
) -> Iterator[TextPiece]:
    empty = 0
    for some in chunked(records, words=PIECE_CHARACTERS, size=_size):
        empty += sum(not record.text.strip() for record in some)
        yield TextPiece.of_records(source, some, options)
    if empty:
        message = "Records of %s whose %r is empty, with no parse: %d."
        logger.warning(message, source, options.field, empty)
