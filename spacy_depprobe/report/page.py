"""One self-contained HTML page for a folder of results."""

import json
import shlex
from pathlib import Path
from typing import NamedTuple

import jinja2

from ..analysis.results import STUDIES, find_results, read_result
from ..analysis.schema import Result, Sample
from ..config.outputs import FORM, HEAD
from ..system.errors import DepProbeError
from ..system.outputs import Kind, Output, protect_other_kinds
from ..treebank.sentence import Sentence
from ..treebank.trees import Tree
from .arcs import draw_tree
from .figures import FORMATS, figure_files
from .summaries import Summary, summarise
from .tables import Table, as_latex, format_cell


class _Section(NamedTuple):
    #: The subfolder that the result lies in.
    place: str
    result: Result
    summary: Summary
    #: By the names of their files: each figure's title and SVG, and each table.
    figures: dict[str, tuple[str, str]]
    tables: dict[str, Table]
    #: SVG, by caption.
    trees: dict[str, str]


def _save(path: Path, content: bytes) -> None:
    """The report's files are made again each time, but never over one that has been edited."""
    output = Output(path, [])
    if not output.receipt_file.exists():  # Earlier releases left none.
        protect_other_kinds(path, Kind[path.suffix[1:].upper()])
        path.unlink(missing_ok=True)
    with output.writing() as partial:
        partial.write_bytes(content)


def _tree(sample: Sample, *, labelled: bool) -> str:
    gold, predicted = sample["gold"], sample["predicted"]
    arcs = zip(gold["heads"], gold["labels"], predicted["heads"], predicted["labels"], strict=True)
    wrong = [
        word
        for word, (gold_head, gold_label, head, label) in enumerate(arcs, start=1)
        if head != gold_head or (labelled and not f"{gold_label}:".startswith(f"{label}:"))
    ]
    tree = Tree(tuple(predicted["heads"]), tuple(predicted["labels"]))
    marked = [(word, HEAD) for word in wrong]
    return draw_tree(Sentence(tuple(sample["words"]), tree), marked, rows=[FORM])


def _section(folder: Path, file: Path) -> _Section:
    """Saves the result's figures and tables too."""
    result, subfolders = read_result(file), file.parent.relative_to(folder).parts
    summary, stem, figures, tables = summarise(result), "-".join([*subfolders, file.stem]), {}, {}
    for name, chart in summary.charts.items():
        contents = figure_files(chart)
        for kind in FORMATS:
            _save(folder / f"figures/{stem}-{name}.{kind}", contents[kind])
        svg = contents["svg"].decode()
        figures[f"figures/{stem}-{name}.pdf"] = chart.title, svg[svg.index("<svg") :]
    for number, table in enumerate([*summary.tables, *summary.details], start=1):
        caption = ". ".join(filter(None, [summary.title, table.title]))
        tables[name := f"tables/{stem}-{number}.tex"] = table
        _save(folder / name, as_latex(table, caption).encode())
    labelled = result.get("metric", "las") == "las"
    trees = {caption: _tree(each, labelled=labelled) for caption, each in summary.samples.items()}
    return _Section("/".join(subfolders), result, summary, figures, tables, trees)


def write_report(folder: str | Path) -> Path:
    """Write ``folder/report.html``, its figures in ``figures`` and its tables in ``tables``."""
    folder, page, sections = Path(folder), Path(folder, "report.html"), []
    protect_other_kinds(page, Kind.HTML)
    for file in (file for study in STUDIES for file in find_results(folder, study)):
        try:
            sections.append(_section(folder, file))
        except KeyError as error:
            raise DepProbeError(f"{file} is incomplete: it has no {error}") from None
    if not sections:
        raise DepProbeError(f"{folder} holds no results: run a study with -o {folder} first")
    template = Path(__file__).with_name("page.html").read_text("utf-8")
    html = jinja2.Template(template, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    text = html.render(sections=sections, format_cell=format_cell, json=json, shlex=shlex)
    _save(page, text.encode())
    return page
