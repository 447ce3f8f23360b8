"""Run a depprobe command on the project's treebanks. project.yml cannot choose a folder itself.

Usage: depprobe_on.py TREEBANKS COMMAND [ARGUMENT ...]

Among the arguments, ROOT stands for the folder of treebanks, ROOT/NAME for one of them, and
ROOT/first for the first by name.
"""

import re
import shutil
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from spacy_depprobe.cli import main
from spacy_depprobe.system.errors import DepProbeError, FileFault
from spacy_depprobe.system.outputs import Output
from spacy_depprobe.treebank import find_treebanks


def arguments() -> list[str]:
    """On Windows, weasel passes on the quotes that project.yml puts around a path."""
    return [re.sub(r'^"(.*)"$', r"\1", argument) for argument in sys.argv[1:]]


def treebank_root(given: str) -> Path:
    if given != "assets":
        return Path(given).expanduser()
    fetched = Path("assets/ud")
    if not any(fetched.glob("*/")):
        print("Using the model-labelled sample: its scores are a demonstration.", file=sys.stderr)
        return Path("assets/sample")
    return fetched


def make_room(path: Path, inputs: Sequence[Path]) -> None:
    """The project names its own outputs. What may not be replaced at one moves to ``earlier``."""
    try:
        Output(path, inputs, is_folder=path.is_dir()).check()
    except FileFault:
        name = path.relative_to(path.anchor)
        place = next(p for n in count(1) if not (p := Path("earlier", str(n), name)).exists())
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, place)
        print(f"Moved {path} to {place}, to make it afresh.", file=sys.stderr)


def _resolve(argument: str, root: Path) -> str:
    if argument == "ROOT/first":
        return str(find_treebanks(root)[0].files[0].parent)
    if argument == "ROOT" or argument.startswith("ROOT/"):
        return str(root / argument.partition("/")[2])
    return argument


if __name__ == "__main__":
    try:
        treebanks, *command = arguments()
        root = treebank_root(treebanks)
        sys.exit(main([_resolve(argument, root) for argument in command]))
    except DepProbeError as error:
        sys.exit(f"error: {error}")
