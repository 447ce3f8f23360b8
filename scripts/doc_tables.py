"""Rewrite the manual's tables from docs/results, and so keep the two from drifting apart.

A table stands between `<!-- table NAME -->` and `<!-- end -->`, where NAME is a function here
or in language_tables.py.
"""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import language_tables
import numpy
from scipy.interpolate import make_interp_spline

from spacy_depprobe.report.summaries.parts import treebank_labels
from spacy_depprobe.report.tables import format_cell
from spacy_depprobe.weights.languages import shipped_languages

DOCS = Path(__file__).parents[1] / "docs"
Rows = Iterator[list[Any]]
LABELLED = ("depprobe", "polar", "arcprobe")
#: Those of spaCy's compared pipelines whose trees can be scored against UD's.
WITH_UD_LABELS = ("es", "fi", "fr", "it", "pt")
_PEERS = ("peer", "peer_numpy")
#: The predictor, and the paper's ρ and τw for LAS and for UAS in its Tables 1 and 2.
PREDICTORS = {
    "ArcProbe": ("arcprobe {}", None, None),
    "Ranking without annotation": ("arcprobe agreement", None, None),
    "DepProbe": ("depprobe {}", ".97 / .88", ".94 / .85"),
    "Polar Probe": ("polar {}", None, None),
    "DirProbe (UAS)": ("dirprobe UAS", None, ".91 / .81"),
    "lang2vec": ("lang2vec", ".86 / .72", ".80 / .70"),
    "Structural angle (DepProbe's B)": ("depprobe structural angle", ".68 / .42", ".60 / .43"),
    "Depth angle (DirProbe's C)": ("dirprobe depth angle", ".62 / .34", ".53 / .35"),
    "Relation angle (DepProbe's L)": ("depprobe relation angle", ".73 / .55", ".65 / .53"),
}


def load(name: str) -> Any:
    return json.loads((DOCS / "results" / f"{name}.json").read_bytes())


def short_names(names: Iterable[str]) -> list[str]:
    return list(treebank_labels(names).values())


def spread(scores: Any, metric: str) -> str:
    """A mean, with its standard deviation if it is over several seeds."""
    deviation = f" ± {scores['spread'][metric]:.2f}" if "spread" in scores else ""
    return f"{scores[metric]:.1f}{deviation}"


def with_interval(scores: Any, name: str, digits: int = 1) -> str:
    value, low, high = (format_cell(scores[name + end], digits) for end in ("", "_low", "_high"))
    return f"{value} [{low}, {high}]"


def predictors(name: str) -> dict[str, Any]:
    return {row["predictor"]: row for row in load(f"small13/{name}/correlate")["predictors"]}


def _title(folder: str) -> str:
    parser, _, variant = folder.partition("-")
    ends = {"": "`", "paper": " --recipe paper`", "random": "`, random encoder"}
    return f"`{parser}{ends[variant]}"


def _own_scores(name: str) -> Any:
    return load(f"{name}/transfer")["in_language_mean"]


def probes() -> Rows:
    yield ["English-EWT", "LAS", "UAS", "UUAS", "RelAcc", "Calibration error"]
    unlabelled = ("dirprobe", "structural", "adjacent")
    controls = (*(f"{parser}-random" for parser in LABELLED), "adjacent")
    for name in (*LABELLED, "depprobe-paper", "dirprobe", "structural", *controls):
        found = _own_scores(f"english/{name}")
        las, rel_acc = (None, None) if name in unlabelled else (found["las"], found["rel_acc"])
        yield [_title(name), las, found["uas"], found["uuas"], rel_acc, f"{found['head_ece']:.3f}"]


def beside_the_paper() -> Rows:
    yield ["DepProbe on the dev file", "UUAS", "RelAcc"]
    for name in ("depprobe", "depprobe-paper"):
        [found] = load(f"english/{name}/transfer")["dev"].values()
        yield [_title(name), found["uuas"], found["rel_acc"]]
    yield ["The paper", 78, 86]


def full_parsers() -> Rows:
    yield ["Turkish-IMST", "LAS", "UAS"]
    for name in ("graph", "transition"):
        found = _own_scores(f"turkish/{name}")
        yield [_title(name), found["las"], found["uas"]]


def transfer_means() -> Rows:
    yield ["Parser", "LAS in-language", "LAS zero-shot", "UAS in-language", "UAS zero-shot"]
    for name in (*LABELLED, "depprobe-paper", "dirprobe", "biaffine", "polar-random", "adjacent"):
        result = load(f"small13/{name}/transfer")
        means = (result["in_language_mean"], result["zero_shot_mean"])
        shown = [spread(each, metric) for metric in ("las", "uas") for each in means]
        is_labelled = name not in ("dirprobe", "adjacent")
        yield [_title(name), *(shown if is_labelled else [None, None, *shown[2:]])]


