"""Splitting words, or running text, into wordpieces."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from operator import contains

from tokenizers import Tokenizer

from ..config.settings import TOKENISATION
from ..system.errors import logger
from ..treebank.characters import composed
from ..treebank.sentence import Words
from .equivalents import PlainEquivalents, composed_characters

SPECIAL_TOKENS = ("unk_token", "pad_token", "bos_token", "eos_token")
_UNKNOWN_SHARE, _UNKNOWN_AFTER_WORDS = 0.2, 20
#: A wordpiece passed as a word: a tab, which no form starts with, and its id.
_PIECE = re.compile(r"\t[0-9]{1,9}")
#: The pieces of a word whose mean is its vector.
POOLED_PIECES = {"mean": slice(None), "first": slice(1), "last": slice(-1, None)}


@dataclass(frozen=True)
class Vocabulary:
    """A fast tokenizer, in a form that is saved and opened without ``transformers``."""

    tokenizer: Tokenizer
    max_length: int
    #: For those of :data:`SPECIAL_TOKENS` that it has.
    special_ids: Mapping[str, int]

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Vocabulary":
        tokenizer = Tokenizer.from_buffer(files["tokenizer.json"])
        config = json.loads(files["tokenizer_config.json"])
        ids = {key: tokenizer.token_to_id(config[key]) for key in SPECIAL_TOKENS if config.get(key)}
        special = {key: piece for key, piece in ids.items() if piece is not None}
        return cls(tokenizer, int(config["model_max_length"]), special)

    def to_files(self) -> dict[str, bytes]:
        tokens = {key: self.tokenizer.id_to_token(piece) for key, piece in self.special_ids.items()}
        config = {"model_max_length": self.max_length, **tokens}
        return {
            "tokenizer.json": self.tokenizer.to_str().encode(),
            "tokenizer_config.json": json.dumps(config).encode(),
        }


class Wordpiecer:
    """Tokenises each word by itself, so that no wordpiece is shared between words.

    Tokenisation 2 gives each word the pieces that it has after a space, and a model that
    ``needs_start`` a start token. Tokenisation 1 leaves both to the tokenizer.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        *,
        name: str,
        tokenisation: int = TOKENISATION,
        needs_start: bool = False,
    ) -> None:
        self._name = name
        self._tokenizer = vocabulary.tokenizer
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # A user's "[SEP]" is text.
        self._unknown = vocabulary.special_ids.get("unk_token")
        self._size = self._tokenizer.get_vocab_size()
        self._equivalents = PlainEquivalents(self._is_known)
        self.padding = vocabulary.special_ids.get("pad_token", 0)
        sample = self._tokenizer.encode(["a"], is_pretokenized=True)
        own = [index for index, word in enumerate(sample.word_ids) if word is not None]
        #: The pieces that go before and after a sentence.
        self.opening, self.closing = sample.ids[: own[0]], sample.ids[own[-1] + 1 :]
        #: What goes before each word.
        self.space = ""
        if tokenisation > 1:
            self.space = " " if self._drops_leading_space() else ""
            if needs_start and not self.opening:
                # A decoder's first position holds a huge vector, which must not be a word's.
                starts = map(vocabulary.special_ids.get, ("bos_token", "eos_token"))
                self.opening = [piece for piece in starts if piece is not None][:1]
        self._words_seen = self._words_unknown = 0
        self._warned = False

    def split(self, sentences: Sequence[Words]) -> list[list[int]]:
        """Each word's wordpieces. A word that has none counts as the unknown piece."""
        words = list(chain.from_iterable(sentences))
        split = list(map(self._split_distinct(set(words)).__getitem__, words))
        self._warn_if_unknown(split)
        return split

    def split_text(self, text: str) -> tuple[Words, list[tuple[int, int]]]:
        """Running text's wordpieces, each as a word that :meth:`split` takes, and their spans.

        Pieces that come from one character, as the three of "…" may, all have its span.
        """
        text, origins = composed_characters(text)
        found = self._tokenizer.encode(text, add_special_tokens=False)
        if self._unknown in found.ids:
            parts = list(text)
            for piece, (start, end) in zip(found.ids, found.offsets, strict=True):
                if piece == self._unknown:
                    parts[start:end] = [self._equivalents[ord(c)] for c in text[start:end]]
            origins = [origin for origin, part in zip(origins, parts, strict=True) for _ in part]
            found = self._tokenizer.encode("".join(parts), add_special_tokens=False)
        starts = [start for start, _ in origins] + [end for _, end in origins[-1:]]
        spans = [(starts[a], origins[b - 1][1] if b > a else starts[a]) for a, b in found.offsets]
        # SentencePiece gives a lone space the span of the next character, which it would hide.
        spans = [(a, a if t == "▁" else b) for t, (a, b) in zip(found.tokens, spans, strict=True)]
        return tuple(f"\t{piece}" for piece in found.ids), spans

    def _split_distinct(self, words: set[str]) -> dict[str, list[int]]:
        given = {w: [int(w)] for w in words if w.startswith("\t") and self._is_piece(w)}
        spelt = {w: composed(w) for w in words if w not in given}
        pieces = self._tokenise(spelt)
        plain = {
            w: spelt[w].translate(self._equivalents) for w in spelt if self._unknown in pieces[w]
        }
        pieces |= self._tokenise(plain)
        return given | {word: found or [self._unknown or 0] for word, found in pieces.items()}

    def _tokenise(self, spellings: dict[str, str]) -> dict[str, list[int]]:
        """As one sequence of given words, which is over twice as fast as a sequence for each."""
        words = [self.space + spelling for spelling in spellings.values()]
        found = self._tokenizer.encode(words, is_pretokenized=True, add_special_tokens=False)
        pieces: list[list[int]] = [[] for _ in words]
        for word, piece in zip(found.word_ids, found.ids, strict=True):
            assert word is not None  # Only special tokens have no word.
            pieces[word].append(piece)
        return dict(zip(spellings, pieces, strict=True))

    def _drops_leading_space(self) -> bool:
        pieces = self._tokenise({text: text for text in ("a", " a", "a a")})
        return pieces["a a"] != pieces["a"] * 2 and pieces["a a"] == pieces["a"] + pieces[" a"]

    def _is_piece(self, word: str) -> bool:
        return _PIECE.fullmatch(word) is not None and int(word) < self._size

    def _is_known(self, character: str) -> bool:
        """Both at the start of a word and inside one."""
        found = self._tokenizer.encode(f"{character} a{character}", add_special_tokens=False)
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
