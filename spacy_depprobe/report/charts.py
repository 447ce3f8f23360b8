"""What a figure shows. Drawing is apart, so that printing a result does not load matplotlib."""

from collections.abc import Mapping
from typing import NamedTuple

from ..analysis.measurements import Estimate
from ..analysis.schema import Matrix, Rows

#: Each one's place on the other axis, a number or a name, and its value.
Points = list[tuple[object, Estimate]]


class Line(NamedTuple):
    points: Points
    #: Its place among the colours and markers. None is grey, with no markers.
    colour: int | None
    dashes: str = "-"


class Curves(NamedTuple):
    title: str
    across: str
    #: Side by side, each with the name of its vertical axis and its lines by name.
    panels: Mapping[str, Mapping[str, Line]]


class Bars(NamedTuple):
    title: str
    measure: str
    bars: Points


class HeatMap(NamedTuple):
    title: str
    matrix: Matrix
    #: The label of each source, and of each target.
    rows: Mapping[str, str]
    columns: Mapping[str, str]
    axes: tuple[str, str] = ("tested on", "trained on")
    colours: str = "Blues"


Chart = Curves | Bars | HeatMap


def points(rows: Rows, across: str, value: str) -> Points:
    return [(row[across], Estimate.of(row, value)) for row in rows if value in row]


def lines(curves: Mapping[str, Points]) -> dict[str, Line]:
    return {name: Line(each, colour) for colour, (name, each) in enumerate(curves.items())}


def lines_of(curves: Mapping[str, Rows], across: str, value: str) -> dict[str, Line]:
    return lines({name: points(rows, across, value) for name, rows in curves.items()})
