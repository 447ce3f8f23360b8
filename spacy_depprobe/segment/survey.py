"""A treebank's conventions for tokens and words. They are stored with the weights, as JSON.

``scripts`` has the scripts that a language is written in, and ``splits`` those in which a token may
end between two letters. ``spaced`` says whether a token may hold a space, and ``encoded`` whether
the network reads the encoder. ``rules`` names those of ``conventions`` that the treebank follows.
``stop_odds`` may raise the odds that a sentence ends. ``cutting`` describes ``abbreviations``, and
``expansion`` the rest.

Some facts are not in a treebank, and are kept if they were given: ``abbreviations``, the words of a
``lexicon``, the code of a ``dictionary``, and the endings of its ``infinitives``.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from ..treebank.characters import CLASS_OF
from ..treebank.languages import Facts
from .candidates import scripts_within
from .conventions import CASELESS_STOP, survey_rules
from .expansion import survey_expansions
from .passage import Passage

#: Less than this is taken for typing errors: of letters split apart, and of tokens with a space.
_SPLIT_SHARE, _SPACED_SHARE = 0.005, 0.0003
_GIVEN = ("abbreviations", "lexicon", "dictionary", "infinitives")


def survey_language(passages: Sequence[Passage], known: Facts) -> Facts:
    """``known`` has the facts of the weights that are being continued, if any."""
    met, parted = Counter[int](), Counter[int]()
    for passage in passages:
        shared = scripts_within(passage.text.translate(CLASS_OF)).tolist()
        met.update(filter(None, shared))
        parted.update(shared[end - 1] for end in passage.token_ends[:-1])
    splits = {
        chr(script) for script, n in met.items() if parted[script] >= max(10, _SPLIT_SHARE * n)
    }
    spaced = [" " in p.text[start:end] for p in passages for start, end in p.token_spans()]
    return {
        "scripts": "".join(sorted(chr(script) for script, n in met.items() if n >= 1000)),
        "splits": "".join(sorted(splits.union(known.get("splits", "")))),
        "spaced": known.get("spaced", False) or sum(spaced) > _SPACED_SHARE * len(spaced),
        "rules": survey_rules(passages, known.get("rules")),
        **{name: known[name] for name in _GIVEN if name in known},
        **survey_expansions(passages, known),
        "encoded": any(passage.words for passage in passages),
    }


def general_facts(languages: Iterable[Facts]) -> Facts:
    """An unknown language splits the scripts that most of their languages split."""
    votes = Counter[str]()
    for facts in languages:
        votes.update({each: 1 if each in facts["splits"] else -1 for each in facts["scripts"]})
    general = survey_language([], {"splits": +votes})
    return {"number": 0, **general, "rules": [*general["rules"], CASELESS_STOP]}
