"""What every head does, and their shared way of reading layers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy
from numpy.typing import NDArray

from ..config.registry import HeadKind
from ..system.errors import DepProbeError
from ..treebank.languages import Facts
from ..treebank.sentence import Sentence
from .batch import Array, Batch, Dropout
from .losses import log_softmax

if TYPE_CHECKING:
    from thinc.api import Model, Optimizer

Weights = dict[str, NDArray[numpy.float32]]
Backprop = Callable[[Array], None]
_MIX = "mix_"
#: A layer's factors are kept with the weights, but are measured and not learned.
_SCALE = "layer_scale_"
#: A few numbers that many words share must move further than a matrix's entries do.
FAST_RATE = 10.0
#: A dimension is raised no more than one of this share of the median size would be.
_FLOOR = 0.1


@dataclass(frozen=True, kw_only=True)
class HeadSpec:
    """All that shapes a head, short of its weights."""

    #: The head's name.
    parser: str
    layers: tuple[int, ...]
    mix: bool
    width: int
    labels: tuple[str, ...]
    keep_subtypes: bool
    options: Facts
    #: What :meth:`Head.survey` found in the training data.
    survey: Facts = field(default_factory=dict)
    normalise: bool = False


@dataclass(eq=False)
class LoadedWeights:
    """As they were read. Until they learn, heads may share them and their compiled forms."""

    arrays: Weights
    compiled: dict[str, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[type, tuple[Weights]]:
        return LoadedWeights, (self.arrays,)


def _no_forward(*arguments: object, is_train: bool) -> NoReturn:
    raise DepProbeError("This model only holds weights: call the component, or its head")


def weight_holder(name: str, layers: Sequence["Model"] = ()) -> "Model":
    """A thinc model, through which spaCy and its optimizers reach the weights."""
    from thinc.api import Model

    return Model(name, _no_forward, layers=list(layers))


class Head:
    """Reads some layers, learns from a :class:`Batch`, and fills in its part of a sentence."""

    kind: ClassVar[HeadKind]
    #: The head's views of the encoder. Without a mix, each takes one layer in this order.
    inputs: ClassVar[tuple[str, ...]] = ()
    #: The default of the ``normalise`` setting, for new weights.
    normalises: ClassVar[bool] = True
    #: Whether it looks at words' letters, and so wants them in their plain form.
    reads_spelling: ClassVar[bool] = False

    def __init__(self, spec: HeadSpec) -> None:
        self.spec, self.name = spec, spec.parser
        self.holder = weight_holder(spec.parser)
        self.ops = self.holder.ops
        self.input_layers = self.assign_layers()
        #: Set for as long as its weights are those that were read.
        self.loaded: LoadedWeights | None = None
        #: Whether a network with such weights may multiply in int8.
        self.in_int8 = False

    @classmethod
    def survey(cls, sentences: Sequence[Sentence], options: Facts, known: Facts) -> Facts:
        """Facts about the training data that shape the head, as JSON.

        ``known`` is the survey of the weights being continued, if any. Its lists may only grow.
        """
        return dict(known)

    @classmethod
    def labels_in(cls, survey: Facts) -> Sequence[str]:
        """What spaCy lists as the labels of a head that gives no tree."""
        return list(survey["tags"])

    @classmethod
    def adopt(cls, spec: HeadSpec, weights: Weights) -> tuple[HeadSpec, Weights]:
        """Stored weights as this head's own, for a head that is a part of a larger one."""
        return spec, weights

    def initial_weights(self, rng: numpy.random.Generator) -> Weights:
        raise NotImplementedError

    def learn(self, batch: Batch, dropout: Dropout | None) -> float:
        """The loss on a batch. Given ``dropout``, also add to the weights' gradients."""
        raise NotImplementedError

    def predict(self, batch: Batch) -> list[Sentence]:
        """The batch's sentences with this head's part filled in."""
        raise NotImplementedError

    def lacking(self, language: str) -> list[str]:
        """What it would give, but for training data that had none."""
        return []

    def get_param(self, name: str) -> Array:
        return self.holder.get_param(name)

    def inc_grad(self, name: str, gradient: Array) -> None:
        self.holder.inc_grad(name, gradient)

    def update_rows(self, optimizer: "Optimizer", scale: float) -> None:
        """Take a step in weights whose gradient is too sparse to give to the optimizer."""

    def rate_of(self, weight: str) -> float:
        """A factor on the learning rate of one weight."""
        return FAST_RATE if weight.startswith(_MIX) else 1.0

    def assign_layers(self) -> dict[str, tuple[int, ...]]:
        """The layers that each input averages, or mixes."""
        layers = self.spec.layers
        if self.inputs and not layers:
            raise DepProbeError(f"{self.name} needs at least one layer")
        if self.spec.mix or len(self.inputs) < 2 or len(layers) == 1:
            return dict.fromkeys(self.inputs, layers)
        if len(layers) != len(self.inputs):
            raise DepProbeError(
                f"{self.name} takes one layer, or one each for {' and '.join(self.inputs)}; "
                f"to combine {len(layers)} layers, set mix"
            )
        return {name: (layer,) for name, layer in zip(self.inputs, layers, strict=True)}

    def reset(self, seed: int) -> None:
        self.set_weights(self._fresh_weights(seed))

    def load_weights(self, loaded: LoadedWeights) -> None:
        """They are not copied."""
        shapes = {name: value.shape for name, value in self._fresh_weights(0).items()}
        if shapes != {name: value.shape for name, value in loaded.arrays.items()}:
            raise DepProbeError(f"The weights do not have the shapes that {self.name} needs")
        for name, value in loaded.arrays.items():
            self.holder.set_param(name, self.ops.asarray(value))
        self.loaded = loaded

    def own_weights(self) -> None:
        """Call this before changing any in place."""
        self.set_weights({})

    def grow_from(self, smaller: Weights) -> None:
        """Take the weights of a head with fewer labels, tags or features. New ones start at 0."""
        weights = {name: 0 * value for name, value in self._fresh_weights(0).items()}
        for name, value in smaller.items():
            weights[name][tuple(map(slice, value.shape))] = value
        self.set_weights(weights)

    def set_weights(self, weights: Weights) -> None:
        if self.loaded:
            weights, self.loaded = self.get_weights() | weights, None
        for name, value in weights.items():
            self.holder.set_param(name, self.ops.asarray(numpy.array(value, "float32", order="C")))

    def get_weights(self) -> Weights:
        names = self.holder.param_names
        return {name: self.ops.to_numpy(self.get_param(name)).copy() for name in names}

    def count_parameters(self) -> int:
        return sum(x.size for name, x in self.get_weights().items() if not name.startswith(_SCALE))

    @property
    def lacks_scales(self) -> bool:
        """Whether it normalises its layers, and has yet to measure them."""
        layers = self.spec.layers if self.spec.normalise else ()
        return bool(layers) and not any(float(((self._scales(n) - 1) ** 2).sum()) for n in layers)

    def measure_scales(self, vectors: Mapping[int, Array]) -> None:
        self.set_weights(
            {f"{_SCALE}{n}": unit_scales(self.ops.to_numpy(vectors[n])) for n in self.spec.layers}
        )

    def on_raw_layers(self, name: str, matrix: NDArray[numpy.float32]) -> NDArray[numpy.float32]:
        """A map of one input as a map of its layers before normalising, one below another."""
        if not self.spec.normalise or len(matrix) != self.spec.width:
            return matrix
        scales = (self.ops.to_numpy(self._scales(layer)) for layer in self.input_layers[name])
        return numpy.vstack([matrix * each[:, None] for each in scales])

    def mix_weights(self) -> dict[str, dict[int, float]]:
        """The share that each input takes from each layer."""
        return {
            name: dict(zip(layers, self.ops.to_numpy(self._shares(name)).tolist(), strict=True))
            for name, layers in self.input_layers.items()
        }

    def read(
        self, batch: Batch, name: str, dropout: Dropout | None
    ) -> tuple[Array, Backprop | None]:
        """One input's vectors, and a callback for their gradient if anything wants it."""
        layers, shares = self.input_layers[name], self._shares(name)
        scales = [self._scales(layer) if self.spec.normalise else 1.0 for layer in layers]
        factors = [scale * shares[index] for index, scale in enumerate(scales)]
        vectors = batch.vectors[layers[0]]
        if len(layers) > 1 or self.spec.normalise:
            vectors = vectors * factors[0]
            for layer, factor in zip(layers[1:], factors[1:], strict=True):
                vectors += batch.vectors[layer] * factor
        mask = dropout.mask(self.ops, *vectors.shape) if dropout and dropout.rate else None

        def backprop(gradient: Array) -> None:
            if mask is not None:
                gradient = gradient * mask
            if self.spec.mix:
                xp = self.ops.xp
                along = (xp.einsum("wd,wd->d", batch.vectors[n], gradient) for n in layers)
                pulls = xp.stack([(x * f).sum() for x, f in zip(along, factors, strict=True)])
                self.inc_grad(_MIX + name, pulls - shares * pulls.sum())
            if batch.gradients is not None:
                for layer, factor in zip(layers, factors, strict=True):
                    batch.gradients[layer] = batch.gradients.get(layer, 0) + gradient * factor

        wanted = dropout is not None and (self.spec.mix or batch.gradients is not None)
        return vectors if mask is None else vectors * mask, backprop if wanted else None

    def project(
        self, batch: Batch, name: str, matrices: Sequence[str], dropout: Dropout | None = None
    ) -> tuple[Array, Backprop]:
        """One input times some matrices set side by side, and a callback for the gradient."""
        vectors, backprop_vectors = self.read(batch, name, dropout)
        parts = [self.get_param(matrix) for matrix in matrices]
        joined = self.ops.xp.concatenate(parts, axis=1)

        def backprop(gradient: Array) -> None:
            d_joined, start = vectors.T @ gradient, 0
            for matrix, part in zip(matrices, parts, strict=True):
                self.inc_grad(matrix, d_joined[:, start : start + part.shape[1]].copy())
                start += part.shape[1]
            if backprop_vectors is not None:
                backprop_vectors(gradient @ joined.T)

        return vectors @ joined, backprop

    def _scales(self, layer: int) -> Array:
        return self.get_param(f"{_SCALE}{layer}")

    def _shares(self, name: str) -> Array:
        if self.spec.mix:
            return self.ops.xp.exp(log_softmax(self.ops, self.get_param(_MIX + name)))
        count = len(self.input_layers[name])
        return self.ops.xp.full(count, 1 / count, dtype="float32")

    def _fresh_weights(self, seed: int) -> Weights:
        weights = self.initial_weights(numpy.random.default_rng(seed))
        for name, layers in self.input_layers.items() if self.spec.mix else ():
            weights[_MIX + name] = numpy.zeros(len(layers), dtype=numpy.float32)
        for layer in self.spec.layers if self.spec.normalise else ():
            weights[f"{_SCALE}{layer}"] = numpy.ones(self.spec.width, dtype=numpy.float32)
        return weights


def random_matrix(rng: numpy.random.Generator, rows: int, columns: int) -> NDArray[numpy.float32]:
    bound = rows**-0.5
    return rng.uniform(-bound, bound, (rows, columns)).astype(numpy.float32)


def unit_scales(vectors: NDArray[numpy.floating]) -> NDArray[numpy.float32]:
    """1 / root mean square, for each column. Nothing is centred, so a linear probe stays linear."""
    sizes = numpy.sqrt(numpy.square(vectors, dtype=numpy.float64).mean(axis=0))
    typical = numpy.median(sizes[sizes > 0]) if sizes.any() else 1.0
    sizes = numpy.where(sizes > 0, numpy.maximum(sizes, _FLOOR * typical), typical)
    return (1 / sizes).astype(numpy.float32)
