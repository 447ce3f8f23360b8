"""The summary of ``analyze``: where parsers go wrong."""

from collections.abc import Mapping

from ...analysis.measurements import Estimate
from ...analysis.schema import AnalyzeResult, Breakdown, Metric, Profile
from ..charts import Curves, Points, lines, lines_of
from ..tables import Table
from .parts import METRIC_NAMES, Summary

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


def _confusions(title: str, counts: Mapping[str, Mapping[str, int]]) -> Table:
    labels = dict.fromkeys(label for own in counts.values() for label in own)
    rows = [[label, *(own.get(label, 0) for own in counts.values())] for label in labels]
    return Table(["relation", *counts], rows, title)


def _wrong_heads(profile: Profile) -> Points:
    return [(offset, Estimate(x)) for offset, x in profile["head_offsets"].items() if offset != "0"]


def analyze(result: AnalyzeResult) -> Summary:
    parsers = result["parsers"]
    overall = ({"name": name, **profile} for name, profile in parsers.items())
    tests = ({**t, "lead": Estimate(t["difference"], *t["interval"])} for t in result["tests"])
    columns = {"a": "parser", "b": "against", "metric": "metric", "lead": "difference", "p": "p"}
    tables = [
        Table.of(overall, {"name": "parser", **METRIC_NAMES}, decimals=2),
        Table.of(tests, columns, "Paired bootstrap", 3),
        _breakdown(parsers, "by_group", "las"),
    ]
    details = [
        _breakdown(parsers, "by_relation", "rel_acc"),
        _breakdown(parsers, "by_tag", "las"),
        _breakdown(parsers, "by_projectivity", "uas"),
        _confusions(
            "Gold roots labelled as", {n: p["root_labelled_as"] for n, p in parsers.items()}
        ),
        _confusions("Taken for the root", {n: p["taken_for_root"] for n, p in parsers.items()}),
    ]
    summary = Summary(
        f"Errors on {result['gold']}",
        [table for table in tables if table.rows],
        details=[table for table in details if table.rows],
        samples={
            name: profile["sample"] for name, profile in parsers.items() if "sample" in profile
        },
    )
    for key, (file, across) in _CURVES.items():
        drawn = lines_of({name: profile[key] for name, profile in parsers.items()}, "bin", "las")
        summary.charts[file] = Curves(f"LAS by {across}", across, {"LAS": drawn})
    panel = {"% of words": lines({name: _wrong_heads(each) for name, each in parsers.items()})}
    summary.charts["head-offsets"] = Curves("Wrong heads", "predicted less gold position", panel)
    return summary
