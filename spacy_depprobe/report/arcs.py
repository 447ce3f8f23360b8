"""A dependency tree as SVG, with its words' other columns beneath it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from html import escape
from itertools import accumulate
from unicodedata import bidirectional, category, east_asian_width

from ..config.outputs import DEPREL, FEATS, FORM, HEAD, ID, LEMMA, UPOS, XPOS
from ..treebank.rules import Cell
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK

ALL_ROWS = (FORM, ID, LEMMA, UPOS, XPOS, FEATS)
_INK, _FAINT, _MARKED, _BEHIND_MARKED = "#1f4e79", "#566573", "#c0392b", "#fde3a7"
#: Each row's font size, and its other attributes.
_STYLES = {
    FORM: (16, ""),
    ID: (11, f'fill="{_FAINT}"'),
    LEMMA: (13, 'font-style="italic"'),
    UPOS: (12, f'fill="{_INK}" font-weight="bold"'),
    XPOS: (11, f'fill="{_INK}"'),
    FEATS: (10, f'fill="{_FAINT}"'),
}
_LEVEL_HEIGHT, _LABEL_SIZE, _TOKEN_SIZE, _NARROWEST_WORD = 24, 11, 13, 56


def is_right_to_left(words: Sequence[str]) -> bool:
    counts = Counter(map(bidirectional, "".join(words)))
    return counts["R"] + counts["AL"] > counts["L"]


def _ems(character: str) -> float:
    if category(character) in ("Mn", "Cf"):
        return 0
    if (
        east_asian_width(character) in "WF"
        or character >= "\N{DEVANAGARI SIGN INVERTED CANDRABINDU}"
    ):
        return 1.05
    return 0.8 if character.isupper() or character in "mwшщжюф" else 0.6


def _width(text: str, size: int) -> float:
    """On the generous side, since the reader's fonts are not known."""
    return size * sum(map(_ems, text))


def _levels(heads: dict[int, int]) -> dict[int, int]:
    """How high each word's arc is drawn: above every shorter arc that it overlaps."""
    levels, over_gaps = {}, [0] * max((max(arc) for arc in heads.items()), default=0)
    for word in sorted(heads, key=lambda word: abs(word - heads[word])):
        left, right = sorted((word, heads[word]))
        levels[word] = 1 + max(over_gaps[left:right])
        over_gaps[left:right] = [levels[word]] * (right - left)
    return levels


