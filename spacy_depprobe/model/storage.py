"""A model as one safetensors file, whose header says how to build the head around it."""

import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy
import safetensors

from ..config.registry import MBERT, head_class
from ..config.settings import Settings
from ..encoder.base import BaseEncoder
from ..encoder.opening import EncoderRecord, open_encoder
from ..heads import HeadSpec
from ..heads.base import LoadedWeights, Weights
from ..segment.special_cases import SpecialCases
from ..system.files import atomic_file
from ..treebank.languages import known_code
from ..treebank.lexicon import UserLexicon
from .calibration import Calibration
from .compatibility import check_settings, encoder_for
from .packing import Array, dequantised, not_weights, pack, quantise, unpack, weight_names
from .parsing_model import ParsingModel

_EMBEDDED_ENCODER, _LEXICON, _SPECIAL_CASES = "embedded_encoder", "lexicon", "special_cases"
#: What a survey says of each language is compressed apart, so that one can be read alone.
_LANGUAGE = "language/"
#: Before a group's name: weights that its languages have in place of the file's usual ones.
GROUP = "group/"
_IN_USE = WeakValueDictionary[object, LoadedWeights]()
_ARRAYS_IN_USE = WeakValueDictionary[object, Array]()


def model_to_bytes(
    model: ParsingModel, *, embed_encoder: bool = False, compact: bool = False
) -> bytes:
    """``compact`` rounds the weights to few bits. Those that are so already stay small anyway.

    A fine-tuned encoder exists nowhere else, so it is always embedded.
    """
    arrays = quantise(model.head.get_weights(), lossy=compact)
    survey = dict(model.head.spec.survey)
    for code, facts in survey.pop("languages", {}).items():
        text = json.dumps(facts, ensure_ascii=False, separators=(",", ":"))
        arrays[_LANGUAGE + code] = numpy.frombuffer(zlib.compress(text.encode(), 9), "uint8")
    if model.layers and (embed_encoder or model.fine_tunes):
        arrays[_EMBEDDED_ENCODER] = numpy.frombuffer(model.encoder.to_bytes(model.layers), "uint8")
    if model.lexicon.entries:
        arrays[_LEXICON] = numpy.frombuffer(model.lexicon.to_bytes(), "uint8")
    header: dict[str, object] = {
        "spec": {**vars(model.head.spec), "survey": survey},
        "encoder": model.record and asdict(model.record),
        "calibration": asdict(model.calibration),
        "about": model.about,
    }
    if model.special_cases.rules:
        header[_SPECIAL_CASES] = model.special_cases.rules
    return pack(arrays, header)


def _take_under(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {n.removeprefix(prefix): arrays.pop(n) for n in list(arrays) if n.startswith(prefix)}


def _loaded(arrays: Weights, own: Weights, group: str, file: object) -> LoadedWeights:
    """Heads that name the same ``file`` share whatever they have in common."""
    key = (file, group, *sorted(arrays))
    if (loaded := _IN_USE.get(key)) is None:
        weights = {}
        for name in weight_names(arrays):
            source = (file, group if name in own else "", name)
            if (weight := _ARRAYS_IN_USE.get(source)) is None:
                weight = dequantised(own if name in own else arrays, name)
                weight = numpy.require(weight, "float32", ["C", "W"])
            weights[name] = _ARRAYS_IN_USE.setdefault(source, weight)
        loaded = LoadedWeights(weights)
    return _IN_USE.setdefault(key, loaded)


def model_from_bytes(
    data: bytes,
    settings: Settings,
    *,
    source: str | Path,
    encoder: BaseEncoder | None = None,
    language: str | None = None,
) -> ParsingModel:
    """Refuses ``settings`` that the weights were not trained with.

    Given a ``language``, what the head knows of the others' tags and words is left out, and
    its own calibration and its group's weights are used if it has them.
    """
    arrays, header = unpack(data, source)
    stored = header["spec"]
    packed, of_groups = _take_under(_LANGUAGE, arrays), _take_under(GROUP, arrays)
    group = header.get("groups", {}).get(language, "")
    own = _take_under(f"{group}/", of_groups)
    if group and not own:
        raise not_weights(source)
    calibration, lexicon = header["calibration"], UserLexicon()
    if _LEXICON in arrays:
        lexicon = UserLexicon.from_bytes(arrays.pop(_LEXICON).tobytes())
    if packed:
        codes = [known_code(packed, language)] if language else list(packed)
        facts = {code: json.loads(zlib.decompress(packed[code].data)) for code in codes}
        stored["survey"]["languages"] = facts
        if language:
            calibration = facts[codes[0]].pop("calibration", calibration)
    spec = HeadSpec(
        **{**stored, "layers": tuple(stored["layers"]), "labels": tuple(stored["labels"])}
    )
    implementation = head_class(settings.parser)
    spec, arrays = implementation.adopt(spec, arrays)
    record = EncoderRecord(**header["encoder"]) if spec.layers else None
    check_settings(settings, spec, record, source=source)
    embedded = arrays.pop(_EMBEDDED_ENCODER, None)
    if embedded is not None and record:
        encoder = record.open(precision=settings.precision, shared=False)
        encoder.from_bytes(embedded.tobytes(), depth=record.depth)
    elif encoder is None:
        encoder = (
            encoder_for(settings, spec, record, source=source) if record else open_encoder(MBERT)
        )
    head = implementation(spec)
    head.load_weights(_loaded(arrays, own, group, zlib.crc32(data) if language else object()))
    head.in_int8 = encoder.precision == "int8"
    special_cases = SpecialCases(header.get(_SPECIAL_CASES, {}))
    return ParsingModel(
        head, encoder, record, Calibration(**calibration), header["about"], lexicon, special_cases
    )


def stored_header(path: str | Path) -> dict[str, Any]:
    """What a weights file says of itself: ``spec``, ``encoder``, ``calibration`` and ``about``."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return dict(json.loads(file.metadata()["spacy_depprobe"]))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        raise not_weights(path) from None


def save_weights(
    model: ParsingModel, path: str | Path, *, embed_encoder: bool = False, compact: bool = False
) -> None:
    with atomic_file(path) as partial:
        partial.write_bytes(model_to_bytes(model, embed_encoder=embed_encoder, compact=compact))


def load_weights(
    path: str | Path,
    settings: Settings,
    *,
    encoder: BaseEncoder | None = None,
    language: str | None = None,
) -> ParsingModel:
    data = Path(path).read_bytes()
    return model_from_bytes(data, settings, source=path, encoder=encoder, language=language)
