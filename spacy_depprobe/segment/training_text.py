"""A treebank as passages to learn from, varied with what real text has and treebanks lack."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

from ..treebank.characters import CLASS_OF, plain_letters
from ..treebank.sentence import Sentence, Words
from ..treebank.text import starts_paragraph
from .passage import Passage, tidied

_LONGEST_PASSAGE = 900
_QUOTES = ['""', '""', "“”", "«»", "»«", "„“", "()"]
_WIDE_QUOTES = ["“”", "“”", "「」", "「」", "（）", '""']
_APOSTROPHE_AT_END = re.compile(r"\w['’]")

#: The share of sentences that also give a phrase, which is to be cut alone as it was in them.
_PHRASES = 0.15
#: How often a space is put between sentences that have neither one nor a final mark, as in Thai.
_SPACED_APART = 0.7


class _Habits(NamedTuple):
    """What a treebank does, and so what made-up text must do."""

    language: str
    keeps_stops: bool
    has_spaces: bool
    #: In lower case. No abbreviation is made up that is one of them.
    words: set[str]


class _Token(NamedTuple):
    form: str
    #: Whether a space follows it.
    space: bool
    words: Words = ()


def training_passages(sentences: Sequence[Sentence], copies: int) -> list[list[Passage]]:
    """Running text of one language, shuffled and varied anew in each copy.

    It takes no seed, so that every run finds the same text in the feature store.
    """
    groups = list(_unbroken_groups(sentences))
    all_tokens = [tokens for group in groups for tokens in group]
    spaced = sum(any(token.space for token in tokens[:-1]) for tokens in all_tokens)
    words = {token.form.lower() for tokens in all_tokens for token in tokens}
    language = sentences[0].language if sentences else ""
    habits = _Habits(language, keeps_stops(sentences), 4 * spaced > len(all_tokens), words)
    return [_copy(groups, habits, Random(number)) for number in range(copies)]


def _copy(groups: list[list[list[_Token]]], habits: _Habits, rng: Random) -> list[Passage]:
    groups = rng.sample(groups, len(groups))
    passages, held, room = list[Passage](), list[list[_Token]](), 0.0
    for index, group in enumerate(groups, start=1):
        if not held:
            room = _LONGEST_PASSAGE * rng.random()
        held += [_varied(tokens, habits, rng) for tokens in group]
        phrases = [_phrase(tokens, rng) for tokens in group if rng.random() < _PHRASES]
        passages += [_passage([phrase], habits.language, rng) for phrase in phrases]
        room -= sum(len(token.form) + 1 for tokens in group for token in tokens)
        if room <= 0 or not _is_finished(group[-1]) or index == len(groups):
            passages.append(_passage(held, habits.language, rng))
            held = []
    return passages


def keeps_stops(sentences: Sequence[Sentence]) -> bool:
    """Whether an abbreviation's full stop is usually a part of its token."""
    inner = (word for sentence in sentences for word in sentence.words[:-2])
    is_kept = Counter(word != "." for word in inner if word.endswith(".") and ".." not in word)
    return is_kept[True] >= is_kept[False]


def _phrase(tokens: list[_Token], rng: Random) -> list[_Token]:
    """A few tokens, which often start or end with one that is easily cut wrongly."""
    odd = [n for n, t in enumerate(tokens) if t.words or (t.form[1:] and not t.form.isalnum())]
    at, more = rng.choice(rng.choice([odd, odd, []]) or range(len(tokens))), rng.randint(0, 3)
    return tokens[at : at + more + 1] if rng.random() < 0.3 else tokens[max(0, at - more) : at + 1]


def _unbroken_groups(sentences: Sequence[Sentence]) -> Iterator[list[list[_Token]]]:
    """Sentences that must stay together, since only the last has a final mark."""
    group: list[list[_Token]] = []
    for sentence in sentences:
        is_long = (
            sum(len(token.form) + 1 for each in group for token in each) > _LONGEST_PASSAGE / 2
        )
        if group and (_is_finished(group[-1]) or starts_paragraph(sentence) or is_long):
            yield group
            group = []
        if tokens := _tokens(sentence):
            group.append(tokens)
    if group:
        yield group


