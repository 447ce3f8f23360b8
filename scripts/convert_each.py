"""Convert the project's treebanks. Usage: convert_each.py TREEBANKS FOLDER"""

import sys
from pathlib import Path

from depprobe_on import arguments, make_room, treebank_root

from spacy_depprobe.cli import main
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank.folders import SPLITS, find_treebanks

if __name__ == "__main__":
    given, corpus = arguments()
    root = treebank_root(given)
    try:
        for treebank in find_treebanks(root):
            for split in SPLITS:
                make_room(Path(corpus, treebank.name, f"{split}.spacy"), treebank.files)
    except DepProbeError as error:
        sys.exit(f"error: {error}")
    sys.exit(main(["convert", str(root), corpus]))
