"""A sentence: all that CoNLL-U says about it, any part of which may be missing."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from conllu.parser import parse_comment_line

from ..config.outputs import DEPREL, DEPS, FORM, HEAD, ID, MISC, WORD_OUTPUTS, fields_of
from ..system.errors import DepProbeError
from .labels import ROOT
from .trees import BLANK, NO_HEAD, Tree, find_defect

Words = tuple[str, ...]
#: A value for each word, :data:`BLANK` where it has none; or empty, where no word has one.
Column = tuple[str, ...]
#: The field of :class:`Sentence` for each column that is kept as text.
TEXT_COLUMNS = {FORM: "words", DEPS: "enhanced", MISC: "misc"}
TEXT_COLUMNS |= {output.column: output.field for output in WORD_OUTPUTS}
NO_SPACE = "SpaceAfter=No"
WELL_FORMED_FEATURES = re.compile(r"[^=|]+=[^=|]+(\|[^=|]+=[^=|]+)*")
_NO_TREE = Tree((), ())
RANGE = re.compile("([0-9]+)-([0-9]+)\t")
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+\t")
#: IDs and heads are the same few numbers again and again, and looking one up is quicker.
numeral = lru_cache(maxsize=4096)(str)


class FileWords(Words):
    """Words that know which sentence of which file they are, so that its vectors can be found."""

    source: str
    #: From 0.
    number: int


class Token(NamedTuple):
    """A piece of the text, and the indices of the syntactic words it stands for."""

    form: str
    words: range
    space_after: bool


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a sentence was read, for messages."""

    source: str
    #: Each word's line.
    lines: Sequence[int]
    #: HEAD cells that hold neither a number nor ``_``, by word.
    odd_heads: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Sentence:
    """Two are equal if their words, trees, tags, lemmas and features are."""

    words: Words
    #: Left out, it has a missing arc for every word.
    tree: Tree = _NO_TREE
    #: Universal part-of-speech tags.
    tags: Column = ()
    lemmas: Column = ()
    features: Column = ()
    fine_tags: Column = field(default=(), compare=False, repr=False)
    enhanced: Column = field(default=(), compare=False, repr=False)
    misc: Column = field(default=(), compare=False, repr=False)
    #: Well-formed IOB2 tags. Those in a file's MISC are read only by those who want them.
    entities: Column = field(default=(), compare=False, repr=False)
    #: Comments, multiword ranges and empty nodes, each with the number of words before it.
    other_lines: tuple[tuple[int, str], ...] = field(default=(), compare=False, repr=False)
    #: UD's code for the language, if it is known.
    language: str = field(default="", compare=False, repr=False)
    #: For a predicted tree: arrays of the chance that each head and each label is right.
    head_confidence: Any = field(default=None, compare=False, repr=False)
    label_confidence: Any = field(default=None, compare=False, repr=False)
    #: The same for predicted tags, with NaN for one that was given.
    tag_confidence: Any = field(default=None, compare=False, repr=False)
    origin: Origin | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.tree:
            object.__setattr__(self, "tree", Tree((NO_HEAD,) * len(self), (BLANK,) * len(self)))

    @classmethod
    def from_tokens(
        cls,
        tokens: Sequence[tuple[str, Words, str]],
        *,
        name: str,
        origin: Origin | None = None,
        before: str = "",
    ) -> "Sentence":
        """A sentence of text. Each token is its form, its words and the gap that follows it.

        ``before`` is a gap that follows no token.
        """
        text = "".join(form + " " * any(map(str.isspace, gap)) for form, _, gap in tokens)
        lines = [(0, f"# sent_id = {name}"), (0, f"# text = {text.rstrip()}")]
        words, misc = list[str](), list[str]()
        for form, parts, gap in tokens:
            notes = _describe(gap, "" if words else before)
            if len(parts) > 1:
                span = f"{len(words) + 1}-{len(words) + len(parts)}"
                lines.append((len(words), "\t".join([span, form, *BLANK * 7, notes])))
            words += parts
            misc += [BLANK] * len(parts) if len(parts) > 1 else [notes]
        return cls(tuple(words), misc=tuple(misc), other_lines=tuple(lines), origin=origin)

    def __len__(self) -> int:
        return len(self.words)

    @property
    def has_heads(self) -> bool:
        is_odd = bool(self.origin and self.origin.odd_heads)
        return is_odd or any(head != NO_HEAD for head in self.tree.heads)

    @property
    def is_one_tree(self) -> bool:
        return self.tree.is_whole and not find_defect(self.tree.heads)

    def has(self, field: str) -> bool:
        """Whether any word has a value in a column."""
        return any(value != BLANK for value in getattr(self, field))

    def with_outputs(self, other: "Sentence", parts: Collection[str]) -> "Sentence":
        """With some parts taken from ``other``. A column that it lacks takes nothing away."""
        values = {name: getattr(other, name) for name in fields_of(parts)}
        return replace(self, **{name: x for name, x in values.items() if x is not None and len(x)})

    def without_enhanced_graph(self) -> "Sentence":
        lines = tuple(each for each in self.other_lines if not _EMPTY_NODE.match(each[1]))
        return replace(self, enhanced=(), other_lines=lines)

    @property
    def comments(self) -> dict[str, str | None]:
        lines = (line for _, line in self.other_lines if line.startswith("#"))
        return dict(pair for line in lines for pair in parse_comment_line(line))

    def column(self, index: int) -> Column:
        """One of CoNLL-U's ten columns, as it would be written."""
        if index == ID:
            return tuple(map(numeral, range(1, len(self) + 1)))
        if index == HEAD and NO_HEAD not in self.tree.heads:
            return tuple(map(numeral, self.tree.heads))
        if index == HEAD:
            odd = self.origin.odd_heads if self.origin else {}
            numbered = enumerate(self.tree.heads, start=1)
            return tuple(odd.get(word, BLANK) if h == NO_HEAD else str(h) for word, h in numbered)
        if index == DEPREL:
            return self.tree.labels
        return getattr(self, TEXT_COLUMNS[index]) or (BLANK,) * len(self)

    def tokens(self) -> list[Token]:
        """The sentence as it is written: a multiword token is one."""
        ranges = {}
        for _, line in self.other_lines:
            if (span := RANGE.match(line)) and 0 < int(span[1]) <= int(span[2]) <= len(self):
                row = line.split("\t")
                ranges[int(span[1]) - 1] = (row[FORM], int(span[2]), row[MISC])
        tokens, word, misc = list[Token](), 0, self.column(MISC)
        while word < len(self):
            form, end, notes = ranges.get(word) or (self.words[word], word + 1, misc[word])
            tokens.append(Token(form, range(word, end), NO_SPACE not in notes.split("|")))
            word = end
        return tokens

    def spaces(self) -> list[bool]:
        """Whether a space follows each word. Words that do not spell their token stay apart."""
        spaces = []
        for form, words, space_after in self.tokens():
            is_spelled = "".join(self.words[words.start : words.stop]) == form
            spaces += [not is_spelled] * (len(words) - 1) + [space_after]
        return spaces

    def where(self, word: int = 1) -> str:
        """File, line and sentence ID of a word, for messages."""
        if self.origin is None:
            return f"The sentence that starts {' '.join(self.words[:6])!r}"
        place = f"{self.origin.source}, line {self.origin.lines[word - 1]}"
        name = self.comments.get("sent_id")
        if not name:
            return place
        return f"{place} (sentence {name if name.isprintable() else repr(name)})"

    def annotated(self, *, must_be_tree: bool = True) -> "Sentence":
        """The sentence, once its arcs are checked. The word with HEAD 0 is labelled ``root``."""
        if not self.has_heads:
            raise DepProbeError(f"{self.where()}: has no trees (every HEAD is _)")
        heads = self.tree.heads
        for word, (head, label) in enumerate(zip(heads, self.tree.labels, strict=True), start=1):
            if not 0 <= head <= len(self):
                raise DepProbeError(
                    f"{self.where(word)}: head {self.column(HEAD)[word - 1]!r} is out of range "
                    f"(0 to {len(self)})"
                )
            if must_be_tree and head and label in (BLANK, ""):
                raise DepProbeError(
                    f"{self.where(word)}: has a HEAD but no DEPREL; 'dep' marks an unknown relation"
                )
        if must_be_tree and (defect := find_defect(heads)):
            raise DepProbeError(f"{self.where(defect[0])}: {defect[1]}")
        labels = tuple(x if h else ROOT for h, x in zip(heads, self.tree.labels, strict=True))
        if labels == self.tree.labels:
            return self
        return replace(self, tree=Tree(heads, labels, labels_as_read=self.tree.labels))

    def partly_annotated(self) -> "Sentence":
        """The sentence as it is, once it is checked that some tree holds all its given arcs."""
        for word, cell in self.origin.odd_heads.items() if self.origin else ():
            raise DepProbeError(
                f"{self.where(word)}: head {cell!r} is out of range (0 to {len(self)}, or _)"
            )
        if defect := find_defect(self.tree.heads, partial=True):
            raise DepProbeError(f"{self.where(defect[0])}: {defect[1]}")
        return self

    def given_arcs(self) -> "Sentence":
        """:meth:`partly_annotated`, with the root's HEAD and DEPREL each implied by the other."""
        arcs = list(zip(self.partly_annotated().tree.heads, self.tree.labels, strict=True))
        heads = tuple(0 if h == NO_HEAD and x.lower() == ROOT else h for h, x in arcs)
        labels = tuple(x if h else ROOT for h, x in zip(heads, self.tree.labels, strict=True))
        if 0 not in heads and (NO_HEAD, BLANK) not in arcs:
            raise DepProbeError(
                f"{self.where()}: no word can be the root, as each has a HEAD or another DEPREL"
            )
        if Tree(heads, labels) == self.tree:
            return self
        as_read = self.tree.labels if self.tree.is_whole else ()
        return replace(self, tree=Tree(heads, labels, labels_as_read=as_read)).partly_annotated()


def _escaped(space: re.Match[str]) -> str:
    """As UD writes it in ``SpacesAfter``."""
    names = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}
    return names.get(space[0], f"\\u{ord(space[0]):04X}")


def _describe(gap: str, before: str) -> str:
    """MISC for what surrounds a token. Invisible marks are kept, so the text can be rebuilt."""
    if gap == " " and not before:
        return BLANK
    notes = [] if any(map(str.isspace, gap)) else [NO_SPACE]
    for key, each in (("SpacesAfter=", gap), ("SpacesBefore=", before)):
        notes += [key + re.sub(r"\s", _escaped, each)] if each.strip() else []
    return "|".join(notes) or BLANK