def _tokens(sentence: Sentence) -> list[_Token]:
    tokens = []
    for form, words, space in sentence.tokens():
        parts = sentence.words[words.start : words.stop] if len(words) > 1 else ()
        if form := form if form.isascii() and form.isalnum() else tidied(form).text:
            tokens.append(_Token(form, space, tuple(map(plain_letters, parts))))
    return tokens


def _passage(sentences: Sequence[list[_Token]], language: str, rng: Random) -> Passage:
    text, ends, stops, expansions = "", list[int](), list[int](), {}
    for index, tokens in enumerate(sentences):
        if index and _reports_speech(sentences[index - 1], tokens, rng):
            tokens = [tokens[0]._replace(form=tokens[0].form.lower()), *tokens[1:]]
            stops.pop()
        for form, space, words in tokens:
            ends.append(len(text) + len(form))
            text += form + " " * space
            if words:
                expansions[ends[-1]] = words
        stops.append(ends[-1])
        if not text.endswith(" ") and _is_finished(tokens) and rng.random() < 0.1:
            text += " "
    return Passage(
        (),
        language=language,
        text=text.rstrip(" "),
        token_ends=ends,
        sentence_ends=stops,
        expansions=expansions,
    )


def _reports_speech(before: Sequence[_Token], after: Sequence[_Token], rng: Random) -> bool:
    """Whether to make one sentence of two, as in: "Why?" she asked."""
    is_quoted = len(before) > 2 and before[-2].form in "!?" and _classes(before[-1]) == '"'
    return (
        is_quoted and _classes(after[0])[:2] == "Aa" and not after[0].words and rng.random() < 0.5
    )


def _varied(tokens: list[_Token], habits: _Habits, rng: Random) -> list[_Token]:
    if all(token.space for token in tokens) and rng.random() < 0.5:
        tokens = _tightened(tokens)
    forms = {token.form for token in tokens}
    if rng.random() < 0.05:
        tokens = _abbreviated(tokens, habits, rng)
    elif rng.random() < 0.05:
        tokens = _with_title(tokens, rng)
    if tokens[1:] and _classes(tokens[-1]) == ".":
        tokens = _with_new_ending(_shortened(tokens, rng), rng)
    elif habits.has_spaces and not _is_finished(tokens) and rng.random() < _SPACED_APART:
        tokens = [*tokens[:-1], tokens[-1]._replace(space=True)]
    if habits.keeps_stops:
        return tokens
    return [part for t in tokens for part in ([t] if t.form in forms else _stop_apart(t))]


def _stop_apart(token: _Token) -> list[_Token]:
    if not token.form.endswith("."):
        return [token]
    return [_Token(token.form[:-1], False), _Token(".", token.space)]


def _shortened(tokens: list[_Token], rng: Random) -> list[_Token]:
    """Now and then only the last few words, since people write shorter sentences than papers."""
    if rng.random() > 0.04:
        return tokens
    first, *rest = tokens[-rng.randint(2, 5) :]
    if not first.form.isalpha() or first.words or (first.form.islower() and len(first.form) < 4):
        return tokens
    return [first._replace(form=first.form[0].upper()[0] + first.form[1:]), *rest]


