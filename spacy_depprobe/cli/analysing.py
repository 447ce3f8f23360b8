"""``correlate``, ``analyze``, ``stats`` and ``report``."""

from ..analysis.schema import METRICS
from .options import Arguments, Commands, add_command, add_result_options, count
from .output import print_result


def correlate(args: Arguments) -> None:
    """Correlate predictors of transfer with a full parser's scores."""
    from ..analysis.correlate import correlate as run

    result = run(
        args.reference,
        args.predictors,
        args.output,
        metric=args.metric,
        permutations=args.permutations,
        command=args.command_line,
    )
    print_result(result, as_json=args.json)


def analyze(args: Arguments) -> None:
    """Compare the errors in any parsers' CoNLL-U output."""
    from ..analysis.profiles import analyze as run

    result = run(
        args.gold,
        args.predicted,
        args.output,
        keep_subtypes=args.keep_subtypes,
        command=args.command_line,
    )
    print_result(result, as_json=args.json)


def stats(args: Arguments) -> None:
    """Describe treebanks: function words, dependency length and height."""
    from ..analysis.stats import treebank_stats

    result = treebank_stats(args.treebanks, args.output, command=args.command_line)
    print_result(result, as_json=args.json)


def report(args: Arguments) -> None:
    """Write DIR/report.html with its figures and LaTeX tables, from the results at or below DIR."""
    from ..report.page import write_report

    print(write_report(args.folder))


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "correlate", correlate)
    add = command.add_argument
    add("reference", metavar="REFERENCE", help="the full parser's matrix: a transfer result or CSV")
    add(
        "predictors",
        nargs="+",
        metavar="PREDICTOR",
        help="transfer results, CSV, or a folder of rank results",
    )
    add("--metric", choices=METRICS, default="las")
    add("--permutations", type=count, default=1999, metavar="N", help="default: 1999")
    add_result_options(command)

    command = add_command(commands, "analyze", analyze)
    command.add_argument("gold", metavar="GOLD")
    command.add_argument("predicted", nargs="+", metavar="PREDICTED")
    command.add_argument(
        "--keep-subtypes", action="store_true", help="count obl:tmod apart from obl"
    )
    add_result_options(command)

    command = add_command(commands, "stats", stats)
    command.add_argument("treebanks", nargs="+", metavar="TREEBANK")
    add_result_options(command)

    add_command(commands, "report", report).add_argument("folder", metavar="DIR")
