"""The lemmas that a teacher gave to common words, which save guessing them.

They are kept as lines of text, filed by tag and first letters: a dict takes far more memory.
"""

from collections import defaultdict
from collections.abc import Mapping

from .survey import Lexicon

TaughtLemmas = Mapping[str, str]


def _heading(tag: str, form: str) -> str:
    return f"{tag} {form[:2]}"


def as_taught(by_tag: Lexicon) -> TaughtLemmas:
    lines = defaultdict[str, str](str)
    for tag, lemmas in sorted(by_tag.items()):
        for form, lemma in sorted(lemmas.items()):
            lines[_heading(tag, form)] += f"\n{form}\t{'' if lemma == form else lemma}"
    return dict(lines)


def taught_lemma(taught: TaughtLemmas, tag: str, form: str) -> str | None:
    _, found, rest = taught.get(_heading(tag, form), "").partition(f"\n{form}\t")
    return (rest.partition("\n")[0] or form) if found else None