def in_language() -> Rows:
    yield ["In-language LAS", *map(_title, LABELLED)]
    matrices = [load(f"small13/{parser}/transfer")["las"] for parser in LABELLED]
    for name, treebank in zip(short_names(matrices[0]), matrices[0], strict=True):
        yield [name, *(las[treebank][treebank] for las in matrices)]


def joint() -> Rows:
    result = load("small13/joint/transfer")
    best = (max(r[t] for s, r in result["las"].items() if s != t) for t in result["targets"])
    yield ["ArcProbe, with no data in the target language", "Mean LAS"]
    yield ["Trained on the other 12 together", result["joint_mean"]["las"]]
    yield ["Trained on the best single source, chosen by test LAS", fmean(best)]


def depprobe_matrix() -> Rows:
    result = load("small13/depprobe/transfer")
    names = short_names(result["targets"])
    yield ["Trained on ↓", *(name[:3] for name in names)]
    for name, row in zip(names, result["las"].values(), strict=True):
        yield [name, *map(round, row.values())]


def unannotated() -> Rows:
    found = predictors("unannotated")
    yield ["Ranked by", "Mean τw per target", "LAS lost by the first pick"]
    for title, name in {"`rank`": "arcprobe agreement", "lang2vec": "lang2vec"}.items():
        yield [title, f"{found[name]['target_tau']:.2f}", found[name]["target_lost"]]


def foretelling() -> Rows:
    by_las, by_uas = predictors("foretelling-las"), predictors("foretelling-uas")
    overall = ["LAS ρ / τw", "Paper", "UAS ρ / τw", "Paper"]
    yield ["Predictor", *overall, "τw per target", "LAS lost by the first pick"]
    for title, (name, *paper) in PREDICTORS.items():
        las, uas = by_las[name.format("LAS")], by_uas[name.format("UAS")]
        ours = [f"{row['rho']:.2f} / {row['tau']:.2f}".replace("0.", ".") for row in (las, uas)]
        per_target = f"{las['target_tau']:.2f}".replace("0.", ".")
        yield [title, ours[0], paper[0], ours[1], paper[1], per_target, las["target_lost"]]


def shipped() -> Rows:
    found = load("weights")["shipped"]
    unseen = ("Arabic", "Basque", "Hebrew", "Hindi", "Italian", "Turkish")
    yield ["Test LAS", *next(iter(found.values()))]
    for name, scores in zip(short_names(list(found)), found.values(), strict=True):
        yield [name + " (unseen)" * (name in unseen), *(each["las"] for each in scores.values())]


def adapting() -> Rows:
    yield ["Treebank", "Start", "20 sentences", "100 sentences", "500 sentences"]
    for treebank, ways in load("weights")["adapting"].items():
        for way, sizes in ways.items():
            name = treebank.removeprefix("UD_")
            yield [name, way, *(f"{mean:.1f} ± {sd:.2f}" for mean, sd in sizes.values())]


def training() -> Rows:
    titles = ("Words", "Sentences", "UPOS", "UFeats", "Lemmas", "UAS", "LAS")
    commands = {"full": "`train --full`", "fast": "`train --fast`", "distilled": "`distill`"}
    yield ["Treebank", "Made by", *titles]
    for treebank in ("UD_German-GSD", "UD_Hebrew-IAHLTwiki"):
        found = load("training")[treebank]
        name = f"{treebank.removeprefix('UD_')}, {found['training_words']:,} words"
        for way, scores in found["scores"].items():
            yield [name, commands[way], *(scores[title.lower()] for title in titles)]


def sweeps() -> Iterator[tuple[str, str, Any]]:
    """A model, its pooling, and its layers' scores."""
    for path in sorted(DOCS.glob("results/layers/*/layers.json")):
        result = json.loads(path.read_bytes())
        [sweep] = result["sweeps"]
        yield sweep["encoder"].partition("/")[2], result["settings"]["pooling"], sweep


def layers() -> Rows:
    [sweep] = load("layers/mbert/layers")["sweeps"]
    yield ["Layer", *(row["layer"] for row in sweep["layers"])]
    for title, (rows, metric) in {
        "UUAS": (sweep["layers"], "uuas"),
        "Twins' UUAS": (sweep["controls"]["random"], "uuas"),
        "RelAcc": (sweep["layers"], "rel_acc"),
        "Twins' RelAcc": (sweep["controls"]["random"], "rel_acc"),
    }.items():
        yield [title, *(row[metric] for row in rows)]


