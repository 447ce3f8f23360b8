"""Sentences into Docs."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from operator import sub

import numpy
from spacy.attrs import DEP, HEAD, IDS, IDX, IS_SPACE, LENGTH, ORTH, POS, SENT_START, TAG
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc, Token

from ..config.outputs import (
    ARC_CONFIDENCES,
    ENTITIES,
    TAG_CONFIDENCE,
    TAGS,
    TREE,
    WORD_OUTPUTS,
    WordOutput,
    word_outputs,
)
from ..treebank.labels import UNSPECIFIED
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK
from .entities import write_entities
from .extensions import (
    ARC,
    DOC_ROOT,
    FUSED,
    HEAD_PART,
    TAGGED,
    Entry,
    key,
    keys,
    set_tag_confidence,
)
from .segmentation import Segment

#: Each sentence of a Doc with its annotation, or None if it is only whitespace.
Annotated = Sequence[tuple[Segment, Sentence | None]]


def write_doc(doc: Doc, annotated: Annotated, parts: Collection[str]) -> None:
    """Write some parts of every sentence. A column that the sentences lack is left as it is."""
    if not len(doc):
        return
    if TREE in parts:
        _write_trees(doc, annotated)
    sentences = [(found, sentence) for found, sentence in annotated if sentence]
    # A Doc of whitespace gets its tags too, since spaCy's matchers refuse a Doc with none.
    outputs = [
        output
        for output in word_outputs(parts)
        if not sentences or any(getattr(s, output.field) for _, s in sentences)
    ]
    for output in outputs:
        _write_column(doc, sentences, output)
    if ENTITIES in parts and all(sentence.entities for _, sentence in sentences):
        write_entities(doc, sentences)
    if TAGS in parts:
        _note_tag_confidences(doc, sentences)
    for found, sentence in sentences if outputs else ():
        for index, words in found.fused.items():
            entry = doc.user_data[key(FUSED, doc[index].idx)]
            for output in outputs:
                values = getattr(sentence, output.field)[words.start : words.stop]
                entry[output.field] = [_unless_blank(value) for value in values]
            _show(doc[index], entry)


def _unless_blank(value: str) -> str:
    return "" if value == BLANK else value


def _ids(doc: Doc, attribute: str, values: Sequence[str]) -> list[int]:
    if attribute == "pos":
        return [UNIVERSAL_TAGS.get(value, UNIVERSAL_TAGS["X"]) for value in values]
    add = doc.vocab.morphology.add if attribute == "morph" else doc.vocab.strings.add
    ids = {value: add(value) for value in dict.fromkeys(values)}
    return list(map(ids.__getitem__, values))


def _write_column(
    doc: Doc, sentences: Sequence[tuple[Segment, Sentence]], output: WordOutput
) -> None:
    attribute, values = output.attribute, [""] * len(doc)
    for found, sentence in sentences:
        column = getattr(sentence, output.field)
        if BLANK in column and not (attribute == "lemma" and BLANK in sentence.words):
            column = list(map(_unless_blank, column))
        if found.is_plain:
            values[found.tokens.start : found.tokens.stop] = column
            continue
        for token, value in zip(found.words, column, strict=True):
            values[token] = value
    ids = numpy.array(_ids(doc, attribute, values), dtype=numpy.uint64)
    # Whitespace is no word, and gets what spaCy's own pipelines give it.
    if attribute == "lemma":
        ids = numpy.where(doc.to_array(IS_SPACE), doc.to_array(ORTH), ids)
    if attribute == "pos":
        ids[doc.to_array(IS_SPACE) == 1] = UNIVERSAL_TAGS["SPACE"]
        if not UNIVERSAL_TAGS.keys() >= set(values):  # `pos_` takes only UD's.
            doc.from_array([TAG], numpy.array(_ids(doc, "tag", values), dtype=numpy.uint64))
    doc.from_array([IDS[attribute.upper()]], ids)


def _note_tag_confidences(doc: Doc, sentences: Sequence[tuple[Segment, Sentence]]) -> None:
    """A fused token keeps those of all its words, as its tree may yet show another."""
    data, chances = doc.user_data, dict[int, float]()
    offsets, lengths, tags = doc.to_array([IDX, LENGTH, POS]).T.tolist()
    for found, sentence in sentences:
        if sentence.tag_confidence is None:
            continue
        values = sentence.tag_confidence.tolist()
        chances.update(zip(found.words, values, strict=True))
        for token, words in found.fused.items():
            data[key(FUSED, offsets[token])][TAG_CONFIDENCE] = values[words.start : words.stop]
    entries = [(lengths[token], tags[token], chance) for token, chance in chances.items()]
    data.update(zip(keys(TAGGED, map(offsets.__getitem__, chances)), entries, strict=True))


def _show(token: Token, entry: Entry) -> None:
    """Give a fused token the values of one of its words."""
    for output in WORD_OUTPUTS:
        if output.field in entry:
            value = entry[output.field][entry.get("shown", -1)]
            [id_] = _ids(token.doc, output.attribute, [value])
            if output.attribute == "morph":
                token.set_morph(id_)  # type: ignore[attr-defined]
            else:
                setattr(token, output.attribute, id_)
    if TAG_CONFIDENCE in entry:
        set_tag_confidence(token, entry[TAG_CONFIDENCE][entry.get("shown", -1)])


def _write_trees(doc: Doc, annotated: Annotated) -> None:
    arcs, starts = _Arcs(doc), [-1] * len(doc)
    for found, parse in annotated:
        starts[found.tokens.start] = 1
        if parse is not None and found.is_plain:
            arcs.add_plain(found.tokens, parse)
        else:
            arcs.add(found, parse)
    columns = numpy.empty((3, len(doc)), dtype=numpy.uint64)
    columns[0] = _ids(doc, "dep", arcs.labels)
    columns[1:].view(numpy.int64)[:] = arcs.steps, starts
    doc.from_array([DEP, HEAD], columns[:2].T)
    # spaCy derives sentence starts from the heads, and can get very tangled trees wrong.
    doc.from_array([SENT_START], columns[2])


def _depth(heads: Sequence[int], word: int) -> int:
    """Only a few words are asked for, and ``trees.depths`` builds a matrix for them all."""
    depth = 0
    while heads[word]:
        word, depth = heads[word] - 1, depth + 1
    return depth


class _Arcs:
    """A Doc's arcs, collected a sentence at a time. Their confidences go straight into it."""

    def __init__(self, doc: Doc) -> None:
        #: The way from each token to its head, in tokens.
        self.steps, self.labels = [0] * len(doc), [UNSPECIFIED] * len(doc)
        self._offsets, self._lengths = doc.to_array([IDX, LENGTH]).T.tolist()
        self._doc = doc

    def add_plain(self, tokens: range, parse: Sentence) -> None:
        """The quick way, for a sentence whose tokens are its words."""
        heads, own = parse.tree.heads, slice(tokens.start, tokens.stop)
        root, offsets = heads.index(0), self._offsets[own]
        steps = list(map(sub, heads, range(1, len(heads) + 1)))
        labels = list(parse.tree.labels)
        ways = list(map(sub, map([offsets[root], *offsets].__getitem__, heads), offsets))
        steps[root], labels[root] = 0, DOC_ROOT
        self.steps[own], self.labels[own] = steps, labels
        self._note(offsets, zip(self._lengths[own], ways, labels, strict=True), parse, slice(None))

    def add(self, found: Segment, parse: Sentence | None) -> None:
        """Whitespace hangs from the word before it. A fused token shows its highest word."""
        owners, is_word, offsets = found.words, set(found.words), self._offsets
        anchor = owners[0] if owners else found.tokens.start
        for token in found.tokens:
            anchor = token if token in is_word else anchor
            self.steps[token] = anchor - token
        if parse is None:
            self.labels[anchor] = DOC_ROOT
            return
        heads = parse.tree.heads
        above = [head - 1 if head else word for word, head in enumerate(heads)]
        labels = [x if head else DOC_ROOT for head, x in zip(heads, parse.tree.labels, strict=True)]
        shown, arcs = {token: word for word, token in enumerate(owners)}, []
        if found.fused:
            depth = partial(_depth, heads)
            shown |= {token: min(own, key=depth) for token, own in found.fused.items()}
            self._add_fused(found, above, labels, shown)
        for token, word in shown.items():
            head = owners[above[word]]
            self.steps[token], self.labels[token] = head - token, labels[word]
            arcs.append((self._lengths[token], offsets[head] - offsets[token], labels[word]))
        self._note([offsets[token] for token in shown], arcs, parse, list(shown.values()))

    def _add_fused(
        self, found: Segment, above: list[int], labels: list[str], shown: dict[int, int]
    ) -> None:
        data, offsets, owners = self._doc.user_data, self._offsets, found.words
        parts = {word: word - words.start for words in found.fused.values() for word in words}
        for token, word in shown.items():
            if above[word] in parts:
                data[key(HEAD_PART, offsets[token])] = parts[above[word]]
        for token, words in found.fused.items():
            entry = data[key(FUSED, offsets[token])]
            ends = [(offsets[owners[above[word]]], parts.get(above[word], 0)) for word in words]
            entry["heads"] = [[offset - offsets[token], part] for offset, part in ends]
            entry["labels"] = labels[words.start : words.stop]
            if entry.get("shown") != parts[shown[token]]:
                entry["shown"] = parts[shown[token]]
                _show(self._doc[token], entry)

    def _note(
        self,
        offsets: Sequence[int],
        arcs: Iterable[tuple[int, int, str]],
        parse: Sentence,
        words: slice | list[int],
    ) -> None:
        if parse.head_confidence is None:
            return
        columns = {ARC: arcs} | {
            name: getattr(parse, name)[words].tolist() for name in ARC_CONFIDENCES
        }
        for name, column in columns.items():
            self._doc.user_data.update(zip(keys(name, offsets), column, strict=True))
