"""The treebanks behind the shipped pipelines, and which sentences serve which purpose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from spacy_depprobe.training import TrainingData
from spacy_depprobe.treebank import Sentence, Treebank, open_treebank
from spacy_depprobe.treebank.labels import is_universal
from spacy_depprobe.weights.languages import shipped_languages

#: Left out of a twin of the shipped weights, to calibrate and measure the general pipeline.
HELD_OUT = ("da", "el", "fi", "gl", "gv", "jv", "ka", "kk", "sk", "vi")
#: Stanza and UDPipe 2 have published scores for these, from the same training file as ours.
EVEN_NINE = ("af", "cy", "hy", "hyw", "it", "mr", "mt", "ug", "wo")
#: mBERT was not trained on these, so that all must be learnt from their treebanks.
NEW_TO_MBERT = ("am", "gd", "gv", "mt", "sd", "se", "ug", "wo")
#: Where spaces say too little of the words, and the segmenter tries the encoder.
HARD_TO_SEGMENT = ("ar", "he", "ja", "mr", "th", "vi", "yue", "zh")
#: In no training data at all, so the shipped general pipeline itself can be tested on it.
UNSEEN = {"UD_Basque-BDT": "eu"}
TRADITIONAL = "UD_Chinese-GSD"
OTHER_DOMAINS = {
    TRADITIONAL: "zh",
    "UD_Hebrew-HTB": "he",
    "UD_Italian-ISDT": "it",
    "UD_Russian-GSD": "ru",
    "UD_Swedish-Talbanken": "sv",
    "UD_Turkish-IMST": "tr",
}
#: Where a treebank that is only a test file is cut into train, dev and test.
_CUTS = (0.7, 0.8)
#: A smaller training file, as Kazakh's is, is only a sample.
_SAMPLE_BYTES = 100_000


def _text(sentence: Sentence) -> str:
    return "".join("".join(token.form for token in sentence.tokens()).split())


def _has_training(treebank: Treebank) -> bool:
    return sum(file.stat().st_size for file in (*treebank.train, *treebank.dev)) > _SAMPLE_BYTES


def _cut(treebank: Treebank) -> tuple[list[Sentence], list[Sentence], list[Sentence]]:
    sentences = treebank.read("test")
    if treebank.name.endswith("-PUD"):
        # They translate one text. In one order, none trains on what another is tested on.
        sentences.sort(key=lambda s: ((name := s.comments["sent_id"])[1:3] != "01", name))
    first, second = (int(len(sentences) * share) for share in _CUTS)
    return sentences[:first], sentences[first:second], sentences[second:]


@dataclass(frozen=True)
class Release:
    """Folders of treebanks. The first to hold one is the one it is read from."""

    roots: tuple[Path, ...]

    def treebank(self, name: str) -> Treebank:
        found = (root / name for root in self.roots if (root / name).is_dir())
        return open_treebank(next(found, self.roots[0] / name))

    def test(self, name: str) -> list[Sentence]:
        treebank = self.treebank(name)
        return treebank.read("test") if _has_training(treebank) else _cut(treebank)[2]

    def training_data(self, codes: Sequence[str]) -> TrainingData:
        train, dev = {}, []
        for code in codes:
            name = shipped_languages()[code].treebank
            train[name], own_dev = (
                [replace(s, language=code) for s in part if self._is_usable(s)]
                for part in self._train_and_dev(name, code)
            )
            dev += own_dev
        return TrainingData(train, dev)

    def _is_usable(self, sentence: Sentence) -> bool:
        """Not if its text is in a test file that the docs report on, or a label is misspelt."""
        return _text(sentence) not in _tested(self) and is_universal(sentence.tree.labels)

    def _train_and_dev(self, name: str, code: str) -> tuple[list[Sentence], list[Sentence]]:
        treebank = self.treebank(name)
        if not _has_training(treebank):
            return _cut(treebank)[:2]
        train, dev = treebank.training_data()
        if code == "zh":
            # The same sentences again, in traditional characters.
            names, twin = {s.comments["sent_id"] for s in train}, self.treebank(TRADITIONAL)
            train += [
                s for s in twin.read("train") + twin.read("dev") if s.comments["sent_id"] in names
            ]
        return train, dev


@cache
def _tested(release: Release) -> set[str]:
    names = [*(x.treebank for x in shipped_languages().values()), *OTHER_DOMAINS, *UNSEEN]
    return {_text(sentence) for name in names for sentence in release.test(name)}
