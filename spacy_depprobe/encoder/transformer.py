"""A transformer as a function from sentences to word vectors."""

import hashlib
import os
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import torch
from thinc.api import torch2xp, xp2torch
from torch.nn.functional import embedding_bag

from ..runtime.bert import BertRunner, is_plain_bert, runner_from_file
from ..runtime.padding import PaddedBatch
from ..runtime.precisions import check_precision
from ..system.errors import DepProbeError
from ..system.files import digest
from ..system.locking import locked, made_once
from ..system.timing import stage
from ..treebank.sentence import Words
from .architectures import PLAIN_STACKS, depth_of, quiet_loading
from .base import VECTOR_RECIPE, BaseEncoder
from .base import Vectors as Vectors
from .checkpoint import Checkpoint
from .embedded import pack_transformer, unpack_transformer
from .hub import one_line
from .runners import Runner, TorchRunner, frozen_runner
from .vocabulary import Vocabulary
from .wordpieces import Layout, Wordpiecer

_CPU_BATCH_PIECES, _GPU_BATCH_PIECES = 512, 16384
#: For a model whose config states no limit.
_USUAL_POSITIONS = 512


class TransformerEncoder(BaseEncoder):
    """Loads only as deep as the highest layer asked for. Each call uses all of torch's threads."""

    is_worth_storing = True

    def __init__(self, name: str, **settings: Any) -> None:
        super().__init__(name, **settings)
        check_precision(self.precision, self.device)
        self._runner: Runner | None = None
        self._own_fingerprint: str | None = None
        self._highest_layer = self._runner_depth = 0
        self._process = os.getpid()

    @locked
    def __getstate__(self) -> dict[str, Any]:
        """For `n_process` where it spawns: compiled forms do not pickle, and are made again."""
        state = {name: value for name, value in vars(self).items() if name != "wordpiecer"}
        return {**state, "_runner": None}

    @made_once
    def checkpoint(self) -> Checkpoint:
        return Checkpoint.find(self.name, self.revision)

    @made_once
    def config(self) -> Any:
        return self.checkpoint.config

    @made_once
    def depth(self) -> int:
        return depth_of(self.config)

    @made_once
    def width(self) -> int:
        return int(self.config.get_text_config().hidden_size)

    @made_once
    def tokenizer(self) -> Any:
        return self.checkpoint.load_tokenizer()

    @made_once
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.tokenizer)

    @made_once
    def wordpiecer(self) -> Wordpiecer:
        positions = getattr(self.config.get_text_config(), "max_position_embeddings", None) or 0
        # RoBERTa's family spends two positions on padding, and has 514 or 8,194 for that reason.
        positions = positions - positions % 4 if positions > 0 else _USUAL_POSITIONS
        return Wordpiecer(
            self.vocabulary,
            window=min(self.vocabulary.model_max_length, positions),
            name=self.name,
            tokenisation=self.tokenisation,
            needs_start=not self.config.is_encoder_decoder,
        )

    @made_once
    def fingerprint(self) -> str:
        weights = self._own_fingerprint or self.checkpoint.fingerprint(self.vocabulary)
        pieces = (self.wordpiecer.space, self.wordpiecer.opening, self.pooling)
        return digest(weights, self.precision, pieces, VECTOR_RECIPE)

    @locked
    def load(self, layers: Sequence[int]) -> Any:
        """The torch module, cut after the highest of ``layers`` and of those asked for before."""
        self.check_layers(layers)
        needed = max(1, *layers)
        if self._highest_layer < needed:
            if self._own_fingerprint:
                raise DepProbeError(f"The embedded {self.name} ends at layer {self._highest_layer}")
            self._hold(self._load_up_to(needed), needed)
        return self._transformer

    @locked
    def encode(self, sentences: Sequence[Words], layers: Sequence[int]) -> Vectors:
        """Each word pooled from its wordpieces, each sentence encoded by itself."""
        sentences = [words for words in sentences if words]
        if not layers or not sentences:
            return {layer: self.ops.alloc2f(0, self.width) for layer in layers}
        if self._process != os.getpid():
            # Thread pools do not survive a fork: waiting on the parent's would hang.
            torch.set_num_threads(1)
            self._process, self._runner = os.getpid(), None
        self.check_layers(layers)
        if self._runner is None or self._runner_depth < max(layers):
            self._runner, self._runner_depth = None, max(1, self._runner_depth, *layers)
            self._runner = self._frozen_runner(self._runner_depth)
        with stage("tokenising"):
            layout = self.lay_out(sentences)
        with torch.no_grad():
            pooled = self._pool(layout, layers, self._runner)
        return {n: self.ops.asarray(torch2xp(x)) for n, x in zip(layers, pooled, strict=True)}

    def split_text(self, text: str) -> tuple[Words, list[tuple[int, int]]]:
        return self.wordpiecer.split_text(text)

    @locked
    def begin_update(
        self, sentences: Sequence[Words], layers: Sequence[int]
    ) -> tuple[Vectors, Callable[[Vectors], None]]:
        if self.precision != "float32":
            raise DepProbeError(f"Fine-tuning needs float32 precision, not {self.precision}")
        self.load(layers).train()
        pooled = self._pool(
            self.lay_out(sentences), layers, TorchRunner(self._transformer, is_cut=self._is_cut)
        )
        self._runner = None

        def backprop(gradients: Vectors) -> None:
            torch.autograd.backward(pooled, [xp2torch(gradients[layer]) for layer in layers])

        return {n: torch2xp(x.detach()) for n, x in zip(layers, pooled, strict=True)}, backprop

    @locked
    def trainable_weights(self, layers: Sequence[int]) -> dict[tuple[int, str], Any]:
        weights = self.load(layers).named_parameters()
        assert self.layer is not None
        return {(self.layer.shims[0].id, name): torch2xp(value.data) for name, value in weights}

    def lay_out(self, sentences: Sequence[Words]) -> Layout:
        on_cpu = self.device.type == "cpu"
        max_pieces = _CPU_BATCH_PIECES if on_cpu else _GPU_BATCH_PIECES
        return self.wordpiecer.lay_out(sentences, max_pieces=max_pieces, tight=on_cpu)

    def count_pieces(self, sentences: Sequence[Words]) -> int:
        return sum(map(len, self.wordpiecer.split(sentences)))

    def count_parameters(self, layers: Sequence[int]) -> int:
        return sum(weight.numel() for weight in self._no_deeper(layers).parameters())

    @locked
    def to_bytes(self, layers: Sequence[int]) -> bytes:
        return pack_transformer(self._no_deeper(layers), self.vocabulary)

    @locked
    def from_bytes(self, data: bytes, *, depth: int) -> None:
        transformer, vocabulary = unpack_transformer(data, self.name)
        vars(self).update(vocabulary=vocabulary, config=transformer.config, depth=depth)
        for made_before in ("fingerprint", "wordpiecer", "width"):
            vars(self).pop(made_before, None)
        self._runner_depth = 0
        self._own_fingerprint = hashlib.sha256(data).hexdigest()
        self._hold(transformer, depth_of(transformer.config))

    def _frozen_runner(self, depth: int) -> Runner:
        how = (self.config, depth, self.precision)
        if self.device.type != "cpu" or self.precision == "int8" or not is_plain_bert(self.config):
            transformer = self.load([depth]).eval()
            return frozen_runner(transformer, is_cut=self._is_cut, precision=self.precision)
        # Weights that are loaded may have been changed, and are then not those of the file.
        in_file = self.layer is None and not self.checkpoint.is_random
        runner = runner_from_file(self.checkpoint.folder, *how) if in_file else None
        return runner or BertRunner(self.load([depth]).state_dict(), *how)

    def _load_up_to(self, layer: int) -> Any:
        spare = self.config.model_type not in PLAIN_STACKS
        return self.checkpoint.load_transformer(min(layer + spare, self.depth))

    @locked
    def _no_deeper(self, layers: Sequence[int]) -> Any:
        """The module without the layers that only others who share it need."""
        transformer, needed = self.load(layers), max(1, *layers)
        is_own = self._own_fingerprint or self._highest_layer == needed
        return transformer if is_own else self._load_up_to(needed)

    @property
    def _transformer(self) -> Any:
        assert self.layer is not None
        return self.layer.shims[0]._model

    def _hold(self, transformer: Any, highest_layer: int) -> None:
        with quiet_loading():
            from spacy_transformers.data_classes import HFObjects
            from spacy_transformers.layers.hf_wrapper import HFWrapper

        transformer.config.use_cache = False
        self.layer = HFWrapper(HFObjects(None, transformer.to(self.device), None))
        self._runner, self._highest_layer = None, highest_layer

    @property
    def _is_cut(self) -> bool:
        return depth_of(self._transformer.config) < self.depth

    def _pool(self, layout: Layout, layers: Sequence[int], run: Runner) -> list[torch.Tensor]:
        with stage("pooling"):
            sizes = [batch.ids.size for batch in layout.batches]
            pieces = [torch.empty(sum(sizes), self.width, device=self.device) for _ in layers]
            for batch, size, end in zip(layout.batches, sizes, accumulate(sizes), strict=True):
                with stage("encoder"):
                    states = self._run(run, batch, layers)
                # Copied while they are still in the processor's cache.
                for of_layer, state in zip(pieces, states, strict=True):
                    of_layer[end - size : end] = state.flatten(end_dim=1)
            rows, starts = map(self._on_device, layout.bags(self.pooling))
            # Each layer's pieces make room for the next layer's words.
            return [embedding_bag(rows, pieces.pop(0), starts) for _ in layers]

    def _run(self, run: Runner, batch: PaddedBatch, layers: Sequence[int]) -> list[torch.Tensor]:
        try:
            states = run(batch)
            for layer in layers:
                if states[layer].shape != (*batch.ids.shape, self.width):
                    raise ValueError(f"layer {layer} is not one vector for each wordpiece")
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise DepProbeError(f"Cannot read text with {self.name}: {one_line(error)}") from error
        return [states[layer] for layer in layers]

    def _on_device(self, array: Any) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)
