"""A fast tokenizer, in a form that is saved and opened without ``transformers``."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from tokenizers import Tokenizer

SPECIAL_TOKENS = ("unk_token", "pad_token", "bos_token", "eos_token")


@dataclass(frozen=True)
class Vocabulary:
    tokenizer: Tokenizer
    max_length: int
    #: For those of :data:`SPECIAL_TOKENS` that it has.
    special_ids: Mapping[str, int]

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Vocabulary":
        tokenizer = Tokenizer.from_buffer(files["tokenizer.json"])
        config = json.loads(files["tokenizer_config.json"])
        ids = {key: tokenizer.token_to_id(config[key]) for key in SPECIAL_TOKENS if config.get(key)}
        special = {key: piece for key, piece in ids.items() if piece is not None}
        return cls(tokenizer, int(config["model_max_length"]), special)

    def to_files(self) -> dict[str, bytes]:
        tokens = {key: self.tokenizer.id_to_token(piece) for key, piece in self.special_ids.items()}
        config = {"model_max_length": self.max_length, **tokens}
        return {
            "tokenizer.json": self.tokenizer.to_str().encode(),
            "tokenizer_config.json": json.dumps(config).encode(),
        }
