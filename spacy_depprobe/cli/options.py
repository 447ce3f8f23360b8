"""Arguments that several commands share."""

import argparse
import json
import re
from collections.abc import Callable
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeAlias

from ..config.recipes import Recipe
from ..config.registry import MBERT, PARSERS
from ..config.settings import AUTO, MAX_SENTENCE_WORDS, POOLINGS, PRECISIONS, Settings
from ..corpora.formats import FORMATS
from ..system.errors import DepProbeError

if TYPE_CHECKING:
    from ..parsing.text import TextOptions

Arguments = argparse.Namespace
Command = argparse.ArgumentParser
Commands: TypeAlias = "argparse._SubParsersAction[Command]"
_SETTING_FLAGS = (
    "encoder",
    "revision",
    "pooling",
    "layers",
    "mix",
    "keep_subtypes",
    "precision",
    "max_sentence_words",
    "rank",
)


def add_command(commands: Commands, name: str, run: Callable[[Arguments], None]) -> Command:
    """A command whose help is the docstring of the function that runs it."""
    summary = run.__doc__ or ""
    command = commands.add_parser(name, help=summary.partition("\n")[0], description=summary)
    command.set_defaults(run=run)
    return command


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def fold_count(text: str) -> int:
    if count(text) < 2:
        raise argparse.ArgumentTypeError("expected 2 or more")
    return int(text)


def numbers(text: str) -> list[int]:
    """``6``, ``6,7`` or ``4-8``; ``none`` is no numbers."""
    found: list[int] = []
    for part in text.replace(",", " ").split() if text != "none" else ():
        match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,4}))?", part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise argparse.ArgumentTypeError(
                f"expected numbers such as 6, 6,7 or 4-8, not {text!r}"
            )
        found += range(int(match[1]), int(match[2] or match[1]) + 1)
    return found


class JoinLists(argparse.Action):
    def __call__(
        self, parser: Command, args: Arguments, values: Any, option: str | None = None
    ) -> None:
        setattr(args, self.dest, [number for group in values for number in group])


class _Repeatable(argparse.Action):
    """Keeps every value of ``--name`` in ``args.names``, and the last as usual."""

    def __call__(
        self, parser: Command, args: Arguments, values: Any, option: str | None = None
    ) -> None:
        setattr(args, self.dest, values)
        vars(args).setdefault(f"{self.dest}s", []).append(values)


def _assignment(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def add_running_options(command: Command) -> None:
    command.add_argument(
        "--precision", choices=PRECISIONS, help="of the encoder (default: float32)"
    )
    command.add_argument(
        "-g", "--gpu-id", type=int, default=-1, metavar="N", help="default: -1, the CPU"
    )
    command.add_argument(
        "--max-sentence-words",
        type=count,
        metavar="N",
        help=f"the longest sentence (default: {MAX_SENTENCE_WORDS})",
    )


def add_model_options(
    command: Command, *, default_parser: str = "depprobe", auto: bool = False
) -> None:
    command.set_defaults(default_parser=default_parser)
    add, parsers = command.add_argument, [*PARSERS, *[AUTO] * auto]
    add(
        "--parser",
        choices=parsers,
        metavar="NAME",
        help=f"{', '.join(parsers)} (default: {default_parser})",
    )
    add(
        "--encoder",
        action=_Repeatable,
        metavar="NAME",
        help="a Hugging Face name or a folder; table:NAME for its wordpiece table alone, "
        f"or vectors:FOLDER for your own vectors (default: {MBERT})",
    )
    add("--revision", action=_Repeatable, help="the encoder's branch, tag or commit")
    add("--pooling", choices=POOLINGS, help="of a word's wordpieces (default: mean)")
    add(
        "--layers",
        nargs="+",
        type=numbers,
        action=JoinLists,
        metavar="N",
        help="such as 6 7, or 4-8; 0 is the embeddings",
    )
    add("--mix", action=argparse.BooleanOptionalAction, help="learn a weighted mix of the layers")
    add("--rank", type=count, metavar="N", help="the dimensions of a probe's maps")
    add("--keep-subtypes", action="store_true", default=None, help="learn obl:tmod apart from obl")
    add("--config", metavar="FILE", help="a training config, as `depprobe config` prints")
    add("--recipe", choices=["paper"], help="train exactly as the DepProbe paper does")
    add(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other setting, or part of the recipe, such as epochs=5",
    )
    add("--max-sentences", type=count, metavar="N", help="train on a sample of each treebank")
    add_running_options(command)


def given(args: Arguments, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def resolve_model_options(args: Arguments) -> tuple[Settings, Recipe, int]:
    """Settings, recipe and seed: from the flags, then the config, then the parser's defaults."""
    from ..config.files import DEFAULT_SEED, read_config

    if args.config:
        settings, recipe, seed = read_config(args.config)
        if args.parser not in (None, settings.parser):
            raise DepProbeError(f"{args.config} is for {settings.parser}, not {args.parser}")
    else:
        settings = Settings(parser=args.parser or args.default_parser)
        recipe, seed = settings.kind.recipe, DEFAULT_SEED
    if getattr(args, "recipe", None):
        settings, recipe = replace(settings, normalise=False), Recipe()
    changes = given(args, *_SETTING_FLAGS) | dict(args.set)
    if "encoder" in changes:
        settings = replace(settings, revision=None)  # It was another encoder's.
    of_recipe = {f.name: changes.pop(f.name) for f in fields(Recipe) if f.name in changes}
    return (
        Settings.from_block(settings.parser, settings.to_block() | changes),
        replace(recipe, **of_recipe),
        seed,
    )


def add_text_options(command: Command) -> None:
    add = command.add_argument
    add("--lang", metavar="CODE", help="the input's language, such as fr")
    add("--format", choices=FORMATS, help="default: told from the file")
    add("--field", metavar="NAME", help="in JSON Lines or CSV, which has the text (default: text)")
    add("--sentence-per-line", action="store_true", help="each line of text is one sentence")
    add(
        "--pretokenized",
        action="store_true",
        help="one sentence a line, with spaces between its words",
    )
    add(
        "--long-sentences",
        choices=("refuse", "split"),
        default="refuse",
        help="what to do with a line of text over --max-sentence-words (default: refuse)",
    )


def text_options(args: Arguments) -> "TextOptions":
    from ..parsing.text import TextOptions

    return TextOptions(
        format=args.format,
        **given(args, "field", "raw"),
        sentence_per_line=args.sentence_per_line,
        pretokenized=args.pretokenized,
        split_long=args.long_sentences == "split",
    )


def add_result_options(command: Command, *, required: bool = False) -> None:
    command.add_argument(
        "-o", "--output", required=required, metavar="DIR", help="write JSON and CSV here"
    )
    add_json_option(command)


def add_json_option(command: Command) -> None:
    command.add_argument("--json", action="store_true", help="print JSON instead of a table")
