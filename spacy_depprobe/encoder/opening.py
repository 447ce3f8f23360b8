"""From an encoder's name to the encoder, which those who ask for the same one share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from thinc.api import get_current_ops

from ..config.registry import MBERT
from ..config.settings import TOKENISATION, Settings
from ..system.device import torch_device
from ..system.locking import Lock
from .base import VECTORS_PREFIX, BaseEncoder
from .table import TABLE_PREFIX, TableEncoder

#: The encoders that are alive and shared, each with what was asked for, bar the revision.
_shared: WeakKeyDictionary[BaseEncoder, tuple[Any, ...]] = WeakKeyDictionary()
_OPENING = Lock()


def _kind(name: str) -> type[BaseEncoder]:
    if name.startswith(TABLE_PREFIX):
        return TableEncoder
    if name.startswith(VECTORS_PREFIX):
        from .hdf5 import FileEncoder

        return FileEncoder
    from .transformer import TransformerEncoder

    return TransformerEncoder


def _place(name: str) -> tuple[Any, ...]:
    """A name, or a folder however it is spelt and for as long as its files stay as they are."""
    plain = name
    for prefix in (VECTORS_PREFIX, TABLE_PREFIX, "random:"):
        plain = plain.removeprefix(prefix)
    folder = Path(plain).expanduser()
    if not folder.is_dir():
        return (name,)
    files = {(path.name, path.stat().st_ctime_ns) for path in folder.iterdir() if path.is_file()}
    return name.removesuffix(plain), folder.resolve(), files


def _is_at(encoder: BaseEncoder, revision: str | None) -> bool:
    """A branch and the commit that it was found to stand for are one revision."""
    found = vars(encoder).get("checkpoint")
    return revision == encoder.revision or (found is not None and revision == found.revision)


def open_encoder(
    name: str,
    *,
    revision: str | None = None,
    precision: str = "float32",
    pooling: str = "mean",
    tokenisation: int = TOKENISATION,
    shared: bool = True,
) -> BaseEncoder:
    """A Hugging Face name or a folder, perhaps after ``table:``, ``random:`` or ``vectors:``.

    The same settings give the same object for as long as anyone holds it. One whose weights
    will change, by fine-tuning or by ``from_bytes``, must not be ``shared``.
    """
    if name.startswith(f"random:{TABLE_PREFIX}"):
        name = name.replace(f"random:{TABLE_PREFIX}", f"{TABLE_PREFIX}random:", 1)
    how: dict[str, Any] = {"precision": precision, "pooling": pooling, "tokenisation": tokenisation}
    if not shared:
        return _kind(name)(name, revision=revision, **how)
    asked = (_place(name), how, type(get_current_ops()), torch_device())
    with _OPENING:
        for encoder, its in list(_shared.items()):
            if its == asked and _is_at(encoder, revision):
                return encoder
        encoder = _kind(name)(name, revision=revision, **how)
        _shared[encoder] = asked
        return encoder


def make_encoder(settings: Settings, *, shared: bool = True) -> BaseEncoder:
    """The encoder to train new weights on."""
    return open_encoder(
        settings.encoder or MBERT,
        revision=settings.revision,
        precision=settings.precision,
        pooling=settings.pooling or "mean",
        tokenisation=settings.tokenisation or TOKENISATION,
        shared=shared,
    )


@dataclass(frozen=True)
class EncoderRecord:
    """The encoder that some weights were trained on. Older weights lack the last two fields."""

    name: str
    revision: str | None
    weights_fingerprint: str
    depth: int
    precision: str
    pooling: str = "mean"
    tokenisation: int = 1

    @classmethod
    def of(cls, encoder: BaseEncoder) -> "EncoderRecord":
        found = encoder.checkpoint
        return cls(
            found.name,
            found.revision,
            found.weights_fingerprint,
            encoder.depth,
            encoder.precision,
            encoder.pooling,
            encoder.tokenisation,
        )

    def open(self, **changes: Any) -> BaseEncoder:
        """The recorded encoder, with ``changes`` to the arguments of :func:`open_encoder`."""
        own = {key: getattr(self, key) for key in ("name", "revision", "pooling", "tokenisation")}
        if self.name == MBERT:
            own["tokenisation"] = TOKENISATION  # All split alike for it: old and new weights share.
        return open_encoder(**own | changes)
