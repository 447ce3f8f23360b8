"""Draw docs/images/speed.svg from the saved benchmark of whole pipelines."""

from doc_tables import DOCS, PIPELINES, load
from matplotlib import style, ticker
from matplotlib.figure import Figure

from spacy_depprobe.report.figures import COLOURS, FORMATS, STYLE


def draw() -> Figure:
    figure = Figure((6.3, 3.2), layout="constrained")
    axes = figure.subplots()
    for name, entry in load("speed/pipelines")["pipelines"].items():
        point, is_peer = (entry["words_per_second"], entry["scores"]["las"]), "peer" in name
        axes.plot(*point, "s" if is_peer else "o", color=COLOURS[is_peer], markersize=6)
        below = name in ("peer", "bfloat16")
        axes.annotate(
            PIPELINES[name],
            point,
            (0, -14 if below else 7),
            textcoords="offset points",
            ha="center",
        )
    axes.set(
        xscale="log",
        title="English-EWT test, from raw text",
        xlabel="Words a second on one CPU thread",
        ylabel="LAS",
    )
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()
    axes.margins(0.15)
    return figure


if __name__ == "__main__":
    with style.context(STYLE):
        draw().savefig(DOCS / "images" / "speed.svg", metadata=FORMATS["svg"])
