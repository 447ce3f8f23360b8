"""Where each file of a folder is written, and how far that has come."""

import gzip
import os
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..system.errors import DepProbeError
from ..system.files import checksum, digest, is_gzip_name, plain_suffix, read_json, write_json
from . import json_lines
from .pieces import TEXT_SUFFIXES

#: In the output folder: unfinished files, and a record for each file.
STATE_FOLDER = ".depprobe"
_REPLACED_SUFFIXES = (*TEXT_SUFFIXES, *json_lines.SUFFIXES)


def _raise(error: OSError) -> None:
    raise error


def files_in(folder: Path) -> list[Path]:
    """All but the hidden ones, at any depth, relative to ``folder``."""
    found = []
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        here = Path(parent).resolve()
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and not here.is_relative_to(Path(parent, name).resolve())
        ]
        found += [Path(parent, name).relative_to(folder) for name in files if name[0] != "."]
    return sorted(found)


def _output_name(file: Path, *, whole: bool) -> Path:
    name = file.stem if is_gzip_name(file) else file.name
    if not whole and plain_suffix(file) in _REPLACED_SUFFIXES:
        name = Path(name).stem
    return file.with_name(name + ".conllu" + ".gz" * is_gzip_name(file))


def output_names(files: list[Path]) -> list[Path]:
    """``a.txt.gz`` gives ``a.conllu.gz``. Files that would share a name keep their suffixes."""
    names = [_output_name(file, whole=False) for file in files]
    for is_last_try in (False, False, True):
        uses = Counter(str(name).casefold() for name in names)
        shared = [n for n, name in enumerate(names) if uses[str(name).casefold()] > 1]
        if shared and is_last_try:
            raise DepProbeError(f"Several files would be written to {names[shared[0]]}: rename one")
        for index in shared:
            names[index] = _output_name(files[index], whole=True)
    return names


@dataclass
class _Record:
    #: Stands for the input and the settings.
    key: str = ""
    pieces: int = 0
    sentences: int = 0
    size: int = 0
    finished: bool = False
    #: Checksums of what was last put in the output's place, which may be replaced.
    written: list[str | None] = field(default_factory=list)


class Output:
    """Pieces are added to a hidden file, which takes the output's place when it is whole."""

    def __init__(self, source: Path, folder: Path, name: Path) -> None:
        self.source, self.path = source, folder / name
        state = folder / STATE_FOLDER / digest(name.as_posix())
        self._record_file, self._partial = state.with_suffix(".json"), state.with_suffix(".part")
        self.record = _Record()

    def start(self, settings: str) -> bool:
        """Take up what an earlier run left. False if that is all there is to do."""
        if not self.source.is_file():
            raise DepProbeError(f"{self.source} is not a regular file")
        key, record = digest(settings, checksum(self.source)), _Record()
        with suppress(FileNotFoundError, DepProbeError, KeyError):
            record = _Record(**read_json(self._record_file)["record"])
        has_part = self._partial.exists() and self._partial.stat().st_size >= record.size
        if record.key == key and record.finished and self.path.is_file() and not has_part:
            return False
        if self.path.exists() and checksum(self.path) not in record.written:
            raise DepProbeError(
                f"{self.path} is not as this command wrote it, so it is not replaced: "
                "move it or delete it"
            )
        self.record = record
        if record.key != key or not has_part:
            self.record = _Record(key, written=record.written)
            self._save()
        return True

    def append(self, text: str, sentences: int) -> None:
        data = (
            gzip.compress(text.encode(), 6, mtime=0) if is_gzip_name(self.path) else text.encode()
        )
        with self._partial.open("ab") as part:
            part.truncate(self.record.size)  # A stopped run may have written more than it recorded.
            part.write(data)
            part.flush()
            os.fsync(part.fileno())
        self.record.pieces += 1
        self.record.sentences += sentences
        self.record.size += len(data)
        self._save()

    def finish(self) -> None:
        self.record.finished = True
        self.record.written = [checksum(f) for f in (self.path, self._partial) if f.is_file()]
        self._save()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._partial.replace(self.path)

    def abandon(self) -> None:
        self._partial.unlink(missing_ok=True)

    def _save(self) -> None:
        write_json(self._record_file, {"record": asdict(self.record)})
