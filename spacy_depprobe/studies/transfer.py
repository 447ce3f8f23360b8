"""Train on every treebank and test on every treebank."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from ..analysis.measurements import Measurement, Outcome, average, measure
from ..analysis.results import PREDICTIONS, check_output, save_result
from ..analysis.schema import SCORE_NAMES, Matrix, Sample, Scores, TransferParts, TransferResult
from ..config.settings import Settings
from ..model.finding import find_model
from ..system.errors import DepProbeError, logger
from ..system.files import write_text
from ..treebank import Treebank
from ..treebank.sentence import Sentence
from ..treebank.writer import as_conllu
from .describing import describe, facts_of, training_of
from .jobs import Job, checksums, jobs_by_seed, joint_job
from .outcomes import agreement_with, dev_outcome, score_jobs
from .plan import Plan, flat, grouped_like
from .similarity import angles_between, typological_similarity

#: A source and a target.
_Cell = tuple[str, str]
#: For each source, a job for each seed.
_Systems = Mapping[str, Sequence[Job]]


def _sources_and_targets(
    treebanks: Sequence[Treebank], only: Sequence[str]
) -> tuple[list[Treebank], list[Treebank]]:
    for treebank in treebanks:
        if not treebank.is_source:
            logger.warning("%s has only a test file: it is a target, not a source.", treebank.name)
        if not treebank.test:
            logger.warning("%s has no test file: it is a source, not a target.", treebank.name)
    sources = [t for t in treebanks if t.is_source and (not only or t.name in only)]
    targets = [treebank for treebank in treebanks if treebank.test]
    if not sources or not targets:
        raise DepProbeError("Transfer needs a treebank with training data and one with a test file")
    for target in targets:
        target.read("test")  # A fault in these should not wait until training is over.
    return sources, targets


def _saved_models(plan: Plan, sources: Sequence[Treebank], folder: Path) -> tuple[Plan, _Systems]:
    """Jobs for pipelines trained elsewhere, and a plan that reads the encoder as they do."""
    found = [find_model(folder / source.name) for source in sources]
    if plan.seeds[1:] or plan.max_sentences or plan.training_recipe != plan.settings.kind.recipe:
        logger.warning("The saved models are tested as they are: training options do not apply.")
    own = replace(plan.with_parser(found[0].parser), seeds=plan.seeds[:1], max_sentences=None)
    paths = (each.file(own.settings.parser) for each in found)
    jobs = [Job(own, (s,), own.seeds[0], path) for s, path in zip(sources, paths, strict=True)]
    models = facts_of(jobs)
    systems = {
        source.name: [job if model["seed"] is None else replace(job, seed=model["seed"])]
        for source, job, model in zip(sources, jobs, models, strict=True)
    }
    block = {name: models[0]["settings"][name] for name in own.settings.to_block()}
    settings = Settings.from_block(own.settings.parser, block)
    return replace(own, settings=settings, max_sentences=plan.max_sentences), systems


def _test(
    systems: _Systems, target: Treebank, predictions: Path | None
) -> tuple[dict[_Cell, Measurement], Sample]:
    """Each source on one target, and a sample of the best one's parses."""

    def save(job: Job, parses: dict[int, Sentence]) -> None:
        name = f"{job.treebanks[0].name}/{target.name}.seed{job.seed}.conllu"
        lines = enumerate(target.read_lines("test"))
        write_text(Path(predictions or "", name), (as_conllu(s, parses[n]) for n, s in lines))

    jobs, name = flat(systems.values()), checksums(target.test)
    scored = score_jobs(jobs, name, lambda: target.read("test"), save if predictions else None)
    outcomes, metric = grouped_like(systems.values(), scored), jobs[0].plan.metric
    measured = measure(outcomes, [metric])
    best = max(range(len(systems)), key=lambda index: measured[index].means[metric])
    cells = {(source, target.name): each for source, each in zip(systems, measured, strict=True)}
    return cells, {**outcomes[best][0].sample, "source": list(systems)[best]}


def _matrices(cells: Mapping[_Cell, Scores]) -> dict[str, Matrix]:
    """A matrix for each name that any cell has."""
    matrices: dict[str, Matrix] = {}
    for (source, target), scores in cells.items():
        for name, value in scores.items():
            matrices.setdefault(name, {}).setdefault(source, {})[target] = value
    return matrices


def _scores(cells: Mapping[_Cell, Measurement], metric: str) -> TransferParts:
    matrices = _matrices({cell: measured.as_row() for cell, measured in cells.items()})
    found: TransferParts = {}
    for name in SCORE_NAMES:
        if name in matrices:
            found[name] = matrices[name]
    found["low"], found["high"] = (matrices.get(f"{metric}_{end}", {}) for end in ("low", "high"))
    if spreads := _matrices({cell: measured.spreads for cell, measured in cells.items()}):
        found["spread"] = spreads
    if diagonal := [each for (source, target), each in cells.items() if source == target]:
        found["in_language_mean"] = average(diagonal).as_mean()
    if others := [each for (source, target), each in cells.items() if source != target]:
        found["zero_shot_mean"] = average(others).as_mean()
    return found


