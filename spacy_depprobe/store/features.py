"""The feature store: each sentence is encoded once, whichever run or process asks for it."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy
import torch
from filelock import FileLock
from numpy.typing import NDArray

from ..encoder.base import BaseEncoder, Vectors
from ..runtime.tensors import Floats
from ..system.cache import features_folder
from ..system.errors import DepProbeError, logger
from ..system.files import write_json
from ..system.locking import Lock, locked
from ..system.progress import progress_bar
from ..treebank.chunks import chunks_by_length
from ..treebank.sentence import Words
from .shards import FLOAT16, StoredLayer, read_entries, sentence_key, write_shard

_SHARD_WORDS = 4096
#: torch copies this much on one thread. Once woken, its others spin and slow numpy's products.
_SERIAL_COPY = 32768


def _widened(halves: NDArray[numpy.float16]) -> Floats:
    """float16 as float32, which torch converts over ten times as fast as numpy."""
    source = torch.from_numpy(halves).view(-1)
    widened = numpy.empty(halves.shape, dtype=numpy.float32)
    targets = torch.from_numpy(widened).view(-1).split(_SERIAL_COPY)
    for target, part in zip(targets, source.split(_SERIAL_COPY), strict=True):
        target.copy_(part)
    return widened


def require_space(folder: Path, size: int, advice: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < size * 1.05:
        raise DepProbeError(
            f"The vectors need {size / 1e6:,.0f} MB in {folder}, and {free / 1e6:,.0f} MB are "
            f"free: {advice}"
        )


class FeatureStore:
    """One encoder's word vectors on disk, in float16, filed by layer and sentence.

    Only the vectors of the batch in hand are in memory. An encoder that is as quick as the store
    is asked directly.
    """

    def __init__(self, encoder: BaseEncoder) -> None:
        self.encoder = encoder
        self.words_encoded = 0
        self._layers: dict[int, StoredLayer] = {}
        self._lock = Lock()

    @property
    def takes_any_words(self) -> bool:
        return self.encoder.takes_any_words

    @locked
    def encode(self, sentences: Sequence[Words], layers: Sequence[int]) -> Vectors:
        """What the encoder gives, rounded to float16's precision."""
        if not self.encoder.is_worth_storing:
            return self.encoder.encode(sentences, layers)
        keys = list(map(sentence_key, sentences))
        try:
            return {layer: self._read(keys, layer) for layer in layers}
        except KeyError:
            pass
        except FileNotFoundError:
            self._layers.clear()  # The store was trimmed or cleared during this run.
        self.require(sentences, layers)
        return {layer: self._read(keys, layer) for layer in layers}

    @locked
    def require(self, sentences: Iterable[Words], layers: Sequence[int]) -> None:
        """Check the stored vectors of ``sentences``, and encode those missing or damaged."""
        if not layers:
            return
        self.encoder.check_layers(layers)
        if not self.encoder.is_worth_storing:
            self.encoder.check_sentences(sentences)
            return
        missing, absent = self._missing(sentences, layers)
        if not missing:
            return
        total = sum(map(len, missing))
        self._prepare_folder(total * len(absent) * self.encoder.width * FLOAT16.itemsize)
        logger.info("Encoding %s words with %s.", f"{total:,}", self.encoder.name)
        with progress_bar("Encoding", total=total, unit=" words") as bar:
            for indices in chunks_by_length(missing, words=_SHARD_WORDS):
                chunk = [missing[index] for index in indices]
                # A process that wants the same sentences waits here, then finds them stored.
                with FileLock(self._folder / f"{sentence_key(chunk[0]).hex()[:2]}.lock"):
                    self._add(*self._missing(chunk, absent))
                bar.update(sum(map(len, chunk)))

    @property
    def _folder(self) -> Path:
        return features_folder() / self.encoder.fingerprint

    def _layer_folder(self, layer: int) -> Path:
        return self._folder / f"layer-{layer}"

    def _prepare_folder(self, size: int) -> None:
        advice = "run `depprobe cache trim SIZE`, or point DEPPROBE_CACHE at a larger disk"
        require_space(self._folder, size, advice)
        about = {"encoder": self.encoder.name, "precision": self.encoder.precision}
        write_json(self._folder / "encoder.json", {**about, "width": self.encoder.width})

    def _missing(
        self, sentences: Iterable[Words], layers: Sequence[int]
    ) -> tuple[list[Words], list[int]]:
        """The distinct sentences that some layer lacks, and the layers that lack some."""
        by_key, lacked = {sentence_key(words): words for words in sentences}, {}
        for layer in layers:
            stored = self._layers.setdefault(layer, StoredLayer(self.encoder.width))
            if keys := stored.missing(self._layer_folder(layer), by_key):
                lacked[layer] = keys
        missing = set().union(*lacked.values())
        return [words for key, words in by_key.items() if key in missing], list(lacked)

    def _add(self, sentences: list[Words], layers: Sequence[int]) -> None:
        if not sentences:
            return
        for layer, vectors in self.encoder.encode(sentences, layers).items():
            vectors = self.encoder.ops.to_numpy(vectors)
            if not numpy.isfinite(vectors).all():
                raise DepProbeError(
                    f"Layer {layer} of {self.encoder.name} has values that are not finite "
                    f"in {self.encoder.precision}"
                )
            self._layers[layer].add(write_shard(self._layer_folder(layer), sentences, vectors))
        self.words_encoded += sum(map(len, sentences))

    def _read(self, keys: Sequence[bytes], layer: int) -> Floats:
        entries = [self._layers[layer].verified[key] for key in keys]
        halves = numpy.frombuffer(read_entries(entries), FLOAT16).reshape(-1, self.encoder.width)
        if self.encoder.device.type == "cpu":
            vectors = self.encoder.ops.asarray(_widened(halves))
        else:
            vectors = self.encoder.ops.asarray(halves).astype("float32")
        if any(entry.exponent for entry in entries):
            lengths = [entry.size // halves[0].nbytes for entry in entries]
            scales = numpy.repeat([2.0**entry.exponent for entry in entries], lengths)
            vectors *= self.encoder.ops.asarray(scales[:, None], dtype="float32")
        return vectors
