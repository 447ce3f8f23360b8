"""Convert the project's treebanks. Usage: convert_each.py TREEBANKS FOLDER"""

import sys
from pathlib import Path

from depprobe_on import arguments, make_room, treebank_root

from spacy_depprobe.pipeline.conversion import convert_treebanks
from spacy_depprobe.system.errors import DepProbeError, FileFault
from spacy_depprobe.treebank.folders import SPLITS, find_treebanks


def convert_each(root: Path, corpus: str) -> list[Path]:
    try:
        return convert_treebanks(root, corpus)
    except FileFault:
        for treebank in find_treebanks(root):
            for split in SPLITS:
                make_room(Path(corpus, treebank.name, f"{split}.spacy"), treebank.files)
        return convert_treebanks(root, corpus)


if __name__ == "__main__":
    treebanks, folder = arguments()
    try:
        print(f"Wrote {len(convert_each(treebank_root(treebanks), folder))} files to {folder}.")
    except DepProbeError as error:
        sys.exit(f"error: {error}")
