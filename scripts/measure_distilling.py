"""What distilling gains: a fast pipeline from a small treebank, with and without raw text.

TEACHER is a pipeline trained on the same treebank. Of the treebank TEXT, only the raw text is used.
Pipelines that are already in WORK are kept, so a stopped run resumes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import spacy

from spacy_depprobe.config.settings import Settings
from spacy_depprobe.pipeline.distilling import distill_pipeline
from spacy_depprobe.pipeline.read_doc import exported
from spacy_depprobe.pipeline.training import train_pipeline
from spacy_depprobe.scoring.aligned import score_sentences
from spacy_depprobe.system.files import write_json, write_text
from spacy_depprobe.treebank import open_treebank, read_conllu
from spacy_depprobe.treebank.text import running_text


def measure(
    folder: Path, teacher: Path, source: Path, work: Path, epochs: int
) -> dict[str, object]:
    treebank, raw = (
        open_treebank(folder),
        [s for f in open_treebank(source).files for s in read_conllu(f)],
    )
    write_text(text := work / "text.txt", [running_text(raw)])
    recipe = replace(Settings(parser="spelling").kind.recipe, epochs=epochs)
    makers = {
        "fast": lambda path: train_pipeline([folder], path, fast=True),
        "distilled": lambda path: distill_pipeline(
            spacy.load(teacher), [text], path, recipe=recipe, treebanks=[folder]
        ),
    }
    gold, scores = treebank.read_lines("test"), {}
    for name, make in makers.items():
        if not (work / name).exists():
            make(work / name)
    for name, path in {"teacher": teacher, **{name: work / name for name in makers}}.items():
        docs = spacy.load(path).pipe(running_text(gold).split("\n\n"))
        scores[name] = score_sentences(gold, [s for doc in docs for s in exported(doc)])
    return {
        "treebank": treebank.name,
        "training_words": sum(map(len, treebank.training_data()[0])),
        "text": source.name,
        "text_words": sum(map(len, raw)),
        "epochs": epochs,
        "scores": scores,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("treebank", "teacher", "text", "work", "result"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--epochs", type=int, default=12, help="of distilling (default: 12)")
    args = parser.parse_args()
    write_json(args.result, measure(args.treebank, args.teacher, args.text, args.work, args.epochs))
