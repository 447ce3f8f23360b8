"""Count the shipped pipelines' sentences that UD's official validator rejects at level 3.

Each language's test file is parsed from raw text, without UD's rules and with them. A row has
both counts, both scores, and both times in microseconds a word, less the encoder's layers.
The validator is `udvalidate`, from udtools, and is run as a program.
"""

import argparse
import logging
import re
import subprocess
import sysconfig
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from language_data import Release, sample

import spacy_depprobe
from spacy_depprobe.model import ParsingModel, predict
from spacy_depprobe.parsing.splitting import Splitter
from spacy_depprobe.pipeline.opening import find_component
from spacy_depprobe.scoring.aligned import score_sentences
from spacy_depprobe.system.device import use_device
from spacy_depprobe.system.files import read_lines
from spacy_depprobe.training.fitting import stored_vectors
from spacy_depprobe.training.segmenting import split_again
from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.chunks import chunked
from spacy_depprobe.treebank.text import sentence_at
from spacy_depprobe.treebank.writer import as_conllu
from spacy_depprobe.weights.languages import shipped_languages

MEASURES = ("rejected", "las", "upos", "time")
_TEXT_WORDS = 2000
#: A worker's last pipeline, which keeps the encoder loaded for its next.
_kept_open: list[object] = []


def count_rejected(parses: Sequence[Sentence]) -> int:
    """How many have an error at levels 1 to 3. Each needs its own ``sent_id``, and its text."""
    validator = Path(sysconfig.get_path("scripts"), "udvalidate")
    done = subprocess.run(
        [validator, "--lang", "ud", "--level", "3", "--max-err", "0", "--no-warnings", "-"],
        input="".join(map(as_conllu, parses)),
        capture_output=True,
        encoding="utf-8",
    )
    names = set(re.findall(r"(?m)^\[.*?Sent (\S+?)[] ].*?\[L\d (?!WARNING)", done.stderr))
    if done.returncode and not names:
        raise RuntimeError(f"The validator failed: {done.stderr}")
    return len(names)


def compared(
    model: ParsingModel, sentences: Sequence[Sentence], gold: Sequence[Sentence], *, fast: bool
) -> list[str]:
    """Each measure, without the rules and with them."""
    source = None if fast else stored_vectors(model, (s.words for s in sentences))
    predict([model], sentences, source)  # The caches are then as warm for one as for the other.
    sides = []
    for model.head.obeys_rules in (False, True):
        started = time.process_time()
        [parses] = predict([model], sentences, source)
        each = 1e6 * (time.process_time() - started) / sum(map(len, sentences))
        scores = score_sentences(gold, parses) if gold else {}
        shown = [f"{scores[name]:.2f}" if gold else "-" for name in ("las", "upos")]
        sides.append([str(count_rejected(parses)), *shown, f"{each:.0f}"])
    return [cell for pair in zip(*sides, strict=True) for cell in pair]


def text_sentences(file: Path, splitter: Splitter, words: int) -> list[Sentence]:
    lines = (line for _, line in read_lines(file))
    text = "\n\n".join(next(chunked(lines, words=words, size=lambda line: 1 + len(line) // 6)))
    numbered = enumerate(next(splitter([text])), start=1)
    return [sentence_at(text, tokens, name=str(number)) for number, tokens in numbered]


def rows_of(args: argparse.Namespace, code: str) -> list[list[str]]:
    logging.disable(logging.WARNING)
    use_device(args.gpu_id)
    nlp: Any = spacy_depprobe.load(code, fast=args.fast)
    model, splitter = find_component(nlp).parsing_model, nlp.tokenizer.splitter
    release, treebank = Release(tuple(args.roots)), shipped_languages()[code].treebank
    gold = release.dev(code) if args.dev else release.test(treebank)
    gold = sample(gold, args.words) if args.words else gold
    inputs = [("dev" if args.dev else "test", split_again(gold, splitter), gold)]
    if args.text and (file := args.text / f"{code}.txt.gz").exists():
        inputs.append(("text", text_sentences(file, splitter, _TEXT_WORDS), []))
    rows = []
    for name, sentences, own_gold in inputs:
        sentences = [replace(sentence, language=code) for sentence in sentences]
        cells = compared(model, sentences, own_gold, fast=args.fast)
        rows.append([code, name, str(len(sentences)), *cells])
    _kept_open[:] = [nlp]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="+", type=Path, metavar="ROOT", help="holds UD_* folders")
    parser.add_argument("--text", type=Path, help="also parse CODE.txt.gz in this folder")
    parser.add_argument("--languages", nargs="+", default=list(shipped_languages()))
    parser.add_argument("--words", type=int, help="only about so many of each treebank's")
    parser.add_argument("--dev", action="store_true", help="in place of the test files")
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("-g", "--gpu-id", type=int, default=-1)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    columns = [f"{name}_{side}" for name in MEASURES for side in ("without", "with")]
    print("code", "data", "sentences", *columns, sep="\t")
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        for row in chain.from_iterable(pool.map(partial(rows_of, args), args.languages)):
            print(*row, sep="\t", flush=True)


if __name__ == "__main__":
    main()
