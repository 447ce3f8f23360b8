"""``evaluate``."""

from ..report.tables import Table
from ..system.errors import logger
from .options import Arguments, Commands, add_command, add_json_option
from .output import print_json, print_table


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
    if args.json:
        print_json(record)
    else:
        print_table(table)


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "evaluate", evaluate)
    command.add_argument("gold", metavar="GOLD")
    command.add_argument("predicted", metavar="PREDICTED")
    command.add_argument(
        "--keep-subtypes", action="store_true", help="compare labels whole: obl:tmod is not obl"
    )
    command.add_argument(
        "--annotated-only",
        action="store_true",
        help="leave out what GOLD gives as _, and count the rest",
    )
    add_json_option(command)
