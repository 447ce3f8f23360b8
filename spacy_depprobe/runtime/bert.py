"""A frozen model of BERT's family, run straight from its weights, on any device and precision.

Importing the modelling code of ``transformers`` takes longer than all the rest of loading, and
its layers write out results that oneDNN can use in passing.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .linear import DTYPES, FrozenLinear
from .tensors import PaddedBatch, to_tensor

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


class Bert:
    """The first ``depth`` blocks. A KeyError names the tensor that is missing or does not fit."""

    def __init__(
        self,
        tensors: Mapping[str, Tensor],
        config: "PreTrainedConfig",
        depth: int,
        device: torch.device,
        precision: str,
    ) -> None:
        named = {_present_name(name): tensor for name, tensor in tensors.items()}

        def affine(name: str) -> Affine:
            return Affine(*(named[f"{name}.{x}"].to(device).float() for x in Affine._fields))

        def table(kind: str, rows: int) -> Tensor:
            name = f"embeddings.{kind}_embeddings.weight"
            if named[name].shape != (rows, config.hidden_size):
                raise KeyError(name)
            return named[name].to(device).float()

        is_distilled = config.model_type == "distilbert"
        stack, *parts = _DISTILBERT if is_distilled else _BERT
        self.pieces = table("word", config.vocab_size)
        self.positions = table("position", config.max_position_embeddings)
        #: RoBERTa's family numbers positions from this id, and skips the pieces that have it.
        self.padding_id = config.pad_token_id if config.model_type in _ROBERTAS else None
        #: What is added to every piece of a first sentence.
        self.token_type = 0.0 if is_distilled else table("token_type", config.type_vocab_size)[0]
        self.norm = affine("embeddings.LayerNorm")
        self.attention_heads: int = config.num_attention_heads
        self.epsilon: float = 1e-12 if is_distilled else config.layer_norm_eps
        blocks = [Block(*(affine(f"{stack}.{n}.{part}") for part in parts)) for n in range(depth)]
        self.prepare(blocks, precision)

    def __call__(self, batch: PaddedBatch) -> list[Tensor]:
        """``[sentences, pieces, width]`` for the embeddings, and then for each block."""
        ids = to_tensor(batch.ids, self.pieces.device)
        summed = functional.embedding(ids, self.pieces).add_(self.token_type)
        if self.padding_id is None:
            summed += self.positions[: ids.shape[1]]
        else:
            is_counted = ids != self.padding_id
            summed += self.positions[is_counted.cumsum(dim=1) * is_counted + self.padding_id]
        return self.run_blocks(_normalised(summed, self.norm, self.epsilon), batch)

    def prepare(self, blocks: list[Block], precision: str) -> None:
        self._blocks = [_FloatBlock(block, self, DTYPES[precision]) for block in blocks]

    def run_blocks(self, embeddings: Tensor, batch: PaddedBatch) -> list[Tensor]:
        mask = to_tensor(batch.mask[:, None, None], embeddings.device) if batch.is_padded else None
        states = [embeddings]
        for block in self._blocks:
            states.append(block(states[-1], mask))
        return states


class _FloatBlock:
    """Products are in ``dtype``. The sums that pass from block to block stay in float32."""

    def __init__(self, block: Block, model: Bert, dtype: torch.dtype) -> None:
        self._heads, self._epsilon = model.attention_heads, model.epsilon
        weights, biases = zip(block.query, block.key, block.value, strict=True)
        self._views = FrozenLinear(torch.cat(weights), torch.cat(biases), dtype)
        self._merge = FrozenLinear(*block.merge, dtype)
        self._expand = FrozenLinear(*block.expand, dtype, gelu=True)
        self._reduce = FrozenLinear(*block.reduce, dtype)
        self._merge_norm, self._reduce_norm = block.merge_norm, block.reduce_norm

    def __call__(self, states: Tensor, mask: Tensor | None) -> Tensor:
        views = self._views(states).unflatten(2, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(views[0], views[1], views[2], mask)
        merged = self._merge(attended.transpose(1, 2).flatten(2)).float()
        states = _normalised(merged.add_(states), self._merge_norm, self._epsilon)
        reduced = self._reduce(self._expand(states)).float()
        return _normalised(reduced.add_(states), self._reduce_norm, self._epsilon)


def _normalised(values: Tensor, norm: Affine, epsilon: float) -> Tensor:
    return functional.layer_norm(values, norm.weight.shape, *norm, epsilon)
