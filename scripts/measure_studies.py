"""Run the studies that the manual reports, and save their results in docs/results.

Usage: measure_studies.py DATA [NAME ...]

DATA holds small13 and the whole treebanks named below. The studies write to DATA/results, where
later ones read what earlier ones found. A NAME runs the one in that folder, or all below it.
One that was stopped resumes.
"""

import sys
from contextlib import chdir
from pathlib import Path

from spacy_depprobe.cli import main
from spacy_depprobe.system.files import read_json, write_json

RESULTS = Path(__file__).resolve().parents[1] / "docs" / "results"
SEEDS = "--seeds 41 42 43"
MBERT = "google-bert/bert-base-multilingual-cased"
LABELLED = ("depprobe", "polar", "arcprobe")
EWT, SMALL_EWT = "UD_English-EWT", "small13/UD_English-EWT"
PARSES = (f"results/english/{x}/predictions/{EWT}/{EWT}.seed41.conllu" for x in LABELLED)
PREDICTORS = " ".join(f"results/small13/{parser}" for parser in (*LABELLED, "dirprobe"))
#: The tables show no p-values, which are all that permutations are for.
FEW = "--permutations 99"
CORRELATE = f"correlate results/small13/biaffine {PREDICTORS} results/small13/joint {FEW}"
ERASE = f"erase {EWT} --max-sentences 2000"
ENCODERS = f"{MBERT} FacebookAI/xlm-roberta-base distilbert/distilbert-base-multilingual-cased"
#: Each folder of results, and the command that fills it.
STUDIES = {
    **{f"english/{x}": f"transfer {EWT} --parser {x} --save-predictions" for x in LABELLED},
    "english/depprobe-paper": f"transfer {EWT} --recipe paper",
    **{f"english/{x}": f"transfer {EWT} --parser {x}" for x in ("dirprobe", "structural")},
    **{
        f"english/{x}-random": f"transfer {EWT} --parser {x} --encoder random:{MBERT}"
        for x in LABELLED
    },
    "english/adjacent": f"transfer {EWT} --parser adjacent",
    "english/errors": f"analyze {EWT}/en_ewt-ud-test.conllu {' '.join(PARSES)}",
    "english/stats": f"stats {EWT}",
    **{f"small13/{x}": f"transfer small13 --parser {x} {SEEDS}" for x in LABELLED},
    "small13/depprobe-paper": "transfer small13 --recipe paper",
    "small13/polar-random": f"transfer small13 --parser polar --encoder random:{MBERT}",
    **{
        f"small13/{x}": f"transfer small13 --parser {x}"
        for x in ("dirprobe", "adjacent", "biaffine")
    },
    "small13/joint": "transfer small13 --parser arcprobe --leave-one-out",
    "small13/foretelling-las": CORRELATE,
    "small13/foretelling-uas": f"{CORRELATE} --metric uas",
    "small13/unannotated": f"correlate results/small13/arcprobe results/small13/joint {FEW}",
    **{f"turkish/{x}": f"transfer UD_Turkish-IMST --parser {x}" for x in ("graph", "transition")},
    "layers/mbert": f"layers {SMALL_EWT} --controls",
    "layers/t5-small": f"layers {SMALL_EWT} --controls --encoder google-t5/t5-small",
    **{
        f"layers/distilgpt2-{pooling}": f"layers {SMALL_EWT} --controls "
        f"--encoder distilbert/distilgpt2 --pooling {pooling}"
        for pooling in ("mean", "last")
    },
    "encoders": f"encoders small13/UD_Turkish-IMST {ENCODERS} --parser arcprobe",
    "erase/mbert": ERASE,
    "erase/distilgpt2": f"{ERASE} --encoder distilbert/distilgpt2 --pooling last",
    "schemes": "schemes UD_French-GSD SUD_French-GSD",
}


def run(folder: str) -> None:
    """Sample trees are left out: they quote the treebanks, which have licences of their own."""
    command = [*STUDIES[folder].split(), "-o", f"results/{folder}"]
    if main(command):
        sys.exit(1)
    file = Path(folder, f"{command[0]}.json")
    result = read_json(Path("results") / file)
    write_json(RESULTS / file, {key: value for key, value in result.items() if key != "samples"})


if __name__ == "__main__":
    chosen = [f for name in sys.argv[2:] or ["."] for f in STUDIES if Path(f).is_relative_to(name)]
    if len(sys.argv) < 2 or not chosen:
        sys.exit(__doc__)
    with chdir(sys.argv[1]):
        for each in chosen:
            run(each)
