"""A tagged word's lemma: looked up, or else guessed and written as the treebank would."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from ...treebank.characters import composed, plain_form
from ...treebank.dictionary import Dictionary, dictionary_of
from .analogy import shared_letters
from .guessing import NAMES, Guesser, Vocabulary
from .survey import Lexicon, by_tag, tag_of
from .taught import TaughtLemmas, taught_lemma
from .writing import Letters, has_joint, marker

_KEPT_ANSWERS = 65536
#: A tag is one of names, or of German nouns, if this share of its lemmas have a capital.
_MOSTLY = 0.7
#: Dutch treebanks have a particle in the lemmas of more than this share of their verb forms.
_SEPARABLE = 0.05
_LONGEST_WORD = 100
_ADDRESS = re.compile(r"://|\w@\w|\w\.[a-z]{2}")


class Lemmatiser:
    """Nothing is prepared until a word needs it, so that a first sentence is quick.

    The ``taught`` lemmas are no evidence for other words.
    """

    def __init__(self, lexicon: Lexicon, language: str, taught: TaughtLemmas | None = None) -> None:
        self._taught = taught or {}
        self.lexicon, self.language, self.letters = lexicon, language, Letters(language)
        self._tags = {tag: _Tag(self, tag, lemmas) for tag, lemmas in by_tag(lexicon).items()}
        self._answers: dict[tuple[str, str], str] = {}

    def __call__(self, words: Sequence[str], bundles: Sequence[str]) -> list[str]:
        if len(self._answers) > _KEPT_ANSWERS:
            self._answers = {}
        answers, words = self._answers, list(words)
        first = next((index for index, word in enumerate(words) if word[:1].isalpha()), None)
        if first is not None and (tag := self._tags.get(tag_of(bundles[first]))):
            words[first] = tag.without_opening_capital(words[first])
        return [
            answers.get(pair) or answers.setdefault(pair, self._find(*pair))
            for pair in zip(words, bundles, strict=True)
        ]

    def _find(self, word: str, bundle: str) -> str:
        if taught := taught_lemma(self._taught, name := tag_of(bundle), word):
            return taught
        tag = self._tags.get(name)
        return tag.lemma(word, bundle) if tag else plain_form(word)

    def written(self, lemma: str, tag: str) -> str:
        """Another treebank's lemma, with the marks and the case that this one would give it."""
        return self._tags[tag].written(plain_form(lemma), self.letters.bare(lemma))

    @cached_property
    def verb_joint(self) -> str:
        """What stands between a separable verb and its particle in a lemma, if anything does."""
        lemmas = self._tags["VERB"].lemmas.values() if "VERB" in self._tags else ()
        return "_" if "".join(lemmas).count("_") > _SEPARABLE * len(lemmas) else ""

    @cached_property
    def dictionary(self) -> Dictionary | tuple[()]:
        return dictionary_of(self.language) or ()

    @cached_property
    def vocabulary(self) -> Vocabulary:
        bare = {name: tag.bare_lemmas for name, tag in self._tags.items()}
        return Vocabulary(bare, dictionary_of(self.language), self.letters)

    @cached_property
    def spellings(self) -> dict[str, str]:
        tags = sorted(self._tags.values(), key=lambda tag: len(tag.lemmas))
        return {bare: lemma for tag in tags for bare, lemma in tag.spellings.items()}


