"""From words or text to sentences, on the command line and through Docs."""

import subprocess
import sys

import pytest
from support import INPUTS, shipped
from ud_tools import format_errors

from spacy_depprobe import load, to_conllu
from spacy_depprobe.treebank import read_conllu

#: Invented sentences.
SERBIAN = {
    "Ljudi su u Njujorku čekali džep pun novca.": "Људи су у Њујорку чекали џеп пун новца.",
    "Lekar je dao injekciju deci. Ona spava.": "Лекар је дао инјекцију деци. Она спава.",
}


def test_it_needs_no_spacy():
    program = "import sys, spacy_depprobe.parsing.parser; sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(("latin", "cyrillic"), SERBIAN.items())
def test_serbian_parses_alike_in_both_alphabets(latin, cyrillic, cli, tmp_path):
    one, other = map(shipped("sr"), (latin, cyrillic))
    assert other.text == cyrillic
    for attribute in ("HEAD", "DEP", "POS", "MORPH"):
        assert one.to_array(attribute).tolist() == other.to_array(attribute).tolist()
    assert not any(letter.isascii() for t in other if t.is_alpha for letter in t.lemma_)
    (tmp_path / "in.txt").write_text(cyrillic, "utf-8")
    parsed = cli("parse", tmp_path / "in.txt", "--lang", "sr", "--fast").out
    assert parsed.partition("# text")[2] == to_conllu(other).partition("# text")[2]


def test_serbian_lemmas_are_spelt_as_their_words_are():
    doc = shipped("sr")("Лекар је дао инјекцију, а људи чекају.")
    assert [doc[n].lemma_ for n in (1, 3, 7)] == ["бити", "инјекција", "чекати"]


def test_serbian_still_reads_cyrillic_once_adapted_to_latin_data(cli, tmp_path):
    latin, cyrillic = next(iter(SERBIAN.items()))
    (tmp_path / "my.conllu").write_text(to_conllu(shipped("sr")(f"{latin} " * 4)), "utf-8")
    gently = ["--set", "epochs=1", "--set", "min_batches=1", "--set", "learn_rate=1e-7"]
    cli(
        "train",
        tmp_path / "my.conllu",
        "--fast",
        "--init-from",
        "sr",
        "-o",
        tmp_path / "m",
        *gently,
    )
    lemmas = [[t.lemma_ for t in nlp(cyrillic)] for nlp in (load(tmp_path / "m"), shipped("sr"))]
    assert lemmas[0] == lemmas[1]


def test_an_enhanced_graph_goes_with_its_tree(cli, model, tmp_path):
    source = INPUTS / "ranges_and_empty_nodes.conllu"
    assert any(sentence.has("enhanced") for sentence in read_conllu(source))
    cli("parse", source, "-m", model, "-o", tmp_path / "new.conllu")
    for sentence in read_conllu(tmp_path / "new.conllu"):
        assert not sentence.has("enhanced")
        assert not any("." in line.partition("\t")[0][:4] for _, line in sentence.other_lines)
    assert format_errors(tmp_path / "new.conllu", level=2) == ""
    assert cli("parse", source, "-m", model, "--keep").out == source.read_text("utf-8")
