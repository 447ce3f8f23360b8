"""Plain text or CoNLL-U as a stream of sentences."""

import re
import sys
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, chain, tee
from pathlib import Path

from ..config.settings import MAX_SENTENCE_WORDS
from ..system.errors import DepProbeError, logger
from ..system.files import is_stream, read_lines, source_name
from ..treebank.characters import is_gap
from ..treebank.detection import Lines, looks_like_conllu
from ..treebank.reader import split_conllu, too_long
from ..treebank.sentence import Origin, Sentence
from ..treebank.text import Token, sentence_at, starts_paragraph, with_marks, within_limit
from .splitting import Split

_BLOCK_CHARACTERS = 50_000
#: A sentence's line, the text that it lies in, and its tokens.
_Found = tuple[int, str, list[Token]]


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    #: ``text``, ``conllu``, or None to tell from the file.
    format: str | None = None
    sentence_per_line: bool = False
    #: One sentence a line, its words separated by spaces.
    pretokenized: bool = False
    max_words: int = MAX_SENTENCE_WORDS
    #: Cut a line of more than ``max_words`` into sentences, instead of refusing it.
    split_long: bool = False
    #: Take the ``# text`` lines of CoNLL-U as text, and nothing else of it.
    raw: bool = False

    @property
    def by_line(self) -> bool:
        return self.sentence_per_line or self.pretokenized


def _running_text(lines: Lines, split: Split, max_words: int) -> Iterator[_Found]:
    """Some paragraphs at a time. A very long one is read in blocks, each but its last sentence."""
    held: list[str] = []
    numbers, room = list[int](), _BLOCK_CHARACTERS
    for number, line in chain(lines, [(0, "")]):
        held.append(line)
        numbers.append(number)
        room -= len(line) + 1
        goes_on = not is_gap(line)
        # A paragraph is given as much room again to end in.
        if number and room >= (-_BLOCK_CHARACTERS if goes_on else 0):
            continue
        text, held = "\n".join(held), []
        sentences, row, done = next(split([text], max_words)), 0, 0
        if goes_on and sentences:
            start = sentences.pop()[0][0]
            # The indent keeps the width of a wrapped line, by which its end is told for a space.
            held = [" " * min(start - text.rfind("\n", 0, start) - 1, 200) + text[start:]]
        for tokens in sentences:
            row, done = row + text.count("\n", done, tokens[0][0]), tokens[0][0]
            yield numbers[row], text, tokens
        numbers = numbers[-1 - held[0].count("\n") :] if held else []
        # Reading at least as much as was carried over keeps the time linear.
        room = max([_BLOCK_CHARACTERS, *map(len, held)])


def _size(token: Token) -> int:
    return len(token[2]) or 1


def _given_tokens(text: str) -> tuple[str, list[Token]]:
    forms = [form.strip() for form in re.findall(r"[^ \t]+", text) if form.strip()]
    ends = accumulate(len(form) + 1 for form in forms)
    return " ".join(forms), [(e - len(f) - 1, e - 1, ()) for f, e in zip(forms, ends, strict=True)]


def _tokenised(texts: Iterable[str], split: Split) -> Iterator[tuple[str, list[Token]]]:
    """Each text with all its tokens."""
    texts, ahead = tee(texts)
    for text, sentences in zip(texts, split(ahead, sys.maxsize), strict=True):
        yield text, list(chain(*sentences))


def _line_by_line(
    lines: Lines, split: Split, options: TextOptions, source: str
) -> Iterator[_Found]:
    limit, lines_split = options.max_words, 0
    lines, ahead = tee(lines)
    texts = (" ".join(line.splitlines()) for _, line in ahead)
    found = map(_given_tokens, texts) if options.pretokenized else _tokenised(texts, split)
    for (number, _), (text, tokens) in zip(lines, found, strict=True):
        is_long = sum(map(_size, tokens)) > limit
        if is_long and not options.split_long:
            raise too_long(f"{source}, line {number}", limit, remedy="give --long-sentences split")
        lines_split += is_long
        yield from ((number, text, part) for part in within_limit(tokens, limit))
    if lines_split:
        logger.warning("Lines of %s split for being over %d words: %d.", source, limit, lines_split)


def _text_lines(sentences: Iterable[Sentence], *, by_line: bool) -> Lines:
    """The ``# text`` lines, one to a line or run on as paragraphs, as UD's raw text has them."""
    number, held = 0, list[str]()
    for sentence in sentences:
        if not (text := sentence.comments.get("text")):
            raise DepProbeError(
                f"{sentence.where()}: --raw needs a '# text =' line, and it has none"
            )
        if held and (by_line or starts_paragraph(sentence)):
            yield from ((number + 1, "".join(held)), (number + 2, ""))
            number, held = number + 2, []
        held += (text, " " * sentence.tokens()[-1].space_after)
    yield number + 1, "".join(held)


def _normalised(lines: Lines) -> Lines:
    """CoNLL-U must be in NFC."""
    return ((n, unicodedata.normalize("NFC", line)) for n, line in lines)


def check_lines(lines: Lines, source: str, options: TextOptions, split: Split) -> None:
    """Raise now any error that :func:`sentences_in` would, at little of its cost."""
    if options.format == "conllu":
        sentences = split_conllu(lines, source, max_words=options.max_words)
        deque(_text_lines(sentences, by_line=True) if options.raw else sentences, maxlen=0)
    elif options.by_line and not options.split_long:
        # Only a line of that many characters can have too many words.
        long_lines = (each for each in _normalised(lines) if len(each[1]) > options.max_words)
        deque(_line_by_line(long_lines, split, options, source), maxlen=0)
    else:
        deque(lines, maxlen=0)


def check_input(path: str | Path, options: TextOptions, split: Split) -> None:
    """The same for :func:`read_input`. A stream can be read only once, and is left alone."""
    if not is_stream(path):
        check_lines(*_opened(path, options), split)


def _opened(path: str | Path, options: TextOptions) -> tuple[Lines, str, TextOptions]:
    is_conllu, lines = looks_like_conllu(path, read_lines(path), options.format)
    return lines, source_name(path), replace(options, format="conllu" if is_conllu else "text")


def sentences_in(
    lines: Lines, source: str, options: TextOptions, split: Split
) -> Iterator[Sentence]:
    """:func:`read_input` for some of a file's lines, whose ``format`` is known."""
    if options.format == "conllu":
        sentences = split_conllu(lines, source, max_words=options.max_words)
        if not options.raw:
            yield from sentences
            return
        lines = _text_lines(sentences, by_line=options.by_line)
    if options.by_line:
        found = _line_by_line(_normalised(lines), split, options, source)
    else:
        found = _running_text(_normalised(lines), split, options.max_words)
    for count, (number, text, tokens) in enumerate(found, start=1):
        if options.format == "conllu":
            # A treebank's forms hold all its text, and the official scorer wants the same of ours.
            tokens = [with_marks(text, token) for token in tokens]
        origin = Origin(source, [number] * sum(map(_size, tokens)))
        yield sentence_at(text, tokens, name=str(count), origin=origin)


def read_input(path: str | Path, options: TextOptions, split: Split) -> Iterator[Sentence]:
    """Stream the sentences of a CoNLL-U file as they are, or of a text as unparsed CoNLL-U."""
    sentences = sentences_in(*_opened(path, options), split)
    if (first := next(sentences, None)) is None:
        raise DepProbeError(f"{source_name(path)}, line 1: the file is empty")
    yield from chain([first], sentences)
