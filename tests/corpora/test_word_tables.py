"""`parse` writes a row for each word, which leads back to its record."""

import csv
import json
import unicodedata

import pandas
import pytest
from hypothesis import given, strategies
from pyarrow.parquet import read_table
from support import DEV, shipped
from ud_tools import format_errors

from spacy_depprobe.corpora import pieces, tables
from spacy_depprobe.corpora.entries import offsets
from spacy_depprobe.corpora.pieces import TextPiece
from spacy_depprobe.corpora.records import Record
from spacy_depprobe.parsing.text import TextOptions
from spacy_depprobe.pipeline.text_parser import text_parser
from spacy_depprobe.treebank import read_conllu

TEXTS = ["  Dogs bark.\r\n\r\nCats nap.", "", "A cafe\u0301 opens, I say.", "\u200b", "It ran."]
UNGUARD = r"^'(?=['\s]*[-=+@－＝＋＠])"


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 1)
    monkeypatch.setattr(tables, "_BATCH_CHARACTERS", 500)


@pytest.fixture
def parse(cli, tmp_path, monkeypatch, no_processes):
    monkeypatch.chdir(tmp_path)
    parser = text_parser(shipped("fr"))
    monkeypatch.setattr("spacy_depprobe.cli.parsing._open_parser", lambda *_: parser)
    return lambda *arguments, **how: cli("parse", *arguments, "--lang", "fr", **how)


def json_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def read(name):
    if name.endswith(".parquet"):
        return pandas.read_parquet(name)
    if name.endswith(".jsonl"):
        return pandas.read_json(name, lines=True, dtype=False)
    delimiter = "\t" if ".tsv" in name else ","
    table = pandas.read_csv(name, sep=delimiter, keep_default_na=False, na_values="")
    return table.replace(UNGUARD, "", regex=True)


