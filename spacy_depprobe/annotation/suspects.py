"""A likely error of any kind, and those that UD's rules settle."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..config.outputs import HEAD, LEMMA, UPOS
from ..treebank.rules import violations
from ..treebank.sentence import Sentence

RULES, ARCS, TAGS, LEMMAS = "rule", "arc", "tag", "lemma"
#: What to look at beside the arc, by the start of a rule's name.
_ABOUT = {"tag": (UPOS,), "part": (UPOS,), "lemma": (LEMMA,)}


@dataclass(frozen=True)
class Suspect:
    kind: str
    sentence: Sentence
    #: From 1.
    word: int
    #: Those in question. HEAD stands for the whole arc.
    columns: tuple[int, ...]
    #: The sentence with another value there. A broken rule has a ``fault`` instead.
    suggested: Sentence | None = None
    #: Only its order among those of one kind means anything.
    score: float = 0.0
    fault: str = ""


def broken_rules(sentences: Iterable[Sentence]) -> list[Suspect]:
    """In the order of the sentences."""
    found = []
    for sentence in sentences:
        for word, message, rule in violations(sentence):
            columns = (HEAD, *_ABOUT.get(rule.partition(":")[0], ()))
            found.append(Suspect(RULES, sentence, word, columns, fault=message))
    return found


def likeliest_first(suspects: Iterable[Suspect]) -> list[Suspect]:
    return sorted(suspects, key=lambda suspect: -suspect.score)
