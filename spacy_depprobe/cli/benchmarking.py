"""``benchmark``."""

from collections.abc import Iterator

from ..analysis.schema import Record
from ..config.settings import PRECISIONS
from ..report.tables import Table, format_cell
from ..system.errors import DepProbeError
from .options import (
    Arguments,
    Commands,
    add_command,
    add_json_option,
    add_pipeline_options,
    given,
)
from .output import print_answer

#: A table has those that its rows have.
_COLUMNS = {"name": "", "task": "task", "scale": "size", "jobs": "jobs", "words": "words"}
_COLUMNS |= {"words_per_second": "words/s", "ratio": "component is ×", "seconds": "seconds"}
_COLUMNS |= {"sentence_ms": "ms a short sentence", "median": "median", "peak_mb": "peak MB"}
_COLUMNS |= {"upos": "UPOS", "lemmas": "lemmas", "las": "LAS"}


def _tables(result: Record) -> Iterator[Table]:
    """Of any benchmark: its runs, or else everything that it timed, under its other facts."""
    rows, timed = result.get("runs"), result.get("pipelines")
    has_peer = isinstance(timed, dict) and "peer" in timed
    if not isinstance(rows, list):
        # A peer may well split no multiword tokens.
        scores = "on_shared_words" if has_peer else "scores"
        rows = [
            {"name": name, **entry.get(scores, {}), **entry}
            for name, entry in (timed if isinstance(timed, dict) else result).items()
            if isinstance(entry, dict) and "seconds" in entry
        ]
    facts = {key: result.get(key) for key in ("words", "precision", "hardware", "ratio")}
    facts["hardware"] = facts["hardware"] or rows[0].get("hardware")
    facts["scored"] = has_peer and "words that are tokens by themselves"
    title = "; ".join(f"{key}: {format_cell(fact, 2)}" for key, fact in facts.items() if fact)
    columns = {key: name for key, name in _COLUMNS.items() if any(key in row for row in rows)}
    yield Table.of(rows, columns, title, decimals=2)
    if isinstance(shares := result.get("time_shares"), dict):
        yield Table(["stage", "% of time"], [[name, 100 * share] for name, share in shares.items()])


def benchmark(args: Arguments) -> None:
    """Time parsing against the hardware's limit, the stock transformer pipe, or spaCy's own.

    The default is the shipped DepProbe. --fast and --peer imply --raw.
    """
    if (args.peer or args.beside) and (args.scaling or args.start_up or args.corpus):
        raise DepProbeError("--peer and --beside go with --raw")
    from .. import benchmark as timing

    subject = timing.Subject(
        model=args.model,
        parser=args.parser or "depprobe",
        fast=args.fast,
        language=args.lang,
        overrides=given(args, "encoder", "precision", "max_sentence_words", "weights"),
        gpu_id=args.gpu_id,
    )
    file, size = args.input, given(args, "words", "repeats")
    if args.scaling:
        result = timing.measure_scaling(file, subject, words=args.words)
    elif args.start_up:
        result = timing.measure_start_up(file, subject, **given(args, "repeats"))
    elif args.corpus:
        result = timing.measure_corpus(file, subject, args.corpus, **size)
    elif args.raw or args.fast or args.peer or args.beside:
        result = timing.measure_raw_text(file, subject, **size, **given(args, "peer", "beside"))
    else:
        result = timing.measure_speed(file, subject, **size, stock_repeats=args.stock_repeats)
    print_answer(result, *_tables(result), as_json=args.json)


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "benchmark", benchmark)
    command.option("input", "FILE", "CoNLL-U or plain text")
    command.option("--lang", "CODE", "default: from the file's name, or en")
    command.number("--words", "use about N words, from all over the file")
    command.number("--repeats", "paired runs (default: 3, or 1 with --corpus)")
    command.option("--stock-repeats", "N", "run the slow stock pipe in only N of them", type=int)
    command.option("--peer", "PIPELINE", "any spaCy pipeline, to time and score beside ours")
    beside = "also the pipeline that runs the transformer, at any of %(choices)s"
    command.option("--beside", "PRECISION", beside, nargs="+", choices=PRECISIONS)
    add_mode = command.add_mutually_exclusive_group().add_argument
    add_mode("--raw", action="store_true", help="instead, time and score from raw text")
    add_mode("--scaling", action="store_true", help="instead, parse and train at 1× and 10×")
    add_mode("--start-up", action="store_true", help="instead, the time to the first parse")
    add_mode(
        "--corpus",
        choices=("parse", "pipe", "jobs"),
        help="instead, a million words and ten million by parse or nlp.pipe, or one job and two",
    )
    add_pipeline_options(command, default="depprobe")
    add_json_option(command)
