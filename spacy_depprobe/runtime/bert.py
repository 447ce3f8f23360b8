"""A frozen BERT on the CPU, run straight from its weights.

Importing the modelling code of ``transformers`` takes longer than all the rest of loading, and
its layers write out results that oneDNN can use in passing. Other models still go through it.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch.nn import functional

from .linear import PrepackedLinear
from .padding import PaddedBatch
from .precisions import HALF_PRECISIONS, HAS_ONEDNN

Tensors = Mapping[str, torch.Tensor]
_OLD_NAMES = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}


class _Weights:
    def __init__(self, tensors: Tensors, config: Any, dtype: torch.dtype) -> None:
        self._tensors, self._config, self._dtype = {}, config, dtype
        for name, tensor in tensors.items():
            for old, new in _OLD_NAMES.items():
                name = name.replace(old, new)
            self._tensors[name.removeprefix("bert.")] = tensor

    def get(self, name: str, *shape: int) -> torch.Tensor:
        if self._tensors[name].shape != shape:
            raise KeyError(name)
        return self._tensors[name].float()

    def linear(self, names: Sequence[str], inputs: int, outputs: int) -> PrepackedLinear:
        """Several names give one layer, with their outputs side by side."""
        parts = {
            "weight": [self.get(f"{name}.weight", outputs, inputs) for name in names],
            "bias": [self.get(f"{name}.bias", outputs) for name in names],
        }
        weight, bias = (torch.cat(each) if each[1:] else each[0] for each in parts.values())
        return PrepackedLinear.of(weight, bias, self._dtype)

    def norm(self, name: str) -> tuple[Any, ...]:
        """The arguments of ``layer_norm``."""
        width = self._config.hidden_size
        weight, bias = (self.get(f"{name}.LayerNorm.{part}", width) for part in ("weight", "bias"))
        return (width,), weight, bias, self._config.layer_norm_eps


class _Block:
    def __init__(self, weights: _Weights, name: str, config: Any) -> None:
        width, inner = config.hidden_size, config.intermediate_size
        views = [f"{name}.attention.self.{view}" for view in ("query", "key", "value")]
        self._heads = config.num_attention_heads
        self._views = weights.linear(views, width, width)
        self._merge = weights.linear([f"{name}.attention.output.dense"], width, width)
        self._merge_norm = weights.norm(f"{name}.attention.output")
        self._expand = weights.linear([f"{name}.intermediate.dense"], width, inner)
        self._reduce = weights.linear([f"{name}.output.dense"], inner, width)
        self._reduce_norm = weights.norm(f"{name}.output")

    def __call__(self, states: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
        views = self._views(states).unflatten(2, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(views[0], views[1], views[2], mask)
        merged = self._merge(attended.transpose(1, 2).flatten(2)).float()
        states = functional.layer_norm(merged.add_(states), *self._merge_norm)
        reduced = self._reduce(self._expand.then_gelu(states)).float()
        return functional.layer_norm(reduced.add_(states), *self._reduce_norm)


class BertRunner:
    def __init__(self, tensors: Tensors, config: Any, depth: int, precision: str) -> None:
        weights = _Weights(tensors, config, HALF_PRECISIONS.get(precision, torch.float32))
        rows = {
            "word": config.vocab_size,
            "position": config.max_position_embeddings,
            "token_type": config.type_vocab_size,
        }
        self._pieces, self._positions, self._types = (
            weights.get(f"embeddings.{name}_embeddings.weight", count, config.hidden_size)
            for name, count in rows.items()
        )
        self._norm = weights.norm("embeddings")
        self._blocks = [_Block(weights, f"encoder.layer.{n}", config) for n in range(depth)]

    def __call__(self, batch: PaddedBatch) -> Sequence[torch.Tensor]:
        length = batch.ids.shape[1]
        mask = torch.from_numpy(batch.mask)[:, None, None] if batch.lengths.min() < length else None
        summed = functional.embedding(torch.from_numpy(batch.ids), self._pieces)
        summed.add_(self._types[0]).add_(self._positions[:length])
        states = [functional.layer_norm(summed, *self._norm)]
        for block in self._blocks:
            states.append(block(states[-1], mask))
        return states


def is_plain_bert(config: Any) -> bool:
    return (
        HAS_ONEDNN
        and config.model_type == "bert"
        and config.hidden_act == "gelu"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not any(getattr(config, name, None) for name in ("is_decoder", "quantization_config"))
    )


def runner_from_file(folder: Path, config: Any, depth: int, precision: str) -> BertRunner | None:
    """None unless one sound file has the weights. The general loader then has its turn."""
    try:
        return BertRunner(load_file(folder / "model.safetensors"), config, depth, precision)
    except (KeyError, OSError, SafetensorError):
        return None
