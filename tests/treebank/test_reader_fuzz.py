"""Any file gives sentences or our own error, and what is written reads back the same."""

import unicodedata

import pytest
from hypothesis import example, given, settings, strategies
from support import INPUTS

from spacy_depprobe.config.outputs import HEAD
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import read_conllu
from spacy_depprobe.treebank.writer import as_conllu

ROWS = [
    line.split("\t")
    for line in (INPUTS / "ranges_and_empty_nodes.conllu").read_text("utf-8").split("\n")
]
PARTS = [
    *"\t\n\r\f\x1c\x85\u2028 \xa0\ufeff\0\x1b\udcff\u0301²٣#_|=,-.019e",
    *["\n\n", "01", "1-2", "2-1", "1.1", "9" * 5000, "# global.columns =", "SpaceAfter=No"],
]
CELLS = strategies.lists(strategies.sampled_from(PARTS), max_size=3).map("".join)
EDITS = strategies.lists(
    strategies.tuples(strategies.integers(0, len(ROWS) - 1), strategies.integers(0, 9), CELLS),
    min_size=1,
    max_size=3,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "file.conllu"


def read(path, text):
    path.write_bytes(text.encode("utf-8", "surrogateescape"))
    return list(read_conllu(path))


def content(sentence):
    """All but the features, which the writer sorts."""
    return sentence.tree, sentence.words, sentence.lemmas, sentence.misc, sentence.tokens()


@settings(max_examples=300)
@given(EDITS)
@example([(5, HEAD, " ")])
def test_a_damaged_file_is_refused_by_line_or_survives_writing(path, edits):
    rows = [list(row) for row in ROWS]
    for row, column, cell in edits:
        rows[row][column % len(rows[row])] = cell
    text = unicodedata.normalize("NFC", "\n".join(map("\t".join, rows)))
    try:
        sentences = read(path, text)
    except DepProbeError as error:
        assert "file.conllu, line " in str(error)
        return
    written = "".join(map(as_conllu, sentences))
    again = read(path, written)
    assert list(map(content, again)) == list(map(content, sentences))
    assert "".join(map(as_conllu, again)) == written
