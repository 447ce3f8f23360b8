"""Splitting words into wordpieces, and laying those out in batches the encoder can take."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, repeat
from operator import contains
from typing import Any

import numpy

from ..config.settings import TOKENISATION
from ..runtime.padding import Ints, PaddedBatch
from ..system.errors import logger
from ..treebank.sentence import Words
from .equivalents import PlainEquivalents, composed_characters

#: A batch this large multiplies at full speed, so it is closed rather than padded further.
_EFFICIENT_PIECES = 160
_TOLERATED_PADDING = 0.005
_UNKNOWN_SHARE, _UNKNOWN_AFTER_WORDS = 0.2, 20
_KEPT_WORDS = 32768
#: A wordpiece passed as a word: a tab, which no form starts with, and its id.
_PIECE = re.compile(r"\t[0-9]{1,9}")
#: The pieces of a word whose mean is its vector.
POOLED_PIECES = {"mean": slice(None), "first": slice(1), "last": slice(-1, None)}


@dataclass(frozen=True)
class Layout:
    """Batches, and where each word's wordpieces lie once their outputs are laid end to end."""

    batches: list[PaddedBatch]
    piece_rows: Ints
    pieces_per_word: Ints

    def bags(self, pooling: str) -> tuple[Ints, Ints]:
        """The rows to take means of, and where among them each word's begin."""
        ends = self.pieces_per_word.cumsum()
        starts = ends - self.pieces_per_word
        if pooling == "mean":
            return self.piece_rows, starts
        return self.piece_rows[starts if pooling == "first" else ends - 1], numpy.arange(len(ends))


@dataclass(frozen=True)
class Window:
    """The pieces from ``start`` to ``end`` are encoded; those in ``kept`` take these vectors."""

    start: int
    end: int
    kept: range


