"""Treebank folders as they are released, and which of their files serves which purpose."""

import functools
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..system.errors import DepProbeError, logger
from ..system.files import is_gzip_name, plain_suffix
from .reader import language_of, read_conllu, read_sentences
from .sentence import Sentence

SPLITS = ("train", "dev", "test")
HELD_OUT_SHARE = 0.1
_SPLIT_IN_NAME = re.compile(r"(?:^|[-_. ])(train|dev|test)(?=$|[-_. 0-9])", re.IGNORECASE)


@dataclass(frozen=True)
class Treebank:
    """The files of one treebank. A split may be absent, or come in several parts."""

    name: str
    train: tuple[Path, ...] = ()
    dev: tuple[Path, ...] = ()
    test: tuple[Path, ...] = ()
    max_words: int | None = None
    #: Whether trees may lack some heads and labels.
    partial: bool = False

    @property
    def files(self) -> tuple[Path, ...]:
        return self.train + self.dev + self.test

    @property
    def language(self) -> str | None:
        return language_of(self.files[0])

    @property
    def is_source(self) -> bool:
        return bool(self.train or self.dev)

    @property
    def has_text(self) -> bool:
        """Some treebanks are released with every form blanked, for their text's licence."""
        return any(set(sentence.words) != {"_"} for sentence in read_conllu(self.files[0]))

    def read(self, split: str) -> list[Sentence]:
        read = functools.partial(read_sentences, max_words=self.max_words, partial=self.partial)
        return [sentence for path in getattr(self, split) for sentence in read(path)]

    def training_data(self, *, hold_out: bool = True) -> tuple[list[Sentence], list[Sentence]]:
        """Training and development sentences. The test file is never among them."""
        if self.is_source and not hold_out:
            return self.read("train") + self.read("dev"), []
        return self.split_for_training(self.read)

    def read_lines(self, split: str) -> list[Sentence]:
        return [sentence for path in getattr(self, split) for sentence in read_conllu(path)]

    def split_for_training(
        self, read: Callable[[str], list[Sentence]]
    ) -> tuple[list[Sentence], list[Sentence]]:
        if not self.is_source:
            raise DepProbeError(f"{self.name} has only a test file: it is a target, not a source")
        if self.train and self.dev:
            return read("train"), read("dev")
        sentences = read("train" if self.train else "dev")
        annotated = [index for index, s in enumerate(sentences) if s.has_heads]
        if len(annotated) == 1:
            raise DepProbeError(
                f"{self.name}: one sentence is too few to train on and hold some out"
            )
        count = max(1, round(len(annotated) * HELD_OUT_SHARE)) if annotated else 0
        held_out = set(random.Random(0).sample(annotated, count))
        lack = "dev file" if self.train else "train file, so it trains on its dev file"
        message = "%s has no %s: holding out %d of its %d sentences as dev data."
        logger.warning(message, self.name, lack, count, len(sentences))
        train = [s for index, s in enumerate(sentences) if index not in held_out]
        return train, [sentences[index] for index in sorted(held_out)]


def _children(folder: Path) -> list[Path]:
    # Names that start with a dot are what macOS and editors leave beside real files.
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _conllu_files(folder: Path) -> list[Path]:
    """A gzipped file counts unless it has been unpacked beside itself."""
    files = [p for p in _children(folder) if plain_suffix(p) == ".conllu" and p.is_file()]
    return [p for p in files if not (is_gzip_name(p) and p.with_suffix("") in files)]


def open_treebank(
    path: str | Path, *, max_words: int | None = None, partial: bool = False
) -> Treebank:
    """A folder of ``.conllu`` files named for their splits, or one file of training data."""
    path = Path(path)
    if not path.exists():
        raise DepProbeError(f"{path}: no such file or folder")
    if not path.is_dir():
        return Treebank(path.stem, train=(path,), max_words=max_words, partial=partial)
    files = _conllu_files(path)
    if not files:
        raise DepProbeError(f"{path}: no .conllu files in this folder")
    found: dict[str, list[Path]] = {split: [] for split in SPLITS}
    for file in files:
        if named := _SPLIT_IN_NAME.findall(file.stem):
            found[named[-1].lower()].append(file)
        elif len(files) == 1:
            found["train"].append(file)
        else:
            logger.warning("Leaving out %s: its name says neither train, dev nor test.", file)
    if not any(found.values()):
        raise DepProbeError(f"{path}: no file has train, dev or test in its name")
    train, dev, test = (tuple(found[split]) for split in SPLITS)
    name = path.absolute().name or path.resolve().name
    return Treebank(name, train, dev, test, max_words, partial)


def _treebanks_below(folder: Path) -> Iterator[Path]:
    """What lies below a treebank is its working material, such as ``not-to-release``."""
    for child in _children(folder):
        if child.is_dir() and child.name != "not-to-release":
            yield from [child] if _conllu_files(child) else _treebanks_below(child)


def find_treebanks(root: str | Path, *, max_words: int | None = None) -> list[Treebank]:
    """Every treebank at or below ``root``, in order of name, bar those without text."""
    root = Path(root)
    if not root.is_dir():
        raise DepProbeError(f"{root}: no such folder")
    below, loose = list(_treebanks_below(root)), _conllu_files(root)
    if below and loose:
        logger.warning("Leaving out %s: not in a treebank folder.", ", ".join(map(str, loose)))
    treebanks = [open_treebank(f, max_words=max_words) for f in below or ([root] if loose else [])]
    if not treebanks:
        raise DepProbeError(f"{root}: no folder here holds .conllu files")
    name, count = Counter(treebank.name for treebank in treebanks).most_common(1)[0]
    if count > 1:
        raise DepProbeError(f"{root}: {count} treebank folders are named {name}")
    blank = [treebank for treebank in treebanks if not treebank.has_text]
    reason = ", ".join(t.name for t in blank) + ": shipped without its text (every form is _)"
    if len(blank) == len(treebanks):
        raise DepProbeError(reason)
    if blank:
        logger.warning("Leaving out %s.", reason)
    return sorted(set(treebanks) - set(blank), key=lambda treebank: treebank.name)