def _with_new_ending(tokens: list[_Token], rng: Random) -> list[_Token]:
    """Now and then a number before the final mark or another mark, and what may follow it."""
    *body, word, mark = tokens
    is_wide = unicodedata.east_asian_width(mark.form) in "WF"
    if rng.random() < 0.04 and body and body[-1].space:
        if _is_long_word(word) and rng.random() < 0.3:
            body.append(_Token(word.form[: rng.randint(2, 3)].title() + ".", True))
        word = _Token(str(rng.choice([rng.randint(1, 99), rng.randint(1500, 2030)])), word.space)
    elif rng.random() < 0.12:
        is_arabic = unicodedata.bidirectional(word.form[0]) == "AL"
        mark = mark._replace(form=rng.choice("！？" if is_wide else "!؟" if is_arabic else "!?"))
        word = word._replace(space=word.space or (not is_wide and rng.random() < 0.15))
    if rng.random() < 0.06:
        opening, closing = list(rng.choice(_WIDE_QUOTES if is_wide else _QUOTES))
        apart = opening == "«" and rng.random() < 0.5
        inside = [*body, word, mark._replace(space=apart)]
        return [_Token(opening, apart), *inside, _Token(closing, mark.space)]
    if rng.random() < 0.02:
        note = [_Token(form, False) for form in ("[", str(rng.randint(1, 40)), "]")]
        *notes, last = note * rng.choice([1, 1, 2])
        return [*body, word, mark._replace(space=False), *notes, last._replace(space=mark.space)]
    if rng.random() < 0.02:
        face = _Token(chr(rng.randint(0x1F600, 0x1F64F)), mark.space)
        return [*body, *rng.choice([[word, mark], [word._replace(space=mark.space)]]), face]
    return [*body, word, mark]


def _tightened(tokens: list[_Token]) -> list[_Token]:
    """Punctuation as it is typed, for a treebank that has a space after every token."""
    spaces, is_open = [True] * len(tokens), False
    for index, token in enumerate(tokens):
        kind = _classes(token)
        is_open ^= kind == '"'
        if kind == "(" or (kind == '"' and is_open) or _APOSTROPHE_AT_END.match(token.form[-2:]):
            spaces[index] = index + 1 == len(tokens)
        elif index and (set(kind) <= set('.)"') or token.form in ",;:%،፣፤"):
            spaces[index - 1] = False
    return [token._replace(space=space) for token, space in zip(tokens, spaces, strict=True)]


def _abbreviated(tokens: list[_Token], habits: _Habits, rng: Random) -> list[_Token]:
    """One word cut short with a full stop, before a small letter or a number."""
    choices = [
        index
        for index, (token, after) in enumerate(pairwise(tokens))
        if token.space and not token.words and _is_long_word(token) and _classes(after)[0] in "a0"
    ]
    if not choices:
        return tokens
    index = rng.choice(choices)
    form = tokens[index].form
    short = form[: rng.randint(2, min(5, len(form) - 2))] + "."
    if short[:-1].lower() in habits.words:
        return tokens
    new = [_Token(short, True)]
    if rng.random() < 0.4:
        new = [_Token(rng.choice([short[:4].rstrip(".").title() + ".", short]), True)]
        if _classes(tokens[index + 1])[0] != "0":
            new.append(_Token(str(rng.randint(1, 30)), True))
    return [*tokens[:index], *new, *tokens[index + 1 :]]


def _with_title(tokens: list[_Token], rng: Random) -> list[_Token]:
    """An initial, or a made-up title of two letters, before a name."""
    pairs = enumerate(pairwise(tokens), start=1)
    names = [i for i, (a, b) in pairs if a.space and (_classes(a)[-1] + _classes(b))[:4] == "aAaa"]
    if not names:
        return tokens
    index = rng.choice(names)
    letters = "".join(c for token in tokens for c in token.form if c.islower())
    title = rng.choice(letters).upper() + rng.choice(["", rng.choice(letters)])
    return [*tokens[:index], _Token(title + ".", True), *tokens[index:]]


def _classes(token: _Token) -> str:
    return token.form.translate(CLASS_OF)


def _is_long_word(token: _Token) -> bool:
    return re.fullmatch("[Aa]a{3,}", _classes(token)) is not None


def _is_finished(tokens: Sequence[_Token]) -> bool:
    return "".join(map(_classes, tokens[-3:])).rstrip('")').endswith(".")
