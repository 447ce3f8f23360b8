"""The weights of BERT and its close kin, XLM-R among them, found by their published names."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

if TYPE_CHECKING:
    from transformers import PreTrainedConfig


class Affine(NamedTuple):
    """A linear layer's weights, or a layer norm's."""

    weight: Tensor
    bias: Tensor


class Block(NamedTuple):
    query: Affine
    key: Affine
    value: Affine
    merge: Affine
    merge_norm: Affine
    expand: Affine
    reduce: Affine
    reduce_norm: Affine


class BertWeights(NamedTuple):
    pieces: Tensor
    positions: Tensor
    #: RoBERTa's family numbers positions from this id, and skips the pieces that have it.
    padding_id: int | None
    #: What is added to every piece of a first sentence.
    token_type: Tensor | float
    norm: Affine
    blocks: list[Block]
    attention_heads: int
    epsilon: float


#: Where the blocks are, and then the name of each field of :class:`Block` within one.
_BERT = (
    "encoder.layer",
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT = (
    "transformer.layer",
    *("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    *("attention.out_lin", "sa_layer_norm"),
    *("ffn.lin1", "ffn.lin2", "output_layer_norm"),
)
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
BERT_TYPES = ("bert", *_ROBERTAS, "distilbert")


def is_bert(config: "PreTrainedConfig") -> bool:
    return (
        config.model_type in BERT_TYPES
        and getattr(config, "hidden_act", getattr(config, "activation", None)) == "gelu"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not any(getattr(config, name, None) for name in ("is_decoder", "quantization_config"))
    )


def _present_name(name: str) -> str:
    """A published name, without the prefix of a task's model and the terms of early ones."""
    for prefix in ("bert.", "roberta.", "distilbert."):
        name = name.removeprefix(prefix)
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def bert_weights(
    tensors: Mapping[str, Tensor], config: "PreTrainedConfig", depth: int, device: torch.device
) -> BertWeights:
    """The first ``depth`` blocks, in float32. A KeyError names what is missing or does not fit."""
    named = {_present_name(name): tensor for name, tensor in tensors.items()}

    def affine(name: str) -> Affine:
        return Affine(*(named[f"{name}.{part}"].to(device).float() for part in Affine._fields))

    def table(kind: str, rows: int) -> Tensor:
        name = f"embeddings.{kind}_embeddings.weight"
        if named[name].shape != (rows, config.hidden_size):
            raise KeyError(name)
        return named[name].to(device).float()

    is_distilled = config.model_type == "distilbert"
    stack, *parts = _DISTILBERT if is_distilled else _BERT
    return BertWeights(
        pieces=table("word", config.vocab_size),
        positions=table("position", config.max_position_embeddings),
        padding_id=config.pad_token_id if config.model_type in _ROBERTAS else None,
        token_type=0.0 if is_distilled else table("token_type", config.type_vocab_size)[0],
        norm=affine("embeddings.LayerNorm"),
        blocks=[Block(*(affine(f"{stack}.{n}.{part}") for part in parts)) for n in range(depth)],
        attention_heads=config.num_attention_heads,
        epsilon=1e-12 if is_distilled else config.layer_norm_eps,
    )
