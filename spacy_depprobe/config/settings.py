"""A component's config block, checked. Commands and studies are built from the same block."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from ..system.errors import DepProbeError
from .registry import HeadKind, head_kind

AUTO = "auto"
#: ``auto`` is int8 on a CPU and float32 on a GPU.
PRECISIONS = ("float32", "int8", "float16", "bfloat16", AUTO)
POOLINGS = ("mean", "first", "last")
#: 1 leaves a word's leading space and a decoder's start token to the tokenizer; 2 sees to both.
TOKENISATION = 2
MAX_SENTENCE_WORDS = 2000
#: The folds of a cross-validation, and the words of a text that ``select`` chooses from.
FOLDS, POOL_WORDS = 5, 50_000
#: How many of each random control a study draws, and the words that ``erase`` scores.
DRAWS, ERASED_WORDS = 3, 5000
#: The settings that a trained tokenizer shares with its pipeline's components.
TOKENIZER_SETTINGS = ("encoder", "revision", "precision", "max_sentence_words", "embed_encoder")
_MAY_BE_ZERO = ("spelling_width", "word_width", "char_width", "lstm_layers")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """``None`` takes the value from the weights loaded, or else the parser's default."""

    parser: str = "depprobe"
    encoder: str | None = None
    revision: str | None = None
    layers: tuple[int, ...] | None = None
    mix: bool | None = None
    normalise: bool | None = None
    keep_subtypes: bool | None = None
    precision: str = "float32"
    pooling: str | None = None
    tokenisation: int | None = None
    max_sentence_words: int = MAX_SENTENCE_WORDS
    weights: str | None = AUTO
    embed_encoder: bool = False
    upstream: str | None = None
    #: Keep the arcs and tags that a Doc has, and fill in the rest.
    keep: bool = False
    #: The settings particular to one parser, such as ``rank``.
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_options(self.parser, self.options)
        if self.precision not in PRECISIONS:
            raise DepProbeError(f"precision must be one of {PRECISIONS}, not {self.precision!r}")
        for name, choices in (("pooling", POOLINGS), ("tokenisation", (1, TOKENISATION))):
            if (value := getattr(self, name)) not in (None, *choices):
                raise DepProbeError(f"{name} must be one of {choices}, not {value!r}")
        _check_count("max_sentence_words", self.max_sentence_words, least=1)
        for name in ("mix", "normalise", "keep_subtypes", "embed_encoder", "keep"):
            _check_type(name, getattr(self, name), bool)
        for name in ("encoder", "revision", "weights", "upstream"):
            _check_type(name, getattr(self, name), str)
        if self.layers is not None:
            given = self.layers if isinstance(self.layers, list | tuple) else [self.layers]
            for layer in given:
                _check_type("layers", layer, int)
            object.__setattr__(self, "layers", tuple(given))

    @property
    def kind(self) -> HeadKind:
        return head_kind(self.parser)

    @classmethod
    def from_block(cls, parser: str, block: Mapping[str, Any]) -> "Settings":
        """A head's own setting that is null takes its default."""
        shared = {key: value for key, value in block.items() if key in SHARED_SETTINGS}
        options = {key: x for key, x in block.items() if key not in shared and x is not None}
        return cls(parser=parser, options=options, **shared)

    def for_head(self, name: str) -> "Settings":
        """Another head's defaults, on this encoder. A tagger also takes the layers asked for."""
        own = (*TOKENIZER_SETTINGS, "pooling", "tokenisation")
        layers = self.layers if name != "segmenter" or not self.layers else None
        return Settings(parser=name, layers=layers, **{key: getattr(self, key) for key in own})

    def to_block(self) -> dict[str, Any]:
        block = {name: getattr(self, name) for name in SHARED_SETTINGS}
        block["layers"] = None if self.layers is None else list(self.layers)
        return {**block, **self.kind.options, **self.options}


SHARED_SETTINGS = tuple(f.name for f in fields(Settings) if f.name not in ("parser", "options"))


def _check_type(name: str, value: Any, expected: type) -> None:
    if value is not None and type(value) is not expected:
        kinds = {bool: "true or false", int: "whole numbers", float: "numbers", str: "text"}
        wanted = kinds.get(expected, f"a {expected.__name__}")
        raise DepProbeError(f"{name} takes {wanted}, not {value!r}")


def _check_count(name: str, value: Any, *, least: int) -> None:
    if type(value) is not int or value < least:
        raise DepProbeError(f"{name} must be a whole number of {least} or more, not {value!r}")


def _check_options(parser: str, options: Mapping[str, Any]) -> None:
    defaults = head_kind(parser).options
    for name, value in options.items():
        if name not in defaults:
            known = ", ".join([*defaults, *SHARED_SETTINGS])
            raise DepProbeError(f"{parser} has no setting {name!r}; it has {known}")
        if type(defaults[name]) is int:
            _check_count(name, value, least=0 if name in _MAY_BE_ZERO else min(1, defaults[name]))
        elif not (type(defaults[name]) is float and type(value) is int):
            _check_type(name, value, str if defaults[name] is None else type(defaults[name]))
