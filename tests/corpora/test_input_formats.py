"""Each format is read as users save it, or refused by name. None is parsed as prose."""

import gzip
import json
import tracemalloc

import pytest

from spacy_depprobe.corpora.inputs import Input
from spacy_depprobe.parsing.text import TextOptions
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import read_conllu

DOCUMENTS = [("a", 'Dogs, I say, bark "woof".'), ("b", "Cats nap.\nBirds sing.")]
CSV = 'id,text\na,"Dogs, I say, bark ""woof""."\nb,"Cats nap.\nBirds sing."\n'
TSV = CSV.replace("id,", "id\t").replace(',"', '\t"')
JSON_LINES = "".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in DOCUMENTS)


def documents(path, **options):
    return [
        (record.name, "\n".join(text for n, text in piece.lines if n == record.line).strip())
        for piece in Input(path, TextOptions(**options)).pieces()
        for record in piece.records
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("in.csv", CSV),
        ("in.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("in.csv", "sep=;\n" + TSV.replace("\t", ";")),
        ("in.csv", "Tickets in May,\n,\n" + CSV.replace("id,text", "ID, Text ,,") + ",\n\n"),
        ("in.csv", TSV.replace("\t", ", ")),
        ("in.tsv", TSV),
        ("in.txt", TSV),
        ("in.jsonl", JSON_LINES),
        ("in.txt", "\n" + JSON_LINES),
        ("in.log", JSON_LINES),
    ],
    ids=range(10),
)
def test_records_as_they_are_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert documents(tmp_path / name) == DOCUMENTS


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("in.csv", 'text\nYes, we can.\n"No; not\nnow."', ["Yes, we can.", "No; not\nnow."]),
        ("in.tsv", 'n\ttext\n1\t"Hi," she said.\n2\tBye.', ['"Hi," she said.', "Bye."]),
        ("in.csv", f"n,text\n1,{'a' * 200_000}", ["a" * 200_000]),
        ("in.jsonl", '{"text": null}\n{"text": "Hi \\ud83d"}', ["", "Hi \ufffd"]),
    ],
    ids=["one column", "bare quotes", "long cell", "null and half an emoji"],
)
def test_awkward_cells(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert [text for _, text in documents(tmp_path / name)] == expected


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("in.html", b"Hi.", "is HTML"),
        ("in.txt", b"\n<!DOCTYPE html>\n<p>Hi.", "is HTML"),
        ("in", b"{\\rtf1\\ansi Hi.}", "is RTF"),
        ("in", b"%PDF-1.7\n%\xe2\xe3", "is PDF"),
        ("in.docx", b"PK\x03\x04\x00", "is a word processor's file"),
        ("in.txt", "Кошка спит на столе.".encode("utf-16-le"), "not UTF-8"),
        ("in.txt", "\nHi there.".encode("utf-16-le"), "not UTF-8"),
        ("in.txt", b'[{"text": "Hi."}]', "a JSON array"),
        ("in.json", b'{\n "text": "Hi."\n}', "a whole one on each line"),
        ("in.csv", b"id;body\n1;Hi.", r"no field 'text', only \['id', 'body'\]"),
        ("in.csv", b"id,text\n1,Yes, we can.", "line 2: has more cells"),
        ("in.csv", b'id,text\n1,"Yes\n2,No', "line 2: a cell that opens with a quotation mark"),
        ("in.csv", b"text,Text\nYes,No", "several columns"),
        ("in.csv", b"id,text\n", "the file is empty"),
    ],
    ids=range(14),
)
def test_refusals_name_the_file_and_the_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(DepProbeError, match=f"{name}.*{cause}"):
        documents(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "unit"),
    [("in.txt.gz", b"a"), ("in.conllu.gz", b"#" * 999 + b"\n")],
    ids=["line", "sentence"],
)
def test_an_endless_line_or_sentence_is_refused_in_little_memory(tmp_path, name, unit):
    (tmp_path / name).write_bytes(gzip.compress(unit * (10**7 // len(unit))) * 100)
    tracemalloc.start()
    try:
        with pytest.raises(DepProbeError, match=f"{name}, line .* over the limit"):
            documents(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 10**8
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "text", ["Images, text, and more.", "[Laughs] Yes.", "{name} is here.", "<3 to all", "text"]
)
def test_prose_that_resembles_a_format_is_prose(tmp_path, text):
    (tmp_path / "in.txt").write_text(f"{text}\nMore.")
    assert Input(tmp_path / "in.txt", TextOptions()).format == "text"


def test_format_text_is_the_way_round(cli, model, tmp_path):
    (tmp_path / "in.html").write_text("Dogs bark.")
    assert "--format text" in cli("parse", tmp_path / "in.html", "-m", model, fails=True).err
    assert "\tDogs\t" in cli("parse", tmp_path / "in.html", "-m", model, "--format", "text").out


@pytest.mark.parametrize("text", [JSON_LINES, CSV], ids=["jsonl", "csv"])
def test_records_on_stdin(cli, model, stdin, no_processes, text):
    stdin(text)
    assert '# newdoc id = a\n# newpar\n# sent_id = 1\n# text = Dogs, I say, bark "woof".\n' in (
        cli("parse", "-", "-m", model).out
    )


def test_select_reads_records_and_takes_an_empty_exclude_file(cli, model, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"body": "The baker opens the shop early."}')
    (tmp_path / "done.conllu").touch()
    options = ("--field", "body", "--words", 5, "--exclude", tmp_path / "done.conllu")
    cli("select", tmp_path / "in.jsonl", "-m", model, *options, "-o", tmp_path / "out")
    [sentence] = read_conllu(tmp_path / "out")
    assert sentence.comments["text"] == "The baker opens the shop early."
    assert "newdoc id" not in sentence.comments


def test_distill_reads_records(cli, model, tmp_path):
    (tmp_path / "in.csv").write_text("id,body\n" + "1,Dogs bark. Cats nap.\n" * 3)
    options = ("--field", "body", "-o", tmp_path / "fast")
    assert (
        "only 6 sentences" in cli("distill", model, tmp_path / "in.csv", *options, fails=True).err
    )