def models() -> Rows:
    yield ["Model", "Pooling", "Best layers", "Dev UUAS", "Lead over the twins", "Test LAS"]
    for model, pooling, sweep in sweeps():
        place = [row["layer"] for row in sweep["layers"]].index(sweep["best_layers"][0])
        own, lead = sweep["layers"][place], sweep["controls"]["lead"][place]
        best = ", ".join(map(str, sweep["best_layers"]))
        yield [model, pooling, best, own["uuas"], with_interval(lead, "uuas"), sweep["test"]["las"]]


def encoders() -> Rows:
    yield ["Encoder", "Dev LAS", "Layers", "Wordpieces a word", "Million parameters"]
    for row in load("encoders/encoders")["ranking"]:
        cost = [row["pieces_per_word"], round(row["parameters"] / 1e6)]
        yield [row["encoder"].partition("/")[2], row["score"], row["layers"], *cost]


def erasing() -> Rows:
    removed = {
        "probe": "The probe's subspace",
        "same_rank": "Random, of the same rank",
        "same_variance": "Random, with the same variance",
    }
    yield ["Model", "Removed", "% of variance", "Loss, in nats a word", "Ceiling", "Later LAS"]
    for folder, model in {"mbert": "mBERT", "distilgpt2": "distilgpt2"}.items():
        found = load(f"erase/{folder}/erase")
        loss, later = found["loss"], found["later_score"]
        yield [model, "Nothing", None, f"{loss['intact']:.3f}", None, later["intact"]]
        for name, title in removed.items():
            ceiling = format_cell(loss.get(f"{name}_ceiling"), 3)
            changes = [f"+{with_interval(loss, name, 3)}", ceiling, with_interval(later, name)]
            yield ["", title, found["variance"][name], *changes]


def errors() -> Rows:
    parsers = load("english/errors/analyze")["parsers"].values()
    lengths = ("root", "1", "2", "5", "10+")
    yield ["LAS by dependency length", *lengths, "Non-projective arcs"]
    for name, profile in zip(map(_title, LABELLED), parsers, strict=True):
        las = {row["bin"]: row["las"] for row in profile["by_dependency_length"]}
        yield [name, *(las[length] for length in lengths), profile["by_projectivity"][1]["las"]]


def stats() -> Rows:
    [found] = load("english/stats/stats")["treebanks"]
    shares = [found[f"{name}_percent"] for name in ("adp", "aux", "content_relations")]
    means = [f"{found[name]:.2f}" for name in ("dependency_length", "height")]
    yield ["", "Sentences", "% ADP", "% AUX", "% content relations", "Dependency length", "Height"]
    yield ["`depprobe stats`", found["sentences"], *shares, *means]
    yield ["The talk", 12_543, 8, 6, 20, "3.13", "3.48"]


def beside_spacy() -> dict[str, Any]:
    return load("speed/beside_spacy")["languages"]


def faster_peer(found: Any) -> Any:
    """spaCy with whichever matrix library parsed the file sooner."""
    return min((found["pipelines"][name] for name in _PEERS), key=lambda entry: entry["ratio"])


def speed_beside_spacy() -> Rows:
    ratios = ("× spaCy as installed", "× spaCy on numpy")
    yield ["Language", "Words/s", *ratios, "One sentence, ms", "spaCy's best, ms"]
    for code, found in beside_spacy().items():
        ours, *peers = (found["pipelines"][name] for name in ("component", *_PEERS))
        speeds = [round(ours["words_per_second"]), *(f"{peer['ratio']:.2f}" for peer in peers)]
        quickest = min(peer["sentence_ms"] for peer in peers)
        yield [shipped_languages()[code].name, *speeds, ours["sentence_ms"], quickest]


def scores_beside_spacy() -> Rows:
    metrics = {"las": "LAS", "upos": "UPOS", "lemmas": "Lemmas"}
    yield ["Language", *(title for name in metrics.values() for title in (name, "spaCy's"))]
    rows = {
        code: [
            found["pipelines"][side]["on_shared_words"][metric]
            for metric in metrics
            for side in ("component", "peer")
        ]
        for code, found in beside_spacy().items()
    }
    yield from ([shipped_languages()[code].name, *rows[code]] for code in WITH_UD_LABELS)
    yield ["**Mean**", *numpy.mean([rows[code] for code in WITH_UD_LABELS], axis=0).tolist()]
    for code in (code for code in rows if code not in WITH_UD_LABELS):
        yield [shipped_languages()[code].name, None, None, *rows[code][2:]]


def memory() -> Rows:
    found = load("speed/beside_spacy")["megabytes"]
    yield ["After loading", *(f"`{code}`" for code in found)]
    yield ["MB", *found.values()]


