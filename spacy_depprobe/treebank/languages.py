"""What a head knows of each language that it was trained on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .sentence import Sentence

#: The code of what serves any language. Its number is 0.
GENERAL = "xx"
Facts = dict[str, Any]


def base_language(code: str) -> str:
    """``fr`` for ``fr+Rhapsodie``, the code of French in a second treebank's conventions."""
    return code.partition("+")[0]


def by_language(sentences: Iterable[Sentence]) -> dict[str, list[Sentence]]:
    groups: dict[str, list[Sentence]] = {}
    for sentence in sentences:
        groups.setdefault(sentence.language or GENERAL, []).append(sentence)
    return groups


def survey_languages(
    sentences: Sequence[Sentence],
    known: Mapping[str, Any],
    survey: Callable[[Sequence[Any], Facts], Facts],
) -> dict[str, Any]:
    """``survey`` of each language's sentences and its earlier facts. Each language has a number.

    Weights for one language, continued on one, keep its number and facts under the new code.
    """
    groups = by_language(sentences)
    languages, count = dict(known.get("languages", {})), known.get("language_count", 1)
    if len(languages) == len(groups) == 1:
        languages = dict(zip(groups, languages.values(), strict=True))
    for code, group in groups.items():
        earlier = languages.get(code, {"number": 0 if code == GENERAL else count})
        count = max(count, earlier["number"] + 1)
        languages[code] = {"number": earlier["number"], **survey(group, earlier)}
    return {"languages": languages, "language_count": count}


def known_code(languages: Mapping[str, Any], code: str) -> str:
    """The entry that serves a language: its own, the general one, or the only one."""
    return next(each for each in (code, GENERAL, *languages) if each in languages)
