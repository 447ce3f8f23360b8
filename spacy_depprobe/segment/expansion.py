"""The ways in which a token may stand for several words, as a treebank shows them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, product
from typing import NamedTuple, TypeVar

from ..treebank.characters import FOLDED
from ..treebank.dictionary import dictionary_of
from ..treebank.languages import Facts
from ..treebank.rewriting import KEEP, Edit, edits_between, stem_of
from ..treebank.sentence import Words
from .passage import Passage
from .syllables import has_syllables, in_sounds, in_syllables

#: For each folded form, the ways it was split: the edits to its front and back, as four strings.
#: A fifth says that the stem loses its accent.
_Splits = Mapping[str, Sequence[Sequence[str]]]
#: What parts two words in an edit.
_BETWEEN = "\t"
#: An edit seen on this many forms is tried on new ones too, if it leaves a stem.
_PRODUCTIVE, _SHORTEST_STEM = 2, 2
_KEPT_FORMS = 65536
#: A form that was never split in so many of the passages' tokens is always left whole.
_SETTLED = 14
#: A common word of at most so many letters is taken for a function word, such as a preposition.
_SHORT = 3
#: An accent may only keep the stress in its place, as in the Spanish dámelo: da, me and lo.
_UNSTRESSED = str.maketrans("áéíóúÁÉÍÓÚ", "aeiouAEIOU")
_Item = TypeVar("_Item")


class Reading(NamedTuple):
    """A folded form's words: what comes before its stem, the stem, and what comes after."""

    front: Edit
    stem: str
    back: Edit
    words: Words
    #: How many other forms of the training data hold the stem as a word, up to two.
    support: int = 0
    #: What a dictionary says of the form and of the word with the stem, and if an accent goes.
    listed: str = ""

    @property
    def host(self) -> str:
        """The word that has the stem."""
        return self.words[self.front.new.count(_BETWEEN)]

    def spelt_like(self, form: str) -> Words:
        """The words with the capitals and quotes of the token as it was typed."""
        words, folded, start = self.words, form.translate(FOLDED), 0
        if form == folded:
            return words
        if "".join(words) == folded:
            return tuple(form[start : (start := start + len(word))] for word in words)
        stem = form[len(self.front.old) :][: len(self.stem)]
        if stem.translate(FOLDED) != self.stem:
            stem = stem.translate(_UNSTRESSED)
        if stem.translate(FOLDED) != self.stem:
            return words
        joined = self.front.new + stem + self.back.new
        if form.isupper() and len(form) > 1:
            joined = joined.upper()
        elif form[0].isupper():
            joined = joined[0].upper() + joined[1:]
        return tuple(joined.split(_BETWEEN))