class _Tag:
    """The words of one tag."""

    def __init__(self, owner: Lemmatiser, name: str, lemmas: dict[str, str]) -> None:
        self._owner, self._name, self._letters, self.lemmas = owner, name, owner.letters, lemmas
        self._of_names = name == NAMES

    def lemma(self, word: str, bundle: str) -> str:
        form = plain_form(word)
        if known := self._known(bundle, word, form):
            return self._as_name(known) if self._of_names and known.islower() else known
        if not any(map(str.isalpha, form)) or len(form) > _LONGEST_WORD:
            return form
        lower = self._letters.lower(form)
        if lower != form and not self._has_capitals and (known := self._known(bundle, lower)):
            return known
        if has_joint(form) or _ADDRESS.search(form):  # A tag, an address or the like.
            return form
        guess = self._guesser(self._letters.bare(form), bundle)
        return composed(self.written(form, guess)).strip() or form

    def without_opening_capital(self, word: str) -> str:
        """A sentence's first word as it would be written further on."""
        lower = self._letters.lower(word)
        if self._has_capitals or self._of_names or lower == word or lower[1:] != word[1:]:
            return word
        is_common = lower in self.lemmas or lower in self._owner.dictionary
        return lower if is_common and word not in self._owner.dictionary else word

    def _as_name(self, lemma: str) -> str:
        """A treebank of careless text has some names in lower case, lemmas and all."""
        name, dictionary = self._letters.capitalised(lemma), self._owner.dictionary
        is_name = self._has_capitals and name in dictionary and lemma not in dictionary
        return name if is_name else lemma

    def _known(self, bundle: str, *forms: str) -> str | None:
        for lemmas in (self._owner.lexicon.get(bundle, {}), self.lemmas):
            for form in forms:
                if form in lemmas:
                    return lemmas[form] or form
        return None

    def written(self, form: str, guess: str) -> str:
        """The guess with its marks, and with a capital if the word has one wherever it stands."""
        marked, lower = self._marked(guess), self._letters.lower(form)
        known, capitalised = self.spellings.get(guess), self._letters.capitalised(guess)
        dictionary = self._owner.dictionary
        if form == lower and not self._has_capitals:
            return known if known and known != marked and known in dictionary else marked
        if form == lower:
            is_common = capitalised not in dictionary and guess in dictionary
            return known or (marked if is_common else self._letters.capitalised(marked))
        if form[1:] != lower[1:]:
            if not self._keeps_capitals(inner=True):
                return self._letters.capitalised(marked) if self._has_capitals else marked
            is_shouted = form.isupper() and not self._of_names and form not in dictionary
            if is_shouted and self._has_capitals and capitalised in dictionary:
                return self._letters.capitalised(marked)
            if is_shouted and len(form) > 3 and (guess in dictionary or len(form) > 6):
                return known or marked
            return self._in_case_of(form, marked)
        if known:
            has_capital = self._has_capitals or known != marked
        elif self._has_capitals or self._of_names:
            has_capital = self._has_capitals or self._keeps_capitals(inner=False)
        else:
            has_capital = guess not in dictionary and (
                capitalised in dictionary or self._keeps_capitals(inner=False)
            )
        return self._letters.capitalised(known or marked) if has_capital else marked

    def _in_case_of(self, form: str, lemma: str) -> str:
        lower = self._letters.lower(form)
        shared = shared_letters(lower, lemma) if len(lower) == len(form) else 0
        if not shared and form[0] != lower[0]:
            return self._letters.capitalised(lemma)
        return form[:shared] + lemma[shared:]

    def _marked(self, bare: str) -> str:
        known = self.spellings.get(bare) or self._owner.spellings.get(bare)
        return self._letters.lower(known) if known else self._marker(bare)

    @cached_property
    def _marker(self) -> Callable[[str], str]:
        lemmas, others = self.spellings.values(), self._owner.spellings.values()
        return marker(lemmas, others, dictionary_of(self._owner.language))

    @cached_property
    def _has_capitals(self) -> bool:
        capitals = sum(lemma[0].isupper() for lemma in self.spellings.values())
        return capitals > _MOSTLY * len(self.spellings)

    def _keeps_capitals(self, *, inner: bool) -> bool:
        """Whether a first capital, or one further in, stays in the lemma as often as not."""
        return self._kept[inner, True] >= self._kept[inner, False] + (not inner)

    @cached_property
    def _kept(self) -> Counter[tuple[bool, bool]]:
        cased = ((f, lemma or f) for f, lemma in self.lemmas.items() if f != f.lower())
        return Counter((f[1:] != f[1:].lower(), lemma != lemma.lower()) for f, lemma in cased)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each bare lemma as it is written, in lower case if it ever is."""
        written = sorted({x or form for form, x in self.lemmas.items() if not has_joint(form)})
        return dict(zip(self._letters.all_bare(written), written, strict=True))

    def _bare(self, lemmas: Mapping[str, str]) -> dict[str, str]:
        bare = self._letters.all_bare
        written = [lemma or form for form, lemma in lemmas.items()]
        return dict(zip(bare(lemmas), bare(written), strict=True))

    @cached_property
    def bare_lemmas(self) -> dict[str, str]:
        return self._bare(self.lemmas)

    @cached_property
    def _guesser(self) -> Guesser:
        lexicon = self._owner.lexicon
        by_bundle = {b: self._bare(lexicon[b]) for b in lexicon if tag_of(b) == self._name}
        return Guesser(
            self.bare_lemmas,
            by_bundle,
            self._owner.vocabulary,
            has_capitals=self._has_capitals,
            tag=self._name,
        )
