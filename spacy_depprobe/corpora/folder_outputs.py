"""Where each file of a folder is written, and how far that has come."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ..system.errors import DepProbeError, logger
from ..system.files import (
    checksum,
    digest,
    encoded,
    is_gzip_name,
    plain_suffix,
    read_json,
    write_json,
    writing_to,
)
from ..system.outputs import Output, Receipt, relative_to
from .formats import FORMAT_OF_SUFFIX, FORMATS

#: In the output folder: receipts, unfinished files, and outputs whose input is gone.
STATE_FOLDER = ".depprobe"
_REPLACED_SUFFIXES = (".txt", ".text", *(s for s, f in FORMAT_OF_SUFFIX.items() if f in FORMATS))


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


def receipt_file(folder: Path, name: Path) -> Path:
    return folder / STATE_FOLDER / f"{digest(name.as_posix())}.json"


@dataclass
class _Progress:
    #: Stands for the input and the settings.
    key: str
    pieces: int = 0
    sentences: int = 0
    size: int = 0


class GrowingFile:
    """Pieces are added to a hidden file, which takes the output's place when it is whole.

    It takes up what a stopped run left.
    """

    def __init__(self, output: Output) -> None:
        self._output, self._part = output, output.receipt_file.with_suffix(".part")
        self._progress_file = output.receipt_file.with_suffix(".progress")
        self.progress = _Progress(digest(output.content, output.settings))
        with suppress(FileNotFoundError, DepProbeError, KeyError):
            saved = _Progress(**read_json(self._progress_file)["progress"])
            if saved.key == self.progress.key and saved.size <= self._part.stat().st_size:
                self.progress = saved

    def append(self, text: str, sentences: int) -> None:
        with writing_to(self._output.path), self._part.open("ab") as part:
            part.truncate(self.progress.size)  # A stopped run may have written more than it noted.
            self.progress.size += sum(map(part.write, encoded([text], self._output.path)))
            part.flush()
            os.fsync(part.fileno())
        self.progress.pieces += 1
        self.progress.sentences += sentences
        write_json(self._progress_file, {"progress": asdict(self.progress)})

    def finish(self) -> None:
        with self._output.writing() as partial:
            self._part.replace(partial)
        self.discard()

    def discard(self) -> None:
        self._progress_file.unlink(missing_ok=True)
        self._part.unlink(missing_ok=True)


def set_aside(receipt_file: Path) -> None:
    """Move an output that no longer has its input out of the way. Nothing is deleted."""
    state, receipt = receipt_file.parent, Receipt.read(receipt_file)
    output = Path(os.path.normpath(state / receipt.output))
    if (found := checksum(output)) is None:
        receipt_file.unlink()
    elif found in receipt.written:
        (place := state / "stale" / found[:12] / output.name).parent.mkdir(
            parents=True, exist_ok=True
        )
        output.replace(place)
        receipt_file.unlink()
        logger.warning("Moved %s to %s: its input has changed or gone.", output, place)
    else:
        logger.warning("%s stays, since it was edited, but its input has changed or gone.", output)


def stale_receipts(source: Path, target: Path, names: dict[Path, Path]) -> list[Path]:
    """Those of outputs that ``source`` once gave, and would not now. ``names`` is what it gives."""
    state = target / STATE_FOLDER
    planned = {
        receipt_file(target, name): relative_to(source / f, state) for f, name in names.items()
    }
    root = Path(relative_to(source / "any", state)).parent
    return [
        file
        for file in sorted(state.glob("*.json"))
        for origin in Receipt.read(file).inputs
        if _is_below(Path(origin), root) and planned.get(file) != origin
    ]


def _is_below(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) and ".." not in path.relative_to(folder).parts
