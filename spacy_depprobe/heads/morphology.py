"""A language's tags, features and lemmas, as its training data has them."""

from collections.abc import Sequence
from functools import cached_property

import numpy

from ..config.outputs import FEATS, UPOS
from ..system.errors import logger
from ..treebank.labels import UD_RELATIONS, grown, labels_in
from ..treebank.languages import GENERAL, Facts, base_language, by_language, survey_languages
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK
from .batch import Array, Ints
from .lemmas import Lemmatiser, Lexicon, pooled_lemmas, survey_lemmas, with_particles

#: The one tag of data that has none, under which its lemmas and features are filed.
NO_TAG = "-"
#: Among a language's facts: the lemmas that a teacher gave to common words of raw text.
TAUGHT_LEMMAS = "taught_lemmas"


def bundles_of(sentence: Sentence, *, tagged: bool) -> list[str]:
    """Each word's tag and features with a space between, or ``_`` for a word yet to be tagged."""
    tags = sentence.column(UPOS) if tagged else (NO_TAG,) * len(sentence)
    pairs = zip(tags, sentence.column(FEATS), strict=True)
    return [BLANK if tag == BLANK else f"{tag} {features}" for tag, features in pairs]


def _survey_language(sentences: Sequence[Sentence], known: Facts) -> Facts:
    tagged = known.get("tagged") or any(tag != BLANK for s in sentences for tag in s.tags)
    bundles = [bundles_of(sentence, tagged=tagged) for sentence in sentences]
    seen = {bundle for of_words in bundles for bundle in of_words} - {BLANK}
    facts = {
        "tagged": tagged,
        "bundles": grown(known.get("bundles", ()), seen),
        "lemmas": survey_lemmas(sentences, bundles, known.get("lemmas", {})),
        "labels": grown(known.get("labels", ()), labels_in(s.tree for s in sentences)),
        "bundle_rows": known.get("bundle_rows", []),
    }
    if lacking := missing_columns(facts):
        logger.warning(
            "The %r sentences that this model learns from have no %s, so it leaves that empty.",
            sentences[0].language or GENERAL,
            " and no ".join(lacking),
        )
    return facts


def pooled_lemma_facts(sentences: Sequence[Sentence], language: str) -> Lexicon:
    """A language's lemmas, with those that fit of its other treebanks, such as ``fr+Rhapsodie``."""
    lexicons = {
        code: survey_lemmas(group, [bundles_of(each, tagged=True) for each in group], {})
        for code, group in by_language(sentences).items()
        if base_language(code) == language
    }
    return pooled_lemmas(lexicons.pop(language), lexicons.values(), language)


def missing_columns(facts: Facts) -> list[str]:
    has_features = any(not bundle.endswith(f" {BLANK}") for bundle in facts["bundles"])
    has = {"tags": facts["tagged"], "features": has_features, "lemmas": facts["lemmas"]}
    return [name for name, present in has.items() if not present]


def survey_morphology(sentences: Sequence[Sentence], known: Facts) -> Facts:
    """Tags and features are numbered across languages, so that what is learnt of them is shared."""
    survey = survey_languages(sentences, known, _survey_language)
    languages = survey["languages"]
    parts = {tuple(b.split(" ", 1)) for facts in languages.values() for b in facts["bundles"]}
    tags = grown(known.get("tags", ()), (tag for tag, _ in parts))
    features = {feature for _, joined in parts for feature in joined.split("|")} - {BLANK}
    if len(languages) > 1 and GENERAL not in languages:
        languages[GENERAL] = {
            "number": 0,
            "tagged": tags != [NO_TAG],
            "bundles": [f"{tag} {BLANK}" for tag in tags if tag != NO_TAG or len(tags) == 1],
            "lemmas": {},
            "labels": list(UD_RELATIONS),
        }
    if not known or "bundle_count" in known:  # Weights of format 2 have no row for a bundle.
        survey |= _with_bundle_rows(languages, known.get("bundle_count", 0))
    return {**survey, "tags": tags, "features": grown(known.get("features", ()), features)}


