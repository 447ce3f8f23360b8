"""Where each file of a folder is written, and how far that has come."""

import os
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ..system import files
from ..system.errors import DepProbeError, logger
from ..system.files import checksum, digest, is_gzip_name, plain_suffix
from ..system.outputs import Output, Receipt, content_of, relative_to
from .formats import FORMAT_OF_SUFFIX, FORMATS

_REPLACED_SUFFIXES = (".txt", ".text", *(s for s, f in FORMAT_OF_SUFFIX.items() if f in FORMATS))


def _output_name(file: Path, suffix: str, *, whole: bool) -> Path:
    name = file.stem if is_gzip_name(file) else file.name
    if not whole and plain_suffix(file) in _REPLACED_SUFFIXES:
        name = Path(name).stem
    return file.with_name(name + suffix + ".gz" * is_gzip_name(file))


def output_names(inputs: list[Path], suffix: str = ".conllu") -> list[Path]:
    """``a.txt.gz`` gives ``a.conllu.gz``. Files that would share a name keep their suffixes."""
    names = [_output_name(file, suffix, whole=False) for file in inputs]
    for _ in range(3):
        uses = Counter(str(name).casefold() for name in names)
        if not (shared := [n for n, name in enumerate(names) if uses[str(name).casefold()] > 1]):
            return names
        for index in shared:
            names[index] = _output_name(inputs[index], suffix, whole=True)
    raise DepProbeError(f"Several files would be written to {names[shared[0]]}: rename one")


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
        self.output, self._part = output, output.receipt_file.with_suffix(".part")
        self._progress_file = output.receipt_file.with_suffix(".progress")
        self.progress = _Progress(digest(output.content, output.settings))
        with suppress(FileNotFoundError, DepProbeError, KeyError):
            saved = _Progress(**files.read_json(self._progress_file)["progress"])
            if saved.key == self.progress.key and saved.size <= self._part.stat().st_size:
                self.progress = saved

    def append(self, text: str, sentences: int) -> None:
        with files.writing_to(self.output.path), self._part.open("ab") as part:
            part.truncate(self.progress.size)  # A stopped run may have written more than it noted.
            self.progress.size += sum(map(part.write, files.encoded([text], self.output.path)))
            part.flush()
            os.fsync(part.fileno())
        self.progress.pieces += 1
        self.progress.sentences += sentences

    def note_progress(self) -> None:
        if self.progress.pieces:
            files.write_json(self._progress_file, {"progress": asdict(self.progress)})

    def finish(self) -> None:
        with self.output.writing() as partial:
            self._part.replace(partial)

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
        place = state / "stale" / found[:12] / output.name
        place.parent.mkdir(parents=True, exist_ok=True)
        output.replace(place)
        receipt_file.unlink()
        logger.warning("Moved %s to %s: no input gives it now.", output, place)
    else:
        logger.warning("%s stays, since it was edited, but no input gives it now.", output)


def follow_renamed_folder(source: Path, state: Path, inputs: list[Path]) -> None:
    """Take ``source`` for an earlier input folder that is gone, if it has most of its files.

    It may yet be another batch, so the outputs of the other files are set aside, never replaced.
    """
    gone = defaultdict[Path, dict[Path, Receipt]](dict)
    for receipt_file in state.glob("*.json"):
        receipt = Receipt.read(receipt_file)
        depth = len(Path(receipt.output).parts) - 1  # It starts with the step out of ``state``.
        for origin in receipt.inputs:
            if not (state / (folder := Path(*Path(origin).parts[:-depth]))).exists():
                gone[folder][receipt_file] = receipt
    contents = set()
    for file in inputs if gone else ():
        with suppress(OSError):  # Reported when its turn comes.
            contents.add(content_of([source / file]))
    for folder, receipts in gone.items():
        if 2 * sum(receipt.content in contents for receipt in receipts.values()) > len(receipts):
            for receipt_file, receipt in receipts.items():
                if receipt.content in contents:
                    moved = source / Path(receipt.inputs[0]).relative_to(folder)
                    replace(receipt, inputs=[relative_to(moved, state)]).write(receipt_file)
                else:
                    set_aside(receipt_file)


def set_aside_stale(source: Path, state: Path, receipts: dict[Path, Path]) -> None:
    """The outputs that ``source`` once gave, and would not now. ``receipts`` are its files'."""
    planned = {receipt: relative_to(source / file, state) for file, receipt in receipts.items()}
    root = Path(relative_to(source / "any", state)).parent
    for receipt in sorted(state.glob("*.json")):
        for origin in Receipt.read(receipt).inputs:
            if _is_below(Path(origin), root) and planned.get(receipt) != origin:
                set_aside(receipt)


def _is_below(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) and ".." not in path.relative_to(folder).parts