def windows(start: int, end: int, size: int) -> Iterator[Window]:
    """Windows that overlap by half. Each piece is kept from the one it is most central in."""
    starts = [*range(start, end - size, max(1, size // 2)), max(start, end - size)]
    borders = [(left + right + size) // 2 for left, right in pairwise(starts)]
    for first, keep_from, keep_to in zip(starts, [start, *borders], [*borders, end], strict=True):
        yield Window(first, min(first + size, end), range(keep_from, keep_to))


def _group_by_length(lengths: list[int], *, max_pieces: int, tight: bool) -> Iterator[list[int]]:
    group: list[int] = []
    real = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if group:
            padded = lengths[group[0]] * (len(group) + 1)
            padding = padded - real - lengths[index]
            tolerated = _TOLERATED_PADDING * padded if real >= _EFFICIENT_PIECES else 8
            if padded > max_pieces or (tight and padding > tolerated):
                yield group
                group, real = [], 0
        group.append(index)
        real += lengths[index]
    yield group


class Wordpiecer:
    """Tokenises each word by itself, so that no wordpiece is shared between words.

    Tokenisation 2 gives each word the pieces that it has after a space, and a model that
    ``needs_start`` a start token. Tokenisation 1 leaves both to the tokenizer.
    """

    def __init__(
        self,
        tokenizer: Any,
        *,
        name: str,
        window: int = 512,
        tokenisation: int = TOKENISATION,
        needs_start: bool = False,
    ) -> None:
        self._name = name
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True  # A user's "[SEP]" is text.
        self._unknown = tokenizer.unk_token_id
        self._size = self._backend.get_vocab_size()
        self._plain = PlainEquivalents(self._is_known)
        self._padding = tokenizer.pad_token_id or 0
        sample = self._backend.encode(["a"], is_pretokenized=True)
        own = [index for index, word in enumerate(sample.word_ids) if word is not None]
        self.opening, self._closing = sample.ids[: own[0]], sample.ids[own[-1] + 1 :]
        #: What goes before each word.
        self.space = ""
        if tokenisation > 1:
            self.space = " " if self._drops_leading_space() else ""
            if needs_start and not self.opening:
                # A decoder's first position holds a huge vector, which must not be a word's.
                starts = (tokenizer.bos_token_id, tokenizer.eos_token_id)
                self.opening = [piece for piece in starts if piece is not None][:1]
        self._room = window - len(self.opening) - len(self._closing)
        self._words_seen = self._words_unknown = 0
        self._warned = False
        self.forget()

    def split(self, sentences: Sequence[Words]) -> list[list[int]]:
        """Each word's wordpieces. A word that has none counts as the unknown piece."""
        words = list(chain.from_iterable(sentences))
        if len(self._kept) > _KEPT_WORDS:
            self.forget()
        kept = self._kept
        kept |= self._split_new([word for word in dict.fromkeys(words) if word not in kept])
        split = list(map(kept.__getitem__, words))
        self._warn_if_unknown(split)
        return split

    def forget(self) -> None:
        """Drop the pieces that are kept of recent words."""
        self._kept: dict[str, list[int]] = {}

    def split_text(self, text: str) -> tuple[Words, list[tuple[int, int]]]:
        """Running text's wordpieces, each as a word that :meth:`split` takes, and their spans.

        Pieces that come from one character, as the three of "…" may, all have its span.
        """
        text, origins = composed_characters(text)
        found = self._backend.encode(text, add_special_tokens=False)
        if self._unknown in found.ids:
            parts = list(text)
            for piece, (start, end) in zip(found.ids, found.offsets, strict=True):
                if piece == self._unknown:
                    parts[start:end] = [self._plain[ord(c)] for c in text[start:end]]
            origins = [origin for origin, part in zip(origins, parts, strict=True) for _ in part]
            found = self._backend.encode("".join(parts), add_special_tokens=False)
        starts = [start for start, _ in origins] + [end for _, end in origins[-1:]]
        spans = [(starts[a], origins[b - 1][1] if b > a else starts[a]) for a, b in found.offsets]
        return tuple(f"\t{piece}" for piece in found.ids), spans

    def lay_out(self, sentences: Sequence[Words], *, max_pieces: int, tight: bool) -> Layout:
        """Batches of at most ``max_pieces``; ``tight`` ones have next to no padding."""
        split = self.split(sentences)
        per_word = numpy.fromiter(map(len, split), numpy.int64, len(split))
        ids = numpy.fromiter(chain.from_iterable(split), numpy.int64)
        ends = per_word.cumsum()[numpy.cumsum(list(map(len, sentences))) - 1].tolist()
        starts, stops, kept_from, kept_to = numpy.array(list(self._cuts(ends))).T
        lengths = stops - starts + len(self.opening) + len(self._closing)
        first_rows = numpy.empty_like(starts)
        batches, offset = [], 0
        for group in _group_by_length(lengths.tolist(), max_pieces=max_pieces, tight=tight):
            batches.append(self._padded(ids, starts[group], lengths[group]))
            first_rows[group] = offset + batches[-1].ids.shape[1] * numpy.arange(len(group))
            offset += batches[-1].ids.size
        shifts = numpy.repeat(first_rows + len(self.opening) - starts, kept_to - kept_from)
        return Layout(batches, numpy.arange(len(ids)) + shifts, per_word)

    def _cuts(self, ends: list[int]) -> Iterator[tuple[int, int, int, int]]:
        """The pieces that each row encodes, and those whose vectors it gives."""
        for start, end in pairwise([0, *ends]):
            if end - start <= self._room:
                yield start, end, start, end
            else:
                cuts = windows(start, end, self._room)
                yield from ((cut.start, cut.end, cut.kept.start, cut.kept.stop) for cut in cuts)

    def _padded(self, ids: Ints, starts: Ints, lengths: Ints) -> PaddedBatch:
        """``lengths`` count the opening and closing pieces too."""
        place = numpy.arange(lengths.max())
        padded = ids.take(starts[:, None] + place - len(self.opening), mode="clip")
        padded[:, : len(self.opening)] = self.opening
        for back, piece in enumerate(reversed(self._closing), start=1):
            padded[numpy.arange(len(lengths)), lengths - back] = piece
        padded[place >= lengths[:, None]] = self._padding
        return PaddedBatch(padded, lengths)

    def _split_new(self, words: list[str]) -> dict[str, list[int]]:
        given = {w: [int(w)] for w in words if w.startswith("\t") and self._is_piece(w)}
        spelt = {w: unicodedata.normalize("NFC", w) for w in words if w not in given}
        pieces = self._tokenise(spelt)
        plain = {w: spelt[w].translate(self._plain) for w in spelt if self._unknown in pieces[w]}
        pieces |= self._tokenise(plain)
        return given | {word: found or [self._unknown or 0] for word, found in pieces.items()}

    def _tokenise(self, spellings: dict[str, str]) -> dict[str, list[int]]:
        """As one sequence of given words, which is over twice as fast as a sequence for each."""
        words = [self.space + spelling for spelling in spellings.values()]
        found = self._backend.encode(words, is_pretokenized=True, add_special_tokens=False)
        pieces: list[list[int]] = [[] for _ in words]
        for word, piece in zip(found.word_ids, found.ids, strict=True):
            pieces[word].append(piece)
        return dict(zip(spellings, pieces, strict=True))

    def _drops_leading_space(self) -> bool:
        pieces = self._tokenise({text: text for text in ("a", " a", "a a")})
        return pieces["a a"] != pieces["a"] * 2 and pieces["a a"] == pieces["a"] + pieces[" a"]

    def _is_piece(self, word: str) -> bool:
        return _PIECE.fullmatch(word) is not None and int(word) < self._size

    def _is_known(self, character: str) -> bool:
        """Both at the start of a word and inside one."""
        found = self._backend.encode(f"{character} a{character}", add_special_tokens=False)
        return self._unknown not in found.ids

    def _warn_if_unknown(self, split: list[list[int]]) -> None:
        if self._warned or not split:
            return
        self._words_seen += len(split)
        self._words_unknown += sum(map(contains, split, repeat(self._unknown)))
        share = self._words_unknown / self._words_seen
        if self._words_seen >= _UNKNOWN_AFTER_WORDS and share > _UNKNOWN_SHARE:
            self._warned = True
            logger.warning(
                "%.0f%% of the words so far are unknown to the vocabulary of %s, so only a "
                "parser that reads spelling can tell them apart. For a probe, choose an encoder "
                "that covers this script.",
                100 * share,
                self._name,
            )
