"""correlate, analyze and stats."""

import json

import numpy
import pytest
from hypothesis import assume, given, strategies
from scipy import stats
from support import INPUTS, conllu

from spacy_depprobe.analysis.correlate import correlate
from spacy_depprobe.analysis.correlation import rho_difference_p, weighted_tau
from spacy_depprobe.analysis.matrices import read_csv_matrix
from spacy_depprobe.analysis.profiles import TAXONOMY, analyze, non_projective
from spacy_depprobe.analysis.results import write_csv
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank.labels import UD_RELATIONS

MATRIX = {"a": {"a": 80.5, "b": 30}, "b": {"a": 40, "b": 70}}


@given(
    strategies.lists(strategies.tuples(*[strategies.integers(0, 6)] * 2), min_size=3, max_size=15)
)
def test_weighted_tau_is_scipys(pairs):
    x, y = numpy.array(pairs, dtype=float).T
    assume(numpy.ptp(x) and numpy.ptp(y))
    assert weighted_tau(x, y) == pytest.approx(stats.weightedtau(x, y).statistic, abs=1e-9)


def test_equal_predictors_differ_at_the_nominal_rate():
    rng = numpy.random.default_rng(0)
    truths = rng.normal(size=(1000, 40))
    ps = numpy.array([rho_difference_p(*(y + rng.normal(size=(2, 40))), y) for y in truths])
    assert 0.03 < (ps < 0.05).mean() < 0.07


@pytest.mark.parametrize(
    "text",
    [
        ",a,b\na,80.5,30\nb,40,70\n",
        "b,a,Source\n30,80.5,a\n70,40,b\n",
        "\ufeffsource;a;b\r\na;80,5;30\r\nb;40;70\r\n;;\r\n",
        "LAS\t\t\n\ta\tb\na\t80.5%\t30\nb\t 40\t70",
        "target,source,las\na,a,80.5\nb,a,30\na,b,40\nb,b,70\n",
    ],
)
def test_a_matrix_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    assert read_csv_matrix(tmp_path / "m.csv", metric="las") == MATRIX


@pytest.mark.parametrize(
    ("row", "cause"),
    [("a,1,x", "not a number"), ("a,1", "2 cells"), ("a,80,5,3", "4 cells"), ("b,1,2", "twice")],
)
def test_a_bad_matrix_names_its_line(tmp_path, row, cause):
    (tmp_path / "m.csv").write_text(f",a,b\nb,1,2\n{row}\n")
    with pytest.raises(DepProbeError, match=f"line 3: .*{cause}"):
        read_csv_matrix(tmp_path / "m.csv", metric="las")


def test_names_stay_text_in_csv_and_come_back(tmp_path):
    write_csv(tmp_path / "m.csv", [{"source": "=1+1", "target": "@x", "las": -2.5}])
    assert "'=1+1,'@x,-2.5" in (tmp_path / "m.csv").read_text("utf-8")
    assert read_csv_matrix(tmp_path / "m.csv", metric="las") == {"=1+1": {"@x": -2.5}}


def test_correlate_over_all_pairs_and_per_target(tmp_path):
    rng = numpy.random.default_rng(0)
    truth = rng.uniform(0, 50, (6, 6)) + 100 * numpy.eye(6)
    # This one knows the diagonal, which flatters it over all pairs, and nothing else.
    backwards = 300 * numpy.eye(6) - truth
    for name, matrix in {"truth": truth, "exact": 2 * truth, "backwards": backwards}.items():
        write_csv(
            tmp_path / f"{name}.csv",
            ({"source": s, "target": t, "las": x} for (s, t), x in numpy.ndenumerate(matrix)),
        )
    result = correlate(
        tmp_path / "truth.csv",
        [tmp_path / "exact.csv", tmp_path / "backwards.csv"],
        permutations=199,
    )
    exact, flattered = result["predictors"]
    assert [
        exact[key] for key in ("rho", "tau", "target_tau", "target_lost", "tau_p")
    ] == pytest.approx([1, 1, 1, 0, 1 / 200])
    assert flattered["rho"] == pytest.approx(
        stats.pearsonr(backwards.ravel(), truth.ravel()).statistic
    )
    assert flattered["target_tau"] == pytest.approx(-1)
    off_diagonal = numpy.ma.array(truth, mask=numpy.eye(6))
    assert flattered["target_lost"] == pytest.approx(
        (off_diagonal.max(0) - off_diagonal.min(0)).mean()
    )
    assert result["differences"][0]["tau_p"] < 0.05


