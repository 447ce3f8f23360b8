"""Parsing every file of a folder into another, so that a second run does only what is left."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unicodedata import normalize

from filelock import FileLock, Timeout
from tqdm import tqdm

from ..system.errors import DepProbeError, logger
from ..system.files import digest
from ..system.outputs import Output, protect_inputs
from ..system.progress import progress_bar
from .folder_outputs import (
    STATE_FOLDER,
    GrowingFile,
    output_names,
    receipt_file,
    set_aside,
    stale_receipts,
)
from .inputs import Input, files_in
from .parsing import Job, Parsed, text_size
from .workers import Kept, Task, Workers


@dataclass(frozen=True, eq=False)
class _File:
    source: Input
    language: str
    #: Starts each ``sent_id``, so that no two in the corpus are the same.
    prefix: str
    output: Output
    written: GrowingFile


def _id_prefix(file: Path) -> str:
    """``news:a.txt-`` for ``news/a.txt``. UD allows no space or slash in a ``sent_id``."""
    name = normalize("NFC", file.as_posix())
    escaped = re.sub(r"[%:\s\0-\x1f]", lambda found: f"%{ord(found[0]):02X}", name)
    return escaped.replace("/", ":") + "-"


class _Run:
    def __init__(self, source: Path, target: Path, job: Job) -> None:
        self._source, self._target, self._job = source, target, job
        self._files: list[_File] = []
        #: The names of the inputs that could not be parsed.
        self.bad: dict[str, None] = {}
        self.parsed = 0

    def plan(self, file: Path, name: Path) -> None:
        """Find what is left to do for a file, and its format and language."""
        path, prefix, output = self._source / file, _id_prefix(file), None
        try:
            output = Output(
                self._target / name,
                [path],
                settings=digest(self._job.settings, prefix),
                receipt_file=receipt_file(self._target, name),
            )
            if not path.is_file():
                raise DepProbeError(f"{path} is not a regular file")
            if output.is_finished:
                return
            output.check()
            source = Input(path, self._job.options)
            language = self._job.language_of(source)
            self._files.append(_File(source, language, prefix, output, GrowingFile(output)))
        except (DepProbeError, OSError) as error:
            self._fail(str(path), error, output)

    def parse(self, workers: Workers) -> None:
        self._job.announce_languages(file.source for file in self._files)
        # A worker holds one language's parser at a time.
        self._files.sort(key=lambda file: file.language)
        total = sum(text_size(Path(file.source.path)) for file in self._files)
        with progress_bar("Parsing", total=total, unit="B") as bar:
            bar.unit_scale = True
            for (file, size), parsed in workers.in_order(self._tasks()):
                bar.update(size or 0)
                if file.source.name not in self.bad:
                    self._take(file, parsed, is_last=size is None)

    def _tasks(self) -> Iterator[tuple[tuple[_File, int | None], Task[Parsed]]]:
        """Each piece with its size. Each file ends in a task with none, for a fault of reading."""
        for file in self._files:
            fault = None
            try:
                for size, task in self._job.tasks(file.source, skip=file.written.progress.pieces):
                    if file.source.name in self.bad:
                        break
                    yield (file, size), task
            except (DepProbeError, OSError) as error:
                fault = str(error)
            yield (file, None), partial(_end, fault)

    def _take(self, file: _File, parsed: Parsed, *, is_last: bool) -> None:
        try:
            text = parsed.after(file.written.progress.sentences, file.prefix)
            if is_last:
                file.written.finish()
                self.parsed += 1
            else:
                file.written.append(text, parsed.numbered)
        except DepProbeError as error:
            file.written.discard()
            self._fail(file.source.name, error, file.output)

    def _fail(self, name: str, error: Exception, output: Output | None) -> None:
        self.bad[name] = None
        with tqdm.external_write_mode():
            logger.error("Not parsed: %s", error)
            if output and output.is_outdated:
                set_aside(output.receipt_file)


def _end(fault: str | None, kept: Kept) -> Parsed:
    return Parsed(fault=fault)


def parse_folder(source: Path, target: Path, job: Job, workers: Workers) -> None:
    """Every file that an earlier run did not finish. Bad files raise an error only at the end."""
    protect_inputs(target, [source])
    if target.resolve().is_relative_to(source.resolve()):
        raise DepProbeError(f"{target} is inside the input, {source}: choose a folder outside it")
    if blocking := next((path for path in (target, *target.parents) if path.is_file()), None):
        raise DepProbeError(f"{blocking} is a file; parsing a folder needs an output folder")
    if not (files := files_in(source)):
        raise DepProbeError(f"{source} has no files")
    names, run = dict(zip(files, output_names(files), strict=True)), _Run(source, target, job)
    (target / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(target / STATE_FOLDER / "lock", timeout=0):
            for stale in stale_receipts(source, target, names):
                set_aside(stale)
            for file, name in names.items():
                run.plan(file, name)
            run.parse(workers)
    except Timeout:
        raise DepProbeError(f"Another run is writing to {target}") from None
    earlier = len(files) - run.parsed - len(run.bad)
    logger.info("Files in %s: %d parsed now, %d before.", target, run.parsed, earlier)
    if run.bad:
        raise DepProbeError(
            f"{len(run.bad)} of {len(files)} files could not be parsed, the first being "
            f"{next(iter(run.bad))}. The others are finished."
        )
