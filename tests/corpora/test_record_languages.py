"""Each record is parsed in its own language, in order, and none is dropped."""

import json
import weakref
from itertools import cycle, islice

import pandas
import pytest
from support import shipped
from ud_tools import format_errors

from spacy_depprobe import parse_records
from spacy_depprobe.corpora import pieces, workers
from spacy_depprobe.corpora.record_languages import RecordLanguages
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import read_conllu

ENGLISH = "The children are playing in the garden behind the house."
FRENCH = "Le maire du village parle aux enfants de l'école."
GERMAN = "Die Kinder spielen heute im Garten hinter dem Haus."
TEXTS = [FRENCH, GERMAN, "OK", f"{ENGLISH} {ENGLISH}", "", GERMAN, FRENCH, GERMAN]
LANGUAGES = ["fr", "de", "de", "en", "de", "de", "fr", "de"]


@pytest.fixture
def opened(monkeypatch, tmp_path, no_processes):
    """The languages whose pipelines are asked for. Each is the one that tests share."""
    codes = []

    def open_pipeline(found, _, **options):
        codes.append(found.name)
        return shipped(found.name)

    for code in set(LANGUAGES):
        shipped(code)
    monkeypatch.setattr("spacy_depprobe.pipeline.opening.open_pipeline", open_pipeline)
    monkeypatch.chdir(tmp_path)
    pandas.DataFrame({"id": range(len(TEXTS)), "text": TEXTS}).to_csv("in.csv", index=False)
    return codes


@pytest.mark.parametrize(
    ("text", "named", "expected"),
    [
        *((text, "", "de") for text in ("OK", "", "404", "Maria Gonzalez", "a8f3c2e1-99bd-4c1a")),
        ("https://example.org/the/children/are/playing/in/the/garden", "", "de"),
        ("谢谢", "", "zh"),
        (FRENCH.upper(), "", "fr"),
        ("A gyerekek a ház mögötti kertben játszanak.", "", "hu"),
        ("Djeca se igraju u dvorištu iza kuće, a njihova majka čita knjigu.", "", "hr"),
        *((GERMAN, name, "pt") for name in ("pt", "PT-br", " Portuguese")),
        (GERMAN, "hu_HU", "hu"),
        *((FRENCH, name, "fr") for name in ("und", "n/a", "unknown")),
    ],
)
def test_a_records_language_in_a_german_file(text, named, expected):
    assert RecordLanguages.of_sample([(GERMAN, "")], "in").of(text, named) == expected


def test_a_short_record_that_is_clearly_in_another_of_the_files_languages():
    languages = RecordLanguages("de", {"de": 0.7, "es": 0.2, "pt": 0.1})
    texts = ("Nunca recebi a fatura de março.", "pedido incompleto", "thanks", "Paket kaputt", "OK")
    assert list(map(languages.of, texts)) == ["pt", "es", "en", "de", "de"]


def test_a_mixed_file_is_parsed_as_each_language_is_alone(cli, opened, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 200)
    err = cli("parse", "in.csv", "--fast", "-o", "mixed.jsonl").err
    assert "German (de), French (fr), English (en) in in.csv" in err
    assert sorted(opened) == ["de", "en", "fr"]
    mixed = pandas.read_json("mixed.jsonl", lines=True)
    assert list(mixed.drop_duplicates("id").lang) == LANGUAGES and mixed.id.is_monotonic_increasing
    cli("parse", "in.csv", "--fast", "--lang", "fr", "-o", "french.jsonl")
    french = pandas.read_json("french.jsonl", lines=True)
    assert set(french.lang) == {"fr"}
    assert list(mixed.lemma[mixed.id == 6]) == list(french.lemma[french.id == 6])


def test_conllu_names_each_sentences_language(cli, opened, tmp_path):
    cli("parse", "in.csv", "--fast", "-o", "out.conllu")
    comments = [sentence.comments for sentence in read_conllu("out.conllu")]
    assert [each["lang"] for each in comments] == ["fr", "de", "de", "en", "en", "de", "fr", "de"]
    assert [each["sent_id"] for each in comments] == list("12345678")
    assert [each.get("newdoc id") for each in comments] == [*"0123", None, *"567"]
    assert format_errors(tmp_path / "out.conllu", level=2) == ""


def test_a_field_names_the_language(cli, opened, tmp_path):
    records = [{"text": "OK", "Locale": "fr-CA"}, {"text": GERMAN, "Locale": "?"}, {"text": "OK"}]
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.jsonl").write_text("\n".join(map(json.dumps, [records[0], *records])))
    command = ("parse", "in", "--fast", "--lang-field", "locale", "-o", "out.csv")
    for options, expected in [((), "fr fr de fr"), (("--lang", "en"), "fr fr en en")]:
        assert "'?' name no known language" in cli(*command, *options).err
        assert list(pandas.read_csv("out.csv").drop_duplicates("record").lang) == expected.split()


def test_refusals(cli, opened, tmp_path):
    (tmp_path / "short.csv").write_text("text\n404\n")
    (tmp_path / "in.txt").write_text(ENGLISH)
    for arguments, cause in [
        (["in.csv", "--lang-field", "locale"], "No record of in.csv has 'locale'"),
        (["in.csv", "--lang-field", "id", "-m", "en"], "not both"),
        (["in.txt", "--lang-field", "id"], "--lang-field is for JSON Lines"),
        (["short.csv"], "Cannot tell the language of short.csv"),
    ]:
        assert cause in cli("parse", *arguments, fails=True).err


def test_few_pipelines_stay_open():
    class Pipeline:
        def __init__(self, _):
            self.itself = self
            alive.add(self)

    alive, kept = weakref.WeakSet(), {}
    first = workers.kept_open(kept, 0, Pipeline)
    for key in range(1, workers._MOST_LANGUAGES + 2):
        workers.kept_open(kept, key, Pipeline)
        assert workers.kept_open(kept, 0, Pipeline) is first
    assert len(alive) == workers._MOST_LANGUAGES


def test_python_gets_the_same_in_order_and_lazily(opened):
    endless = parse_records(cycle(TEXTS), fast=True, batch_size=3)
    found = [(record, lang, doc.text, doc.lang_) for record, lang, doc in islice(endless, 8)]
    assert found == list(zip(TEXTS, LANGUAGES, TEXTS, LANGUAGES, strict=True))
    assert sorted(opened) == ["de", "en", "fr"]
    records = [{"body": "OK", "in": "French"}, {"body": float("nan"), "in": None}]
    found = parse_records(records, field="body", lang_field="in", fast=True)
    assert [(each.lang, len(each.doc)) for each in found] == [("fr", 1), ("fr", 0)]
    assert list(parse_records([])) == []


@pytest.mark.parametrize(
    ("records", "options", "cause"),
    [
        (ENGLISH, {}, "a list of texts"),
        (pandas.DataFrame({"text": [ENGLISH]}), {}, "to_dict"),
        ([{"body": ENGLISH}], {}, "Record 0 has no field 'text'"),
        ([ENGLISH, 7], {}, "Record 1 has 7"),
        ([{"text": ENGLISH}], {"lang_field": "lang"}, "no field 'lang'"),
        ([ENGLISH], {"batch_size": 0}, "1 or more"),
    ],
)
def test_python_names_what_is_wrong(records, options, cause):
    with pytest.raises(DepProbeError, match=cause):
        list(parse_records(records, **options))
