"""Train the shipped weights again.

Usage: build_weights.py ROOT

ROOT holds the UD 2.8 treebanks named below, at any depth. No test file is read.
"""

import sys
from dataclasses import replace
from pathlib import Path

from spacy_depprobe import weights
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.model import save_weights
from spacy_depprobe.training import Learner, TrainingData, fit
from spacy_depprobe.treebank import Treebank, open_treebank

LICENCE = "CC BY-SA 4.0"
ENGLISH = "UD_English-EWT"
WHOLE = (ENGLISH, "UD_Korean-GSD")
DEV_FILE_ONLY = (
    "UD_Chinese-GSD",
    "UD_Finnish-TDT",
    "UD_French-GSD",
    "UD_Japanese-GSD",
    "UD_Russian-GSD",
    "UD_Swedish-Talbanken",
)


def find(root: Path, name: str) -> Treebank:
    treebank = open_treebank(next(root.rglob(name), root / name))
    return treebank if name in WHOLE else replace(treebank, train=())


def build(root: Path) -> None:
    for language, names in {"en": (ENGLISH,), "multilingual": WHOLE + DEV_FILE_ONLY}.items():
        data = TrainingData.from_treebanks([find(root, name) for name in names])
        for parser in ("arcprobe", "depprobe"):
            settings = Settings(parser=parser)
            model = fit(Learner(settings, settings.kind.recipe), data)
            model.about |= {"source": "Universal Dependencies 2.8", "licence": LICENCE}
            path = Path(weights.__file__).with_name(f"{parser}-{language}{weights.SUFFIX}")
            save_weights(model, path)
            print(f"{path.name}: {model.about['dev_scores']['las']:.1f} dev LAS", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build(Path(sys.argv[1]))
