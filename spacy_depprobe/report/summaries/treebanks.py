"""Summaries of ``schemes`` and ``stats``: what annotations are like."""

from ...analysis.measurements import Estimate
from ...analysis.schema import SchemesResult, StatsResult
from ..charts import Bars, Curves, lines, points
from ..tables import Table, format_cell
from .parts import Summary


def schemes(result: SchemesResult) -> Summary:
    pairs = result["pairs"]
    gaps = [Estimate(pair["difference"], *pair["interval"]) for pair in pairs]
    rows = [
        {**pair, **(pair["height_correlation"] or {}), "difference": gap}
        for pair, gap in zip(pairs, gaps, strict=True)
    ]
    scores = {"uas_a": "UAS A", "uas_b": "UAS B", "difference": "A − B"}
    heights = {"a": "A", "height_a": "height A", "height_b": "height B"}
    heights |= {"rho": "ρ with A − B by sentence", "p": "p"}
    tables = [
        Table.of(rows, {"a": "A", "b": "B", **scores}),
        Table.of(rows, heights, "Tree height", 3),
    ]
    summary = Summary("Annotation schemes", tables)
    for number, (pair, gap) in enumerate(zip(pairs, gaps, strict=True), start=1):
        a, b, by_layer, by_tag = pair["a"], pair["b"], pair["by_layer"], pair["by_tag"]
        tables.append(Table.of(by_layer, {"layer": "layer", **scores}, f"{a} by layer"))
        tables.append(Table.of(by_tag, {"tag": "tag", "words": "words", **scores}, f"{a} by tag"))
        sides = {f"A: {a}": "uas_a", f"B: {b}": "uas_b"}
        drawn = lines({name: points(by_layer, "layer", key) for name, key in sides.items()})
        summary.charts[f"layers-{number}"] = Curves("UAS by layer", "layer", {"UAS": drawn})
        bars = points(by_tag, "tag", "difference")
        summary.charts[f"tags-{number}"] = Bars(f"{a} less {b}", "UAS", bars)
        summary.conclusions.append(f"The UAS of {a} less that of {b} is {format_cell(gap)}.")
    if across := result["height_correlation"]:
        summary.conclusions.append(
            f"Across {len(pairs)} pairs, height and UAS differences correlate at "
            f"ρ = {across['rho']:.2f} (p = {across['p']:.2g})."
        )
    return summary


def stats(result: StatsResult) -> Summary:
    columns = {"treebank": "treebank", "split": "split", "sentences": "sentences"}
    columns |= {"adp_percent": "%ADP", "aux_percent": "%AUX"}
    columns |= {"content_relations_percent": "%ContRel"}
    columns |= {"dependency_length": "dependency length", "height": "height"}
    return Summary("Treebanks", [Table.of(result["treebanks"], columns, decimals=2)])
