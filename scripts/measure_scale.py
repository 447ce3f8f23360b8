"""Train each probe on an encoder, on its vectors in files, and on those vectors rescaled.

Usage: measure_scale.py TREEBANK ENCODER OUTPUT.json
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy

from spacy_depprobe.cli import main
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.studies import Plan
from spacy_depprobe.studies.jobs import jobs_by_seed
from spacy_depprobe.studies.outcomes import dev_outcome
from spacy_depprobe.system.files import write_json
from spacy_depprobe.treebank import open_treebank

PROBES = ("depprobe", "arcprobe", "dirprobe")
FACTORS = (100, 0.01)


def rescale(folder: Path, factor: float) -> None:
    for path in folder.glob("*.hdf5"):
        with h5py.File(path, "r+") as file:
            for dataset in file.values():
                dataset[...] *= numpy.float32(factor)


def score_probes(treebank: str, encoder: str) -> dict[str, object]:
    plans = {name: Plan(settings=Settings(parser=name, encoder=encoder)) for name in PROBES}
    opened = open_treebank(treebank)
    return {name: dev_outcome(jobs_by_seed(plan, opened)[0]).scores for name, plan in plans.items()}


def measure(treebank: str, encoder: str, scratch: Path) -> dict[str, object]:
    if main(["embed", treebank, "--encoder", encoder, "-o", str(scratch / "plain")]):
        sys.exit(1)
    found = {
        "live": score_probes(treebank, encoder),
        "from files": score_probes(treebank, f"vectors:{scratch / 'plain'}"),
    }
    for factor in FACTORS:
        name = f"× {factor}"
        folder = shutil.copytree(scratch / "plain", scratch / name)
        rescale(folder, factor)
        found[name] = score_probes(treebank, f"vectors:{folder}")
    return {"treebank": treebank, "encoder": encoder, "dev_scores": found}


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with TemporaryDirectory() as scratch:
        write_json(sys.argv[3], measure(sys.argv[1], sys.argv[2], Path(scratch)))
