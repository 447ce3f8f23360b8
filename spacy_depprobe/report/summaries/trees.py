"""Summaries of ``analyze``, ``schemes`` and ``stats``: where parsers go wrong, and on what."""

from collections.abc import Mapping
from typing import Literal

from ...analysis.measurements import Estimate
from ...analysis.schema import AnalyzeResult, Breakdown, Metric, Profile, SchemesResult, StatsResult
from ..charts import Bars, Curves, Points, lines, lines_of, points
from ..tables import Table, format_cell
from .parts import METRIC_NAMES, Summary

_Confusion = Literal["root_labelled_as", "taken_for_root"]
#: The name of each curve's file, and of its axis.
_CURVES: dict[Breakdown, tuple[str, str]] = {
    "by_dependency_length": ("dependency-length", "dependency length"),
    "by_depth": ("depth", "distance to root"),
    "by_sentence_length": ("sentence-length", "sentence length"),
}


def _breakdown(parsers: Mapping[str, Profile], key: Breakdown, metric: Metric) -> Table:
    bins = zip(*(profile[key] for profile in parsers.values()), strict=True)
    rows = [[each[0]["bin"], each[0]["words"], *(row[metric] for row in each)] for each in bins]
    by = key.removeprefix("by_")
    return Table([by, "words", *parsers], rows, f"{METRIC_NAMES[metric]} by {by}")


def _confusions(parsers: Mapping[str, Profile], key: _Confusion, title: str) -> Table:
    labels = dict.fromkeys(label for profile in parsers.values() for label in profile[key])
    rows = [[label, *(each[key].get(label, 0) for each in parsers.values())] for label in labels]
    return Table(["relation", *parsers], rows, title)


def analyze(result: AnalyzeResult) -> Summary:
    parsers, summary = result["parsers"], Summary(f"Errors on {result['gold']}")
    overall = ({"name": name, **profile} for name, profile in parsers.items())
    tests = {"a": "parser", "b": "against"} | {key: key for key in ("metric", "difference", "p")}
    summary.tables += [
        Table.of(overall, {"name": "parser", **METRIC_NAMES}, decimals=2),
        Table.of(result["tests"], tests, "Paired bootstrap", 3),
        _breakdown(parsers, "by_group", "las"),
    ]
    summary.details += [
        _breakdown(parsers, "by_relation", "rel_acc"),
        _breakdown(parsers, "by_tag", "las"),
        _breakdown(parsers, "by_projectivity", "uas"),
        _confusions(parsers, "root_labelled_as", "Gold roots labelled as"),
        _confusions(parsers, "taken_for_root", "Taken for the root"),
    ]
    summary.samples = {name: each["sample"] for name, each in parsers.items() if "sample" in each}
    for key, (file, across) in _CURVES.items():
        drawn = lines_of({name: profile[key] for name, profile in parsers.items()}, "bin", "las")
        summary.charts[file] = Curves(f"LAS by {across}", across, {"LAS": drawn})
    wrong: dict[str, Points] = {
        name: [(offset, Estimate(x)) for offset, x in each["head_offsets"].items() if offset != "0"]
        for name, each in parsers.items()
    }
    panel = {"% of words": lines(wrong)}
    summary.charts["head-offsets"] = Curves("Wrong heads", "predicted less gold position", panel)
    return summary


def schemes(result: SchemesResult) -> Summary:
    pairs = result["pairs"]
    rows = [{**pair, **(pair["height_correlation"] or {})} for pair in pairs]
    scores = {"uas_a": "UAS A", "uas_b": "UAS B", "difference": "A − B"}
    heights = {"a": "A", "height_a": "height A", "height_b": "height B"}
    heights |= {"rho": "ρ with A − B by sentence", "p": "p"}
    tables = [
        Table.of(rows, {"a": "A", "b": "B", **scores}),
        Table.of(rows, heights, "Tree height", 3),
    ]
    summary = Summary("Annotation schemes", tables)
    for number, pair in enumerate(pairs, start=1):
        a, b, by_layer, by_tag = pair["a"], pair["b"], pair["by_layer"], pair["by_tag"]
        tables.append(Table.of(by_layer, {"layer": "layer", **scores}, f"{a} by layer"))
        tables.append(Table.of(by_tag, {"tag": "tag", "words": "words", **scores}, f"{a} by tag"))
        sides = {f"A: {a}": "uas_a", f"B: {b}": "uas_b"}
        drawn = lines({name: points(by_layer, "layer", key) for name, key in sides.items()})
        summary.charts[f"layers-{number}"] = Curves("UAS by layer", "layer", {"UAS": drawn})
        bars = points(by_tag, "tag", "difference")
        summary.charts[f"tags-{number}"] = Bars(f"{a} less {b}", "UAS", bars)
        gap = format_cell(Estimate.of(pair, "difference"))
        summary.conclusions.append(f"The UAS of {a} less that of {b} is {gap}.")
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