@pytest.mark.parametrize("name", ["w.csv", "w.tsv.gz", "w.jsonl", "w.parquet"])
def test_a_table_joins_back_to_a_spreadsheets_file(parse, tmp_path, name):
    with (tmp_path / "in.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [[f"=T{n}", text, "Åse"] for n, text in enumerate(TEXTS)]
        rows[3:3] = [[], ["", "", ""]]
        csv.writer(file, delimiter=";").writerows([["Ticket", "Text", "Who"], *rows])
    parse("in.csv", "-o", name)
    words, source = read(name), pandas.read_csv("in.csv", sep=";")
    ours = "lang sentence word start end form lemma pos morph head dep entity record"
    assert list(words) == ["Ticket", "Who", *ours.split()]
    assert list(words.Ticket) == list(source.Ticket[words.record])
    assert list(words.Ticket[words.form.isna()]) == ["=T1", "=T3"]
    for word in words.dropna(subset="form").itertuples():
        written = source.Text[word.record][int(word.start) : int(word.end)]
        assert unicodedata.normalize("NFC", written) == word.form
    assert list(words.sentence[words.word == 1]) == [1, 2, 1, 1]
    (tmp_path / "out.conllu").write_text(parse("in.csv").out, "utf-8")
    sentences, words = list(read_conllu("out.conllu")), words.dropna(subset="form")
    assert list(words["head"]) == [head for each in sentences for head in each.tree.heads]
    assert list(words.lemma) == [lemma for each in sentences for lemma in each.lemmas]


@given(
    strategies.lists(
        strategies.sampled_from(
            [*"aeI .'\n\r\t\u0301\u0323\u200b\u200f\xa0\x85\x1c\u2000\u0958\u1100\u1161😀", " du "]
        )
    ).map("".join),
    strategies.sampled_from([{}, {"sentence_per_line": True}, {"pretokenized": True}]),
)
def test_offsets_lie_in_the_text_as_it_was_given(text, options):
    piece = TextPiece.of_records("in", [Record(1, 0, text, {})], TextOptions(**options))
    sentences = list(piece.sentences(text_parser(shipped("fr")).split, 1000))
    for sentence, found in zip(sentences, offsets(sentences, text), strict=True):
        for form, words, _ in sentence.tokens():
            written = text[found["start"][words[0]] : found["end"][words[-1]]]
            assert " ".join(unicodedata.normalize("NFC", written).split()) == form


def test_no_cell_is_a_formula_and_each_can_be_restored(parse, tmp_path):
    notes = ["=1+1", "+a", "-a", "@a", "\t=a", " =a", "'=a", "''-", "＝a", "-", "-1.5", "'s", "NA"]
    json_lines(tmp_path / "in.jsonl", [{"text": "=", "=note": note} for note in notes])
    parse("in.jsonl", "-o", "w.csv")
    with (tmp_path / "w.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {cell for cell in cells if cell.strip().startswith(tuple("=+-@＝"))} == {"-", "-1.5"}
    words = read("w.csv")
    assert list(words["'=note"]) == notes and set(words.form) == {"="}


def test_records_with_different_fields_and_with_our_names(parse, stdin):
    records = [
        {"text": "Oui", "Lang": "French", "n": 1, "size": 1, "mixed": 1},
        {"text": None, "n": 2**60, "size": 0.5, "mixed": "a\ud83d", "parsed_lang": True},
        {"text": "Non", "tags": ["é"], "size": float("nan")},
    ]
    for name in ("w.parquet", "w.jsonl"):
        stdin("".join(json.dumps(record) + "\n" for record in records))
        assert "named 'parsed_parsed_lang'" in parse("-", "-o", name).err
    found = read_table("w.parquet").to_pydict()
    assert dict(list(found.items())[:7]) == {
        "Lang": ["French", None, None],
        "n": [1, 2**60, None],
        "size": [1, 0.5, None],
        "mixed": ["1", "a\ufffd", None],
        "parsed_lang": [None, True, None],
        "tags": [None, None, '["é"]'],
        "parsed_parsed_lang": ["fr"] * 3,
    }
    assert read("w.jsonl").tags[2] == ["é"]


def test_columns_with_no_name_or_the_same_one(parse, tmp_path):
    (tmp_path / "in.csv").write_text(",a,text,a\n0,x,Oui,y\n1,z,Non\n")
    parse("in.csv", "-o", "w.jsonl")
    found = read("w.jsonl").iloc[:, :3].to_dict("list")
    assert found == {"column_1": ["0", "1"], "a": ["x", "z"], "a_4": ["y", ""]}


def test_conllu_keeps_the_fields_as_comments(parse, tmp_path):
    record = {"id": 7, "body": "Il dort.\n\nElle lit.", "text": "a\nb", "sent_id": [1], "no": None}
    json_lines(tmp_path / "in.jsonl", [record])
    parse("in.jsonl", "--field", "body", "-o", "out.conllu")
    start = "# newdoc id = 7\n# meta::text = a b\n# meta::sent_id = [1]\n# newpar\n"
    text = (tmp_path / "out.conllu").read_text()
    assert text.startswith(start) and text.count("meta::") == 2
    assert format_errors(tmp_path / "out.conllu", level=2) == ""


def test_a_folder_gives_one_table_and_resumes(parse, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.txt").write_text(text := "Il dort.\n\n\nElle parle du chat.\n", newline="\r\n")
    (folder / "b.conllu").write_bytes(DEV.read_bytes())
    (folder / "c.csv").write_text("body\nOui")
    assert "1 of 3 files" in parse("in", "-o", "w.csv", "--confidence", fails=True).err
    assert set(read("w.csv").file) == {"a.txt", "b.conllu"}
    (folder / "c.csv").write_text("text,who\nOui,Ann")
    assert "1 parsed now, 2 before" in parse("in", "-o", "w.csv", "--confidence").err
    a, b, c = (rows for _, rows in read("w.csv").groupby("file"))
    written = [text[int(word.start) : int(word.end)] for word in a.itertuples()]
    assert written == ["Il", "dort", ".", "Elle", "parle", "du", "du", "chat", "."]
    assert list(a.sentence) == [1] * 3 + [2] * 6 and a.head_confidence.between(0, 1).all()
    assert list(b.sent_id[b.word == 1]) == [each.comments["sent_id"] for each in read_conllu(DEV)]
    assert list(c.who) == ["Ann"]
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "a.txt").write_text("Non")
    assert "the result of other input (in/*)" in parse("other", "-o", "w.csv", fails=True).err


def test_refusals(parse, cli, tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.csv").write_text("text\nOui")
    (tmp_path / "mine.csv").write_text("mine")
    for source, output, cause in [
        ("in/a.csv", "in/a.csv", "would destroy the input"),
        ("in/a.csv", "mine.csv", "was not written by this command"),
        ("in", "mine.csv", "was not written by this command"),
        ("in", "in/w.csv", "is inside the input"),
        ("in", "w.parquet.gz", "compressed already"),
    ]:
        assert cause in parse(source, "-o", output, fails=True).err
    assert "names a table" in cli("select", "in/a.csv", "--words", 1, "-o", "w.csv", fails=True).err
    monkeypatch.setattr(tables, "find_spec", lambda _: None)
    assert "'parquet' extra" in parse("in", "-o", "w.parquet", fails=True).err
    assert (tmp_path / "mine.csv").read_text() == "mine"
