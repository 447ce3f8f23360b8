"""A treebank's lemmas, with as many of other treebanks' as follow its conventions."""

from collections import Counter
from collections.abc import Callable, Iterable
from zlib import crc32

from .lemmatiser import Lemmatiser
from .survey import Lexicon, by_tag, tag_of

_FOLDS, _FEWEST_FORMS = 4, 8
#: Stands for features that the treebank never gives.
_OTHER_FEATURES = "*"


def pooled_lemmas(own: Lexicon, others: Iterable[Lexicon], language: str) -> Lexicon:
    """``own`` always wins, and then the earlier of the ``others``."""
    pooled = {bundle: dict(lemmas) for bundle, lemmas in own.items()}
    for other in others:
        taken, theirs = by_tag(pooled), by_tag(other)
        convert = _converter(Lemmatiser(own, language), theirs)
        tags = _tags_to_take(own, theirs, language)
        for bundle, lemmas in other.items():
            if (tag := tag_of(bundle)) in tags:
                name = bundle if bundle in own else f"{tag} {_OTHER_FEATURES}"
                for form in lemmas.keys() - taken[tag].keys():
                    lemma = convert(lemmas[form] or form, tag)
                    pooled.setdefault(name, {})[form] = "" if lemma == form else lemma
    return {bundle: dict(sorted(forms.items())) for bundle, forms in pooled.items()}


def _converter(ours: Lemmatiser, theirs: Lexicon) -> Callable[[str, str], str]:
    """Our lemma for one of theirs with its tag. Shared forms show that する is 為る here."""
    shared = Counter(
        ((theirs[tag][form] or form, tag), lemma or form)
        for tag, lemmas in by_tag(ours.lexicon).items()
        for form, lemma in lemmas.items()
        if form in theirs.get(tag, ())
    )
    called = dict(pair for pair, _ in reversed(shared.most_common()))
    return lambda lemma, tag: called.get((lemma, tag)) or ours.written(lemma, tag)


def _tags_to_take(own: Lexicon, theirs: Lexicon, language: str) -> set[str]:
    """Those in which their lemma of a form that is held out is right more often than our guess."""
    tried, gained = Counter[str](), Counter[str]()
    for fold in range(_FOLDS):
        kept = {
            bundle: {f: x for f, x in lemmas.items() if crc32(f.lower().encode()) % _FOLDS != fold}
            for bundle, lemmas in own.items()
        }
        convert = _converter(ours := Lemmatiser(kept, language), theirs)
        for bundle, lemmas in own.items():
            their = theirs.get(tag := tag_of(bundle), {})
            for form in (lemmas.keys() - kept[bundle].keys()) & their.keys():
                right = lemmas[form] or form
                tried[tag] += 1
                gained[tag] += convert(their[form] or form, tag) == right
                gained[tag] -= ours([form], [bundle]) == [right]
    return {tag for tag, count in tried.items() if count >= _FEWEST_FORMS and gained[tag] > 0}