def entities_fast() -> Rows:
    found = {code: x["entities"] for code, x in beside_spacy().items() if "entities" in x}
    yield ["Entities, F1", *(shipped_languages()[code].name for code in found)]
    for side, title in {"component": "Fast", "peer": "spaCy's"}.items():
        yield [title, *(scores[side]["f1"] for scores in found.values())]


def precisions() -> Rows:
    titles = {"component": "Fast", "int8": "Default (int8)", "float32": "Default, in float32"}
    yield ["English pipeline", "Words/s", "One sentence, ms", "LAS", "Peak MB"]
    for name, title in titles.items():
        found = load("speed/precisions")["pipelines"][name]
        speed = [round(found["words_per_second"]), found["sentence_ms"]]
        yield [title, *speed, found["scores"]["las"], round(found["peak_mb"])]


def start_up() -> Rows:
    found = load("speed/start_up")
    yield ["", "Fast pipeline", "`spacy.blank`", "Ratio"]
    seconds = (found[name]["median"] for name in ("component", "blank"))
    yield ["Seconds to the first Doc", *seconds, found["ratio"]]


def limit() -> Rows:
    found = load("speed/limit")
    speeds = (round(found[name]["words_per_second"]) for name in ("component", "limit"))
    yield ["ArcProbe, words/s", "The limit, words/s", "% of the limit", "% of time in the encoder"]
    yield [*speeds, 100 * found["limit"]["ratio"], 100 * found["time_shares"]["encoder"]]


def corpora() -> Rows:
    yield ["`--corpus`", "Words", "Jobs", "Seconds", "CPU seconds", "Peak MB"]
    for task in ("parse", "jobs"):
        for run in load(f"speed/corpus_{task}")["runs"]:
            cost = [run["seconds"], run["cpu_seconds"], round(run["peak_mb"])]
            yield [task, run["words"], run["jobs"], *cost]


def _annotating(name: str) -> Iterator[tuple[str, Any]]:
    found = load(f"annotating/{name}")["treebanks"]
    return zip(short_names(list(found)), found.values(), strict=True)


def selecting() -> Rows:
    yield ["Treebank", "Measure", "500 words", "1,000", "2,000", "4,000", "Mean"]
    for name, ways in _annotating("selecting"):
        means = {
            way: numpy.mean([[(r["words"], r["las"]) for r in seed[1:]] for seed in seeds], 0).T
            for way, seeds in ways.items()
        }
        random_words, random_las = means["random"]
        words_needed = make_interp_spline(random_las, numpy.log(random_words), k=1)
        words, las = means["select"]
        for title, row in {
            "LAS, random choice": random_las[: len(las)],
            "LAS, least sure": means["least_sure"][1],
            "LAS, `select`": las,
            "Words saved by `select`, %": 100 * (1 - words / numpy.exp(words_needed(las))),
        }.items():
            yield [name, title, *row.tolist(), fmean(row)]


def partial_annotation() -> Rows:
    yield ["Treebank", "Parser", "LAS, half of the arcs", "LAS, half of the sentences"]
    for name, parsers in _annotating("partial"):
        for parser, halves in parsers.items():
            yield [name, parser, fmean(halves["arcs"]), fmean(halves["sentences"])]


def checking() -> Rows:
    yield ["Treebank", "Changes", "Among the first 20 lines", "100", "500"]
    for name, found in _annotating("checking"):
        yield [name, found["changed"], *found["among_first"].values()]


def annotation_round() -> Rows:
    ((_, found),) = _annotating("round")
    yield ["", *(f"`{command}`" for command in found["cpu_seconds"])]
    yield ["CPU seconds", *map(round, found["cpu_seconds"].values())]


def consistency() -> Rows:
    yield ["Treebank", "Changed", "Changes", "Lines", "Among the first 20 lines", "100", "500"]
    for name, kinds in _annotating("consistency"):
        for kind, found in kinds.items():
            yield [name, kind, found["changed"], found["listed"], *found["among_first"].values()]


def phrases() -> Rows:
    shares = json.loads((DOCS / "results" / "phrases.json").read_bytes())
    yield ["Language", *(f"`{code}`" for code in shares)]
    yield ["Phrases matched, %", *shares.values()]


def _markdown(name: str) -> str:
    header, *rows = (vars(language_tables) | globals())[name]()
    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(format_cell(c) for c in line)} |\n" for line in lines)


def filled(page: str) -> str:
    return re.sub(
        r"(<!-- table (\w+) -->\n).*?(?=<!-- end -->)",
        lambda found: f"{found[1]}\n{_markdown(found[2])}\n",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for path in (DOCS.parent / "README.md", *DOCS.glob("*.md")):
        path.write_text(filled(path.read_text("utf-8")), "utf-8")
