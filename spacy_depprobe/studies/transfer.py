"""Train on every treebank and test on every treebank."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy

from ..analysis.intervals import Resampled, ends, interval
from ..analysis.results import check_output, save_result
from ..analysis.schema import Matrix, Result, Row, Sample, Scores, TransferResult
from ..config.settings import Settings
from ..model.evaluation import Evaluation
from ..model.storage import stored_parser
from ..system.errors import DepProbeError, logger
from ..system.files import write_text
from ..treebank import Treebank, find_treebanks
from ..treebank.writer import as_conllu
from ..weights import find_weights
from .describing import describe, read_models, training_of
from .jobs import Job, content_of, dev_scores, jobs_by_seed, remembered
from .leave_one_out import leave_each_out
from .outcomes import resample_outcomes, score_jobs
from .plan import Plan, mean_of_groups, summarise
from .similarity import mean_angles, typological_similarity


def _test_target(
    grid: Sequence[Sequence[Job]], target: Treebank, predictions: Path | None
) -> list[tuple[list[Scores], Sample, Resampled]]:
    """For each source: its scores by seed, one parse, and its main score resampled."""

    def save(job: Job, evaluation: Evaluation) -> None:
        path = Path(
            predictions or "", job.treebanks[0].name, f"{target.name}.seed{job.seed}.conllu"
        )
        lines = enumerate(target.read_lines("test"))
        write_text(path, (as_conllu(s, evaluation.parses[number]) for number, s in lines))

    jobs, name = [job for by_seed in grid for job in by_seed], content_of(target.test)
    flat = iter(score_jobs(jobs, name, lambda: target.read("test"), save if predictions else None))
    outcomes = [[next(flat) for _ in by_seed] for by_seed in grid]
    resampled = resample_outcomes(outcomes, jobs[0].plan.settings.kind.main_metric)
    return [
        ([outcome.scores for outcome in by_seed], by_seed[0].sample, samples)
        for by_seed, samples in zip(outcomes, resampled, strict=True)
    ]


def _angles(jobs: Sequence[Job]) -> dict[str, Matrix]:
    def compute() -> dict[str, Matrix]:
        parsers: dict[str, list[Any]] = {}
        for job in jobs:
            parser = job.model().parser
            if not parser.subspaces:
                return {}
            parsers.setdefault(job.treebanks[0].name, []).append(parser)
        return mean_angles(parsers)

    return dict(remembered(["angles", [(j.treebanks[0].name, j.key()) for j in jobs]], compute))


def _saved_jobs(plan: Plan, sources: Sequence[Treebank], models: Path) -> list[Job]:
    paths = [
        find_weights(str(models / s.name), parser=plan.settings.parser, language="xx")
        for s in sources
    ]
    if plan.seeds[1:] or plan.max_sentences or plan.training_recipe != plan.settings.kind.recipe:
        logger.warning("The saved models are tested as they are: training options do not apply.")
    plan = plan.with_parser(stored_parser(paths[0]))
    plan = replace(plan, seeds=plan.seeds[:1], max_sentences=None)
    return [Job(plan, (s,), plan.seeds[0], path) for s, path in zip(sources, paths, strict=True)]


def _split_roles(
    treebanks: Sequence[Treebank], only: Sequence[str]
) -> tuple[list[Treebank], list[Treebank]]:
    if unknown := sorted(set(only) - {treebank.name for treebank in treebanks}):
        raise DepProbeError(f"No treebank folder is named {unknown[0]}")
    for treebank in treebanks:
        if not treebank.is_source:
            logger.warning("%s has only a test file: it is a target, not a source.", treebank.name)
        if not treebank.test:
            logger.warning("%s has no test file: it is a source, not a target.", treebank.name)
    sources = [t for t in treebanks if t.is_source and (not only or t.name in only)]
    targets = [treebank for treebank in treebanks if treebank.test]
    if not sources or not targets:
        raise DepProbeError("Transfer needs a treebank with training data and one with a test file")
    return sources, targets


def _rows(result: Result) -> Iterator[Row]:
    extras = {f"angle_{kind}": matrix for kind, matrix in result["angles"].items()}
    extras |= {name: result[name] for name in ("lang2vec", "agreement") if result.get(name)}
    spreads = {f"{name}_spread": matrix for name, matrix in result["spread"].items()}
    ends = {f"{result['metric']}_{end}": result[end] for end in ("low", "high")}
    matrices = {name: result[name] for name in result["spread"]} | spreads | extras | ends
    for source in result["sources"]:
        for target in result["targets"]:
            cells = {
                name: matrix.get(source, {}).get(target, "") for name, matrix in matrices.items()
            }
            yield {"source": source, "target": target, **cells}


def _test_all(
    plan: Plan, grid: Sequence[Sequence[Job]], targets: Sequence[Treebank], predictions: Path | None
) -> Row:
    """The matrices of scores, their means, and a sample of the best source's parses."""
    tested = plan.run("Testing", _test_target, [(grid, t, predictions) for t in targets])
    names, metric = [jobs[0].treebanks[0].name for jobs in grid], plan.settings.kind.main_metric
    found: Row = {"spread": {}, "samples": {}}
    scores, resampled = defaultdict(list), defaultdict(list)
    for target, outcomes in zip((target.name for target in targets), tested, strict=True):
        for source, (by_seed, _, samples) in zip(names, outcomes, strict=True):
            group = "in_language_mean" if source == target else "zero_shot_mean"
            scores[group].append(by_seed)
            resampled[group].append(samples)
            (mean, spread), (low, high) = summarise(by_seed), interval(samples)
            for part, cells in (
                (found, mean | {"low": low, "high": high}),
                (found["spread"], spread),
            ):
                for name, value in cells.items():
                    part.setdefault(name, {}).setdefault(source, {})[target] = value
        best = numpy.argmax([found[metric][source][target] for source in names])
        found["samples"][target] = {**outcomes[best][1], "source": names[best]}
    for group, each in scores.items():
        found[group] = mean_of_groups(each) | ends(metric, numpy.mean(resampled[group], axis=0))
    return found


