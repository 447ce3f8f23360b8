"""The sentences most worth correcting.

A correction teaches the parser about words like the one corrected. So a sentence is worth as much
as its doubtful words resemble doubtful words elsewhere in the text, for each word that it costs,
and is worth less once such words have been annotated.
"""

import heapq
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy
from numpy.typing import NDArray

from ..config.settings import POOL_WORDS
from ..model import ParsingModel, VectorSource, predict
from ..parsing.parser import TextParser
from ..system.errors import DepProbeError, logger
from ..training.fitting import stored_vectors
from ..treebank.marks import doubts, most_doubtful, with_marks
from ..treebank.sentence import Sentence
from ..treebank.text import NEW_PARAGRAPH
from .screening import FEWEST_WORDS, MOST_WORDS, NearCopies, is_junk, letters

Floats = NDArray[numpy.floating]
#: The words that stand for the whole text, and the dimensions that words are compared in.
_TARGETS, _DIMENSIONS = 3000, 256
#: How covered a word counts as before anything is annotated. Tuned on dev, as were the powers.
_FIRST_COVER = 0.05


def _candidates(
    sentences: Iterable[Sentence], exclude: Sequence[Sentence], pool_words: int
) -> list[Sentence]:
    """Of a long text, a sample that stays the same from round to round, and so stays stored."""
    excluded, seen, left_out = set(map(letters, exclude)), set[str](), Counter[str]()
    sample, words, total = list[tuple[int, int, Sentence]](), 0, 0
    for number, sentence in enumerate(sentences):
        if (text := letters(sentence)) in excluded:
            left_out["excluded"] += 1
        elif is_junk(sentence):
            left_out["junk"] += 1
        elif text in seen:
            left_out["repeated"] += 1
        else:
            seen.add(text)
            heapq.heappush(sample, (zlib.crc32(text.encode()), number, sentence))
            words, total = words + len(sentence), total + len(sentence)
            while words - len(sample[0][2]) >= pool_words:
                words -= len(heapq.heappop(sample)[2])
    counts = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    if not sample:
        junk = (
            (
                f". Junk has under {FEWEST_WORDS} or over {MOST_WORDS} words, few letters, "
                "much repetition, or a web address or markup"
            )
            if "junk" in left_out
            else ""
        )
        raise DepProbeError(f"No sentence is left to choose ({counts})" + junk)
    if counts:
        logger.info("Sentences left out: %s.", counts)
    if words < total:
        message = "Choosing from a sample of %s of the %s words; --pool-words sets its size."
        logger.info(message, f"{words:,}", f"{total:,}")
    return [sentence for _, _, sentence in sorted(sample, key=lambda each: each[1])]


def _directions(model: ParsingModel, sentences: Sequence[Sentence], source: VectorSource) -> Floats:
    """A unit vector for each word, in the dimensions where this text's words differ most."""
    if model.layers:
        by_layer = source.encode([s.words for s in sentences], model.layers[-2:]).values()
        vectors = reduce(numpy.add, map(model.head.ops.to_numpy, by_layer))
    else:  # With no encoder, a word resembles only others of its form.
        forms = numpy.unique([w.lower() for s in sentences for w in s.words], return_inverse=True)
        table = numpy.random.default_rng(0).standard_normal((len(forms[0]), _DIMENSIONS), "float32")
        vectors = table[forms[1]]
    vectors = vectors - vectors.mean(axis=0)
    vectors = vectors @ numpy.linalg.eigh(vectors.T @ vectors)[1][:, -_DIMENSIONS:]
    return numpy.asarray(vectors / (numpy.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))


def _coverage(directions: Floats, doubt: Floats, lengths: Sequence[int], pool: int) -> Floats:
    """``[sentences, targets]``: how much a sentence teaches about some doubtful words.

    The targets are drawn, by their doubt, from the first ``pool`` words.
    """
    chances = doubt[:pool].astype(numpy.float64) + 1e-9
    targets = numpy.random.default_rng(0).choice(
        pool, min(pool, _TARGETS), replace=False, p=chances / chances.sum()
    )
    of_targets, weights = directions[targets].T, numpy.sqrt(doubt, dtype=numpy.float32)
    coverage, start = numpy.empty((len(lengths), len(targets)), dtype=numpy.float32), 0
    for sentence, length in enumerate(lengths):
        rows = slice(start, start := start + length)
        likeness = numpy.square(numpy.square((directions[rows] @ of_targets).clip(min=0)))
        # What a sentence teaches about its own words is of no further use.
        likeness[:, (rows.start <= targets) & (targets < rows.stop)] = 0
        coverage[sentence] = weights[rows] @ likeness
    return coverage