class _Drawing:
    def __init__(self, sentence: Sentence, marked: Collection[Cell], rows: Sequence[int]) -> None:
        self._sentence, self._marked = sentence, marked
        self._fused = [token for token in sentence.tokens() if len(token.words) > 1]
        #: For each row that has anything to show, the lines of each word.
        self._rows: dict[int, list[list[str]]] = {}
        for row in rows:
            cells = [[] if x == BLANK and row != FORM else [x] for x in sentence.column(row)]
            if any(cells):
                self._rows[row] = [x[0].split("|") if x and row == FEATS else x for x in cells]
        numbered = enumerate(sentence.tree.heads, start=1)
        self._heads = {w: head for w, head in numbered if 0 < head <= len(sentence) and head != w}
        self._labels = list(map(self._label, range(1, len(sentence) + 1), sentence.column(HEAD)))
        self._levels = _levels(self._heads)
        self._base = _LEVEL_HEIGHT * (max(self._levels.values(), default=0) + 1) + 18
        self._widths = self._word_widths()
        self.width, self.height = sum(self._widths), self._base if any(self._labels) else 0
        ends = zip(accumulate(self._widths), self._widths, strict=True)
        centres = (end - width // 2 for end, width in ends)
        is_mirrored = is_right_to_left(sentence.words)
        self.centres = [self.width - x if is_mirrored else x for x in centres]

    def _label(self, word: int, head: str) -> str:
        """A head that is missing or impossible is named in the label, since it has no arc."""
        label = self._sentence.tree.labels[word - 1]
        if word in self._heads or self._sentence.tree.heads[word - 1] == 0:
            return label
        if self._sentence.tree.is_blank and head == BLANK:
            return ""
        return " ".join(x for x in (label, head) if x != BLANK) + "?"

    def _word_widths(self) -> list[int]:
        widths = [max(_NARROWEST_WORD, _width(x, _LABEL_SIZE) + 24) for x in self._labels]
        for row, cells in self._rows.items():
            for index, lines in enumerate(cells):
                widths[index] = max(
                    [widths[index], *(_width(x, _STYLES[row][0]) + 14 for x in lines)]
                )
        for form, words, _ in self._fused:
            for index in words:
                widths[index] = max(widths[index], _width(form, _TOKEN_SIZE) / len(words))
        return list(map(round, widths))

    def arcs(self) -> Iterator[str]:
        heads, base = self._sentence.tree.heads, self._base
        for word, (label, x) in enumerate(zip(self._labels, self.centres, strict=True), start=1):
            if not label:
                continue
            is_marked = (word, HEAD) in self._marked or (word, DEPREL) in self._marked
            colour = _MARKED if is_marked else _INK
            if head := self._heads.get(word):
                level, side = self._levels[word], 1 if self.centres[head - 1] < x else -1
                top, start = base - _LEVEL_HEIGHT * level, self.centres[head - 1]
                start += side * max(6, 18 - 3 * level)
                path = f"M{start} {base}V{top}H{x}V{base}"
                # Beside its word, where it stays in sight however long the arc is.
                x_of_label = x - side * min(abs(x - start), _width(label, _LABEL_SIZE) + 8) / 2
            else:
                is_root = heads[word - 1] == 0
                top, x_of_label = 18 if is_root else base - 10, x
                path = f"M{x} {top}V{base}"
                colour = colour if is_root or is_marked else _FAINT
            dashed = ' stroke-dasharray="4 3" stroke-width="1.5"' if is_marked else ""
            yield (
                f'<g fill="{colour}"><path d="{path}" fill="none" stroke="{colour}"{dashed}/>'
                f'<path d="M{x} {base + 2}l-4 -8h8z"/>'
                f'<text x="{x_of_label:.0f}" y="{top - 4}">{escape(label)}</text></g>'
            )

    def rows(self) -> Iterator[str]:
        """From the top down. ``height`` grows as they are drawn."""
        for row, cells in self._rows.items():
            size, style = _STYLES[row]
            top, step = self.height + 4, round(size * 1.3)
            yield self._group(size, style, row)
            for word, (lines, x) in enumerate(zip(cells, self.centres, strict=True), start=1):
                if (word, row) in self._marked:
                    width, height = self._widths[word - 1] - 6, step * max(1, len(lines)) + 2
                    yield (
                        f'<rect x="{x - width // 2}" y="{top}" width="{width}" height="{height}" '
                        f'rx="4" fill="{_BEHIND_MARKED}" stroke="{_MARKED}"/>'
                    )
                for number, line in enumerate(lines):
                    yield f'<text x="{x}" y="{top + size + number * step}">{escape(line)}</text>'
            yield "</g>"
            self.height = top + step * max(map(len, cells))
            if row == FORM and self._fused:
                yield from self._multiword_tokens()

    def _multiword_tokens(self) -> Iterator[str]:
        top = self.height + 4
        yield self._group(_TOKEN_SIZE, f'fill="{_FAINT}"', FORM)
        for form, words, _ in self._fused:
            left, right = sorted((self.centres[words[0]], self.centres[words[-1]]))
            yield f'<path d="M{left - 16} {top}v4H{right + 16}v-4" fill="none" stroke="{_FAINT}"/>'
            yield f'<text x="{(left + right) // 2}" y="{top + 18}">{escape(form)}</text>'
        yield "</g>"
        self.height = top + 20

    def _group(self, size: int, style: str, column: int) -> str:
        direction = ' direction="rtl"' if is_right_to_left(self._sentence.column(column)) else ""
        return f'<g font-size="{size}" {style}{direction}>'


def draw_tree(
    sentence: Sentence,
    marked: Collection[Cell] = (),
    *,
    rows: Sequence[int] = ALL_ROWS,
    name: str = "",
) -> str:
    """A marked HEAD or DEPREL has a red, dashed arc, and any other marked cell has a box.

    Given a ``name``, a link to ``#name-3`` scrolls to word 3, if that has a mark.
    """
    drawing = _Drawing(sentence, marked, rows)
    parts = [*drawing.arcs(), *drawing.rows()]
    for word in sorted({word for word, _ in marked}) if name else ():
        place = f'x="{drawing.centres[word - 1] - 150}" width="300" height="{drawing.height}"'
        parts.append(f'<rect id="{name}-{word}" {place} fill="none"/>')
    size = f'width="{drawing.width}" height="{drawing.height + 8}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
        f'font-size="{_LABEL_SIZE}" text-anchor="middle" direction="ltr">'
        f'<rect {size} fill="white"/>{"".join(parts)}</svg>'
    )
