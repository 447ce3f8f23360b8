"""From sentences to the raw text that they were made from, and back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import regex

from .characters import DIRECTION_MARKS, GAP_CHARACTERS
from .sentence import Origin, Sentence, Words

#: A token's start and end in its text, and its words if it has several.
TokenSpan = tuple[int, int, Words]
_GAP = regex.compile(f"[{regex.escape(GAP_CHARACTERS)}]*")
#: Read backwards, so that a text's opening gap is not read again for every sentence.
_OPENING_GAP = regex.compile(rf"\A{_GAP.pattern}", regex.REVERSE)
_GAP_BEFORE = regex.compile(_GAP.pattern, regex.REVERSE)
_MARKS_AFTER = regex.compile(rf"[{DIRECTION_MARKS}]*(?: +[{DIRECTION_MARKS}]+(?!\S))*")
NEW_PARAGRAPH = regex.compile(r"#\s*new(doc|par)\b")


def starts_paragraph(sentence: Sentence) -> bool:
    return any(NEW_PARAGRAPH.match(line) for _, line in sentence.other_lines)


def follows_blank_line(text: str, start: int) -> bool:
    """Whether a token starts a paragraph, as the first of a text does."""
    gap = _GAP_BEFORE.match(text, 0, start)
    return gap.start() == 0 or len(regex.findall(r"\r\n?|\n", gap[0])) > 1


def with_comment(sentence: Sentence, comment: str) -> Sentence:
    return replace(sentence, other_lines=((0, f"# {comment}"), *sentence.other_lines))


def running_text(sentences: Iterable[Sentence]) -> str:
    """Sentences run on, with a blank line at each ``# newdoc`` and ``# newpar``."""
    pieces, gap = list[str](), ""
    for sentence in sentences:
        if pieces and starts_paragraph(sentence):
            gap = "\n\n"
        for token in sentence.tokens():
            pieces += (gap, token.form)
            gap = " " * token.space_after
    return "".join(pieces)


def within_limit(tokens: list[TokenSpan], max_words: int) -> Iterator[list[TokenSpan]]:
    """Tokens in runs of at most ``max_words`` words. A multiword token is never cut."""
    first = count = 0
    for index, (_, _, words) in enumerate(tokens):
        count += len(words) or 1
        if count > max_words and index > first:
            yield tokens[first:index]
            first, count = index, len(words) or 1
    if tokens:
        yield tokens[first:]


def with_marks(text: str, token: TokenSpan) -> TokenSpan:
    """Widened over the direction marks beside it. Those between two tokens go to the first."""
    start, end, words = token
    first = start
    while first and text[first - 1] in DIRECTION_MARKS:
        first -= 1
    after = _MARKS_AFTER.match(text, end)
    return (first if not first or text[first - 1].isspace() else start), after.end(), words


def sentence_at(
    text: str, tokens: Sequence[TokenSpan], *, name: str, origin: Origin | None = None
) -> Sentence:
    """Some tokens of a text as an unparsed sentence. A line break inside a token is a space."""
    starts, ends, _ = zip(*tokens, strict=True)
    after = _GAP.match(text, ends[-1])
    gaps = [text[end:start] for end, start in zip(ends, starts[1:], strict=False)]
    gaps.append(after[0] + " " * (after.end() == len(text)))
    forms = [" ".join(text[start:end].split()) for start, end, _ in tokens]
    rows = [(f, t[2] or (f,), gap) for f, t, gap in zip(forms, tokens, gaps, strict=True)]
    opening = _OPENING_GAP.match(text, 0, starts[0])
    before = opening[0] if opening else ""
    return Sentence.from_tokens(rows, name=name, origin=origin, before=before)
