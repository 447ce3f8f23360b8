"""Inventories of relations and tags."""

from collections.abc import Iterable

from ..system.errors import logger
from .trees import BLANK, Tree

ROOT = "root"
#: What a parser without labels calls every arc below the root.
UNSPECIFIED = "dep"
UD_RELATIONS = (
    "acl", "advcl", "advmod", "amod", "appos", "aux", "case", "cc", "ccomp", "clf",
    "compound", "conj", "cop", "csubj", "dep", "det", "discourse", "dislocated", "expl",
    "fixed", "flat", "goeswith", "iobj", "list", "mark", "nmod", "nsubj", "nummod", "obj",
    "obl", "orphan", "parataxis", "punct", "reparandum", "root", "vocative", "xcomp",
)  # fmt: skip
UD_TAGS = (
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM",
    "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X",
)  # fmt: skip


def without_subtype(label: str) -> str:
    return label.partition(":")[0]


def labels_in(trees: Iterable[Tree]) -> set[str]:
    return {label for tree in trees for label in tree.labels} - {BLANK}


def is_universal(labels: Iterable[str]) -> bool:
    return all(without_subtype(label) in UD_RELATIONS for label in labels)


def grown(known: Iterable[str], seen: Iterable[str]) -> list[str]:
    """An inventory with its new members at the end, so that weights keep their places."""
    known = list(known)
    return known + sorted(set(seen).difference(known))


def choose_labels(trees: Iterable[Tree], *, keep_subtypes: bool) -> tuple[str, ...]:
    """All 37 UD relations in a fixed order, or another scheme's own labels, whole."""
    seen = labels_in(trees)
    foreign = sorted(label for label in seen if not is_universal([label]))
    if foreign:
        logger.warning(
            "Not UD relations: %s. The %d labels of the data are used whole.",
            ", ".join(map(repr, foreign[:5])) + (", ..." if len(foreign) > 5 else ""),
            len(seen),
        )
        return tuple(sorted(seen | {ROOT}))
    subtypes = sorted(seen - set(UD_RELATIONS)) if keep_subtypes else []
    return (*UD_RELATIONS, *subtypes)