def _leave_out(call: tuple[Job, Sequence[Job], Treebank]) -> list[Outcome]:
    """The joint model on the target, and then each job's agreement with it."""
    joint, jobs, target = call
    text = [s.words for s in target.read("train") + target.read("dev") or target.read("test")]
    on_test = score_jobs([joint], checksums(target.test), lambda: target.read("test"))
    return on_test + agreement_with(joint, jobs, text)


def _leave_each_out(plan: Plan, systems: _Systems, targets: Sequence[Treebank]) -> TransferParts:
    """Each target as if it had no treebank: the joint model of the others, and their ranking."""
    calls = []
    for target in targets:
        others = [jobs for source, jobs in systems.items() if source != target.name]
        if not others:
            raise DepProbeError(f"Leaving {target.name} out leaves no source")
        sources = [jobs[0].treebanks[0] for jobs in others]
        of_seeds = zip(plan.seeds, zip(*others, strict=True), strict=True)
        calls.append([(joint_job(plan, sources, seed), jobs, target) for seed, jobs in of_seeds])
    joint, agreement = {}, {}
    outcomes = plan.run_groups("Leaving out", _leave_out, calls)
    for target, by_seed in zip(targets, outcomes, strict=True):
        on_test, *agreeing = zip(*by_seed, strict=True)
        (joint[target.name],) = measure([on_test], [plan.metric])
        names = (source for source in systems if source != target.name)
        for source, measured in zip(names, measure(agreeing, []), strict=True):
            agreement[source, target.name] = measured.means
    return {
        "joint": {target: measured.as_mean() for target, measured in joint.items()},
        "joint_mean": average(list(joint.values())).as_mean(),
        "joint_model": training_of([job for job, _, _ in calls[0]]),
        "agreement": _matrices(agreement)[plan.metric],
    }


def _table(result: TransferResult) -> Iterator[dict[str, str | float | None]]:
    columns: dict[str, Matrix] = {name: result[name] for name in SCORE_NAMES if name in result}
    columns |= {f"{name}_spread": matrix for name, matrix in result.get("spread", {}).items()}
    columns |= {f"angle_{kind}": matrix for kind, matrix in result["angles"].items()}
    columns |= {"lang2vec": result["lang2vec"], "agreement": result.get("agreement", {})}
    columns |= {f"{result['metric']}_{end}": result[end] for end in ("low", "high")}
    for source, target in product(result["sources"], result["targets"]):
        cells = {name: m.get(source, {}).get(target) for name, m in columns.items() if m}
        yield {"source": source, "target": target, **cells}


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
    if save_predictions and output is None:
        raise DepProbeError("Saving predictions needs an output folder")
    check_output(output, "transfer")
    treebanks = plan.find_treebanks(root, including=sources)
    trainable, targets = _sources_and_targets(treebanks, sources)
    if models is not None:
        plan, systems = _saved_models(plan, trainable, Path(models))
    else:
        systems = {source.name: jobs_by_seed(plan, source) for source in trainable}
        dev = plan.run_groups("Training", dev_outcome, list(systems.values()))
    files = flat(target.files if leave_one_out else target.test for target in targets)

    with TemporaryDirectory(prefix=".", dir=output) as scratch:
        predictions = Path(scratch, PREDICTIONS) if save_predictions else None
        tested = plan.run("Testing", _test, [(systems, each, predictions) for each in targets])
        cells = {cell: measured for column, _ in tested for cell, measured in column.items()}
        result: TransferResult = {
            "study": "transfer",
            **describe(flat(systems.values()), files),
            "sources": list(systems),
            "targets": [target.name for target in targets],
            **_scores(cells, plan.metric),
            "samples": {t.name: sample for t, (_, sample) in zip(targets, tested, strict=True)},
            "angles": plan.run("Comparing", angles_between, [(systems,)])[0],
            "lang2vec": typological_similarity({t.name: t.language for t in treebanks}),
            **(_leave_each_out(plan, systems, targets) if leave_one_out else TransferParts()),
        }
        if models is not None:
            result["models"] = {
                source: {**training_of(jobs), "treebanks": facts_of(jobs)[0]["treebanks"]}
                for source, jobs in systems.items()
            }
        else:
            on_dev = (measure([by_seed], [])[0].as_mean() for by_seed in dev)
            result["dev"] = dict(zip(systems, on_dev, strict=True))
        save_result(output, result, _table(result), predictions)
    return result