def _with_bundle_rows(languages: Facts, count: int) -> Facts:
    """Each language's bundles get rows of one table, and keep those that they have."""
    numbered = {}
    for code, facts in languages.items():
        rows = facts.get("bundle_rows", [])
        first, count = count, count + len(facts["bundles"]) - len(rows)
        numbered[code] = {**facts, "bundle_rows": [*rows, *range(first, count)]}
    return {"languages": numbered, "bundle_count": count}


class Morphology:
    """One language's bundles: the combinations of a tag and features that its data has."""

    def __init__(self, survey: Facts, code: str) -> None:
        self.code = code
        self.facts = facts = survey["languages"][code]
        self.number: int = facts["number"]
        self.bundles: list[str] = facts["bundles"]
        self.bundle_rows = numpy.array(facts.get("bundle_rows", ()), dtype=numpy.intp)
        self.missing = missing_columns(facts)
        pairs = [bundle.split(" ", 1) for bundle in self.bundles]
        self.tags, self.features = ([pair[side] for pair in pairs] for side in (0, 1))
        columns = {name: n for n, name in enumerate((*survey["tags"], *survey["features"]))}
        parts = numpy.zeros((len(columns), len(pairs)), dtype=numpy.float32)
        for index, (tag, features) in enumerate(pairs):
            named = [tag] if features == BLANK else [tag, *features.split("|")]
            parts[[columns[name] for name in named], index] = 1
        #: The language's own among the survey's tags and features.
        self.own_parts = numpy.flatnonzero(parts.any(axis=1))
        #: ``[own parts, bundles]``, 1 where a bundle has that part.
        self.parts = parts[self.own_parts]
        self._tag_ids = {tag: columns[tag] for tag in survey["tags"]}
        self._tag_of = numpy.array([columns[tag] for tag in self.tags])
        self._tag_parts = parts[: len(self._tag_ids)].T.copy()
        self._bundle_ids = {bundle: index for index, bundle in enumerate(self.bundles)}

    @cached_property
    def lemmatiser(self) -> Lemmatiser:
        return Lemmatiser(self.facts["lemmas"], self.code, self.facts.get(TAUGHT_LEMMAS))

    def tag_confidence(self, scores: Array, chosen: Ints) -> Array | None:
        """Each word's probability of all the bundles that have the chosen one's tag."""
        if "tags" in self.missing:
            return None
        odds = numpy.exp(scores - scores.max(axis=1, keepdims=True)) @ self._tag_parts
        return odds[numpy.arange(len(odds)), self._tag_of[chosen]] / odds.sum(axis=1)

    def targets(self, sentence: Sentence) -> tuple[list[int], list[int]]:
        """Each word's tag and bundle, or -1 where there is nothing to learn."""
        tags = [self._tag_ids.get(tag, -1) for tag in sentence.column(UPOS)]
        # In a sentence with no features at all, they may be yet to come.
        if set(sentence.features) <= {BLANK}:
            return tags, [-1] * len(sentence)
        bundles = bundles_of(sentence, tagged=self.facts["tagged"])
        return tags, [self._bundle_ids.get(bundle, -1) for bundle in bundles]

    def columns(self, sentence: Sentence, chosen: Sequence[int]) -> Facts:
        """A sentence's fields for the bundles chosen. What the training data lacked is empty."""
        found: Facts = dict.fromkeys(self.missing, ())
        for name, values in (("tags", self.tags), ("features", self.features)):
            found.setdefault(name, tuple([values[index] for index in chosen]))
        if "lemmas" not in found:
            lemmas = self.lemmatiser(sentence.words, [self.bundles[index] for index in chosen])
            joint = self.lemmatiser.verb_joint
            found["lemmas"] = tuple(with_particles(sentence, found["tags"], lemmas, joint))
        return found
