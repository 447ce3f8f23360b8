"""int8 inference for BERT-style encoders, as an ONNX Runtime graph.

Weights have a scale for each output and activations one for each wordpiece, so a wordpiece's
rounding does not depend on what else is in its batch.
"""

from collections.abc import Sequence
from typing import Any

import numpy
import torch

from ..system.errors import DepProbeError, missing_extra
from .padding import PaddedBatch

try:
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper
except ImportError:
    raise missing_extra("int8", "int8 precision") from None

_BERT = {
    "blocks": "encoder.layer",
    "attention": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "merge": "attention.output.dense",
    "merge_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "reduce": "output.dense",
    "reduce_norm": "output.LayerNorm",
}
_DISTILBERT = {
    "blocks": "transformer.layer",
    "attention": ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    "merge": "attention.out_lin",
    "merge_norm": "sa_layer_norm",
    "expand": "ffn.lin1",
    "reduce": "ffn.lin2",
    "reduce_norm": "output_layer_norm",
}
_MODULE_NAMES: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "camembert"), _BERT),
    "distilbert": _DISTILBERT,
}
#: Weights use 7 bits: without VNNI, x86 adds pairs of products in 16 bits, which 8 would overflow.
_WEIGHT_LEVELS = 63
_MICROSOFT = "com.microsoft"


def _array(weight: torch.Tensor) -> Any:
    return weight.detach().numpy()


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, value: Any, dtype: str = "float32") -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(numpy.asarray(value, dtype=dtype), name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def products(self, values: str, linears: Sequence[Any], spread: Any = 1.0) -> list[str]:
        """``values`` times each weight matrix, without the biases.

        A few features are always large. Dividing by their ``spread`` and multiplying the
        weights by it leaves the product as it is, and leaves the others more levels.
        """
        if not numpy.isscalar(spread):
            values = self.node("Mul", values, self.constant(1 / spread))
        low = self.node("ReduceMin", values, axes=[-1])
        span = self.node("Sub", self.node("ReduceMax", values, axes=[-1]), low)
        step = self.node("Div", self.node("Max", span, self.constant(1e-6)), self.constant(255))
        # A whole number of steps below zero, so that zero itself is exact.
        low = self.node("Mul", self.node("Round", self.node("Div", low, step)), step)
        one, zero = self.constant(1), self.constant(0, "uint8")
        levels = self.node("Div", self.node("Sub", values, low), step)
        levels = self.node("QuantizeLinear", levels, one, zero)
        outputs = []
        for linear in linears:
            weight = (_array(linear.weight) * spread).T
            scale = numpy.maximum(numpy.abs(weight).max(axis=0), 1e-12) / _WEIGHT_LEVELS
            rounded = numpy.rint(weight / scale)
            product = self.node(
                "MatMulIntegerToFloat",
                *(levels, self.constant(rounded, "int8"), one, self.constant(scale), zero),
                domain=_MICROSOFT,
            )
            offset = self.node("Mul", low, self.constant(rounded.sum(axis=0) * scale))
            outputs.append(self.node("Add", self.node("Mul", product, step), offset))
        return outputs

    def add_and_norm(self, values: str, residual: str, linear: Any, norm: Any) -> str:
        weights = (self.constant(_array(w)) for w in (norm.weight, norm.bias, linear.bias))
        return self.node(
            "SkipLayerNormalization",
            *(self.products(values, [linear])[0], residual, *weights),
            epsilon=norm.eps,
            domain=_MICROSOFT,
        )


def _spread(norm: Any) -> Any:
    """The square root of each feature's likely size, as the norm before it sets that."""
    return numpy.sqrt(numpy.hypot(_array(norm.weight), _array(norm.bias))).clip(min=0.1)


def _build_model(transformer: Any, names: dict[str, Any]) -> bytes:
    graph, states, outputs = _Graph(), "embeddings", []
    norm = transformer.embeddings.LayerNorm
    for block in transformer.get_submodule(names["blocks"]):
        attention = [block.get_submodule(name) for name in names["attention"]]
        merge, merge_norm, expand, reduce, reduce_norm = (
            block.get_submodule(names[part])
            for part in ("merge", "merge_norm", "expand", "reduce", "reduce_norm")
        )
        biases = graph.constant(numpy.concatenate([_array(part.bias) for part in attention]))
        attended = graph.node(
            "MultiHeadAttention",
            *(*graph.products(states, attention, _spread(norm)), biases, "lengths"),
            num_heads=transformer.config.num_attention_heads,
            domain=_MICROSOFT,
        )
        states = graph.add_and_norm(attended, states, merge, merge_norm)
        expanded = graph.products(states, [expand], _spread(merge_norm))[0]
        expanded = graph.node(
            "BiasGelu", expanded, graph.constant(_array(expand.bias)), domain=_MICROSOFT
        )
        states, norm = graph.add_and_norm(expanded, states, reduce, reduce_norm), reduce_norm
        outputs.append(states)
    shape = ["sentences", "pieces", transformer.config.hidden_size]
    inputs = [
        helper.make_tensor_value_info("embeddings", TensorProto.FLOAT, shape),
        helper.make_tensor_value_info("lengths", TensorProto.INT32, shape[:1]),
    ]
    results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in outputs]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, results, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


class Int8Runner:
    def __init__(self, transformer: Any) -> None:
        config = transformer.config
        activation = getattr(config, "hidden_act", getattr(config, "activation", None))
        if (
            config.model_type not in _MODULE_NAMES
            or activation != "gelu"
            or getattr(config, "is_decoder", False)
        ):
            raise DepProbeError(
                f"int8 works with GELU encoders of the types {', '.join(_MODULE_NAMES)}; "
                f"{config.name_or_path} is {config.model_type} with {activation}"
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.enable_mem_pattern = False  # No two batches have one shape.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._embeddings = transformer.embeddings
        self._session = onnxruntime.InferenceSession(
            _build_model(transformer, _MODULE_NAMES[config.model_type]),
            options,
            providers=["CPUExecutionProvider"],
        )

    def __call__(self, batch: PaddedBatch) -> Sequence[torch.Tensor]:
        embeddings = self._embeddings(input_ids=torch.from_numpy(batch.ids))
        inputs = {"embeddings": embeddings.numpy(), "lengths": batch.lengths.astype(numpy.int32)}
        return [embeddings, *map(torch.from_numpy, self._session.run(None, inputs))]
