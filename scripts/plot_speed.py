"""Draw docs/images/speed.svg from the saved comparison with spaCy's pipelines."""

from doc_tables import DOCS, WITH_UD_LABELS, beside_spacy, faster_peer
from matplotlib import style
from matplotlib.figure import Figure

from spacy_depprobe.report.figures import COLOURS, FORMATS, STYLE
from spacy_depprobe.weights.languages import shipped_languages


def draw() -> Figure:
    figure = Figure((6.3, 3.6), layout="constrained")
    axes = figure.subplots()
    for code in WITH_UD_LABELS:
        found = beside_spacy()[code]
        ours, theirs = (
            (entry["words_per_second"], entry["on_shared_words"]["las"])
            for entry in (found["pipelines"]["component"], faster_peer(found))
        )
        axes.plot(*zip(ours, theirs, strict=True), color="0.75", linewidth=1)
        marks = axes.plot(*ours, "o", color=COLOURS[0]) + axes.plot(*theirs, "s", color=COLOURS[1])
        axes.annotate(shipped_languages()[code].name, ours, (6, 2), textcoords="offset points")
    names = ["spacy-depprobe, fast=True", "spaCy's md pipeline, on its faster matrix library"]
    figure.legend(marks, names, loc="outside lower center", ncols=2)
    axes.set(
        title="The PUD treebanks, from raw text",
        xlabel="Words a second on one CPU thread",
        ylabel="LAS",
    )
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.15)
    axes.set_xlim(left=0)
    return figure


if __name__ == "__main__":
    with style.context(STYLE):
        draw().savefig(DOCS / "images" / "speed.svg", metadata=FORMATS["svg"])
