"""Checks that weights are used with the encoder and settings they were trained with."""

import json
from pathlib import Path

from ..config.settings import Settings
from ..encoder.base import BaseEncoder
from ..encoder.checkpoint import RANDOM_PREFIX
from ..encoder.opening import EncoderRecord
from ..heads import HeadSpec
from ..system.errors import DepProbeError

_OF_SPEC = ("mix", "normalise", "keep_subtypes")


def mismatch(
    what: str, spec: HeadSpec, record: EncoderRecord | None, *, source: str | Path
) -> DepProbeError:
    own = {"encoder": record.name, "layers": list(spec.layers)} if record else {}
    config = {**own, **{name: getattr(spec, name) for name in _OF_SPEC}, **spec.options}
    return DepProbeError(
        f"The weights in {source} were not trained with {what}. To use them, set "
        f"config={json.dumps(config)}. To keep your settings, train with them: "
        "`depprobe train`, or initialise the pipeline with examples."
    )


def check_settings(
    settings: Settings, spec: HeadSpec, record: EncoderRecord | None, *, source: str | Path
) -> None:
    if settings.parser != spec.parser:
        raise DepProbeError(f"{source} holds weights for {spec.parser}, not for {settings.parser}")
    # A parser's own option always has a value, so its default has to count as "not set".
    asked = {k: v for k, v in settings.options.items() if v != settings.kind.options[k]}
    asked |= {name: getattr(settings, name) for name in _OF_SPEC}
    if record is not None:
        asked |= {name: getattr(settings, name) for name in ("layers", "pooling", "tokenisation")}
    trained = {**(vars(record) if record else {}), **vars(spec), **spec.options}
    for name, value in asked.items():
        if value is not None and value != trained.get(name, value):
            raise mismatch(f"{name} = {json.dumps(value)}", spec, record, source=source)


def is_same_name(name: str, recorded: str) -> bool:
    """The hub's oldest models answer to their names both with and without an owner."""
    if name.startswith(RANDOM_PREFIX) != recorded.startswith(RANDOM_PREFIX):
        return False
    return name == recorded or (not Path(name).exists() and name == recorded.partition("/")[2])


def encoder_for(
    settings: Settings, spec: HeadSpec, record: EncoderRecord, *, source: str | Path
) -> BaseEncoder:
    """The recorded encoder, or the one in ``settings`` if it has the very same weights."""
    is_recorded = settings.encoder is None or is_same_name(settings.encoder, record.name)
    if is_recorded and record.revision and settings.revision in (None, record.revision):
        return record.open(precision=settings.precision)
    name = settings.encoder or record.name
    encoder = record.open(name=name, revision=settings.revision, precision=settings.precision)
    try:
        fingerprint = encoder.checkpoint.weights_fingerprint
    except DepProbeError as error:
        if is_recorded:
            raise
        refusal = mismatch(f"the encoder {name}", spec, record, source=source)
        raise DepProbeError(f"{refusal} {error}") from None
    if fingerprint != record.weights_fingerprint:
        changed = " as it is now (its weights differ)" if is_recorded else ""
        raise mismatch(f"the encoder {name}{changed}", spec, record, source=source)
    return encoder
