"""``benchmark``."""

from typing import TYPE_CHECKING

from ..config.settings import PRECISIONS
from ..report.tables import Table
from ..system.errors import DepProbeError
from .options import Arguments, Commands, add_command, add_json_option, count, given
from .output import print_json, print_tables
from .pipelines import add_pipeline_options

if TYPE_CHECKING:
    from ..benchmark import Subject

_Measured = tuple[object, list[Table]]
_MEMORY = {"peak_mb": "peak MB"}
_SPEED = {"name": "", "words_per_second": "words/s", "ratio": "component is ×", **_MEMORY}
_COST = {"words": "words", "seconds": "seconds", **_MEMORY}


def _shares(shares: dict[str, float]) -> Table:
    return Table(["stage", "% of time"], [[name, 100 * share] for name, share in shares.items()])


def _against_the_limit(args: Arguments, subject: "Subject") -> _Measured:
    from ..benchmark import measure_speed

    result = measure_speed(args.input, subject, **given(args, "words", "repeats", "stock_repeats"))
    entries = {name: result.get(name) for name in ("component", "float32", "stock", "limit")}
    rows = [{"name": name, **entry} for name, entry in entries.items() if isinstance(entry, dict)]
    title = f"{result['words']:,} words, {result['precision']}, {result['hardware']}"
    return result, [Table.of(rows, _SPEED, title, decimals=2), _shares(result["time_shares"])]


def _raw_text(args: Arguments, subject: "Subject") -> _Measured:
    from ..benchmark import measure_raw_text

    result = measure_raw_text(
        args.input, subject, **given(args, "peer", "beside", "words", "repeats")
    )
    rows = [{"name": name, **x, **x.get("scores", {})} for name, x in result["pipelines"].items()]
    scores = {"upos": "UPOS", "lemmas": "lemmas", "las": "LAS"} if "scores" in rows[0] else {}
    title = f"{result['words']:,} words of raw text, {rows[0]['hardware']}"
    return result, [Table.of(rows, _SPEED | scores, title, 2), _shares(result["time_shares"])]


def _scaling(args: Arguments, subject: "Subject") -> _Measured:
    from ..benchmark import measure_scaling

    result = measure_scaling(args.input, subject, words=args.words)
    return result, [Table.of(result["runs"], {"task": "task", "scale": "size"} | _COST)]


def _start_up(args: Arguments, subject: "Subject") -> _Measured:
    from ..benchmark import measure_start_up

    result = measure_start_up(args.input, subject, **given(args, "repeats"))
    rows = [["spacy.blank", result["blank"]["median"], 1.0]]
    rows += [["component", result["component"]["median"], result["ratio"]]]
    return result, [Table(["", "seconds", "ratio"], rows, "To the first parse", decimals=2)]


def _corpus(args: Arguments, subject: "Subject") -> _Measured:
    from ..benchmark import measure_corpus

    result = measure_corpus(args.input, subject, args.corpus, **given(args, "words", "repeats"))
    return result, [Table.of(result["runs"], {"jobs": "jobs"} | _COST)]


def benchmark(args: Arguments) -> None:
    """Time parsing against the hardware's limit, the stock transformer pipe, or spaCy's own.

    The default is the shipped DepProbe. --fast and --peer imply --raw.
    """
    from ..benchmark import Subject

    measure = _raw_text if args.raw or args.fast or args.peer or args.beside else _against_the_limit
    for name, other in {"scaling": _scaling, "start_up": _start_up, "corpus": _corpus}.items():
        if getattr(args, name):
            if args.peer or args.beside:
                raise DepProbeError("--peer and --beside go with --raw")
            measure = other
    subject = Subject(
        model=args.model,
        parser=args.parser or "depprobe",
        fast=args.fast,
        language=args.lang,
        overrides=given(args, "encoder", "precision", "max_sentence_words", "weights"),
        gpu_id=args.gpu_id,
    )
    result, tables = measure(args, subject)
    if args.json:
        print_json(result)
    else:
        print_tables(tables)


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "benchmark", benchmark)
    add, add_mode = command.add_argument, command.add_mutually_exclusive_group().add_argument
    add("input", metavar="FILE", help="CoNLL-U or plain text")
    add("--lang", metavar="CODE", help="default: from the file's name, or en")
    add("--words", type=count, metavar="N", help="use about N words, from all over the file")
    add("--repeats", type=count, metavar="N", help="paired runs (default: 3, or 1 with --corpus)")
    add("--stock-repeats", type=int, metavar="N", help="run the slow stock pipe in only N of them")
    add("--peer", metavar="PIPELINE", help="any spaCy pipeline, to time and score beside ours")
    add(
        "--beside",
        nargs="+",
        choices=PRECISIONS,
        help="also the pipeline that runs the transformer, at these precisions",
    )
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
