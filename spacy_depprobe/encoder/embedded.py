"""A transformer as bytes, to embed in a pipeline.

The weights have the names that published models have, and are read by the loader of published
models; the tokenizer needs only ``tokenizers``. So any version of ``transformers`` opens them.
"""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import safetensors.torch
import srsly

from ..system.errors import DepProbeError
from .architectures import loading, pretrained, quiet_loading
from .vocabulary import Vocabulary

if TYPE_CHECKING:
    from transformers import PreTrainedModel


def pack_transformer(transformer: "PreTrainedModel", vocabulary: Vocabulary) -> bytes:
    with tempfile.TemporaryDirectory() as folder, quiet_loading():
        transformer.save_pretrained(folder, max_shard_size="1000GB")
        config = srsly.read_json(Path(folder, "config.json"))
        state = Path(folder, "model.safetensors").read_bytes()
    return srsly.msgpack_dumps(
        {"config": config, "state": state, "tokenizer": vocabulary.to_files()}
    )


def unpack_transformer(data: bytes, name: str) -> tuple["PreTrainedModel", Vocabulary]:
    with loading(name):
        from transformers import CONFIG_MAPPING

        parts = srsly.msgpack_loads(data)
        if parts["state"][:2] == b"PK":
            raise DepProbeError("its embedded copy is pickled, and is never loaded")
        config = CONFIG_MAPPING[parts["config"]["model_type"]].from_dict(parts["config"])
        transformer = pretrained(config, safetensors.torch.load(parts["state"]))
        return transformer, Vocabulary.from_files(parts["tokenizer"])
