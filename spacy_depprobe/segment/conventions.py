"""Rules that hold in most languages. Each is used unless a treebank does otherwise."""

from collections.abc import Collection, Iterator, Sequence

import regex

from .passage import Passage

_NAME = r"[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,63}"
_EXTENSIONS = (
    "cfg|com|cpp|css|csv|docx?|exe|gif|gz|html?|jpe?g|js|json|md|mp[34]|net|org|pdf|php|png|pptx?"
    "|py|sh|sql|svg|toml|ts|txt|xlsx?|xml|ya?ml|zip"
)
#: By name: a sign that it cannot occur without, and the pattern of what is not cut.
_WHOLE = {
    "numbers": (
        r"\d[.,]\d",
        r"(?<![\d.,])(?:\d{1,3}(?:[.,]\d{3})+(?:[.,]\d+)?|\d+[.,]\d+)(?![.,]?\d)",
    ),
    "handles": ("@", r"(?<![\w@])@[a-zA-Z0-9_]{2,}"),
    "hashtags": ("#", r"(?<![\w#&])#(?=\p{L})[\p{LC}\d_]{2,}"),
    "languages": (r"[#+]", r"(?<![\p{LC}\d#+])[A-Z](?:#|\+\+)(?![\p{LC}#+])"),
    "files": (
        r"\.[a-z]",
        rf"(?<![a-zA-Z0-9_./\\-])(?:[.~]{{0,2}}/)?(?:{_NAME}[/\\]){{0,20}}{_NAME}"
        rf"\.(?:{_EXTENSIONS})(?![\p{{LC}}\d])",
    ),
    "paths": (
        r"[/\\]",
        rf"(?<![^\s\"'`(\[])(?:(?:[.~]{{1,2}}|/{_NAME})(?:/\.?{_NAME})+|[A-Z]:(?:\\{_NAME})+)(?<![.-])",
    ),
    # The one common French noun that is spelt as a verb with its pronoun.
    "rendez-vous": ("z-vous", r"(?<!vous )\b[Rr]endez-vous\b(?! compte)"),
}
_PATTERNS = {name: tuple(map(regex.compile, pair)) for name, pair in _WHOLE.items()}
#: Unlike other full stops, it is used for nothing else.
_IDEOGRAPHIC_STOP = "ideographic stop"
_BEFORE_LETTER = regex.compile(r"。(?= ?[\p{L}\p{N}])")
#: For an unknown language: with no capitals to go by, only a short word is an abbreviation.
CASELESS_STOP = "caseless stop"
_BETWEEN_CASELESS = regex.compile(
    r"(?<=[\p{Lo}\p{M}\p{Georgian}]{4})\p{Sentence_Terminal}(?= [\p{Lo}\p{Georgian}])"
)
#: Fewer exceptions than this are slips. For the stop they must also be fewer than a share.
_SLIPS, _STRAY_STOPS = 10, 0.01


def whole_tokens(text: str, rules: Collection[str]) -> Iterator[tuple[int, int]]:
    """The spans in which no token ends."""
    for name, (sign, pattern) in _PATTERNS.items():
        if name in rules and sign.search(text):
            yield from (found.span() for found in pattern.finditer(text))


def sure_stops(text: str, rules: Collection[str]) -> list[int]:
    """Offsets at which a sentence ends."""
    patterns = [_BEFORE_LETTER] * (_IDEOGRAPHIC_STOP in rules and "。" in text)
    patterns += [_BETWEEN_CASELESS] * (CASELESS_STOP in rules and not text.isascii())
    return [found.end() for pattern in patterns for found in pattern.finditer(text)]


def survey_rules(passages: Sequence[Passage], known: Collection[str] | None) -> list[str]:
    """The rules that the passages follow. Where they show too little, the ``known`` ones stay."""
    rules = []
    for name in (*_PATTERNS, _IDEOGRAPHIC_STOP):
        follows = [each for passage in passages for each in _follows(passage, name)]
        allowed = len(follows) * (_STRAY_STOPS if name == _IDEOGRAPHIC_STOP else 0.5)
        is_unknown = len(follows) < _SLIPS and known is not None
        if name in (known or ()) if is_unknown else follows.count(False) < max(_SLIPS, allowed):
            rules.append(name)
    return rules


def _follows(passage: Passage, name: str) -> Iterator[bool]:
    for end in sure_stops(passage.text, [name]):
        yield end in passage.sentence_ends
    for start, end in whole_tokens(passage.text, [name]):
        yield not any(start < inner < end for inner in passage.token_ends)
