"""Vectors in HDF5 files, as AllenNLP's ELMo writes them.

``NAME.hdf5`` belongs to ``NAME.conllu``. It has a dataset for each sentence, named by its index
from 0, of shape ``[layers, words, width]``.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy

from ..system.errors import DepProbeError, missing_extra
from ..system.files import digest
from ..system.locking import locked, made_once
from ..system.timing import stage
from ..treebank import read_conllu
from ..treebank.sentence import FileWords, Words
from .base import VECTORS_PREFIX, BaseEncoder, Identity, Vectors

try:
    import h5py
except ImportError:
    raise missing_extra("hdf5", "Reading or writing vectors") from None

_SUFFIX = ".hdf5"
#: An attribute of the files that we write. It tells one encoder's vectors from another's.
MADE_BY = "spacy_depprobe_encoder"


class _Contents(NamedTuple):
    layers: int
    width: int
    made_by: str | None


def vectors_file(folder: Path, conllu: str | Path) -> Path:
    return folder / (Path(Path(conllu).name.removesuffix(".gz")).stem + _SUFFIX)


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, RuntimeError) as error:
        raise DepProbeError(f"{path} is damaged, or is not HDF5 ({error})") from None


def _shape(file: h5py.File, number: int) -> tuple[int, ...]:
    """``[layers, words, width]``. A single layer may be stored as ``[words, width]``."""
    dataset = file.get(str(number))
    if not isinstance(dataset, h5py.Dataset):
        raise DepProbeError(f"{file.filename} has no dataset '{number}'; sentences count from 0")
    if dataset.ndim not in (2, 3) or dataset.dtype.kind not in "fiu":
        raise DepProbeError(
            f"{file.filename}: dataset '{number}' must hold numbers as [layers, words, width], "
            f"not {dataset.dtype} as {list(dataset.shape or ())}"
        )
    return (1, *dataset.shape)[-3:]


def _contents(file: h5py.File) -> _Contents:
    layers, _, width = _shape(file, 0)
    return _Contents(layers, width, file.attrs.get(MADE_BY))


class Hdf5Encoder(BaseEncoder):
    """``vectors:FOLDER``. It has vectors only for sentences that were read from CoNLL-U files."""

    reads_files = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.folder = Path(self.name.removeprefix(VECTORS_PREFIX)).expanduser().resolve()
        self._checked: dict[str, Path] = {}
        if self.pooling != "mean":
            raise DepProbeError(f"{self.name} holds words' vectors, so there is nothing to pool")

    @made_once
    def _files(self) -> list[Path]:
        files = sorted(self.folder.glob(f"[!.]*{_SUFFIX}"))
        if not files:
            raise DepProbeError(f"{self.folder} is not a folder with {_SUFFIX} files")
        return files

    @made_once
    def _contents(self) -> _Contents:
        with _opened(self._files[0]) as file:
            return _contents(file)

    @property
    def checkpoint(self) -> Identity:
        """Files may be added to the folder, and weights used with another folder like it."""
        return Identity(VECTORS_PREFIX + str(self.folder), None, digest(self._contents))

    @property
    def depth(self) -> int:
        return self._contents.layers - 1

    @property
    def width(self) -> int:
        return self._contents.width

    @made_once
    def fingerprint(self) -> str:
        return digest([(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in self._files])

    @locked
    def check_sentences(self, sentences: Iterable[Words]) -> None:
        for words in sentences:
            self._file_of(words)

    @locked
    def encode(self, sentences: Sequence[Words], layers: Sequence[int]) -> Vectors:
        if not layers:
            return {}
        self.check_layers(layers)
        vectors = numpy.empty((len(layers), sum(map(len, sentences)), self.width), numpy.float32)
        with stage("encoder"), ExitStack() as stack:
            files, start = {}, 0
            for words in sentences:
                path = self._file_of(words)
                assert isinstance(words, FileWords)
                if path not in files:
                    files[path] = stack.enter_context(_opened(path))
                dataset = files[path][str(words.number)]
                own = vectors[:, start : start + len(words)]
                for place, layer in enumerate(layers):
                    own[place] = dataset[layer if dataset.ndim == 3 else ()]
                if not numpy.isfinite(own).all():
                    raise DepProbeError(f"{path}: dataset '{words.number}' holds NaN or infinity")
                start += len(words)
        return {layer: self.ops.asarray(part) for layer, part in zip(layers, vectors, strict=True)}

    def _file_of(self, words: Words) -> Path:
        if not isinstance(words, FileWords) or (
            words.source not in self._checked and not Path(words.source).is_file()
        ):
            raise DepProbeError(
                f"{self.name} has vectors only for CoNLL-U files that a depprobe command or "
                "`spacy train` reads, "
                f"not for text, Docs or standard input (such as {' '.join(words[:6])!r})"
            )
        if words.source not in self._checked:
            self._checked[words.source] = self._check(words.source)
        return self._checked[words.source]

    def _check(self, conllu: str) -> Path:
        """The file for ``conllu``, once all of it is seen to fit."""
        path, expected = vectors_file(self.folder, conllu), self._contents
        if not path.is_file():
            raise DepProbeError(f"{conllu} has no vectors: {path} does not exist")
        with _opened(path) as file:
            for number, sentence in enumerate(read_conllu(conllu)):
                if str(number) not in file:
                    raise DepProbeError(
                        f"{sentence.where()}: {path} has no dataset '{number}' for this sentence"
                    )
                shape, wanted = _shape(file, number), (expected.layers, len(sentence), self.width)
                if shape != wanted:
                    raise DepProbeError(
                        f"{sentence.where()}: has {len(sentence)} syntactic words, so dataset "
                        f"'{number}' of {path} must have the shape {list(wanted)}, "
                        f"not {list(shape)}"
                    )
            if spare := [int(name) for name in file if name.isdecimal() and int(name) > number]:
                raise DepProbeError(
                    f"{sentence.where()}: is the last sentence, with dataset '{number}', "
                    f"but {path} goes on to '{max(spare)}'"
                )
            if _contents(file) != expected:
                raise DepProbeError(f"{path} and {self._files[0]} come from different encoders")
        return path
