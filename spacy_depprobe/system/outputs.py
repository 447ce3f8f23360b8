"""A file that the user named as an output.

It replaces only our own untouched result of the same input. To tell that, each output has a hidden
receipt, which says what was written and from what.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .errors import DepProbeError
from .files import (
    atomic_file,
    checksum,
    digest,
    encoded,
    is_stream,
    read_json,
    read_lines,
    write_json,
)
from .protection import protect_inputs, require_file_name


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
            saved = read_json(file)["record"]
        except (FileNotFoundError, NotADirectoryError, DepProbeError, KeyError):
            return cls()
        return cls(**{name: saved[name] for name in asdict(cls()) if name in saved})


class Output:
    def __init__(
        self,
        path: str | Path,
        inputs: Sequence[str | Path],
        *,
        content: str | None = None,
        settings: str = "",
        copies: Sequence[Path] = (),
        receipt_file: Path | None = None,
    ) -> None:
        """``content`` stands for an input that is a stream, and so has no checksum.

        An earlier output that one of ``copies`` holds whole may be replaced, even if it was edited.
        """
        require_file_name(path)
        protect_inputs(path, [*inputs, *copies])
        self.path, real = Path(path), Path(path).resolve()
        self.receipt_file = receipt_file or real.with_name(f".{real.name}.depprobe")
        self._files = [Path(each) for each in inputs if not is_stream(each)]
        self._copies = copies
        self.content = content or digest([checksum(file) for file in self._files])
        self.settings = settings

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
        return old.inputs == self._relative(self._files) != [] and old.content != self.content

    def check(self) -> "Output":
        """Refuse to lose anything. Call it before slow work; writing does so again."""
        if not self.path.is_file() or not self.path.stat().st_size:
            return self
        old, inputs = Receipt.read(self.receipt_file), self._relative(self._files)
        # The first release's receipts name no input.
        is_same_input = old.content in ("", self.content) or (inputs and old.inputs == inputs)
        if not old.written:
            reason = "was not written by this command"
        elif checksum(self.path) not in old.written:
            reason = "has been edited or cut short since it was written"
        elif not is_same_input:
            names = (os.path.relpath(self.receipt_file.parent / name) for name in old.inputs)
            reason = f"is the result of other input ({', '.join(names) or 'a pipe'})"
        else:
            return self
        if old.written and any(_text(self.path) in _text(copy) for copy in self._copies):
            return self
        raise DepProbeError(
            f"{self.path} {reason}, so it is not replaced: choose another path, or delete it"
        )

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch path that takes the output's place if the block succeeds."""
        with atomic_file(self.path) as partial:
            yield partial
            if partial.is_file():
                self.check()
                self._save_receipt([checksum(self.path), checksum(partial)])

    def write_text(self, pieces: Iterable[str]) -> None:
        with self.writing() as partial, partial.open("wb") as file:
            file.writelines(encoded(pieces, self.path))

    def _save_receipt(self, written: list[str | None]) -> None:
        [output], inputs = self._relative([self.path]), self._relative(self._files)
        receipt = Receipt(output, inputs, self.content, self.settings, written)
        write_json(self.receipt_file, {"record": asdict(receipt)})

    def _relative(self, files: Sequence[Path]) -> list[str]:
        return [relative_to(file, self.receipt_file.parent) for file in files]


def relative_to(file: Path, folder: Path) -> str:
    """A link to a file is itself the file, so only folders are resolved."""
    real, start = file.parent.resolve() / file.name, folder.resolve()
    return os.path.relpath(real, start) if real.drive == start.drive else str(real)


def _text(file: Path) -> str:
    return "\n".join(line for _, line in read_lines(file)).strip()
