"""Summaries of ``rank``, ``transfer`` and ``correlate``: which treebank to train on."""

from collections.abc import Iterator, Mapping

from ...analysis.measurements import Estimate
from ...analysis.schema import METRICS, CorrelateResult, RankResult, Record, TransferResult
from ..charts import Bars, HeatMap, points
from ..tables import Table, format_cell
from .parts import METRIC_NAMES, NO_INTERVALS, Summary, treebank_labels

_SAMPLE_SUFFIX, _MOST_TARGETS_ADVISED = "-Sample", 20
_DEMONSTRATION = (
    "These scores come from the project's small, model-labelled sample. "
    "They are a demonstration, not a measurement."
)


def _rank_advice(result: RankResult, measure: str) -> str:
    best, *others = result["ranking"]
    top, *lower = (Estimate.of(row, "score").value for row in result["ranking"])
    named = f"{best['source']} ({top:.1f} {measure})"
    if not others:
        return f"the only source is {named}."
    lead = f"{top - lower[0]:.1f} ahead of {others[0]['source']}"
    if best["low"] is None:
        return f"{named} is {lead}. {NO_INTERVALS}"
    if tied := [str(row["source"]) for row in others if row["tied_with_best"]]:
        return f"{named} is {lead}. Not significantly behind it: {', '.join(tied)}."
    return f"train on {named}. It is {lead}, and significantly ahead of every other source."


def rank(result: RankResult) -> Summary:
    rows, title = result["ranking"], f"Sources for {result['target']}"
    metric = METRIC_NAMES[result["metric"]]
    measure = metric if result["method"] == "gold" else f"{metric} against the joint model"
    return Summary(
        title,
        [Table.of(rows, {"source": "source", "score": measure})],
        [f"For {result['target']}, {_rank_advice(result, measure)}"],
        charts={"sources": Bars(title, measure, points(rows, "source", "score"))},
    )


def _estimates(result: TransferResult) -> dict[str, dict[str, Estimate]]:
    ends = (result.get("low", {}), result.get("high", {}))
    return {
        source: {t: Estimate(x, *(e.get(source, {}).get(t) for e in ends)) for t, x in row.items()}
        for source, row in result[result["metric"]].items()
    }


def _best_source(scores: Mapping[str, Mapping[str, Estimate]], target: str) -> Record:
    """``tied`` is how many others it is not clear of: None with no rival, or no intervals."""
    others = {source: row[target] for source, row in scores.items()}
    row: Record = {"target": target, "own": others.pop(target, None)}
    if others:
        best = max(others, key=lambda source: others[source].value)
        row |= {"best": best, "top": (top := others.pop(best))}
        if others and top.low is not None:
            row["tied"] = sum(not top.is_clear_of(each) for each in others.values())
    return row


def _transfer_advice(result: TransferResult, choices: Mapping[str, Record]) -> Iterator[str]:
    means = {"in-language": result.get("in_language_mean")}
    means["zero-shot"] = result.get("zero_shot_mean")
    metric, names = result["metric"], treebank_labels(result["targets"])
    found = (f"{format_cell(Estimate.of(x, metric))} {name}" for name, x in means.items() if x)
    yield f"Mean {METRIC_NAMES[metric]} of {result['parser']}: {' and '.join(found)}."
    if len(choices) <= _MOST_TARGETS_ADVISED:
        if clear := [f"{names[t]}: {x['best']}" for t, x in choices.items() if x.get("tied") == 0]:
            yield f"The best other source for {'; '.join(clear)}."
        if tied := [names[target] for target, row in choices.items() if row.get("tied")]:
            yield f"For {', '.join(tied)}, the leading sources' intervals overlap."
    if any(name.endswith(_SAMPLE_SUFFIX) for name in names):
        yield _DEMONSTRATION


def transfer(result: TransferResult) -> Summary:
    metric, name, scores = result["metric"], METRIC_NAMES[result["metric"]], _estimates(result)
    sources, targets = treebank_labels(result["sources"]), treebank_labels(result["targets"])

    def table(title: str, matrix: Mapping[str, Mapping[str, object]]) -> Table:
        rows = [[source, *map(matrix[source].get, targets)] for source in sources]
        return Table(["source ↓  target →", *targets.values()], rows, title)

    choices = {target: _best_source(scores, target) for target in targets}
    columns = {"target": "target", "own": "own treebank", "best": "highest other source"}
    columns |= {"top": name, "tied": "sources that overlap it"}
    for target, joint in result.get("joint", {}).items():
        columns["joint"] = "all others together"
        choices[target]["joint"] = Estimate.of(joint, metric)
    tables = [table(name, result[metric]), Table.of(choices.values(), columns)]
    advice = " ".join(_transfer_advice(result, choices))
    summary = Summary(f"Transfer with {result['parser']}", tables, [advice])
    title = f"{result['parser']}: test {name}"
    summary.charts[metric] = HeatMap(title, result[metric], sources, targets)
    for target, sample in result.get("samples", {}).items():
        summary.samples[f"{target}, parsed from {sample['source']}"] = sample
    if result.get("low"):
        summary.details.append(table(f"{name} with intervals", scores))
    for other in METRICS:
        # A parser that gives no labels has no score for them.
        if other != metric and (metric == "las" or other in ("uas", "uuas")):
            summary.details.append(table(METRIC_NAMES[other], result[other]))
    if len(result["seeds"]) > 1 and "models" not in result:
        summary.details.append(table(f"{name}: spread over seeds", result["spread"][metric]))
    for kind, angles in result["angles"].items() if len(sources) > 1 else ():
        apart = {s: {t: angle for t, angle in row.items() if t != s} for s, row in angles.items()}
        title = f"Mean angle between {kind} subspaces (°)"
        summary.charts[f"{kind}-angles"] = HeatMap(
            title, apart, sources, sources, ("", ""), "Oranges_r"
        )
    return summary


def correlate(result: CorrelateResult) -> Summary:
    rows, first = result["predictors"], {"predictor": "predictor"}
    overall = first | {"pairs": "pairs", "rho": "ρ", "rho_p": "p", "tau": "τw", "tau_p": "p"}
    by_target = first | {"target_rho": "ρ", "target_tau": "τw", "target_tau_p": "p"}
    by_target["target_lost"] = f"{METRIC_NAMES[result['metric']]} lost by first pick"
    tests = {"a": "predictor", "b": "against", "rho_p": "p (ρ)", "tau_p": "p (τw)"}
    tests["target_tau_p"] = "p (τw per target)"
    tables = [
        Table.of(rows, overall, "Over all pairs", 4),
        Table.of(rows, by_target, "Mean per target, without the diagonal", 4),
        Table.of(result["differences"], tests, "Differences", 4),
    ]
    title = f"Predictors of {result['reference']}"
    chart = Bars(title, "τw over all pairs", points(rows, "predictor", "tau"))
    return Summary(title, tables, charts={"tau": chart})
