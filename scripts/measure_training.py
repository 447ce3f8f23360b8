"""What a small treebank gives from raw text: a complete pipeline, a fast one, and a distilled one.

It writes docs/results/training.json. Pipelines that are already in WORK are kept, so a stopped run
resumes.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import spacy
from language_data import TREEBANKS, Release

from spacy_depprobe.config.settings import Settings
from spacy_depprobe.pipeline.distilling import distill_pipeline
from spacy_depprobe.pipeline.read_doc import exported
from spacy_depprobe.pipeline.training import train_pipeline
from spacy_depprobe.scoring.aligned import score_sentences
from spacy_depprobe.system.files import read_lines, write_json, write_text
from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.chunks import chunked
from spacy_depprobe.treebank.text import running_text

RESULT = Path(__file__).parents[1] / "docs" / "results" / "training.json"
LANGUAGES = ("he", "de")
_RAW_WORDS = 30_000
_DISTILLING = replace(Settings(parser="spelling").kind.recipe, epochs=12)


def _scores(pipeline: Path, gold: Sequence[Sentence]) -> dict[str, float]:
    docs = spacy.load(pipeline).pipe(running_text(gold).split("\n\n"))
    return score_sentences(gold, [sentence for doc in docs for sentence in exported(doc)])


def measure(code: str, args: Namespace) -> dict[str, object]:
    treebank, work = Release(tuple(args.roots)).treebank(TREEBANKS[code]), args.work / code
    folders = [treebank.files[0].parent]
    lines = (f"{line.strip()}\n\n" for _, line in read_lines(args.text / f"{code}.txt.gz"))
    raw = next(chunked(lines, words=_RAW_WORDS, size=lambda line: len(line.split())))
    write_text(text := work / "text.txt", raw)
    makers = {
        "full": lambda path: train_pipeline(folders, path, full=True),
        "fast": lambda path: train_pipeline(folders, path, fast=True),
        "distilled": lambda path: distill_pipeline(
            spacy.load(work / "full"), [text], path, recipe=_DISTILLING, treebanks=folders
        ),
    }
    for name, make in makers.items():
        if not (work / name).exists():
            make(work / name)
    return {
        "training_words": sum(map(len, treebank.training_data()[0])),
        "scores": {name: _scores(work / name, treebank.read_lines("test")) for name in makers},
    }


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="+", type=Path, metavar="ROOT", help="holds UD_* folders")
    parser.add_argument("--text", type=Path, required=True, help="holds CODE.txt.gz")
    parser.add_argument("--work", type=Path, required=True)
    args = parser.parse_args()
    write_json(RESULT, {TREEBANKS[code]: measure(code, args) for code in LANGUAGES})
