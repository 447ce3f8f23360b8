"""Sharing one copy of an encoder among the models that ask for the same one."""

from pathlib import Path
from weakref import WeakKeyDictionary

from ..system.locking import Lock
from .base import TABLE_PREFIX, VECTORS_PREFIX, BaseEncoder
from .checkpoint import RANDOM_PREFIX


def _source(name: str) -> object:
    """A name, or a folder however it is spelt and for as long as its files stay as they are."""
    bare = name.removeprefix(VECTORS_PREFIX).removeprefix(TABLE_PREFIX).removeprefix(RANDOM_PREFIX)
    folder = Path(bare).expanduser()
    if not folder.is_dir():
        return name
    files = {(path.name, path.stat().st_ctime_ns) for path in folder.iterdir() if path.is_file()}
    return name.removesuffix(bare), folder.resolve(), files


def _is_at(encoder: BaseEncoder, revision: str | None) -> bool:
    """A branch and the commit that it was found to stand for are one revision."""
    found = vars(encoder).get("checkpoint")
    return revision == encoder.revision or (found is not None and revision == found.revision)


class EncoderPool:
    """Models own their encoders. The pool only finds one again, while some model holds it."""

    def __init__(self) -> None:
        self._settings: WeakKeyDictionary[BaseEncoder, object] = WeakKeyDictionary()
        self._lock = Lock()

    def share(self, new: BaseEncoder) -> BaseEncoder:
        """An encoder in use that gives the vectors that ``new`` would, or else ``new``."""
        how = (new.precision, new.pooling, new.tokenisation, type(new.ops), new.device)
        settings = (_source(new.name), how)
        with self._lock:
            for encoder, its in list(self._settings.items()):
                if its == settings and _is_at(encoder, new.revision):
                    return encoder
            self._settings[new] = settings
            return new
