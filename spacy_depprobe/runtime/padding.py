"""Rows of wordpieces, padded to one length."""

from dataclasses import dataclass

import numpy
from numpy.typing import NDArray

from .tensors import Ints


@dataclass(frozen=True)
class PaddedBatch:
    ids: Ints
    lengths: Ints

    @property
    def mask(self) -> NDArray[numpy.bool_]:
        return numpy.arange(self.ids.shape[1]) < self.lengths[:, None]

    @property
    def is_padded(self) -> bool:
        return bool(self.lengths.min() < self.ids.shape[1])
