"""What heads give, each declared once: its CoNLL-U column, its place in a Doc, and its score.

Reading and writing Docs, keeping, scoring and training all follow this table.
"""

from collections.abc import Collection
from typing import NamedTuple

#: CoNLL-U's columns.
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
#: The parts of a sentence that a head can fill in. Tags stand for features and lemmas too.
TOKENS, TAGS, TREE = "tokens", "tags", "tree"


class WordOutput(NamedTuple):
    """A text for each word."""

    #: What a head that gives it has in ``kind.fills``.
    part: str
    #: The head that a complete pipeline gets for it, unless its parser gives it.
    head: str
    column: int
    #: The field of a ``Sentence``.
    field: str
    #: The attribute of a token, and of each of its ``_.words``.
    attribute: str
    #: Its name among the UD scorer's scores. spaCy's is that of the attribute, with ``_acc``.
    score: str


WORD_OUTPUTS = (
    WordOutput(TAGS, "tagger", UPOS, "tags", "pos", "upos"),
    WordOutput(TAGS, "tagger", FEATS, "features", "morph", "ufeats"),
    WordOutput(TAGS, "tagger", LEMMA, "lemmas", "lemma", "lemmas"),
    WordOutput("xpos", "xpos", XPOS, "fine_tags", "tag", "xpos"),
)
#: The tree is HEAD and DEPREL. Its confidences are fields of a ``Sentence``, notes in MISC, and
#: extensions of a token.
ARC_CONFIDENCES = ("head_confidence", "label_confidence")
#: The same for UPOS.
TAG_CONFIDENCE = "tag_confidence"
CONFIDENCES = (*ARC_CONFIDENCES, TAG_CONFIDENCE)
TREE_SCORES = ("las", "uas", "uuas", "rel_acc")
ALL_PARTS = {TREE, *(output.part for output in WORD_OUTPUTS)}


def word_outputs(parts: Collection[str]) -> list[WordOutput]:
    return [output for output in WORD_OUTPUTS if output.part in parts]


def confidences_of(parts: Collection[str]) -> list[str]:
    return [*ARC_CONFIDENCES] * (TREE in parts) + [TAG_CONFIDENCE] * (TAGS in parts)


def fields_of(parts: Collection[str]) -> list[str]:
    columns = [output.field for output in word_outputs(parts)]
    return ["tree"] * (TREE in parts) + confidences_of(parts) + columns


def attributes_of(parts: Collection[str]) -> list[str]:
    """As a spaCy factory's ``assigns`` has them."""
    of_tree = ["head", "dep", "is_sent_start"]
    names = [output.attribute for output in word_outputs(parts)] + of_tree * (TREE in parts)
    names += [f"_.{name}" for name in confidences_of(parts)]
    return [f"token.{name}" for name in names] + ["doc.sents"] * (TREE in parts)


def scores_of(parts: Collection[str]) -> tuple[str, ...]:
    of_tree = TREE_SCORES if TREE in parts else ()
    return of_tree + tuple(output.score for output in word_outputs(parts))
