"""A pretrained model on disk: what identifies it, and loading its parts."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..system.errors import DepProbeError
from ..system.files import digest
from .architectures import cut_config, loading, pretrained, untrained
from .hub import fetch, missing_part, weight_files
from .vocabulary import SPECIAL_TOKENS, Vocabulary

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedModel

#: Before a name, this asks for the same architecture and vocabulary with untrained weights.
RANDOM_PREFIX = "random:"


@cache
def _file_digest(path: Path, size: int, changed: int) -> str:
    if path.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", path.name):
        return path.name  # The hub files a large download under its SHA-256.
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_digest(path: Path) -> str:
    """Read once for as long as the file stays as it is."""
    return _file_digest(path.resolve(), path.stat().st_size, path.stat().st_ctime_ns)


@dataclass(frozen=True)
class Checkpoint:
    """A folder's ``name`` is absolute and it has no revision."""

    name: str
    revision: str | None
    folder: Path

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> "Checkpoint":
        bare = name.removeprefix(RANDOM_PREFIX)
        folder = Path(bare).expanduser()
        if folder.is_dir():
            folder, revision = folder.resolve(), None
            name = name.removesuffix(bare) + str(folder)
        else:
            folder = fetch(bare, revision)
            revision = folder.name
        if missing := missing_part(folder):
            raise DepProbeError(f"Cannot load the encoder {name!r}: it has no {missing}")
        return cls(name, revision, folder)

    @property
    def is_random(self) -> bool:
        return self.name.startswith(RANDOM_PREFIX)

    def load_config(self) -> "PreTrainedConfig":
        with loading(self.name):
            from transformers import AutoConfig

            config = AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
            text = config.get_text_config()
            if not all(hasattr(text, name) for name in ("num_hidden_layers", "hidden_size")):
                raise ValueError(f"{config.model_type} is not one stack of layers of one width")
            return config

    @cached_property
    def weights_fingerprint(self) -> str:
        return digest(list(map(file_digest, weight_files(self.folder))), self.is_random)

    def fingerprint(self, vocabulary: Vocabulary) -> str:
        """Changes whenever the weights, the architecture or the tokenizer do."""
        config = json.loads((self.folder / "config.json").read_bytes())
        return digest(self.weights_fingerprint, config, vocabulary.tokenizer.to_str())

    def load_vocabulary(self) -> Vocabulary:
        with loading(self.name):
            from transformers import AutoTokenizer

            tokenizer = AutoTokenizer.from_pretrained(
                self.folder,
                add_prefix_space=True,
                split_special_tokens=True,
                trust_remote_code=False,
            )
            if not hasattr(tokenizer, "backend_tokenizer"):
                raise ValueError("it has no fast tokenizer")
        # Now and not at first use, or the fingerprint would depend on what was done before it.
        tokenizer.backend_tokenizer.no_truncation()
        tokenizer.backend_tokenizer.no_padding()
        ids = {key: getattr(tokenizer, f"{key}_id") for key in SPECIAL_TOKENS}
        special = {key: piece for key, piece in ids.items() if piece is not None}
        return Vocabulary(tokenizer.backend_tokenizer, int(tokenizer.model_max_length), special)

    def load_module(self, depth: int) -> "PreTrainedModel":
        """The embeddings and the first ``depth`` layers, in float32."""
        config = self.load_config()
        with loading(self.name):
            config = cut_config(config, depth)
            return untrained(config) if self.is_random else pretrained(config, self.folder)