def transfer(
    root: str | Path,
    output: str | Path | None = None,
    plan: Plan | None = None,
    *,
    sources: Sequence[str] = (),
    models: str | Path | None = None,
    save_predictions: bool = False,
    leave_one_out: bool = False,
) -> TransferResult:
    """Scores by ``[metric][source][target]``, as means over seeds.

    ``sources`` limits training to some folders. ``models`` is a folder with a trained pipeline
    for each source, used instead of training. ``leave_one_out`` adds, for each target, one
    ArcProbe trained on all other sources and each source's agreement with it.
    """
    plan = plan or Plan()
    check_output(output, "transfer")
    treebanks = find_treebanks(root, max_words=plan.settings.max_sentence_words)
    trainable, targets = _split_roles(treebanks, sources)
    if save_predictions and output is None:
        raise DepProbeError("Saving predictions needs an output folder")
    for target in targets:
        target.read("test")  # A fault in these should not wait until training is over.
    scratch = TemporaryDirectory(prefix=".", dir=output)
    predictions = Path(scratch.name, "predictions") if save_predictions else None
    if models is None:
        grid = [jobs_by_seed(plan, source) for source in trainable]
        trained = zip(trainable, plan.run_groups("Training", dev_scores, grid), strict=True)
        dev = {"dev": {source.name: mean_of_groups([by_seed]) for source, by_seed in trained}}
    else:
        grid, dev = [[job] for job in _saved_jobs(plan, trainable, Path(models))], {}
    jobs = [job for by_seed in grid for job in by_seed]
    made = read_models(jobs)
    read = (file for target in targets for file in (target.files if leave_one_out else target.test))
    found: Row = {**describe("transfer", jobs, read, made), **dev}
    if models is not None:
        found["models"] = {
            source.name: {**training_of(jobs, [model]), "treebanks": model["treebanks"]}
            for source, model in zip(trainable, made, strict=True)
        }
        grid = [
            [job if model["seed"] is None else replace(job, seed=model["seed"])]
            for job, model in zip(jobs, made, strict=True)
        ]
        # Any joint model must read the encoder that the saved ones do, and read it as they do.
        block = {name: made[0]["settings"][name] for name in jobs[0].plan.settings.to_block()}
        settings = Settings.from_block(found["parser"], block)
        plan = replace(jobs[0].plan, settings=settings, max_sentences=plan.max_sentences)
    found |= {"sources": [s.name for s in trainable], "targets": [t.name for t in targets]}
    found |= _test_all(plan, grid, targets, predictions)
    found["angles"] = plan.run("Comparing", _angles, [(jobs,)])[0]
    found["lang2vec"] = typological_similarity({t.name: t.language for t in treebanks})
    if leave_one_out:
        found |= leave_each_out(plan, grid, targets)
    save_result(output, found, _rows(found), predictions)
    scratch.cleanup()
    return cast(TransferResult, found)
