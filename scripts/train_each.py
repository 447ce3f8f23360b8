"""Run `spacy train` for each converted treebank. project.yml has no loops."""

import argparse
import gc
import sys
from pathlib import Path

from depprobe_on import arguments, make_room, treebank_root
from spacy.cli.train import train

from spacy_depprobe.cli import main
from spacy_depprobe.pipeline.opening import language_config
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import find_treebanks


def train_each(args: argparse.Namespace) -> None:
    for treebank in find_treebanks(treebank_root(args.treebanks)):
        if not treebank.is_source:
            continue
        output = args.output / treebank.name
        if args.full == "true":
            # The segmenter needs multiword tokens, which the converted corpus has lost.
            make_room(output, treebank.files)
            flags = ["--full", "--config", args.config, "-o", output, "--gpu-id", args.gpu_id]
            if status := main(["train", *map(str, [treebank.files[0].parent, *flags])]):
                sys.exit(status)
            continue
        corpus, nlp = args.corpus / treebank.name, language_config(treebank.language or "xx")
        overrides = {f"paths.{split}": str(corpus / f"{split}.spacy") for split in ("train", "dev")}
        overrides |= {f"nlp.{name}": value for name, value in nlp.items()}
        train(args.config, output, use_gpu=args.gpu_id, overrides=overrides)
        gc.collect()  # A finished pipeline holds its encoder in reference cycles.


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebanks")
    parser.add_argument("config", type=Path)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--full", type=str.lower, choices=("true", "false"), default="false")
    parser.add_argument("--gpu-id", type=int, default=-1)
    try:
        train_each(parser.parse_args(arguments()))
    except DepProbeError as error:
        sys.exit(f"error: {error}")
