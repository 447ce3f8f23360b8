"""A file or folder that the user named as an output.

It replaces only our own untouched result of the same input. To tell that, each output has a hidden
receipt, which says what was written and from what.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from enum import Enum
from pathlib import Path

from . import files
from .errors import DepProbeError, FileFault
from .files import checksum


@dataclass(frozen=True)
class Receipt:
    #: Paths are relative to the receipt's folder, so that a project can be moved.
    output: str = ""
    inputs: list[str] = field(default_factory=list)
    #: Stand for the inputs' content, and for all else that the output depends on.
    content: str = ""
    settings: str = ""
    #: Checksums of what the output replaced and of the output: a stopped run may leave either.
    written: list[str | None] = field(default_factory=list)

    @classmethod
    def read(cls, file: Path) -> "Receipt":
        """An empty one if there is none, or it is damaged."""
        try:
            saved = files.read_json(file)["record"]
        except (FileNotFoundError, NotADirectoryError, DepProbeError, KeyError):
            return cls()
        return cls(**{name: saved[name] for name in asdict(cls()) if name in saved})

    def write(self, file: Path) -> None:
        files.write_json(file, {"record": asdict(self)})


def content_of(sources: Iterable[Path]) -> str:
    return files.digest(list(map(checksum, sources)))


class Output:
    def __init__(
        self,
        path: str | Path,
        inputs: Sequence[str | Path],
        *,
        is_folder: bool = False,
        content: str = "",
        settings: str = "",
        copies: Sequence[Path] = (),
        receipt_file: Path | None = None,
    ) -> None:
        """``content`` stands for an input that is a stream, and so has no checksum.

        An earlier output that one of ``copies`` holds whole may be replaced, even if it was edited.
        """
        protect_inputs(path, [*inputs, *copies])
        require_place(path, is_folder=is_folder)
        self.path, real = Path(path), Path(path).resolve()
        self.receipt_file = receipt_file or real.with_name(f".{real.name}.depprobe")
        sources = sorted(Path(each) for each in inputs if not files.is_stream(each))
        self._inputs = [relative_to(file, self.receipt_file.parent) for file in sources]
        self.content = content or content_of(sources)
        self.settings, self._copies = settings, copies

    @property
    def is_finished(self) -> bool:
        """Whether it is just what this input and these settings would give."""
        old = Receipt.read(self.receipt_file)
        is_current = (old.content, old.settings) == (self.content, self.settings)
        return is_current and old.written[-1] == checksum(self.path)

    @property
    def is_outdated(self) -> bool:
        """Whether it was made from these very files, before they changed."""
        old = Receipt.read(self.receipt_file)
        return old.inputs == self._inputs != [] and old.content != self.content

    def check(self) -> "Output":
        """Refuse to lose anything. Call it before slow work; writing does so again."""
        if _is_empty(self.path):
            return self
        old = Receipt.read(self.receipt_file)
        # The first release's receipts name no input.
        is_same_input = old.content in ("", self.content) or old.inputs == self._inputs != []
        if not old.written:
            reason = "was not written by this command"
        elif checksum(self.path) not in old.written:
            reason = "has been edited or cut short since it was written"
        elif not is_same_input:
            names = (os.path.relpath(self.receipt_file.parent / name) for name in old.inputs[:3])
            reason = f"is the result of other input ({', '.join(names) or 'a pipe'})"
        else:
            return self
        if old.written and any(_text(self.path) in _text(copy) for copy in self._copies):
            return self
        raise _not_replaced(self.path, reason)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch path that takes the output's place if the block succeeds."""
        with files.atomic_file(self.path) as partial:
            yield partial
            if new := checksum(partial):
                if (old := checksum(self.path)) != new:  # The same bytes are no loss.
                    self.check()
                output = relative_to(self.path, self.receipt_file.parent)
                receipt = Receipt(output, self._inputs, self.content, self.settings, [old, new])
                receipt.write(self.receipt_file)

    def write_text(self, pieces: Iterable[str]) -> None:
        with self.writing() as partial, partial.open("wb") as file:
            file.writelines(files.encoded(pieces, self.path))


def write_all(contents: Mapping[Output, bytes]) -> None:
    """None is written if one is refused. A file that already has its bytes never is."""
    for output, content in contents.items():
        if not output.path.is_file() or output.path.read_bytes() != content:
            output.check()
    for output, content in contents.items():
        with output.writing() as partial:
            partial.write_bytes(content)


def relative_to(file: Path, folder: Path) -> str:
    """A link to a file is itself the file, so only folders are resolved."""
    real, start = file.parent.resolve() / file.name, folder.resolve()
    return os.path.relpath(real, start) if real.drive == start.drive else str(real)


def _is_empty(path: Path) -> bool:
    return not (any(path.iterdir()) if path.is_dir() else path.is_file() and path.stat().st_size)


def _text(file: Path) -> str:
    return "\n".join(line for _, line in files.read_lines(file)).strip()


def _not_replaced(path: Path, reason: str) -> FileFault:
    return FileFault(f"{path} {reason}, so it is not replaced: choose another path, or delete it")


def require_place(output: str | Path, *, is_folder: bool = False) -> None:
    """Refuse a path at which such an output cannot be."""
    path = Path(output)
    if not is_folder and (path.is_dir() or str(output).endswith(("/", os.sep))):
        raise DepProbeError(f"{output} names a folder, and this output is one file: give its name")
    for folder in (path, *path.parents) if is_folder else path.parents:
        if folder.is_file():
            raise DepProbeError(f"Cannot write {path}: {folder} is a file, not a folder")


def protect_inputs(output: str | Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse to write over an input, or over a folder that holds one."""
    if not Path(output).exists():
        return
    for given in (Path(path) for path in inputs if path and Path(path).exists()):
        if any(place.samefile(output) for place in (given, *given.resolve().parents)):
            raise DepProbeError(
                f"Writing {output} would destroy the input {given}: choose another path"
            )


class Kind(Enum):
    """What studies and reports write: its name in messages, and how such a file starts."""

    CONLLU = "CoNLL-U", rb"(\xef\xbb\xbf)?(#[^\n]*\n|\s)*[0-9][-.0-9]*(\t[^\t\n]*){9}(\n|\Z)"
    RESULT = "a saved result", rb'(\xef\xbb\xbf)?\s*\{\s*"format_version"'
    TABLE = "a saved result's table", rb"\xef\xbb\xbf[^\n]*,"
    HTML = "a depprobe report", rb"(?is)<!doctype html>.{0,500}<title>[^<]*depprobe"
    PNG = "a PNG figure", rb"\x89PNG"
    SVG = "an SVG figure", rb"<\?xml[^>]*>\s*<!DOCTYPE svg"
    TEX = "a depprobe table", rb"% depprobe"
    PDF = "a PDF figure", rb"%PDF"


def protect_other_kinds(path: Path, kind: Kind) -> None:
    """For a file with no receipt, in a folder of results. Call it before slow work."""
    require_place(path)
    if not _is_empty(path):
        name, start = kind.value
        with path.open("rb") as file:
            if not re.match(start, file.read(1 << 20)):
                raise _not_replaced(path, f"exists and is not {name}")
