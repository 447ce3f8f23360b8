"""Lemmas of tagged words: from the training data, or by analogy with its nearest words."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

from ..treebank.characters import composed, plain_form
from ..treebank.rewriting import KEEP, Edit, edits_between, stem_of
from ..treebank.sentence import Sentence
from ..treebank.trees import BLANK

#: For each tag with its features, the lemma of each form. An empty lemma is the form itself.
Lexicon = Mapping[str, Mapping[str, str]]
_NEIGHBOURS = 5
#: A neighbour's vote is multiplied by this for each letter that it shares, and for its features.
_PER_LETTER, _SAME_FEATURES = 2.5, 8.0
_KNOWN_LEMMA = 30.0
_KEPT_ANSWERS = 65536


def survey_lemmas(
    sentences: Sequence[Sentence], bundles: Sequence[Sequence[str]], known: Lexicon
) -> Lexicon:
    """Each form's most frequent lemma. ``bundles`` has each word's tag with its features."""
    counts = Counter(
        (bundle, plain_form(word), lemma)
        for sentence, of_words in zip(sentences, bundles, strict=True)
        for word, bundle, lemma in zip(sentence.words, of_words, sentence.lemmas, strict=False)
        if lemma != BLANK and bundle != BLANK
    )
    lexicon = {bundle: dict(forms) for bundle, forms in known.items()}
    for (bundle, form, lemma), _ in reversed(counts.most_common()):
        lexicon.setdefault(bundle, {})[form] = "" if lemma == form else lemma
    return {bundle: dict(sorted(forms.items())) for bundle, forms in lexicon.items()}


def _shared_letters(one: str, other: str) -> int:
    count, most = 0, min(len(one), len(other), 8)
    while count < most and one[count] == other[count]:
        count += 1
    return count


class _Analogies:
    """Some words, sorted so that those that begin or end alike lie together."""

    def __init__(self, lemmas: Mapping[str, str]) -> None:
        self.lemmas = lemmas
        #: For each end: the words in order, their keys, and the edits found so far.
        self._orders: dict[int, tuple[list[str], list[str], dict[int, Edit]]] = {}

    @cached_property
    def keeps_case(self) -> bool:
        """Whether a capital stays in the lemma more often than it is dropped."""
        is_dropped = [
            (lemma or form)[0].islower()
            for form, lemma in self.lemmas.items()
            if not form[0].islower()
        ]
        return 2 * sum(is_dropped) < len(is_dropped)

    def nearest(self, key: str, end: int) -> tuple[list[str], list[Edit]]:
        """The nearest words' keys, and their edits at the front (0) or the back (1).

        A key is a word in lower case, read from that end.
        """
        if end not in self._orders:
            keyed = {form: form.lower()[:: -1 if end else 1] for form in sorted(self.lemmas)}
            forms = sorted(keyed, key=keyed.__getitem__)
            edits = {index: KEEP for index, form in enumerate(forms) if not self.lemmas[form]}
            self._orders[end] = forms, list(map(keyed.__getitem__, forms)), edits
        forms, keys, edits = self._orders[end]
        place = bisect_left(keys, key)
        first, last = max(0, place - _NEIGHBOURS), min(len(keys), place + _NEIGHBOURS)
        for index in range(first, last):
            if index not in edits:
                form = forms[index]
                edits[index] = edits_between(form.lower(), self.lemmas[form].lower())[end]
        return keys[first:last], [edits[index] for index in range(first, last)]


def _votes(form: str, end: int, groups: Sequence[_Analogies]) -> dict[Edit, float]:
    """For the edits to one end of a form. Only their sizes beside each other count."""
    key, votes = form[::-1] if end else form, {KEEP: 1.0}
    found = [group.nearest(key, end) for group in reversed(groups)]
    if any(edits.count(KEEP) < len(edits) for _, edits in found):
        for (keys, edits), weight in zip(found, (1.0, _SAME_FEATURES), strict=False):
            for other, edit in zip(keys, edits, strict=True):
                if len(edit.old) <= (shared := _shared_letters(key, other)):
                    votes[edit] = votes.get(edit, 0) + weight * _PER_LETTER**shared
    return votes


class Lemmatiser:
    def __init__(self, lexicon: Lexicon) -> None:
        by_tag: dict[str, dict[str, str]] = {}
        for bundle, lemmas in sorted(lexicon.items(), key=lambda item: len(item[1])):
            by_tag.setdefault(bundle.partition(" ")[0], {}).update(lemmas)
        self._groups = {name: _Analogies(x) for name, x in (*lexicon.items(), *by_tag.items())}
        self._known = {
            tag: {(lemma or form).lower() for form, lemma in lemmas.items()}
            for tag, lemmas in by_tag.items()
        }
        self._answers: dict[tuple[str, str], str] = {}

    def __call__(self, words: Sequence[str], bundles: Sequence[str]) -> list[str]:
        if len(self._answers) > _KEPT_ANSWERS:
            self._answers = {}
        answers = self._answers
        return [
            answers.get(pair) or answers.setdefault(pair, self._find(*pair))
            for pair in zip(words, bundles, strict=True)
        ]

    def _find(self, word: str, bundle: str) -> str:
        form, tag = plain_form(word), bundle.partition(" ")[0]
        if tag not in self._groups:
            return form
        groups = [self._groups[name] for name in (bundle, tag) if name in self._groups]
        keeps_case = groups[-1].keeps_case
        for spelt in (form,) if keeps_case and form[0].isupper() else (form, form.lower()):
            for group in groups:
                if spelt in group.lemmas:
                    return group.lemmas[spelt] or spelt
        if not any(map(str.isalpha, form)):
            return form
        lemma = self._guess(form, groups, self._known[tag], keeps_case=keeps_case)
        return composed(lemma).strip() or form

    def _guess(
        self, form: str, groups: Sequence[_Analogies], known: set[str], *, keeps_case: bool
    ) -> str:
        lower = form.lower()
        fronts, backs = _votes(lower, 0, groups), _votes(lower, 1, groups)
        best = (0.0, KEEP, KEEP)
        for front, front_votes in fronts.items():
            for back, back_votes in backs.items():
                if stem := stem_of(lower, front, back):
                    bonus = _KNOWN_LEMMA if front.new + stem + back.new in known else 1
                    best = max(best, (front_votes * back_votes * bonus, front, back))
        _, front, back = best
        source = form if keeps_case and len(form) == len(lower) else lower
        lemma = front.new + source[len(front.old) : len(source) - len(back.old)] + back.new
        return lemma[0].upper() + lemma[1:] if keeps_case and form[0].isupper() else lemma
