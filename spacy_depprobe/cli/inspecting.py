"""``evaluate``, ``languages`` and ``cache``: quick answers, which need no model."""

import argparse
import re

from ..report.tables import Table
from ..system.cache import cache_contents, trim_cache
from ..system.errors import DepProbeError, logger
from ..system.files import cache_folder
from ..weights.languages import described_languages
from .options import Arguments, Commands, add_command, add_json_option
from .output import print_answer

_COLUMNS = {
    "code": "code",
    "name": "language",
    "treebank": "treebank",
    "training_words": "trained on",
    "words": "Words",
    "upos": "UPOS",
    "ufeats": "UFeats",
    "lemmas": "Lemmas",
    "las": "LAS",
    "fast_las": "fast LAS",
    "entities": "entities",
    "licence": "licence",
    "genre": "genre",
}


def evaluate(args: Arguments) -> None:
    """Score a parsed CoNLL-U file against gold trees, from 0 to 100.

    The two must have the same text. Their words and sentences may differ.
    """
    from ..scoring.aligned import f1_scores
    from ..scoring.comparison import tally_files

    tallies = tally_files(
        args.gold,
        args.predicted,
        keep_subtypes=args.keep_subtypes,
        annotated_only=args.annotated_only,
    )
    scores = f1_scores(tallies)
    if args.annotated_only:
        counts = {name: tally.gold for name, tally in tallies.items() if tally.gold}
        rows = [[name, scores[name], count] for name, count in counts.items()]
        table = Table(["metric", "score", "out of"], rows, decimals=2)
        record = {name: scores[name] for name in counts} | {"out_of": counts}
        logger.info("%d of %d words have a gold head.", tallies["uas"].gold, counts["words"])
    else:
        table, record = Table(["metric", "score"], list(scores.items()), decimals=2), {**scores}
    print_answer(record, table, as_json=args.json)


def languages(args: Arguments) -> None:
    """List the languages that have a complete pipeline, with their data and scores."""
    records = described_languages()
    note = (
        "Scores are from raw text, on test sentences of the same treebank: other genres score "
        "lower. A dash is a column that the treebank lacks. Entities were learnt from the "
        "language's own data, or by transfer from other languages; a few languages have none. "
        "Any other language code gets a general pipeline, which is far less accurate."
    )
    print_answer(records, Table.of(records, _COLUMNS), note=note, as_json=args.json)


def _size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)(i?)b?", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError(f"expected a size such as 500MB or 2.5GB, not {text!r}")
    power = "kmgt".index(match[2]) + 1 if match[2] else 0
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def cache(args: Arguments) -> None:
    """Show the feature store, trim it to a size, or clear it."""
    if (args.action == "trim") != (args.size is not None):
        raise DepProbeError("Give no arguments, `trim SIZE` or `clear`")
    if args.action != "show":
        logger.info("Freed %.1f MB.", trim_cache(args.size or 0) / 1e6)
    sizes, folder = cache_contents(), str(cache_folder())
    total = sum(sizes.values())
    rows = [[name, size / 1e6] for name, size in (*sizes.items(), ("total", total))]
    record = {"folder": folder, "bytes": total, "contents": sizes}
    print_answer(record, Table(["contents", "MB"], rows, folder), as_json=args.json)


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "evaluate", evaluate)
    command.option("gold", "GOLD")
    command.option("predicted", "PREDICTED")
    command.flag("--keep-subtypes", "compare labels whole: obl:tmod is not obl")
    command.flag("--annotated-only", "leave out what GOLD gives as _, and count the rest")
    add_json_option(command)

    add_json_option(add_command(commands, "languages", languages))

    command = add_command(commands, "cache", cache)
    command.add_argument("action", nargs="?", choices=("show", "trim", "clear"), default="show")
    command.option("size", "SIZE", "for trim, such as 2GB", nargs="?", type=_size)
    add_json_option(command)
