"""Made-up commands and questions with pronouns on their verbs, which news seldom has.

They are for the segmenter alone: a treebank's verb gets pronouns at random, and keeps the few
words that followed it. Only the spelling has to be right.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from random import Random

from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.dictionary import dictionary_of
from spacy_depprobe.treebank.sentence import Words

#: Some tokens, each with its words. No space lies between them.
_Tokens = list[tuple[str, Words]]
_SENTENCES = 900
_SPANISH = [
    *((one,) for one in ["me", "te", "se", "nos", "lo", "la", "le", "los", "las", "les"] * 4),
    *product(("me", "te", "se", "nos"), ("lo", "la", "los", "las")),
]
_ITALIAN = [
    *((one,) for one in ["mi", "ti", "si", "ci", "vi", "lo", "la", "li", "le", "gli", "ne"] * 6),
    *product(("me", "te", "se", "ce", "ve", "glie"), ("lo", "la", "li", "le", "ne")),
]
_PRONOUNS = {"es": _SPANISH, "it": _ITALIAN}
#: Infinitives and gerunds, some of which the dictionary lists with their pronouns.
_TAKE_PRONOUNS = ("ar", "er", "ir", "ndo")
_PORTUGUESE = ["me", "te", "se", "nos", "vos", "lhe", "lhes", "o", "a", "os", "as"]
#: By a French verb's ending: the pronouns that may follow it.
_FRENCH_OBJECTS = "moi moi nous le la les lui leur le-moi la-moi les-moi le-lui la-lui les-leur"
_FRENCH = {
    "ez": f"vous vous vous vous vous en y {_FRENCH_OBJECTS}",
    "ons": "nous nous nous le les en y",
    "s": f"tu tu tu tu je toi toi en y {_FRENCH_OBJECTS}",
    "ent": "ils elles",
    "t": "il elle on",
    "e": f"t-il t-elle t-on toi toi {_FRENCH_OBJECTS}",
    "a": "t-il t-elle t-on",
}
_SPANISH_VOWELS = re.compile("(?:(?<![qg])u|u(?![ei])|[iü])?[aeo][iu]?|(?:u?i|u)")


def _spanish(form: str, lemma: str, rng: Random) -> _Tokens:
    is_first = lemma.endswith("ar")
    endings = ("a", "a", "e", "en", "ando") if is_first else ("e", "e", "a", "an", "iendo")
    host = rng.choice([lemma, lemma, *(lemma[:-2] + ending for ending in endings)])
    # A verb's own form shows a stem that changes, as in cuenta.
    host = form if form.endswith(endings) and not form.endswith(("da", "ba")) else host
    pronouns, vowels = rng.choice(_SPANISH), list(_SPANISH_VOWELS.finditer(host))
    if not (host.isascii() or "ñ" in host) or not vowels:
        return []
    stressed = vowels[-1 if host == lemma else -min(2, len(vowels))]
    written = host
    if pronouns[1:] or stressed is not vowels[-1]:
        at = stressed.start() + re.search("[aeo]|.$", stressed[0]).start()
        written = host[:at] + host[at].translate(str.maketrans("aeiou", "áéíóú")) + host[at + 1 :]
    return [(written + "".join(pronouns), (host, *pronouns))]


def _italian(form: str, lemma: str, rng: Random) -> _Tokens:
    stem, vowel = lemma[:-3], lemma[-3:-2]
    command, gerund = ("a", "ando") if vowel == "a" else ("i", "endo")
    endings = [f"{vowel}r"] * 3 + [command] * 3 + [gerund, f"{vowel}te", "iamo"]
    host, pronouns = stem + rng.choice(endings), rng.choice(_ITALIAN)
    return [(host + "".join(pronouns), (host, *pronouns))]


def _portuguese(form: str, lemma: str, rng: Random) -> _Tokens:
    words = (form, rng.choice(_PORTUGUESE))
    if rng.random() < 0.25:
        host = lemma[:-2] + {"ar": "á", "er": "ê"}.get(lemma[-2:], "i")
        words = (host, rng.choice(["lo", "la", "los", "las"]))
    return [("-".join(words), words)]


def _french(form: str, lemma: str, rng: Random) -> _Tokens:
    if lemma.endswith("er"):
        form = lemma[:-2] + rng.choice(["ez", "ez", "ez", "e", "es", "ons", "ent"])
    pronouns = next((each for end, each in _FRENCH.items() if form.endswith(end)), "")
    if not pronouns or form.endswith(("é", "és", "ée", "ées", "ant")):
        return []
    parts = re.findall(r"-(?:t-)?\w+", "-" + rng.choice(pronouns.split()))
    return [(part, (part,)) for part in (form, *parts)]


_MAKERS: dict[str, Callable[[str, str, Random], _Tokens]] = {
    "es": _spanish,
    "fr": _french,
    "it": _italian,
    "pt": _portuguese,
}


def with_clitics(code: str, treebank: Sequence[Sentence]) -> list[Sentence]:
    """None for a language that has no such pronouns."""
    if code not in _MAKERS:
        return []
    rng, verbs = Random(0), {}
    for sentence in treebank:
        for n, tag in enumerate(sentence.tags):
            if tag == "VERB" and sentence.lemmas[n].endswith(("r", "re")):
                verbs[sentence.words[n].lower()] = (sentence, n)
    made = (each for _ in range(2) for verb in verbs.values() for each in _made(code, *verb, rng))
    alike = _lookalikes(code, treebank, rng) if code in _PRONOUNS else ()
    return [*islice(made, _SENTENCES), *islice(alike, _SENTENCES // 2)]


def _lookalikes(code: str, treebank: Sequence[Sentence], rng: Random) -> Iterator[Sentence]:
    """Sentences with an ordinary word that is spelt as another word and a pronoun would be."""
    dictionary = dictionary_of(code)
    places = {word: (s, n) for s in treebank for n, word in enumerate(s.words) if word.islower()}
    pronouns = sorted({each[0] for each in _PRONOUNS[code]})
    for (word, place), pronoun in product(places.items(), pronouns):
        lemma = dictionary.lemma(word + pronoun) if dictionary and word[2:] else None
        if lemma and not lemma.endswith(("rse", "rsi")) and not word.endswith(_TAKE_PRONOUNS):
            yield _in_place(code, [(word + pronoun, (word + pronoun,))], *place, rng)


def _made(code: str, sentence: Sentence, verb: int, rng: Random) -> Iterator[Sentence]:
    lemma, dictionary = sentence.lemmas[verb], dictionary_of(code)
    made = _MAKERS[code](sentence.words[verb].lower(), lemma, rng)
    if not made or dictionary is None:
        return
    token, words = made[0]
    is_other_word = words[1:] and token in dictionary
    if not is_other_word and (code == "pt" or words[0] in dictionary):
        yield _in_place(code, made, sentence, verb, rng)


def _in_place(code: str, made: _Tokens, sentence: Sentence, word: int, rng: Random) -> Sentence:
    """A short sentence of what surrounds a word, with other tokens in its place."""
    rows = [
        (token.form, sentence.words[token.words.start : token.words.stop], " " * token.space_after)
        for token in sentence.tokens()
    ]
    at = next(n for n, token in enumerate(sentence.tokens()) if word in token.words)
    before = rows[max(0, at - rng.choice([0, 0, 2, 4])) : at]
    after = rows[at + 1 : -1][: rng.choice([0, 2, 4, 6])]
    own = [(form, words, "") for form, words in made]
    own[-1] = (*made[-1], " ")
    mark = rng.choice("...!?")
    rows = [*before, *own, *after, (mark, (mark,), " ")]
    first, (head, *rest), gap = rows[0]
    rows[0] = (first[0].upper() + first[1:], (head[0].upper() + head[1:], *rest), gap)
    rows[-2] = (*rows[-2][:2], " " * (code == "fr" and mark != "."))
    return replace(Sentence.from_tokens(rows, name="made-up"), language=code)
