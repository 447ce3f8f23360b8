"""``languages``."""

from typing import Any

from ..report.tables import Table
from ..weights.languages import described_languages
from .options import Arguments, add_command, add_json_option
from .output import print_json, print_tables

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
    "licence": "licence",
    "genre": "genre",
}


def languages(args: Arguments) -> None:
    """List the languages that have a complete pipeline, with their data and scores."""
    records = described_languages()
    if args.json:
        print_json(records)
        return
    print_tables(
        [Table.of(records, _COLUMNS)],
        "Scores are from raw text, on test sentences of the same treebank: other genres score "
        "lower. A dash is a column that the treebank lacks. "
        "Any other language code gets a general pipeline, which is far less accurate.",
    )


def add_commands(commands: Any) -> None:
    add_json_option(add_command(commands, "languages", languages))
