"""Which line breaks end a sentence. Treebanks have no headings, lists or wrapped lines."""

from collections.abc import Iterator, Sequence

import regex

from ..treebank.characters import GAP_CHARACTERS

#: A bullet, the number or letter of an item, or a Markdown heading's signs.
MARKER = regex.compile(
    r"(?:[-*+–—]|#{1,6}|\(?(?:\d{1,3}(?:\.\d{1,2})*|\p{Ll}|[ivx]{1,4})[.)])(?=\s)"
    r"|[•◦▪▫‣⁃●○■□・]|\d{1,3}[、．）](?!\d)"
)
_WIDE = regex.compile(r"[\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}]")
_FIRST_WORD = regex.compile(r"[^\s\p{Line_Break=Ideographic}\p{Line_Break=Complex_Context}]*")
_MARK_AT_END = regex.compile(r"[\p{Terminal_Punctuation}…][\p{Pe}\p{Pf}\p{Pi}\"']*$")
#: The lines before and after a break that tell the width of the text around it.
_NEARBY = 3
#: Text is taken to be wrapped only at these widths, in columns.
_NARROWEST, _USUAL, _WIDEST = 28, 45, 160
#: Wrapping leaves a line this full at least, counting the word that did not fit.
_FULL = 0.8


def _columns(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(_WIDE.findall(line))


def _is_wrapped(lines: Sequence[str], widths: Sequence[int], index: int) -> bool:
    """Whether line ``index`` goes on from the one before it."""
    before, line = lines[index - 1], lines[index]
    nearby = slice(max(0, index - _NEARBY), index + _NEARBY)
    ends_in_mark = _MARK_AT_END.search(before[-8:])
    if before.startswith("#") and MARKER.match(before):
        return False
    if MARKER.match(line):
        is_list = sum(MARKER.match(each) is not None for each in lines[nearby]) > 1
        if is_list or ends_in_mark:
            return False
    used, width = widths[index - 1], max(widths[nearby])
    is_full = used + 1 + _FIRST_WORD.match(line).end() >= _FULL * width
    if line[0].islower() and not ends_in_mark:
        return used >= _USUAL or (is_full and width >= _NARROWEST)
    return is_full and (_NARROWEST if before[-1] in ",，、" else _USUAL) <= width <= _WIDEST


def _paragraphs(text: str) -> Iterator[list[tuple[int, str, int]]]:
    """The lines between blank ones: where each starts, its trimmed text, and its width."""
    lines, offset = list[tuple[int, str, int]](), 0
    for line in text.splitlines(keepends=True):
        if trimmed := line.strip(GAP_CHARACTERS):
            indent = len(line) - len(line.lstrip(GAP_CHARACTERS))
            lines.append((offset + indent, trimmed, indent + _columns(trimmed)))
        if lines and (not trimmed or line.endswith(("\f", "\u2029"))):
            yield lines
            lines = []
        offset += len(line)
    if lines:
        yield lines


def blocks(text: str) -> Iterator[tuple[int, int]]:
    """The spans that no sentence crosses: paragraphs, headings, items. None has a gap at an end."""
    for paragraph in _paragraphs(text):
        starts, lines, widths = zip(*paragraph, strict=True)
        first = 0
        for index in range(1, len(lines) + 1):
            if index == len(lines) or not _is_wrapped(lines, widths, index):
                yield starts[first], starts[index - 1] + len(lines[index - 1])
                first = index
