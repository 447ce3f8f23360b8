"""Charts drawn to the width of a paper's text, in colours that colour-blind readers tell apart."""

import io
import math
from textwrap import fill

import numpy
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from .charts import Bars, Chart, Curves, HeatMap, Line
from .tables import printable

STYLE = {
    "text.parse_math": False,  # Users' names are drawn as they are, never as TeX.
    "font.size": 9,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "depprobe",
}
#: Okabe and Ito's palette, less its faint yellow. Markers differ too, for print in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<>P"
#: Without dates, the same results give the same files.
FORMATS: dict[str, dict[str, None]] = {
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
    "png": {},
}
_TEXT_WIDTH, _LARGEST_INCHES, _LETTERS_AN_INCH, _MOST_LABELLED_CELLS = 6.3, 30, 12, 30


def _wrapped(text: str, inches: float) -> str:
    return fill(printable(text), int(inches * _LETTERS_AN_INCH))


def _figure(title: str, width: float, height: float) -> Figure:
    width, height = min(width, _LARGEST_INCHES), min(height, _LARGEST_INCHES)
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(_wrapped(title, width), size=10)
    return figure


def _plot(axes: Axes, line: Line) -> Line2D:
    across, estimates = zip(*line.points, strict=True)
    values, low, high = numpy.array(estimates, float).T
    colour, marker = "#666666", ""
    if line.colour is not None:
        colour, marker = COLOURS[line.colour % len(COLOURS)], _MARKERS[line.colour % len(_MARKERS)]
    axes.fill_between(across, low, high, color=colour, alpha=0.15, linewidth=0)
    face = colour if line.dashes == "-" else "white"
    return axes.plot(across, values, marker + line.dashes, color=colour, markerfacecolor=face)[0]


def _curves(chart: Curves) -> Figure:
    names = dict.fromkeys(n for lines in chart.panels.values() for n in lines if lines[n].points)
    longest = max(map(len, names)) + 8
    columns = max(1, min(len(names), int(_TEXT_WIDTH * _LETTERS_AN_INCH) // longest))
    figure = _figure(chart.title, _TEXT_WIDTH, 2.8 + 0.2 * math.ceil(len(names) / columns))
    drawn: dict[str, Line2D] = {}
    for place, (measure, lines) in enumerate(chart.panels.items(), start=1):
        axes = figure.add_subplot(1, len(chart.panels), place, xlabel=chart.across, ylabel=measure)
        drawn |= {name: _plot(axes, line) for name, line in lines.items() if line.points}
        axes.grid(axis="y", alpha=0.3)
        if all(isinstance(x, int) for line in lines.values() for x, _ in line.points):
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    labels = [_wrapped(name, _TEXT_WIDTH - 0.5) for name in names]
    handles = [drawn[name] for name in names]
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    return figure


def _bars(chart: Bars) -> Figure:
    names = [_wrapped(str(name), _TEXT_WIDTH / 2) for name, _ in chart.bars]
    height = 0.25 * len(names) * max(name.count("\n") + 1 for name in names)
    figure = _figure(chart.title, _TEXT_WIDTH, 1.1 + height)
    axes = figure.add_subplot(xlabel=chart.measure)
    values, low, high = numpy.array([estimate for _, estimate in chart.bars], float).T
    axes.barh(range(len(names)), values, color=COLOURS[5])
    axes.hlines(range(len(names)), low, high, color="black", linewidth=1.5)
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    return figure


def _heat_map(chart: HeatMap) -> Figure:
    rows, columns = (list(map(printable, side.values())) for side in (chart.rows, chart.columns))
    values = numpy.array(
        [[chart.matrix.get(s, {}).get(t, numpy.nan) for t in chart.columns] for s in chart.rows]
    )
    margin = max(map(len, rows + columns)) / _LETTERS_AN_INCH
    width, height = 1.8 + margin + 0.33 * len(columns), 1.3 + 0.7 * margin + 0.3 * len(rows)
    figure = _figure(chart.title, width, height)
    axes = figure.add_subplot(xlabel=chart.axes[0], ylabel=chart.axes[1])
    mesh = axes.pcolormesh(values, cmap=chart.colours)
    axes.set_xticks(numpy.arange(len(columns)) + 0.5, columns, rotation=45, ha="right")
    axes.set_yticks(numpy.arange(len(rows)) + 0.5, rows)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    if max(values.shape) > _MOST_LABELLED_CELLS:
        figure.colorbar(mesh)
        return figure
    for (row, column), value in numpy.ndenumerate(values):
        if not numpy.isnan(value):
            ink = "white" if numpy.mean(mesh.to_rgba(value)[:3]) < 0.5 else "black"
            axes.text(column + 0.5, row + 0.5, f"{value:.0f}", ha="center", va="center", color=ink)
    return figure


def draw(chart: Chart) -> Figure:
    if isinstance(chart, Curves):
        return _curves(chart)
    return _bars(chart) if isinstance(chart, Bars) else _heat_map(chart)


def figure_files(chart: Chart) -> dict[str, bytes]:
    """The chart in each of :data:`FORMATS`."""
    with style.context(STYLE):
        figure, files = draw(chart), {kind: io.BytesIO() for kind in FORMATS}
        for kind, file in files.items():
            figure.savefig(file, format=kind, dpi=200, metadata=FORMATS[kind])
    return {kind: file.getvalue() for kind, file in files.items()}
