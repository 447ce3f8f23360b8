"""What a head can use of sentences that are only partly annotated."""

from collections.abc import Sequence
from dataclasses import replace

from ..config.outputs import ENTITIES, FEATS, word_outputs
from ..heads import Head, Parser
from ..system.errors import DepProbeError, logger
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK, NO_HEAD
from .data import TrainingData


def usable_by(head: Head, data: TrainingData) -> TrainingData:
    """Less the sentences that have nothing for ``head`` to learn."""
    if isinstance(head, Parser) and head.needs_whole_trees:
        _require_whole_trees(head, [*data.sentences, *data.dev])
    train = {name: [s for s in own if _teaches(head, s)] for name, own in data.train.items()}
    if not any(train.values()):
        raise DepProbeError(f"No training sentence has anything for {head.name} to learn")
    dev = [sentence for sentence in data.dev if _teaches(head, sentence)]
    return replace(data, train={name: own for name, own in train.items() if own}, dev=dev)


def _teaches(head: Head, sentence: Sentence) -> bool:
    """Whether a sentence has any of what ``head`` fills in."""
    if ENTITIES in head.kind.fills:
        return bool(sentence.entities)
    if not isinstance(head, Parser) or not sentence.tree.is_blank:
        return True
    return any(sentence.has(output.field) for output in word_outputs(head.kind.fills))


def _require_whole_trees(head: Head, sentences: Sequence[Sentence]) -> None:
    for sentence in sentences:
        if not (sentence.tree.is_whole or sentence.tree.is_blank):
            arcs = enumerate(zip(sentence.tree.heads, sentence.tree.labels, strict=True), start=1)
            word = next(word for word, (h, label) in arcs if h == NO_HEAD or label == BLANK)
            raise DepProbeError(
                f"{sentence.where(word)}: HEAD or DEPREL is _, and {head.name} needs whole trees; "
                "arcprobe and biaffine learn from partial ones"
            )


def report_annotation(head: Head, sentences: Sequence[Sentence]) -> None:
    """Count what there is to learn from, unless every word has all of it."""
    words, counts = sum(map(len, sentences)), dict[str, int]()
    if isinstance(head, Parser):
        counts["a head"] = sum(h != NO_HEAD for s in sentences for h in s.tree.heads)
        counts["a label"] = sum(x != BLANK for s in sentences for x in s.tree.labels)
    for output in word_outputs(head.kind.fills):
        if output.column != FEATS:  # A word may well have none.
            given = sum(x != BLANK for s in sentences for x in s.column(output.column))
            counts[f"a {output.field.removesuffix('s').replace('_', ' ')}"] = given
    if any(0 < count < words for count in counts.values()):
        said = ", ".join(f"{count:,} have {part}" for part, count in counts.items())
        logger.info("%s learns from what is given. Of %s words, %s.", head.name, f"{words:,}", said)
