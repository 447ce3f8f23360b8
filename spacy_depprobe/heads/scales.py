"""Factors that give every dimension of a layer the same size, whatever the encoder's own scale."""

import numpy
from numpy.typing import NDArray

#: A dimension is raised no more than one of this share of the median size would be.
_FLOOR = 0.1


def unit_scales(vectors: NDArray[numpy.floating]) -> NDArray[numpy.float32]:
    """1 / root mean square, for each column. Nothing is centred, so a linear probe stays linear."""
    sizes = numpy.sqrt(numpy.square(vectors, dtype=numpy.float64).mean(axis=0))
    typical = numpy.median(sizes[sizes > 0]) if sizes.any() else 1.0
    sizes = numpy.where(sizes > 0, numpy.maximum(sizes, _FLOOR * typical), typical)
    return (1 / sizes).astype(numpy.float32)
