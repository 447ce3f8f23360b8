"""The heads by name: the package's own, and those that other packages declare."""

import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from ..system.errors import DepProbeError, logger
from .outputs import ALL_PARTS, TREE, scores_of
from .recipes import Recipe

if TYPE_CHECKING:
    from ..heads import Head

MBERT = "google-bert/bert-base-multilingual-cased"
FAST_ENCODER = f"table:{MBERT}"
#: The trained tokenizer's name in spaCy's registry.
SEGMENTER = "spacy-depprobe.Segmenter.v1"
#: In ``[nlp]``, what gives a pipeline with that tokenizer its class.
COMPLETE_LANGUAGE = {"after_creation": {"@callbacks": "spacy-depprobe.complete.v1"}}
ENTRY_POINTS = "spacy_depprobe.heads"
_OWN_PACKAGES = ("spacy_depprobe.heads.parsers", "spacy_depprobe.heads")
_REFERENCE_DEPTH = 12


@dataclass(frozen=True, kw_only=True)
class HeadKind:
    """A head's declaration, from which its factory, config and command-line choices follow."""

    name: str
    summary: str
    #: The layers read in a 12-layer encoder.
    layers: tuple[int, ...]
    mix: bool = False
    fills: tuple[str, ...] = (TREE,)
    #: The score that the head is judged by. A parser without labels takes ``uas`` or ``uuas``.
    main_metric: str = "las"
    keep_subtypes: bool = False
    #: The head's own settings, with their defaults.
    options: Mapping[str, Any] = field(default_factory=dict)
    recipe: Recipe = field(default_factory=Recipe)
    #: What takes the place of the recipe's own values when trained weights are continued.
    adapting: Mapping[str, Any] = field(default_factory=dict)

    @property
    def labelled(self) -> bool:
        return self.main_metric == "las"

    @property
    def metrics(self) -> tuple[str, ...]:
        return scores_of(self.fills)

    @property
    def factory(self) -> str:
        return factory_name(self.name)

    @property
    def component(self) -> str:
        """Its name in the pipelines that we make, which says what it does there."""
        return "tagger_parser" if self.name == "spelling" else self.name

    def adapted(self, recipe: Recipe) -> Recipe:
        own = {k: v for k, v in self.adapting.items() if vars(recipe)[k] == vars(self.recipe)[k]}
        return replace(recipe, **own)

    def default_layers(self, depth: int, *, mix: bool) -> tuple[int, ...]:
        scaled = [int(layer * depth / _REFERENCE_DEPTH + 0.5) for layer in self.layers]
        if mix and scaled:
            return tuple(range(scaled[0], scaled[-1] + 1) if self.mix else range(depth + 1))
        return tuple(scaled)


def factory_name(head: str) -> str:
    """A plain ``graph`` may well be the user's own component."""
    return head if head in ("depprobe", "arcprobe") else f"depprobe_{head}"


@cache
def outside_heads() -> list[type["Head"]]:
    heads = []
    for point in entry_points(group=ENTRY_POINTS):
        try:
            head = point.load()
            if not isinstance(head.kind, HeadKind):
                raise DepProbeError("its kind is not a HeadKind")
            heads.append(head)
        except Exception as error:  # Every spaCy pipeline comes here, and must still load.
            logger.warning("Leaving out the head %s: %s", point.value, error)
    return heads


@cache
def _classes() -> dict[str, type["Head"]]:
    """Every class with a ``kind`` of its own. Their modules import neither thinc nor torch."""
    found: list[Any] = []
    for package in _OWN_PACKAGES:
        for module in pkgutil.iter_modules(import_module(package).__path__, f"{package}."):
            found += vars(import_module(module.name)).values()
    declared: list[Any] = [each for each in found if isinstance(each, type)]
    classes = {each.kind.name: each for each in declared if "kind" in vars(each)}
    for head in outside_heads():
        if classes.setdefault(head.kind.name, head) is not head:
            logger.warning("Leaving out the head %s: its name is taken.", head.kind.name)
    return classes


class _Kinds(Mapping[str, HeadKind]):
    """The heads that fill in any of some parts. They are looked for when first asked for."""

    def __init__(self, *parts: str) -> None:
        self._parts = set(parts)

    def __getitem__(self, name: str) -> HeadKind:
        kind = _classes()[name].kind
        if self._parts.isdisjoint(kind.fills):
            raise KeyError(name)
        return kind

    def __iter__(self) -> Iterator[str]:
        return (name for name in _classes() if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


PARSERS, COMPONENTS = _Kinds(TREE), _Kinds(*ALL_PARTS)


def head_class(name: str) -> type["Head"]:
    if name not in _classes():
        raise DepProbeError(f"No parser is named {name!r}; choose from {', '.join(PARSERS)}")
    return _classes()[name]


def head_kind(name: str) -> HeadKind:
    return head_class(name).kind


def head_of_block(block: Mapping[str, object]) -> str | None:
    """The head that a component's config block makes, if it is one of ours.

    Stored configs may name a parser's plain factory, such as ``graph``. Their settings tell them
    from a user's own component of that name.
    """
    factory = str(block.get("factory"))
    if factory in PARSERS and "max_sentence_words" in block:
        return factory
    return next((name for name, kind in COMPONENTS.items() if kind.factory == factory), None)
