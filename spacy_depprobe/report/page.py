"""One self-contained HTML page for a folder of results."""

import json
import shlex
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import jinja2
from matplotlib import rc_context

from ..analysis.results import STUDIES, find_results, read_result
from ..analysis.schema import Result, Row, Sample
from ..system.errors import DepProbeError
from ..system.files import atomic_file, write_text
from ..system.protection import Kind, protect_other_kinds
from .arcs import draw_tree
from .figures import FORMATS, STYLE, draw, figure_bytes
from .latex import as_latex
from .summaries import Summary, summarise
from .tables import Table, format_cell

_SETTINGS = [
    "parser",
    "seeds",
    "settings",
    "recipe",
    "metric",
    "joint_model",
    "models",
    "permutations",
    "keep_subtypes",
]


def _save(path: Path, content: bytes) -> None:
    protect_other_kinds(path, Kind[path.suffix[1:].upper()])
    with atomic_file(path) as partial:
        partial.write_bytes(content)


def _figures(summary: Summary, folder: Path, stem: str) -> Iterator[Row]:
    for name, chart in summary.charts.items():
        figure, file = draw(chart), f"figures/{stem}-{name}"
        saved = {kind: figure_bytes(figure, kind) for kind in FORMATS}
        for kind, content in saved.items():
            _save(folder / f"{file}.{kind}", content)
        svg = saved["svg"].decode()
        yield {"title": chart.title, "file": f"{file}.pdf", "svg": svg[svg.index("<svg") :]}


def _tables(summary: Summary, folder: Path, stem: str) -> Iterator[tuple[Table, str]]:
    for number, table in enumerate([*summary.tables, *summary.details], start=1):
        caption = ". ".join(filter(None, [summary.title, table.title]))
        _save(folder / (file := f"tables/{stem}-{number}.tex"), as_latex(table, caption).encode())
        yield table, file


def _tree(sample: Sample, *, labelled: bool) -> str:
    gold, predicted = sample["gold"], sample["predicted"]
    arcs = zip(gold["heads"], gold["labels"], predicted["heads"], predicted["labels"], strict=True)
    wrong = [
        word
        for word, (gold_head, gold_label, head, label) in enumerate(arcs, start=1)
        if head != gold_head or (labelled and not f"{gold_label}:".startswith(f"{label}:"))
    ]
    return draw_tree(sample["words"], **predicted, wrong=wrong)


def _reproduction(result: Result) -> dict[str, list[str]]:
    """Lines of text under their headings."""
    found = {"version": [result["version"]] if "version" in result else []}
    if made := result.get("provenance"):
        command = shlex.join(made["command"]) if made["command"] else "(called from Python)"
        versions = {"spacy-depprobe": result["version"], **made["versions"], "source": made["code"]}
        found = {
            "command": [command],
            "versions": [", ".join(f"{name} {version}" for name, version in versions.items())],
            "encoders": [
                "{name}, revision {revision}, weights {weights_fingerprint}".format_map(encoder)
                for encoder in made["encoders"]
            ],
            "data (SHA-256)": [f"{x or '(a stream)'}  {file}" for file, x in made["data"].items()],
        }
    found |= {n: [json.dumps(result[n], ensure_ascii=False)] for n in _SETTINGS if n in result}
    return {heading: lines for heading, lines in found.items() if lines}


def _section(folder: Path, place: str, result: Result) -> Row:
    stem, summary = "-".join([*filter(None, place.split("/")), result["study"]]), summarise(result)
    tables, labelled = list(_tables(summary, folder, stem)), result.get("metric", "las") == "las"
    return {
        "place": place,
        "summary": summary,
        "figures": list(_figures(summary, folder, stem)),
        "tables": tables[: len(summary.tables)],
        "details": tables[len(summary.tables) :],
        "trees": {title: _tree(each, labelled=labelled) for title, each in summary.samples.items()},
        "reproduction": _reproduction(result),
    }


def write_report(folder: str | Path) -> Path:
    """Write ``folder/report.html``, its figures in ``figures`` and its tables in ``tables``."""
    folder, sections = Path(folder), []
    protect_other_kinds(folder / "report.html", Kind.REPORT)
    for file in (file for study in STUDIES for file in find_results(folder, study)):
        place, result = "/".join(file.parent.relative_to(folder).parts), read_result(file)
        try:
            with rc_context(STYLE):
                sections.append(_section(folder, place, result))
        except KeyError as error:
            raise DepProbeError(
                f"A result in {folder / place} is incomplete: it has no {error}"
            ) from None
    if not sections:
        raise DepProbeError(f"{folder} holds no results: run a study with -o {folder} first")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    write_text(
        folder / "report.html", template.generate(sections=sections, format_cell=format_cell)
    )
    return folder / "report.html"
