"""Draw the manual's layer curves from docs/results, and the README's parse."""

from doc_tables import DOCS, sweeps

from spacy_depprobe import load
from spacy_depprobe.config.outputs import FORM, UPOS
from spacy_depprobe.pipeline.read_doc import exported
from spacy_depprobe.report.arcs import draw_tree
from spacy_depprobe.report.charts import Curves, Line, points
from spacy_depprobe.report.figures import figure_files


def curves() -> dict[str, Line]:
    found = {}
    for colour, (model, pooling, sweep) in enumerate(sweeps()):
        name, sides = f"{model}, {pooling}", (sweep["layers"], sweep["controls"]["random"])
        own, twins = (points(rows, "relative_depth", "uuas") for rows in sides)
        found |= {name: Line(own, colour), f"{name}, twins": Line(twins, colour, "--")}
    return found


if __name__ == "__main__":
    [parse] = exported(load("fr")("Le vieux chat du voisin regarde les oiseaux."))
    picture = draw_tree(parse, rows=[FORM, UPOS])
    (DOCS / "images" / "parse.svg").write_text(picture, "utf-8")
    chart = Curves("DepProbe on each layer (dev)", "relative depth", {"UUAS, English": curves()})
    (DOCS / "images" / "models.svg").write_bytes(figure_files(chart)["svg"])
