"""The lemmas that training data has."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ...treebank.characters import plain_form, plain_letters
from ...treebank.sentence import Sentence
from ...treebank.trees import BLANK

#: For each tag with its features, the lemma of each form. An empty lemma is the form itself.
Lexicon = Mapping[str, Mapping[str, str]]


def tag_of(bundle: str) -> str:
    return bundle.partition(" ")[0]


def by_tag(lexicon: Lexicon) -> dict[str, dict[str, str]]:
    """Where a form has several lemmas with one tag, that of the features with most forms."""
    found: dict[str, dict[str, str]] = {}
    for bundle, lemmas in sorted(lexicon.items(), key=lambda item: len(item[1])):
        found.setdefault(tag_of(bundle), {}).update(lemmas)
    return found


def _entries(sentence: Sentence, bundles: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    previous = None
    for word, bundle, lemma in zip(sentence.words, bundles, sentence.lemmas, strict=False):
        # Some treebanks fill a gap with the lemma before it.
        is_copied = lemma == previous and word[:2].lower() != lemma[:2].lower()
        if BLANK not in (lemma, bundle) and not is_copied:
            yield bundle, plain_letters(word), lemma
        previous = lemma


def survey_lemmas(
    sentences: Sequence[Sentence], bundles: Sequence[Sequence[str]], known: Lexicon
) -> Lexicon:
    """Each form's most frequent lemma. ``bundles`` has each word's tag with its features."""
    pairs = zip(sentences, bundles, strict=True)
    counts = Counter(entry for pair in pairs for entry in _entries(*pair))
    lexicon = {bundle: dict(forms) for bundle, forms in known.items()}
    for (bundle, typed, lemma), _ in reversed(counts.most_common()):
        # Quotation marks stay as they were typed if they do so in the lemma.
        form = plain_form(typed) if plain_form(lemma) == plain_letters(lemma) else typed
        lexicon.setdefault(bundle, {}).pop(typed, None)
        lexicon[bundle][form] = "" if lemma == form else lemma
    return {bundle: dict(sorted(forms.items())) for bundle, forms in lexicon.items()}
