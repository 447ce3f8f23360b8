"""Arrays and a JSON header as one safetensors file, with a checksum over both."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy
import safetensors.numpy
from numpy.typing import NDArray

from ..system.errors import DepProbeError
from ..system.files import check_version

#: Of any type of number.
Array = NDArray[Any]
WEIGHTS_VERSION = 2
_SCALES = "#scales"
#: Matrices smaller than this are left as they are by :func:`quantise`.
_SMALL = 4096


def _checksum(arrays: Mapping[str, Array], header: Mapping[str, object]) -> int:
    value = zlib.crc32(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        contents = numpy.ascontiguousarray(arrays[name]).data
        value = zlib.crc32(contents, zlib.crc32(name.encode(), value))
    return value


def pack(arrays: Mapping[str, Array], header: Mapping[str, object]) -> bytes:
    header = json.loads(json.dumps({**header, "format_version": WEIGHTS_VERSION}))
    text = json.dumps({**header, "checksum": _checksum(arrays, header)}, sort_keys=True)
    return safetensors.numpy.save(dict(arrays), metadata={"spacy_depprobe": text})


def not_weights(source: str | Path) -> DepProbeError:
    return DepProbeError(f"{source} is damaged, or is not a spacy-depprobe weights file")


def unpack(data: bytes, source: str | Path) -> tuple[dict[str, Array], dict[str, Any]]:
    try:
        arrays = safetensors.numpy.load(data)
        metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]
        header = json.loads(metadata["spacy_depprobe"])
    except (safetensors.SafetensorError, KeyError, ValueError):
        raise not_weights(source) from None
    check_version(header, source, newest=WEIGHTS_VERSION)
    stored = header.pop("checksum", None)
    is_unchecked = stored is None and header["format_version"] == 1
    if not is_unchecked and stored != _checksum(arrays, header):
        raise DepProbeError(f"{source} is damaged: its contents do not match its checksum")
    return arrays, header


def quantise(weights: Mapping[str, Array], *, lossy: bool) -> dict[str, Array]:
    """Matrices in 8 bits with a scale for each row; hashed tables, which bear more noise, in 4.

    Unless ``lossy``, only those that come back exactly, as any that were stored so before do.
    """
    arrays = dict(weights)
    for name, matrix in weights.items():
        if matrix.ndim == 2 and matrix.size >= _SMALL:
            in_nibbles = "table" in name and matrix.shape[1] % 2 == 0
            top = 7 if in_nibbles else 127
            scales = (numpy.abs(matrix).max(axis=1, keepdims=True) / top).astype(numpy.float16)
            levels = (matrix / numpy.where(scales > 0, scales, 1)).round().clip(-top, top)
            if not lossy and not numpy.array_equal(levels * scales, matrix):
                continue
            arrays[name], arrays[name + _SCALES] = levels.astype(numpy.int8), scales
            if in_nibbles:
                raised = (levels + 8).astype(numpy.uint8)
                arrays[name] = raised[:, ::2] | raised[:, 1::2] << 4
    return arrays


def weight_names(arrays: Mapping[str, Array]) -> list[str]:
    return [name for name in arrays if not name.endswith(_SCALES)]


def dequantised(arrays: Mapping[str, Array], name: str) -> Array:
    levels = arrays[name]
    if name + _SCALES not in arrays:
        return levels
    if levels.dtype == numpy.uint8:
        pairs = numpy.stack([levels & 15, levels >> 4], axis=2)
        levels = pairs.reshape(len(levels), -1).view(numpy.int8) - 8
    return levels * arrays[name + _SCALES].astype(numpy.float32)
