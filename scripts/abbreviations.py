"""Abbreviations that a small treebank lacks, from spaCy's tokenizer exceptions."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from spacy.util import get_lang_class

from spacy_depprobe.pipeline.opening import spacy_code
from spacy_depprobe.segment.cutting import Abbreviations
from spacy_depprobe.segment.training_text import keeps_stops
from spacy_depprobe.treebank import Sentence

_INTERNATIONAL = {"dr", "mr", "mrs", "prof"}
#: A word seen this often in lower case is no name, even if it never opened a sentence.
_COMMON = 5


def abbreviations(code: str, own: Sequence[Sentence], english: Sequence[Sentence]) -> Abbreviations:
    """Less what the treebank has as a word or at a sentence's end, and names such as Max or Jan."""
    exceptions = get_lang_class(spacy_code(code)).Defaults.tokenizer_exceptions
    listed = {f[:-1].lower() for f in exceptions if len(f) > 2 and f[-1] == "."}
    listed -= {word.lower() for s in english for word in s.words if word.istitle()}
    firsts, later = set[str](), Counter[str]()
    for sentence in own:
        typed = [token.form for token in sentence.tokens()]
        forms = [form.lower() for form in typed]
        listed -= {form for form, after in pairwise(forms) if after != "."}
        listed -= {form.removesuffix(".") for form in forms[-2:]}
        firsts.add(forms[0].rstrip("'’"))
        later.update(form.rstrip("'’") for form in typed[1:] if form.islower())
    return Abbreviations(
        forms=sorted(filter(str.isalpha, listed | _INTERNATIONAL)),
        openers=sorted(word for word, n in later.items() if word in firsts or n >= _COMMON),
        keep_stop=keeps_stops(own),
    )
