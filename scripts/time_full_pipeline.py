"""Print how long a complete pipeline takes on raw text, beside its parser alone on the gold words.

The two take turns on the same runs of sentences, on one thread, and are timed by its CPU time.
"""

import argparse
import json
import time
from statistics import median

import torch

from spacy_depprobe import load
from spacy_depprobe.pipeline.corpus import one_sentence_doc
from spacy_depprobe.pipeline.opening import find_component
from spacy_depprobe.treebank import read_sentences
from spacy_depprobe.treebank.chunks import chunked
from spacy_depprobe.treebank.text import running_text

if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model")
    arguments.add_argument("conllu")
    arguments.add_argument("--pairs", type=int, default=5)
    args = arguments.parse_args()
    torch.set_num_threads(1)
    nlp = load(args.model, precision="float32")
    parser = find_component(nlp)
    nlp("Loading is not timed.")
    seconds: dict[str, list[float]] = {"full": [], "parser": []}
    for some in list(chunked(read_sentences(args.conllu), words=1500, size=len))[: args.pairs]:
        runs = {
            "full": nlp.pipe(running_text(some).split("\n\n")),
            "parser": parser.pipe(one_sentence_doc(nlp.vocab, s.words) for s in some),
        }
        for name, docs in runs.items():
            started = time.process_time()
            list(docs)
            seconds[name].append(time.process_time() - started)
    ratio = median(full / alone for full, alone in zip(*seconds.values(), strict=True))
    print(json.dumps({"ratio": ratio, "seconds": seconds}))
