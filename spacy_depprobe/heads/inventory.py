"""Which of UD's rules hold for a language of a model, and what they see of its labels and tags."""

from collections.abc import Collection, Sequence

import numpy

from ..system.errors import logger
from ..treebank.labels import ROOT, UD_TAGS, UNSPECIFIED, is_universal
from ..treebank.languages import Facts, by_language
from ..treebank.rules import PUNCT, PUNCT_TAG, Category, category_of, habitually_broken, label_of
from ..treebank.sentence import Sentence
from .morphology import Morphology

#: Among a language's facts, the rules that its training data does not go by.
WAIVED = "waived_rules"


def has_ud_names(facts: Facts) -> bool:
    """Whether a language's tags and labels are all UD's. Punctuation alone makes no valid tree."""
    tags = {bundle.partition(" ")[0] for bundle in facts["bundles"]}
    return tags <= set(UD_TAGS) and bool(tags - {PUNCT_TAG}) and is_universal(facts["labels"])


def with_waived_rules(survey: Facts, sentences: Sequence[Sentence], known: Facts) -> Facts:
    """A model is to write as its treebank does, so the rules that it often breaks are noted."""
    languages, before = dict(survey["languages"]), known.get("languages", {}).values()
    earlier = {facts["number"]: facts.get(WAIVED, ()) for facts in before}
    for code, group in by_language(sentences).items():
        facts = languages[code]
        broken = habitually_broken(group) if has_ud_names(facts) else []
        if broken:
            message = "The %r sentences often break these UD rules, so the parser may too: %s."
            logger.warning(message, code, ", ".join(broken))
        if waived := sorted({*broken, *earlier.get(facts["number"], ())}):
            languages[code] = {**facts, WAIVED: waived}
    return {**survey, "languages": languages}


class Inventory:
    def __init__(self, labels: Sequence[str], morphology: Morphology) -> None:
        self.morphology = morphology
        self.waived: Collection[str] = morphology.facts.get(WAIVED, ())
        self.labels = list(map(label_of, labels))
        self.below_root = numpy.flatnonzero([label.relation != ROOT for label in self.labels])
        self.root = labels.index(ROOT)
        self.last_resorts = [labels.index(x) for x in (PUNCT, UNSPECIFIED) if x in labels]
        self.categories = list(map(category_of, morphology.tags, morphology.features))
        numbers: dict[Category, int] = {}
        self.category_ids = numpy.array(
            [numbers.setdefault(each, len(numbers)) for each in self.categories]
        )
