"""Scores at every layer of an encoder, beside their controls."""

from collections.abc import Sequence
from pathlib import Path

from ..analysis.measurements import Estimate, Measurement, measure
from ..analysis.results import check_output, save_result
from ..analysis.schema import METRICS, Controls, LayersResult, Metric, Rows, Scores, Sweep
from ..config.registry import head_class
from ..model.parsing_model import make_encoder
from ..system.errors import DepProbeError
from ..treebank import Treebank
from .controls import random_twin
from .describing import describe
from .jobs import Job, jobs_by_seed, store_for
from .outcomes import dev_outcome, kept_outcome
from .plan import Plan, flat


def layers_of(plan: Plan) -> dict[int, float]:
    """The layers to sweep, each with its share of the encoder's depth."""
    if not plan.settings.kind.layers:
        raise DepProbeError(f"{plan.settings.parser} reads no layers")
    # Only its depth is wanted, and this process may lack the GPU that a precision needs.
    encoder = make_encoder(plan.with_settings(precision="float32").settings)
    layers = sorted(set(plan.settings.layers or range(encoder.depth + 1)))
    encoder.check_layers(layers)
    return {layer: layer / max(1, encoder.depth) for layer in layers}


def layer_jobs(treebank: Treebank, plan: Plan, *, control: bool = False) -> list[list[Job]]:
    """For each layer by itself, a job for each seed."""
    plans = (plan.with_settings(layers=(layer,), mix=False) for layer in layers_of(plan))
    return [jobs_by_seed(each, treebank, control=control) for each in plans]


def _encode_unfinished(jobs: Sequence[Job]) -> None:
    unfinished = (job.plan.settings for job in jobs if kept_outcome(job, "dev") is None)
    if layers := sorted({layer for settings in unfinished for layer in settings.layers or ()}):
        data = jobs[0].data()
        words = (sentence.words for sentence in (*data.sentences, *data.dev))
        store_for(jobs[0].plan.settings).require(words, layers)


def train_together(systems: Sequence[Sequence[Job]]) -> list[Measurement]:
    """Dev scores of systems on one encoder and text. One pass stores the layers of them all."""
    plan = systems[0][0].plan
    plan.run("Encoding", _encode_unfinished, [(flat(systems),)])
    return measure(plan.run_groups("Training", dev_outcome, systems))


def _curve(plan: Plan, by_layer: Sequence[Measurement]) -> list[Scores]:
    return [
        {"layer": layer, **measured.as_row(), "relative_depth": depth}
        for (layer, depth), measured in zip(layers_of(plan).items(), by_layer, strict=True)
    ]


def _control_curves(treebank: Treebank, plan: Plan, probes: Sequence[Measurement]) -> Controls:
    on_task, twin = train_together(layer_jobs(treebank, plan, control=True)), random_twin(plan)
    return {
        "random": _curve(plan, train_together(layer_jobs(treebank, twin))) if twin else [],
        "control_task": _curve(plan, on_task),
        "selectivity": _curve(plan, [a - b for a, b in zip(probes, on_task, strict=True)]),
    }


def _adjacent(treebank: Treebank, plan: Plan) -> Scores:
    (measured,) = train_together([jobs_by_seed(plan.with_parser("adjacent"), treebank)])
    return {name: x for name, x in measured.as_row().items() if name.startswith(("uas", "uuas"))}


def _tied_with(best: Scores, rows: Sequence[Scores], metric: Metric) -> list[int]:
    top = Estimate.of(best, metric)
    tied = (row for row in rows if row is best or not top.is_clear_of(Estimate.of(row, metric)))
    return [int(row["layer"]) for row in tied]


def sweep(treebank: Treebank, plan: Plan, *, controls: bool = False) -> Sweep:
    """Dev scores with each layer by itself."""
    probes = train_together(layer_jobs(treebank, plan))
    rows, revision = _curve(plan, probes), plan.settings.revision
    reads_two_layers = len(head_class(plan.settings.parser).inputs) == 2 and plan.metric == "las"
    metrics: list[Metric] = ["uuas", "rel_acc"] if reads_two_layers else [plan.metric]
    best = {metric: max(rows, key=lambda row: row[metric]) for metric in metrics}
    curves: Controls = _control_curves(treebank, plan, probes) if controls else {}
    return {
        "treebank": treebank.name,
        "encoder": f"{plan.encoder}@{revision}" if revision else plan.encoder,
        "layers": rows,
        "best_layers": [int(row["layer"]) for row in best.values()],
        "tied_layers": {metric: _tied_with(row, rows, metric) for metric, row in best.items()},
        "controls": {**curves, "adjacent": _adjacent(treebank, plan)},
    }


def _table(found: Sweep) -> Rows:
    for index, row in enumerate(found["layers"]):
        cells = {**row, "treebank": found["treebank"], "encoder": found["encoder"]}
        for control, curve in found["controls"].items():
            scores = curve[index] if curve and isinstance(curve, list) else curve
            if isinstance(scores, dict):
                cells |= {f"{control}_{n}": x for n, x in scores.items() if n.startswith(METRICS)}
        yield cells


def sweep_layers(
    treebank: str | Path | Sequence[str | Path],
    output: str | Path | None = None,
    plan: Plan | None = None,
    *,
    encoders: Sequence[str] = (),
    revisions: Sequence[str] = (),
    controls: bool = False,
) -> LayersResult:
    """``result["sweeps"]`` has a curve for each encoder, or each revision, on each treebank."""
    plan = plan or Plan()
    check_output(output, "layers")
    plans = plan.for_encoders(encoders, revisions)
    paths = [treebank] if isinstance(treebank, str | Path) else dict.fromkeys(treebank)
    treebanks = [plan.open_treebank(path) for path in paths]
    if len({each.name for each in treebanks}) < max(1, len(treebanks)):
        raise DepProbeError("Give one treebank, or several with different names")
    # Done first, so that a fault in the last encoder or treebank does not wait for the others.
    jobs = [job for own in plans for each in treebanks for job in flat(layer_jobs(each, own))]
    for each in treebanks[1:]:
        each.training_data()
    sweeps = [sweep(each, own, controls=controls) for own in plans for each in treebanks]
    result: LayersResult = {
        "study": "layers",
        **describe(jobs),
        "treebank": sweeps[0]["treebank"],
        "layers": sweeps[0]["layers"],
        "best_layers": sweeps[0]["best_layers"],
        "sweeps": sweeps,
    }
    result["settings"]["layers"] = sorted({layer for own in plans for layer in layers_of(own)})
    save_result(output, result, flat(map(_table, sweeps)))
    return result
