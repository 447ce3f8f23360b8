"""A frozen model of BERT's family, run straight from its weights, on any device and precision.

Importing the modelling code of ``transformers`` takes longer than all the rest of loading, and
its layers write out results that oneDNN can use in passing.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from .bert_weights import Affine, BertWeights, Block
from .linear import FrozenLinear
from .padding import PaddedBatch
from .precisions import DTYPES
from .tensors import to_tensor


def _normalised(values: Tensor, norm: Affine, epsilon: float) -> Tensor:
    return functional.layer_norm(values, norm.weight.shape, *norm, epsilon)


def _position_vectors(ids: Tensor, model: BertWeights) -> Tensor:
    if model.padding_id is None:
        return model.positions[: ids.shape[1]]
    is_counted = ids != model.padding_id
    return model.positions[is_counted.cumsum(dim=1) * is_counted + model.padding_id]


class _FloatBlock:
    """Products are in ``dtype``. The sums that pass from block to block stay in float32."""

    def __init__(self, block: Block, model: BertWeights, dtype: torch.dtype) -> None:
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


class _FloatBlocks:
    def __init__(self, model: BertWeights, dtype: torch.dtype) -> None:
        self._blocks = [_FloatBlock(block, model, dtype) for block in model.blocks]

    def __call__(self, embeddings: Tensor, batch: PaddedBatch) -> list[Tensor]:
        mask = to_tensor(batch.mask[:, None, None], embeddings.device) if batch.is_padded else None
        states = [embeddings]
        for block in self._blocks:
            states.append(block(states[-1], mask))
        return states[1:]


class Bert:
    def __init__(self, model: BertWeights, precision: str) -> None:
        self._run_blocks: Callable[[Tensor, PaddedBatch], list[Tensor]]
        if precision == "int8":
            from .int8 import Int8Blocks  # It needs an extra.

            self._run_blocks = Int8Blocks(model)
        else:
            self._run_blocks = _FloatBlocks(model, DTYPES[precision])
        self._model = model._replace(blocks=[])

    def __call__(self, batch: PaddedBatch) -> list[Tensor]:
        """``[sentences, pieces, width]`` for the embeddings, and then for each block."""
        model = self._model
        ids = to_tensor(batch.ids, model.pieces.device)
        summed = functional.embedding(ids, model.pieces).add_(model.token_type)
        summed += _position_vectors(ids, model)
        embeddings = _normalised(summed, model.norm, model.epsilon)
        return [embeddings, *self._run_blocks(embeddings, batch)]
