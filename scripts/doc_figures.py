"""Draw the manual's layer curves from docs/results, and the README's parse."""

from doc_tables import DOCS, model_sweeps

from spacy_depprobe import load
from spacy_depprobe.config.outputs import FORM, UPOS
from spacy_depprobe.pipeline.read_doc import exported
from spacy_depprobe.report.arcs import draw_tree
from spacy_depprobe.report.charts import Curves, Line, points
from spacy_depprobe.report.figures import figure_files


def panels() -> dict[str, dict[str, Line]]:
    found: dict[str, dict[str, Line]] = {}
    colours: dict[str, int] = {}
    for model, pooling, language, *curves in model_sweeps():
        name = f"{model}, {pooling}"
        colour = colours.setdefault(name, len(colours))
        own, twin = (points(rows, "relative_depth", "uuas") for rows in curves)
        lines = {name: Line(own, colour), f"{name}, random": Line(twin, colour, "--")}
        found.setdefault(f"UUAS, {language}", {}).update(lines)
    return found


if __name__ == "__main__":
    [parse] = exported(load("fr")("Le vieux chat du voisin regarde les oiseaux."))
    picture = draw_tree(parse, rows=[FORM, UPOS])
    (DOCS / "images" / "parse.svg").write_text(picture, "utf-8")
    chart = Curves("DepProbe on each layer (dev)", "relative depth", panels())
    (DOCS / "images" / "models.svg").write_bytes(figure_files(chart)["svg"])
