"""Run the studies that the manual reports, and save their results in docs/results.

Usage: measure_studies.py DATA [NAME ...]

DATA holds small13 and the whole treebanks named below. A NAME runs the studies whose folders start
with it. One that was stopped resumes.
"""

import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy_depprobe.cli import main
from spacy_depprobe.system.files import read_json, write_json

RESULTS = Path(__file__).resolve().parents[1] / "docs" / "results"
SEEDS = "--seeds 41 42 43"
ITALIAN = "layers small13/UD_English-EWT small13/UD_Italian-ISDT"
GERMAN = "layers small13/UD_English-EWT UD_German-GSD --pooling last --precision bfloat16"
#: Layer 0 and the middle third.
DECODERS = {
    "distilbert/distilgpt2": "0 2-4",
    "openai-community/gpt2": "0 4-8",
    "HuggingFaceTB/SmolLM2-135M": "0 10-20",
}
PREDICTORS = "results/small13/depprobe results/small13/dirprobe results/small13/arcprobe"
#: The tables show no p-values, which are all that permutations are for.
FEW = "--permutations 99"
#: Each folder of results, and the command that fills it.
STUDIES = {
    "small13/depprobe": f"transfer small13 {SEEDS}",
    "small13/dirprobe": "transfer small13 --parser dirprobe",
    **{
        f"small13/{full}{suffix}": f"correlate results/small13/{full} {PREDICTORS} {option}"
        for full in ("biaffine", "biaffine_finetuned")
        for suffix, option in (("", FEW), ("-uas", f"{FEW} --metric uas"))
    },
    "english": "transfer UD_English-EWT --precision bfloat16",
    "models/t5-small": f"{ITALIAN} --encoder google-t5/t5-small --controls",
    "models/distilgpt2": f"{ITALIAN} --encoder distilbert/distilgpt2 "
    "--encoder random:distilbert/distilgpt2",
    **{
        f"models/last/{Path(name).name}": f"{GERMAN} --encoder {name} --encoder random:{name} "
        f"--layers {layers}"
        for name, layers in DECODERS.items()
    },
}


def keep_scores_only(path: Path) -> None:
    """Sample trees quote the treebanks, which have licences of their own."""
    for other in (path.with_suffix(".csv"), path.with_name(".results.lock")):
        other.unlink(missing_ok=True)
    write_json(path, {key: value for key, value in read_json(path).items() if key != "samples"})


def run(data: Path, folders: list[str]) -> None:
    """Among links to the data, so that a result holds the same paths wherever it is made."""
    with TemporaryDirectory() as scratch, chdir(scratch):
        for path in (*data.iterdir(), RESULTS):
            Path(path.name).symlink_to(path)
        for folder in folders:
            command = [*STUDIES[folder].split(), "-o", f"results/{folder}"]
            saved = RESULTS / folder / f"{command[0]}.json"
            saved.unlink(missing_ok=True)  # Or it would be kept beside the new one.
            if main(command):
                sys.exit(1)
            keep_scores_only(saved)


if __name__ == "__main__":
    chosen = [f for name in sys.argv[2:] or [""] for f in STUDIES if f.startswith(name)]
    if len(sys.argv) < 2 or not chosen:
        sys.exit(__doc__)
    run(Path(sys.argv[1]).resolve(), chosen)