def _best_first(
    pool: Sequence[Sentence], coverage: Floats, covered: Floats, copies: NearCopies
) -> Iterator[Sentence]:
    """Greedily raise the sum over targets of the logarithm of their cover."""
    lengths, is_free = numpy.array(list(map(len, pool))), numpy.ones(len(pool), dtype=bool)
    while is_free.any():
        best = int(numpy.where(is_free, coverage @ (1 / covered) / lengths, -1).argmax())
        is_free[best] = False
        if pool[best] not in copies:
            copies.add(pool[best])
            covered = covered + coverage[best]
            yield pool[best]


def select_sentences(
    model: ParsingModel,
    sentences: Iterable[Sentence],
    *,
    words: int,
    exclude: Sequence[Sentence] = (),
    keep: bool = False,
    pool_words: int = POOL_WORDS,
) -> list[Sentence]:
    """Sentences as they were given, best first, until they have ``words`` words in all.

    Those of ``exclude`` that have heads count as annotated, so their like is wanted less.
    With ``keep``, the arcs that a sentence has are taken to be right.
    """
    pool = _candidates(sentences, exclude, max(words, pool_words))
    language = pool[0].language
    done = [replace(sentence, language=language) for sentence in exclude if sentence.has_heads]
    everything = [*pool, *done]
    source = stored_vectors(model, (sentence.words for sentence in everything))
    parses = predict([model], pool, source, keep=keep)[0]
    doubt = [doubts(parse, own if keep else None) for parse, own in zip(parses, pool, strict=True)]
    doubt += map(doubts, predict([model], done, source)[0])
    lengths = list(map(len, everything))
    directions = _directions(model, everything, source)
    coverage = _coverage(directions, numpy.concatenate(doubt), lengths, sum(map(len, pool)))
    covered, chosen, total = _FIRST_COVER + coverage[len(pool) :].sum(axis=0), [], 0
    for sentence in _best_first(pool, coverage[: len(pool)], covered, NearCopies(exclude)):
        chosen.append(sentence)
        if (total := total + len(sentence)) >= words:
            return chosen
    if not chosen:
        raise DepProbeError("No sentence is left to choose: each nearly repeats an excluded one")
    logger.warning("Only %s of the %s words asked for are left to choose.", total, words)
    return chosen


def _on_its_own(sentence: Sentence, taken: set[str | None]) -> Sentence:
    """Out of its document and paragraph, and with a ``sent_id`` that is not ``taken``."""
    name = own = sentence.comments.get("sent_id")
    copy = 1
    while name in taken:
        copy += 1
        name = f"{own}-{copy}"
    lines = []
    for place, line in sentence.other_lines:
        if name != own and re.match(r"#\s*sent_id\s*=", line):
            lines.append((place, f"# sent_id = {name}"))
        elif not NEW_PARAGRAPH.match(line):
            lines.append((place, line))
    return replace(sentence, other_lines=tuple(lines))


def sentences_to_correct(
    parser: TextParser,
    sentences: Iterable[Sentence],
    *,
    words: int,
    exclude: Sequence[Sentence] = (),
    tags: bool = False,
    keep: bool = False,
    pool_words: int = POOL_WORDS,
) -> list[Sentence]:
    """Those that :func:`select_sentences` chooses, parsed, marked, and fit to join ``exclude``."""
    if parser.reads_upstream:
        raise DepProbeError("select needs a parser with its own encoder, not an upstream one")
    pool = (replace(sentence, language=parser.language) for sentence in sentences)
    chosen = select_sentences(
        parser.tree_model, pool, words=words, exclude=exclude, keep=keep, pool_words=pool_words
    )
    taken = {sentence.comments.get("sent_id") for sentence in exclude} - {None}
    return [
        _on_its_own(with_marks(parse, most_doubtful(parse, given if keep else None)), taken)
        for given, parse in parser.parse(chosen, tags=tags, keep=keep)
    ]
