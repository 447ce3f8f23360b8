"""Parsing every file of a folder into another, so that a second run does only what is left."""

import gzip
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from unicodedata import normalize

from filelock import FileLock, Timeout
from tqdm import tqdm

from ..system.errors import DepProbeError, FileFault, logger
from ..system.files import digest, is_gzip_name
from ..system.outputs import Output, protect_inputs, relative_to, require_place
from ..system.progress import progress_bar
from . import folder_outputs
from .entries import as_line
from .folder_outputs import GrowingFile
from .inputs import Input, files_in
from .parsing import Job, Languages, Parsed
from .tables import write_table
from .workers import Workers


@dataclass(frozen=True, eq=False)
class _File:
    source: Input
    language: Languages
    #: Starts each ``sent_id``, so that no two in the corpus are the same.
    prefix: str
    written: GrowingFile


def _id_prefix(output: Path) -> str:
    """``news:a.conllu-`` for ``news/a.conllu``. UD allows no space or slash in a ``sent_id``."""
    name = normalize("NFC", output.as_posix())
    escaped = re.sub(r"[%:\s\0-\x1f]", lambda found: f"%{ord(found[0]):02X}", name)
    return escaped.replace("/", ":") + "-"


def _raise_fault(message: str) -> Parsed:
    raise FileFault(message)


class _Run:
    def __init__(self, job: Job, workers: Workers) -> None:
        self._job, self._workers = job, workers
        self._files: list[_File] = []
        #: The names of the inputs that could not be parsed.
        self.bad: list[str] = []
        self.parsed = 0

    def plan(self, path: Path, target: Path, receipt_file: Path, prefix: str) -> None:
        """Find what is left to do for a file, and its format and language."""
        output, settings = None, digest(self._job.settings, prefix)
        try:
            output = Output(target, [path], settings=settings, receipt_file=receipt_file)
            if not path.is_file():
                raise DepProbeError(f"{path} is not a regular file")
            if not output.is_finished:
                written, source = GrowingFile(output.check()), Input(path, self._job.options)
                self._files.append(_File(source, self._job.languages_of(source), prefix, written))
        except (DepProbeError, OSError) as error:
            self._fail(str(path), error, output)

    def parse(self) -> None:
        self._job.announce_languages((file.source, file.language) for file in self._files)
        # A worker holds only a few languages' parsers at a time.
        self._files.sort(key=lambda file: file.language if isinstance(file.language, str) else "")
        started = ((file, wait) for file in self._files for wait in self._start(file))
        with progress_bar("Parsing", total=len(self._files), unit="file") as bar:
            for file, pieces in groupby(self._workers.ahead_of(started), key=lambda each: each[0]):
                self._write(file, (wait for _, wait in pieces))
                bar.update()

    def _start(self, file: _File) -> Iterator[Callable[[], Parsed]]:
        """Hand out the pieces that are left. Each function waits for one."""
        try:
            for piece in islice(file.source.pieces(), file.written.progress.pieces, None):
                if file.source.name in self.bad[-1:]:
                    return
                yield self._workers.submit(partial(self._job.parse, piece, file.language))
        except (DepProbeError, OSError) as error:
            yield partial(_raise_fault, str(error))

    def _write(self, file: _File, waits: Iterable[Callable[[], Parsed]]) -> None:
        written = file.written
        try:
            with progress_bar(written.output.path.name, total=None, unit="piece") as bar:
                for wait in waits:
                    # Never after the last piece, so that a stopped file always has one left to do.
                    written.note_progress()
                    parsed = wait()
                    text = parsed.after(written.progress.sentences, file.prefix)
                    written.append(text, parsed.numbered)
                    bar.update()
            written.finish()
            self.parsed += 1
        except FileFault as error:
            self._fail(file.source.name, error, written.output)
        written.discard()

    def _fail(self, name: str, error: Exception, output: Output | None) -> None:
        self.bad.append(name)
        with tqdm.external_write_mode():
            logger.error("Not parsed: %s", error)
            if output and output.is_outdated:
                folder_outputs.set_aside(output.receipt_file)


def _entries(parts: dict[Path, Path]) -> Iterator[str]:
    """Those that were written for each input, with its name."""
    for file, part in parts.items():
        with gzip.open(part) if is_gzip_name(part) else part.open("rb") as lines:
            for entry in map(json.loads, lines):
                entry["about"]["file"] = file.as_posix()
                yield as_line(entry)


def parse_folder(source: Path, target: Path, job: Job, workers: Workers) -> None:
    """Every file that an earlier run did not finish. Bad files raise an error only at the end.

    A table is joined from a hidden folder of each file's entries, which is resumed like any other.
    """
    protect_inputs(target, [source])
    require_place(target, is_folder=not job.for_table)
    if target.resolve().is_relative_to(source.resolve()):
        raise DepProbeError(f"{target} is inside the input, {source}: choose a folder outside it")
    if not (files := files_in(source)):
        raise DepProbeError(f"{source} has no files")
    table, folder, suffix = None, target, ".conllu"
    if job.for_table:
        # Its input is the folder, whatever files that has.
        of_source = digest(relative_to(source.resolve(), target.parent))
        table, suffix = Output(target, [source / "*"], content=of_source).check(), ".entries"
        folder = target.with_name(f".{target.name}.parts") / of_source
    names = dict(zip(files, folder_outputs.output_names(files, suffix), strict=True))
    state, run = folder / ".depprobe", _Run(job, workers)
    state.mkdir(parents=True, exist_ok=True)
    receipts = {file: state / f"{digest(name.as_posix())}.json" for file, name in names.items()}
    try:
        with FileLock(state / "lock", timeout=0):
            folder_outputs.follow_renamed_folder(source, state, files)
            folder_outputs.set_aside_stale(source, state, receipts)
            for file, name in names.items():
                run.plan(source / file, folder / name, receipts[file], _id_prefix(name))
            run.parse()
            bad = set(run.bad)
            parts = {f: folder / name for f, name in names.items() if str(source / f) not in bad}
            if table and parts:
                write_table(_entries(parts), table)
    except Timeout:
        raise DepProbeError(f"Another run is writing to {target}") from None
    earlier = len(files) - run.parsed - len(run.bad)
    logger.info("Files in %s: %d parsed now, %d before.", target, run.parsed, earlier)
    if run.bad:
        raise DepProbeError(
            f"{len(run.bad)} of {len(files)} files could not be parsed, the first being "
            f"{run.bad[0]}. The others are finished."
        )
