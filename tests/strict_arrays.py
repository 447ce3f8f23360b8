"""A stand-in for cupy: arrays that neither turn into numpy's nor mix with them unasked."""

import operator

import numpy
from thinc.api import NumpyOps, Ops


def _unwrap(value):
    if isinstance(value, StrictArray):
        return value.held
    if isinstance(value, numpy.ndarray) and value.ndim:
        raise TypeError("A host array was mixed with device arrays")
    return type(value)(map(_unwrap, value)) if isinstance(value, list | tuple) else value


def _on_device(function):
    def call(*arguments, **keywords):
        result = function(*_unwrap(arguments), **{k: _unwrap(v) for k, v in keywords.items()})
        if isinstance(result, list) and all(isinstance(x, numpy.ndarray) for x in result):
            return list(map(StrictArray, result))
        is_array = isinstance(result, numpy.ndarray | numpy.generic)
        return StrictArray(numpy.asarray(result)) if is_array else result

    return call


class StrictArray:
    __array_ufunc__ = None

    def __init__(self, held):
        self.held = held

    def __array__(self, *arguments, **keywords):
        raise TypeError("Implicit conversion to a numpy array is not allowed")

    def __getattr__(self, name):
        if name.startswith("__") or name == "held":
            raise AttributeError(name)
        return (
            _on_device(getattr)(self, name)
            if not callable(getattr(self.held, name))
            else _on_device(getattr(self.held, name))
        )

    def __len__(self):
        return len(self.held)

    def __float__(self):
        return float(self.held)


for _name in ["add", "sub", "mul", "truediv", "matmul", "pow"]:
    _operation = getattr(operator, _name)
    setattr(StrictArray, f"__{_name}__", _on_device(_operation))
    setattr(StrictArray, f"__i{_name}__", _on_device(getattr(operator, f"i{_name}")))
    setattr(StrictArray, f"__r{_name}__", _on_device(lambda a, b, apply=_operation: apply(b, a)))
for _name in ["neg", "eq", "getitem", "setitem"]:
    setattr(StrictArray, f"__{_name}__", _on_device(getattr(operator, _name)))


class _StrictModule:
    def __getattr__(self, name):
        return _on_device(getattr(numpy, name))


class StrictOps(Ops):
    name = "strict"

    def __init__(self):
        super().__init__()
        self.xp = _StrictModule()
        self.transfers_to_host = 0

    def asarray(self, data, *, dtype=None):
        held = data.held if isinstance(data, StrictArray) else numpy.array(data)
        return StrictArray(numpy.asarray(held, dtype=dtype))

    def to_numpy(self, data, *, byte_order=None):
        self.transfers_to_host += 1
        return data.held.copy()

    def scatter_add(self, table, indices, values):
        _on_device(numpy.add.at)(table, indices, values)

    def adam(self, *arguments):
        return tuple(map(StrictArray, NumpyOps().adam(*_unwrap(arguments))))
