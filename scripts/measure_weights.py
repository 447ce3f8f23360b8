"""Score the shipped weights, and adapting from them, for the manual.

Usage: measure_weights.py SMALL13 OUTPUT.json
"""

import sys
from pathlib import Path
from statistics import fmean, stdev

from spacy_depprobe.config.settings import Settings
from spacy_depprobe.model import ParsingModel, load_weights
from spacy_depprobe.model.evaluation import evaluate_models
from spacy_depprobe.model.finding import find_model
from spacy_depprobe.studies.jobs import store_for
from spacy_depprobe.system.files import write_json
from spacy_depprobe.training import Learner, TrainingData, fit
from spacy_depprobe.treebank import Treebank, find_treebanks
from spacy_depprobe.weights import shipped_names

ARCPROBE = Settings(parser="arcprobe")
ADAPTED_TO = ("UD_Basque-BDT", "UD_Turkish-IMST")
SIZES, SEEDS = (20, 100, 500), (41, 42, 43)


def shipped(name: str) -> ParsingModel:
    parser = name.partition("-")[0]
    return load_weights(find_model(name).file(parser), Settings(parser=parser))


def test_scores(models: list[ParsingModel], treebank: Treebank) -> list[dict[str, float]]:
    evaluations = evaluate_models(models, treebank.read("test"), store_for(ARCPROBE))
    return [{"las": evaluation.scores["las"]} for evaluation in evaluations]


def after_training(treebank: Treebank, size: int, *, adapt: bool) -> list[float]:
    data = TrainingData.from_treebanks([treebank], max_sentences=size)
    earlier = (lambda: shipped("arcprobe-multilingual")) if adapt else None
    settings = Settings(parser="arcprobe", keep_subtypes=False)
    learners = (Learner(settings, settings.kind.recipe, seed, earlier) for seed in SEEDS)
    models = [fit(learner, data, store=store_for(ARCPROBE)) for learner in learners]
    scores = [each["las"] for each in test_scores(models, treebank)]
    return [fmean(scores), stdev(scores)]


def measure(root: Path, output: Path) -> None:
    treebanks = find_treebanks(root)
    names = [name for name in shipped_names() if name.startswith(("arcprobe", "depprobe"))]
    models = [shipped(name) for name in names]
    scores = {t.name: dict(zip(names, test_scores(models, t), strict=True)) for t in treebanks}
    adapting = {
        treebank.name: {
            way: {size: after_training(treebank, size, adapt=way == "adapted") for size in SIZES}
            for way in ("fresh", "adapted")
        }
        for treebank in treebanks
        if treebank.name in ADAPTED_TO
    }
    write_json(output, {"shipped": scores, "adapting": adapting})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    measure(*map(Path, sys.argv[1:]))
