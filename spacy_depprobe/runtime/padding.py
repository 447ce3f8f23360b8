"""Rows of wordpieces, padded to one length."""

from dataclasses import dataclass

import numpy
from numpy.typing import NDArray

Ints = NDArray[numpy.int64]


@dataclass(frozen=True)
class PaddedBatch:
    ids: Ints
    lengths: Ints

    @property
    def mask(self) -> NDArray[numpy.bool_]:
        return numpy.arange(self.ids.shape[1]) < self.lengths[:, None]