class Expander:
    """Finds the readings of a language's tokens. It is false if the treebank split no token."""

    def __init__(self, facts: Facts) -> None:
        splits, self._by_sounds = facts["expansions"], facts.get("by_sounds", False)
        self._seen = {
            form: [_reading(form, way, self._by_sounds) for way in ways]
            for form, ways in splits.items()
        }
        self._settled = set(facts.get("settled", ()))
        self._dictionary = dictionary_of(facts["dictionary"]) if facts.get("dictionary") else None
        self._infinitives = tuple(facts.get("infinitives", ()))
        self._drops_accents = bool(_recurring(True for x in splits.values() for w in x if w[4:]))
        self._whole = set(facts["whole"])
        self._stems = Counter(s for seen in self._seen.values() for s in {r.stem for r in seen})
        #: By the last and the first letter that they need, if any.
        self._productive = defaultdict[tuple[str, str], list[tuple[Edit, Edit]]](list)
        for front, back in _productive_edits(splits, self._by_sounds):
            self._productive[back.old[-1:], front.old[:1]].append((front, back))
        self._closed = _closed_edits(self._seen, self._settled)
        self._inner_marks = _inner_marks(self._seen)
        self._careless = {
            form.replace("'", ""): tuple(word.replace("'", "") for word in reading.words)
            for form, (reading, *_) in self._seen.items()
            if "'" in reading.words[-1][1:-1] and form.replace("'", "") not in self._seen
        }
        self._found: dict[str, list[Reading]] = {}

    def __bool__(self) -> bool:
        return bool(self._seen)

    def has_seen_split(self, form: str) -> bool:
        return form in self._seen

    def readings(self, form: str) -> list[Reading]:
        """A folded form's readings, the first being the form whole; or none if that is all."""
        found = self._found.get(form)
        if found is None:
            if len(self._found) > _KEPT_FORMS:
                self._found = {}
            found = self._found[form] = self._find(form)
        return found

    def as_contraction(self, form: str) -> Words:
        """The words of one such as `wasnt`, which lacks an apostrophe inside its last. Or none."""
        words = self._careless.get(form.translate(FOLDED))
        return Reading(KEEP, "", KEEP, words).spelt_like(form) if words else ()

    def marks_moved_out(self, passage: Passage) -> dict[int, Words]:
        """By its end, the words of each token that holds a mark such as Armenian's ՞."""
        return {
            end: (form.replace(mark, ""), mark)
            for mark in self._inner_marks
            for start, end in passage.token_spans()
            if mark in (form := passage.text[start:end])[1:-1] and form.count(mark) == 1
        }

    def _find(self, form: str) -> list[Reading]:
        if form in self._settled:
            return []
        found = list(self._seen.get(form, ()))
        own_stems = {reading.stem for reading in found}
        spelt = in_sounds(form) if self._by_sounds else form
        if " " not in form and "/" not in form:
            found += (new for new in self._new_readings(spelt) if self._is_possible(form, new))
        if not found:
            return []
        distinct = {reading.words: reading for reading in reversed(found)}
        lemma, readings = self._lemma(form), []
        for front, stem, back, words, *_ in (
            Reading(KEEP, spelt, KEEP, (form,)),
            *distinct.values(),
        ):
            # A form does not vouch for itself, or it would always be right in training.
            support = self._stems[stem] - (stem in own_stems)
            support += (
                stem != spelt and (in_syllables(stem) if self._by_sounds else stem) in self._whole
            )
            host = self._lemma(words[front.new.count(_BETWEEN)]) if words[1:] else lemma
            accent = self._drops_accents and (stem in spelt, stem == stem.translate(_UNSTRESSED))
            listed = f"{lemma is None}{host is None}{host == lemma}{accent}"
            readings.append(Reading(front, stem, back, words, min(support, 2), listed))
        return readings

    def _new_readings(self, spelt: str) -> Iterator[Reading]:
        for letters in product((spelt[-1], ""), (spelt[0], "")):
            for front, back in self._productive.get(letters, ()):
                if len(stem := stem_of(spelt, front, back) or "") >= _SHORTEST_STEM:
                    yield _joined(front, stem, back, self._by_sounds)
                    if self._drops_accents and (bare := stem.translate(_UNSTRESSED)) != stem:
                        yield _joined(front, bare, back, self._by_sounds)

    def _is_possible(self, form: str, reading: Reading) -> bool:
        if (reading.front, reading.back) in self._closed:
            is_familiar = reading.host in self._settled or reading.stem in self._stems
            return is_familiar and not self._infinitives
        # Where only verbs take clitics, a word that is listed as something else has none.
        if not self._infinitives or reading.words[0].endswith(self._infinitives):
            return True
        lemma = self._lemma(form)
        return lemma is None or lemma.endswith(self._infinitives)

    def _lemma(self, word: str) -> str | None:
        return self._dictionary.lemma(word) if self._dictionary else None


def _joined(front: Edit, stem: str, back: Edit, by_sounds: bool) -> Reading:
    words = front.new + stem + back.new
    words = in_syllables(words) if by_sounds else words
    return Reading(front, stem, back, tuple(words.split(_BETWEEN)))


def _reading(form: str, way: Sequence[str], by_sounds: bool) -> Reading:
    front, back = Edit(*way[:2]), Edit(*way[2:4])
    stem = stem_of(in_sounds(form) if by_sounds else form, front, back) or ""
    return _joined(front, stem.translate(_UNSTRESSED) if way[4:] else stem, back, by_sounds)


