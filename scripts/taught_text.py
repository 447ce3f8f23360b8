"""Raw text, as the default pipelines annotate it for the fast ones to learn from."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from random import Random

from language_data import NEW_TO_THE_ENCODER, TREEBANKS

import spacy_depprobe
from spacy_depprobe.system.files import read_lines, write_text
from spacy_depprobe.treebank import Sentence, read_sentences
from spacy_depprobe.treebank.entities import with_any_entities

#: The most words taken. Widely used languages get more, and those with little training data and
#: many forms the most. Where the encoder knows nothing, the teacher has little to teach.
_USUAL_WORDS = 40_000
_FAR_BEHIND = "be cs da fa hr hy id is ka ko lt lv nb nl nn pl ro sk sl sr sv tr uk"
_WORDS = dict.fromkeys(("el", "hi", "ja", "kk", "mr"), 70_000)
_WORDS |= dict.fromkeys(_FAR_BEHIND.split(), 110_000)
_WORDS |= dict.fromkeys(("ar", "en", "es", "fr", "he", "pt", "ru", "vi"), 150_000)
_WORDS |= {"de": 200_000, "fi": 400_000, "it": 200_000, "zh": 180_000}
_WORDS |= dict.fromkeys((*NEW_TO_THE_ENCODER, "pcm"), 0)
#: Short lines are the commonest, and teach the least. All but this share of them come last.
_SHORT_BYTES, _SHORT_SHARE = 60, 0.4
_UNSPACED = ("ja", "lzh", "th", "yue", "zh")
#: Earlier pipelines keep the encoder loaded for the next.
_load = cache(spacy_depprobe.load)


def _file(work: Path, code: str) -> Path:
    return work / "taught" / f"{code}.conllu"


def _annotated(file: Path, code: str) -> Iterator[str]:
    rng, left = Random(0), _WORDS.get(code, _USUAL_WORDS)
    lines = [line.strip() for _, line in read_lines(file)]
    lines.sort(key=lambda x: len(x.encode()) <= _SHORT_BYTES and rng.random() >= _SHORT_SHARE)
    gap = "" if code in _UNSPACED else " "
    for doc in _load(code).pipe((line + gap for line in lines), batch_size=200):
        # The lines are to run on, or the student would learn nothing of sentences' ends.
        yield spacy_depprobe.to_conllu(doc).removeprefix("# newpar\n")
        if (left := left - len(doc)) <= 0:
            return


def _teach(text: Path, work: Path, code: str) -> str:
    logging.disable(logging.WARNING)
    write_text(_file(work, code), _annotated(text / f"{code}.txt.gz", code))
    return code


def teach(text: Path, work: Path, jobs: int) -> None:
    """``text`` holds CODE.txt.gz, with a sentence on each line, in random order."""
    wanted = [code for code in TREEBANKS if _WORDS.get(code, _USUAL_WORDS)]
    left = [x for x in wanted if (text / f"{x}.txt.gz").exists() and not _file(work, x).exists()]
    left.sort(key=lambda code: -_WORDS.get(code, _USUAL_WORDS))
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        for code in pool.map(partial(_teach, text, work), left):
            logging.info("The teacher has annotated %r.", code)


def taught(work: Path, codes: Sequence[str]) -> Iterator[tuple[str, list[Sentence]]]:
    for code in (code for code in codes if _file(work, code).exists()):
        sentences = with_any_entities(list(read_sentences(_file(work, code))))
        yield code, [replace(s, language=code, origin=None) for s in sentences]
