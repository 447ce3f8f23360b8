"""Scores at every layer of an encoder, beside their controls."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..analysis.intervals import ends
from ..analysis.results import check_output, save_result
from ..analysis.schema import Controls, LayersResult, Row, Scores, Sweep
from ..config.registry import METRICS, head_class
from ..model.parsing_model import make_encoder
from ..system.errors import DepProbeError
from ..treebank import Treebank, open_treebank
from .controls import random_twin
from .describing import describe
from .jobs import Job, encode_layers, jobs_by_seed
from .outcomes import Outcome, dev_outcome, has_dev_outcome, resample_outcomes
from .plan import Plan, summarise

#: For each layer, an outcome for each seed.
_Outcomes = Sequence[Sequence[Outcome]]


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
    plans = (plan.with_settings(layers=(layer,), mix=False) for layer in layers_of(plan))
    return [jobs_by_seed(each, treebank, control=control) for each in plans]


def _encode_unfinished(jobs: Sequence[Job]) -> None:
    waiting = [job.plan.settings.layers or () for job in jobs if not has_dev_outcome(job)]
    if any(waiting):
        encode_layers(jobs[0], [layer for layers in waiting for layer in layers])


def train_all(grid: Sequence[Sequence[Job]]) -> _Outcomes:
    """Jobs on one encoder and text. One pass stores the layers of all that are unfinished."""
    plan = grid[0][0].plan
    plan.run("Encoding", _encode_unfinished, [([job for jobs in grid for job in jobs],)])
    return plan.run_groups("Training", dev_outcome, grid)


def score_rows(outcomes: _Outcomes, less: _Outcomes = ()) -> list[Scores]:
    """Means, spreads and intervals: of each group's scores, or of its lead over ``less``."""
    groups = [[outcome.scores for outcome in by_seed] for by_seed in outcomes]
    for group, others in zip(groups, less, strict=False):
        pairs = zip(group, others, strict=True)
        group[:] = [{m: own[m] - other.scores[m] for m in METRICS} for own, other in pairs]
    rows = [
        mean | {f"{name}_spread": value for name, value in spread.items()}
        for mean, spread in map(summarise, groups)
    ]
    for metric in METRICS:
        resampled = resample_outcomes([*outcomes, *less], metric)
        if less:
            resampled = resampled[: len(less)] - resampled[len(less) :]
        for row, samples in zip(rows, resampled, strict=True):
            row |= ends(metric, samples)
    return rows


def _curve(layers: Mapping[int, float], outcomes: _Outcomes, less: _Outcomes = ()) -> list[Scores]:
    rows = zip(layers.items(), score_rows(outcomes, less), strict=True)
    return [{"layer": layer, **row, "relative_depth": depth} for (layer, depth), row in rows]


def _controls(treebank: Treebank, plan: Plan, outcomes: _Outcomes) -> Controls:
    layers, on_task = layers_of(plan), train_all(layer_jobs(treebank, plan, control=True))
    (adjacent,) = score_rows(train_all([jobs_by_seed(plan.with_parser("adjacent"), treebank)]))
    twin = random_twin(plan)
    return {
        "random": _curve(layers, train_all(layer_jobs(treebank, twin))) if twin else [],
        "control_task": _curve(layers, on_task),
        "selectivity": _curve(layers, outcomes, less=on_task),
        "adjacent": {name: x for name, x in adjacent.items() if name.startswith(("uas", "uuas"))},
    }


def sweep(treebank: Treebank, plan: Plan, *, controls: bool = False) -> Sweep:
    """Dev scores with each layer by itself."""
    outcomes = train_all(layer_jobs(treebank, plan))
    rows, kind = _curve(layers_of(plan), outcomes), plan.settings.kind
    has_two_layers = len(head_class(plan.settings.parser).inputs) == 2 and kind.labelled
    metrics = ["uuas", "rel_acc"] if has_two_layers else [kind.main_metric]
    best = {metric: max(rows, key=lambda row: row[metric]) for metric in metrics}
    revision = plan.settings.revision
    found: Sweep = {
        "treebank": treebank.name,
        "encoder": f"{plan.encoder}@{revision}" if revision else plan.encoder,
        "layers": rows,
        "best_layers": [int(row["layer"]) for row in best.values()],
        "tied_layers": {
            m: [int(r["layer"]) for r in rows if r is top or r[f"{m}_high"] >= top[f"{m}_low"]]
            for m, top in best.items()
        },
    }
    if controls:
        found["controls"] = _controls(treebank, plan, outcomes)
    return found


def _table(sweeps: Sequence[Sweep]) -> Iterator[Row]:
    for found in sweeps:
        controls: Row = {**found.get("controls", {})}
        for index, row in enumerate(found["layers"]):
            beside = {n: c if n == "adjacent" else c[index] for n, c in controls.items() if c}
            yield {**row, "treebank": found["treebank"], "encoder": found["encoder"]} | {
                f"{control}_{name}": value
                for control, scores in beside.items()
                for name, value in scores.items()
                if name.startswith(METRICS)
            }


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
    treebanks = [open_treebank(path, max_words=plan.settings.max_sentence_words) for path in paths]
    if len({each.name for each in treebanks}) < max(1, len(treebanks)):
        raise DepProbeError("Give one treebank, or several with different names")
    # Done first, so that a fault in the last encoder or treebank does not wait for the others.
    jobs = [j for p in plans for t in treebanks for by_seed in layer_jobs(t, p) for j in by_seed]
    for each in treebanks[1:]:
        each.training_data()
    sweeps = [sweep(each, own, controls=controls) for own in plans for each in treebanks]
    result: LayersResult = {
        **describe("layers", jobs),
        "treebank": sweeps[0]["treebank"],
        "layers": sweeps[0]["layers"],
        "best_layers": sweeps[0]["best_layers"],
        "sweeps": sweeps,
    }
    result["settings"]["layers"] = sorted({n for own in plans for n in layers_of(own)})
    save_result(output, result, _table(sweeps))
    return result