def _productive_edits(splits: _Splits, all_combine: bool) -> list[tuple[Edit, Edit]]:
    """The edits that recur. Those that only split at the front and at the back also combine."""
    pairs = [(Edit(*way[:2]), Edit(*way[2:4])) for ways in splits.values() for way in ways]
    fronts, backs = (
        [edit for edit in _recurring(p[side] for p in pairs) if all_combine or _only_splits(edit)]
        for side in (0, 1)
    )
    found = [*_recurring(pairs), *product([KEEP, *fronts], [KEEP, *backs])]
    return [(front, back) for front, back in dict.fromkeys(found) if front.old or back.old]


def _closed_edits(
    seen: Mapping[str, Sequence[Reading]], common: set[str]
) -> set[tuple[Edit, Edit]]:
    """Those seen only on function words. `zum` and `beim` make no contraction of `Tom`."""
    is_closed: dict[tuple[Edit, Edit], bool] = {}
    for reading in chain.from_iterable(seen.values()):
        edits, host = (reading.front, reading.back), reading.host
        is_function_word = len(host) <= _SHORT and (host in common or host.endswith("'"))
        is_closed[edits] = is_closed.get(edits, True) and is_function_word
    return {edits for edits in is_closed if is_closed[edits]}


def _only_splits(edit: Edit) -> bool:
    return bool(edit.old) and edit.new != edit.old == edit.new.replace(_BETWEEN, "")


def _inner_marks(seen: Mapping[str, Sequence[Reading]]) -> list[str]:
    """The marks that are written inside a word, and follow it as words of their own."""
    marks = []
    for form, readings in seen.items():
        for *words, mark in (reading.words for reading in readings):
            if (
                not mark.isalnum()
                and mark in form[1:-1]
                and "".join(words) == form.replace(mark, "")
            ):
                marks.append(mark)
    return sorted(_recurring(marks))


def _recurring(items: Iterable[_Item]) -> list[_Item]:
    return [item for item, count in Counter(items).items() if count >= _PRODUCTIVE]


def survey_expansions(passages: Sequence[Passage], known: Facts) -> Facts:
    """``expansions`` has the forms that were split. If any of their edits is to be tried on new
    forms, ``whole`` has those that were not, and ``settled`` the common ones that never were.
    ``by_sounds`` says whether the edits are to consonants and vowels, and not to syllables.
    """
    counts, split, whole = Counter[str](), set[tuple[str, Words]](), set(known.get("whole", ()))
    for passage in {id(passage): passage for passage in passages}.values():
        text = passage.text.translate(FOLDED)
        for start, end in passage.token_spans():
            form = text[start:end]
            words = tuple(word.translate(FOLDED) for word in passage.expansions.get(end, ()))
            counts.update(words or [form])
            if words:
                split.add((form, words))
            elif form.isalpha():
                whole.add(form)
    splits = {form: list(ways) for form, ways in known.get("expansions", {}).items()}
    by_sounds = known.get("by_sounds", False) or (
        not splits and any(has_syllables(form) for form, _ in split)
    )
    for form, words in sorted(split):
        ways = splits.setdefault(form, [])
        if words not in (_reading(form, way, by_sounds).words for way in ways):
            ways.append(_way_to_split(form, words, counts, by_sounds))
    if not _productive_edits(splits, by_sounds):
        whole = set()
    settled = {form for form in whole if counts[form] >= _SETTLED}.union(known.get("settled", ()))
    return {
        "expansions": splits,
        "by_sounds": by_sounds,
        "whole": sorted(whole),
        "settled": sorted(settled - splits.keys()),
    }


def _way_to_split(form: str, words: Words, counts: Counter[str], by_sounds: bool) -> list[str]:
    """The stem is sought in the rarest word, so that the edits are the part that recurs."""
    host = min(range(len(words)), key=lambda n: (counts[words[n]], -len(words[n])))
    if by_sounds:
        form, words = in_sounds(form), tuple(map(in_sounds, words))
    bare = form.translate(_UNSTRESSED)
    loses_accent = not form.startswith(words[0]) and bare == "".join(words) and len(words[0]) > 1
    loses_accent &= form.endswith("".join(words[1:]))
    host = 0 if loses_accent else host
    front, back = edits_between(bare if loses_accent else form, words[host])
    before, after = [*words[:host], front.new], [back.new, *words[host + 1 :]]
    return [front.old, _BETWEEN.join(before), back.old, _BETWEEN.join(after), *"´" * loses_accent]
