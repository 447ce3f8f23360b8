"""Training data from a teacher's parses of raw text."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..config.outputs import WORD_OUTPUTS
from ..parsing.parser import TextParser
from ..system.errors import DepProbeError
from ..system.files import read_json, write_json
from ..system.progress import progress_bar
from ..treebank.chunks import chunked
from ..treebank.sentence import Sentence
from ..treebank.trees import Tree
from .checkpoints import Checkpoints, model_fingerprint
from .data import TrainingData

#: With no treebank, every tenth sentence is held out, up to this many.
_HELD_OUT = 500
_FEWEST_SENTENCES = 10
#: The teacher's parses are saved this many words at a time.
_BLOCK_WORDS = 8192
_FIELDS = [output.field for output in WORD_OUTPUTS]
#: Heads, labels and a column for each of those fields, as JSON can hold them.
Parse = tuple[Sequence[int], Sequence[str], Sequence[Sequence[str]]]


def with_taught_text(
    gold: TrainingData, teacher: TextParser, sentences: Iterable[Sentence], checkpoints: Checkpoints
) -> TrainingData:
    """``gold``, and the teacher's parses as one more treebank, which gives dev data if none does.

    A job that was stopped does not parse the same sentences again.
    """
    if not teacher.tree_model.head.kind.labelled:
        raise DepProbeError("The teacher gives no labels: choose a parser that does")
    fingerprint = [teacher.language, *map(model_fingerprint, teacher.models)]
    taught: list[Sentence] = []
    with progress_bar("Parsing", total=None, unit=" words") as bar:
        for block in chunked(sentences, words=_BLOCK_WORDS, size=len):
            path = checkpoints.path(fingerprint, [sentence.words for sentence in block])
            try:
                parses = read_json(path)["parses"]
            except (FileNotFoundError, DepProbeError):
                parses = _parse(teacher, block)
                if teacher.run_whole is None:  # Other components have no fingerprint.
                    write_json(path, {"parses": parses})
            taught += (
                _annotated(*pair, teacher.language) for pair in zip(block, parses, strict=True)
            )
            bar.update(sum(map(len, block)))
    dev = gold.dev
    if not dev:
        if len(taught) < _FEWEST_SENTENCES:
            raise DepProbeError(f"The text has only {len(taught)} sentences: give many more")
        step = max(_FEWEST_SENTENCES, len(taught) // _HELD_OUT)
        dev = taught[::step]
        del taught[::step]
    return replace(gold, train={**gold.train, "model-labelled text": taught}, dev=dev)


def _parse(teacher: TextParser, block: Sequence[Sentence]) -> list[Parse]:
    """From the words alone, whatever a CoNLL-U file had besides."""
    parses = teacher.parse(Sentence(sentence.words) for sentence in block)
    return [
        (parse.tree.heads, parse.tree.labels, [getattr(parse, field) for field in _FIELDS])
        for _, parse in parses
    ]


def _annotated(sentence: Sentence, parse: Parse, language: str) -> Sentence:
    heads, labels, columns = parse
    outputs: dict[str, Any] = dict(zip(_FIELDS, map(_shared, columns), strict=True))
    return replace(sentence, tree=Tree(tuple(heads), _shared(labels)), language=language, **outputs)


def _shared(values: Sequence[str]) -> tuple[str, ...]:
    """One string for all the words that have a value, which takes far less memory."""
    return tuple(map(sys.intern, values))
