"""Whatever a sentence holds, its CoNLL-U is well formed."""

from dataclasses import replace

from ud_tools import format_errors

from spacy_depprobe.treebank.text import sentence_at
from spacy_depprobe.treebank.trees import Tree
from spacy_depprobe.treebank.writer import as_conllu


def test_text_is_composed_features_are_sorted_and_controls_are_replaced(tmp_path):
    sentence = replace(
        sentence_at("cafe\u0301 a\0\x1b\ud83d", [(0, 5, ()), (6, 10, ())], name="1"),
        tree=Tree((0, 1), ("root", "dep")),
        tags=("NOUN", "X"),
        features=("NumType=Card|Number=Sing|Case=Nom,Acc", "_"),
    )
    text = as_conllu(sentence)
    assert "# text = café a□□□\n" in text
    assert "\tcafé\t_\tNOUN\t_\tCase=Acc,Nom|Number=Sing|NumType=Card\t" in text
    (tmp_path / "out.conllu").write_text(text, "utf-8")
    assert format_errors(tmp_path / "out.conllu", level=2) == ""


def test_each_kind_of_space_beside_a_mark_has_its_own_escape():
    sentence = sentence_at("a\u200e \t\r\n\u00a0b", [(0, 1, ()), (7, 8, ())], name="1")
    assert "\tSpacesAfter=\u200e\\s\\t\\r\\n\\u00A0\n" in as_conllu(sentence)