def test_the_taxonomy_holds_each_relation_once():
    assert sorted(" ".join(TAXONOMY.values()).split()) == list(UD_RELATIONS)


def test_non_projective_arcs():
    assert non_projective([3, 0, 2, 1]) == [True, False, False, True]
    assert not any(non_projective([2, 0, 4, 2]))


def test_analyze_on_a_worked_example(tmp_path):
    gold = [("Dogs", 2, "nsubj"), ("bark", 0, "root"), ("at", 4, "case"), ("cats", 2, "obl")]
    guess = [("Dogs", 0, "root"), ("bark", 1, "acl"), ("at", 2, "case"), ("cats", 2, "obl")]
    for name, rows in {"gold": gold, "guess": guess}.items():
        (tmp_path / name).write_text(conllu(*[rows] * 20))
    result = analyze(tmp_path / "gold", [tmp_path / "gold", tmp_path / "guess"])
    profile = result["parsers"]["guess"]

    def las(by):
        return {row["bin"]: row["las"] for row in profile[f"by_{by}"]}

    assert las("group") == {"nominal": 50, "function": 0, "other": 0}
    assert las("dependency_length") == {"root": 0, "1": 0, "2": 100}
    assert las("depth") == {"0": 0, "1": 50, "2": 0}
    assert {k: v for k, v in profile["head_offsets"].items() if v} == {
        "-2": 25,
        "0": 25,
        "root": 50,
    }
    assert (profile["root_labelled_as"], profile["taken_for_root"]) == ({"acl": 20}, {"nsubj": 20})
    assert result["tests"][0]["difference"] == 75
    assert result["tests"][0]["p"] < 0.01


@pytest.mark.parametrize(
    ("second", "found"),
    [
        ([[("Dogs", 2, "nsubj"), ("howl", 0, "root")]], r"'howl' \(.*guess, line 5"),
        ([[("Dogs", 0, "root")]], r"the sentence's end \(.*guess, line 4"),
        ([], "no sentence"),
    ],
)
def test_analyze_names_the_first_difference_in_words(tmp_path, second, found):
    first = [("Dogs", 2, "nsubj"), ("bark", 0, "root")]
    (tmp_path / "gold").write_text(conllu(first, first))
    (tmp_path / "guess").write_text(conllu(first, *second))
    with pytest.raises(DepProbeError, match=f"at sentence 2, .*gold, line .* the other {found}"):
        analyze(tmp_path / "gold", [tmp_path / "guess"])


def test_stats(cli, tmp_path):
    rows = [("NOUN", 3), ("AUX", 3), ("VERB", 0), ("ADP", 5), ("NOUN", 3)]
    lines = (
        f"{n}\tw\t_\t{tag}\t_\t_\t{head}\tdep\t_\t_\n" for n, (tag, head) in enumerate(rows, 1)
    )
    (tmp_path / "one.conllu").write_text("".join(lines))
    row, other = json.loads(
        cli(
            "stats", tmp_path / "one.conllu", INPUTS / "ranges_and_empty_nodes.conllu", "--json"
        ).out
    )["treebanks"]
    assert list(row.values())[2:] == [1, 5, 20, 20, 40, 6 / 5, 2]
    assert other["words"] == 12


def test_a_treebank_without_tags_has_no_share_of_them(cli, tmp_path):
    (tmp_path / "one.conllu").write_text(conllu([("Dogs", 2, "nsubj"), ("bark", 0, "root")]))
    (row,) = json.loads(cli("stats", tmp_path / "one.conllu", "--json").out)["treebanks"]
    assert list(row.values())[2:] == [1, 2, None, None, None, 1 / 2, 1]
