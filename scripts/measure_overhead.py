"""ArcProbe's time outside the encoder, beside an earlier version's, in runs taken in turn.

EARLIER is a folder that `pip install --no-deps --target EARLIER` put that version in.
Each version is timed by its own `depprobe benchmark` code, on gold words through `nlp.pipe`.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median


def microseconds_a_word(version: Path, path: Path, words: int) -> tuple[int, dict[str, float]]:
    """The words that one run parsed, and its time in each stage."""
    options = ["--parser=arcprobe", "--repeats=1", "--stock-repeats=0", "--json"]
    command = [sys.executable, "-P", "-m", "spacy_depprobe", "benchmark", str(path), *options]
    command += [f"--words={words}"] if words else []
    environment = {**os.environ, "PYTHONPATH": str(version)}
    result = json.loads(subprocess.check_output(command, env=environment))
    total = 1e6 / result["component"]["words_per_second"]
    return result["words"], {stage: total * x for stage, x in result["time_shares"].items()}


def measure(path: Path, earlier: Path, words: int, repeats: int) -> dict[str, object]:
    folders = {"earlier": earlier.resolve(), "now": Path(__file__).resolve().parents[1]}
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in folders}
    for name in [*folders] * repeats:
        total, stages = microseconds_a_word(folders[name], path, words)
        runs[name].append(stages)
    before, after = ([sum(run.values()) - run["encoder"] for run in each] for each in runs.values())
    ratio = median(a / b for a, b in zip(after, before, strict=True))
    return {"words": total, "microseconds_a_word": runs, "ratio": ratio}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("earlier", type=Path, metavar="EARLIER")
    parser.add_argument("--words", type=int, default=0, help="about so many (default: all)")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if not (args.earlier / "spacy_depprobe").is_dir():
        parser.error(f"{args.earlier} holds no spacy_depprobe")
    print(json.dumps(measure(args.file, args.earlier, args.words, args.repeats), indent=2))
