"""The shipped pipelines, with the real XLM-R."""

import json
from functools import cache

import pytest
import spacy
from spacy.matcher import Matcher
from support import GERMAN
from ud_tools import format_errors

from spacy_depprobe import load, to_conllu, weights
from spacy_depprobe.model.packing import unpack
from spacy_depprobe.model.storage import stored_header
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.weights.languages import (
    HARD_TO_SEGMENT,
    language_code,
    language_of_file,
    shipped_languages,
)

pipeline = cache(load)
#: The notice credits invented sentences and raw text elsewhere.
NO_TREEBANK = ("everyday", "taught")
#: Texts in which ‖ marks the end of a sentence. All are invented and model-labelled.
SENTENCES = [
    ("de", "Die Brücke entstand im Jahr 1987.‖ Der Bus hat die Nummer 12.‖ Er fährt stündlich."),
    ("de", "Es regnete.‖ »Wir bleiben hier.«‖ Sie nickte.‖ „Gut.“‖ Er ging."),
    ("cs", "Knihovna otevře 5. května ve 2. patře.‖ Vlak přijel včas."),
    ("fr", "Il annonce : « Le musée ferme. »‖ Ils sortent.‖ « Où est-ce ? » demande un enfant."),
    ("zh", "火车开了吗？‖我们快走吧！‖“来得及。”‖他笑了。‖“好。”"),
    ("ja", "電車はもう出ましたか？‖次の便は何時ですか？‖「間に合った。」‖彼は笑った。"),
    ("ar", "وصل القطار مبكرا.\u200f‖ هل اشتريت التذكرة؟\u200f‖ نعم اشتريتها أمس.\u200f"),
    ("he", "\u200fהרכבת הגיעה מוקדם.\u200f‖ קנית כרטיס?\u200f"),
    ("es", "El Sr. García llegó en 1999.‖ ¿Dónde está la pág. 4?‖ Vamos al cine."),
    ("ru", "Мост построили в 1987.‖ «Мы остаёмся здесь».‖ Она кивнула."),
    ("ru", "Он живёт на ул. Ленина.‖ Это мой кот.‖ Маша его любит."),
    ("nl", "Het kost ca. tien euro.‖ Dhr. Jansen komt morgen."),
    ("pl", "Ma ok. dziesięciu lat.‖ Prof. Nowak mieszka tutaj."),
    ("en", "Microsoft CEO Satya Nadella spoke.‖ WHY DID AMAZON CHARGE ME $49.99 TWICE???"),
    ("it", "Vende mele, pere ecc.‖ Poi torna a casa."),
]


@pytest.mark.parametrize(("code", "marked"), SENTENCES)
def test_awkward_text_has_the_right_sentences(code, marked, tmp_path):
    doc = pipeline(code)(text := marked.replace("‖", ""))
    assert [s.text.strip() for s in doc.sents] == [s.strip() for s in marked.split("‖")]
    assert doc.text == text
    assert all(not token.text.strip("\u200f ") for token in doc if "\u200f" in token.text)
    (tmp_path / "parsed").write_text(to_conllu(doc), "utf-8")
    assert format_errors(tmp_path / "parsed", level=2) == ""


def test_contractions_are_words_and_have_lemmas():
    doc = pipeline("fr")("Le maire du village parle aux enfants.")
    words = [word for token in doc for word in token._.words]
    assert (len(doc), " ".join(word.lemma for word in words)) == (
        8,
        "le maire de le village parler à le enfant .",
    )


@pytest.mark.parametrize("fast", [False, True])
def test_curly_apostrophes_change_nothing_but_the_forms(fast):
    text = "I don’t think it’s the driver’s fault. The students’ teacher won’t come."
    curly, plain = (to_conllu(pipeline("en", fast=fast)(t)) for t in (text, text.replace("’", "'")))
    assert (curly.replace("’", "'"), curly.count("\tn’t\t")) == (plain, 2)


def test_a_contraction_without_its_apostrophe_is_still_negative():
    doc = pipeline("en")("it wasnt sent, it ISNT here and they havent paid, so we were ill")
    assert [token.text for token in doc if token.morph.get("Polarity")] == ["nt", "NT", "nt"]
    assert [token.text for token in doc[-2:]] == ["were", "ill"]


@pytest.mark.parametrize("code", ["en", "de"])
def test_an_address_is_its_own_lemma(code):
    addresses = ["https://shop.example.com/o?id=7", "jo@example.com", "www.example.de/hilfe"]
    assert [token.lemma_ for token in pipeline(code)(" , ".join(addresses))][::2] == addresses


def test_a_doc_of_whitespace_can_be_matched():
    matcher = Matcher((nlp := pipeline("en")).vocab)
    matcher.add("verb", [[{"POS": "VERB", "LEMMA": "be", "DEP": "ROOT"}]])
    assert [matcher(doc) for doc in nlp.pipe([" ", "\n", "\xa0", ""])] == [[]] * 4


def test_a_mark_inside_an_armenian_word_follows_it():
    assert [word.text for word in pipeline("hy")("Ե՞րբ է գալիս։")[0]._.words] == ["Երբ", "՞"]


def test_both_chinese_scripts_get_the_same_words_and_labels():
    docs = map(pipeline("zh-Hant"), ("这个国家发展了经济。", "這個國家發展了經濟。"))
    simplified, traditional = ([(len(t), t.dep_) for t in doc] for doc in docs)
    assert simplified == traditional


@pytest.mark.parametrize("name", ["pt", "pt_BR", "PT-pt", "por", "Portuguese", " portuguese"])
def test_a_language_has_many_names(name):
    assert language_code(name) == "pt"


def test_a_misspelt_language_gets_a_suggestion():
    with pytest.raises(DepProbeError, match="Did you mean 'pt', Portuguese"):
        load("Portugese")
    with pytest.raises(DepProbeError, match=r"'Catalan'\. `depprobe languages`"):
        load("Catalan")


def test_any_other_language_has_a_fast_general_pipeline_too(caplog):
    doc = load("ca", fast=True)("El gat dorm. La casa és gran.")
    assert len(list(doc.sents)) == 2 and doc.has_annotation("DEP", require_complete=True)
    assert ["general one" in message for message in caplog.messages] == [True]


def test_any_other_language_gets_the_general_pipeline_and_one_message(caplog):
    doc = load("ca")("El gat dorm. La casa és gran.")
    assert [token.pos_ for token in doc[:4]] == ["DET", "NOUN", "VERB", "PUNCT"]
    assert (len(list(doc.sents)), doc[1].dep_) == (2, "nsubj")
    assert ["general one" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    "name", ["spelling-multilingual", "segmenter-multilingual", "fast-multilingual"]
)
def test_the_weights_know_every_language_and_the_notice_every_treebank(name):
    arrays, header = unpack((path := weights.FOLDER / f"{name}.safetensors").read_bytes(), path)
    assert {f"language/{code}" for code in shipped_languages()} < set(arrays)
    notice = (weights.FOLDER / "NOTICE.md").read_text("utf-8")
    sources = {name.removesuffix("-older") for name in header["about"]["treebanks"]}
    assert len(sources) >= 60
    assert [x for x in sources if f"[{x}]" not in notice and not x.startswith(NO_TREEBANK)] == []


@pytest.mark.parametrize(
    ("code", "text", "entities"),
    [
        ("en", "hi, john smith here, my order never got to leeds", "john smith/PER leeds/LOC"),
        ("de", "Der Drucker funktioniert nicht, die Rechnung fehlt.", ""),
        ("ar", "سافر أحمد من القاهرة إلى باريس.", "أحمد/PER القاهرة/LOC باريس/LOC"),
        ("ja", "田中さんは東京のトヨタで働いています。", "田中/PER 東京/LOC トヨタ/ORG"),
        ("ca", "La Núria viu a Girona.", "Núria/PER Girona/LOC"),
    ],
)
def test_entities_also_without_capitals_or_data_of_the_language(code, text, entities):
    assert " ".join(f"{x.text}/{x.label_}" for x in pipeline(code)(text).ents) == entities


def test_the_fast_segmenter_has_its_languages_and_is_saved_with_them(tmp_path):
    arrays, _ = unpack((path := weights.FOLDER / "segmenter-fast.safetensors").read_bytes(), path)
    assert {f"language/{code}" for code in HARD_TO_SEGMENT} < set(arrays)
    (nlp := pipeline("he", fast=True)).to_disk(tmp_path)
    for each in (nlp, spacy.load(tmp_path)):
        assert each.tokenizer.model.about["treebanks"] == stored_header(path)["about"]["treebanks"]
        words = [word.text for token in each("הילדים שיחקו בגינה.") for word in token._.words]
        assert words == ["ה", "ילדים", "שיחקו", "ב", "גינה", "."]


def test_a_fast_pipeline_finds_entities():
    doc = pipeline("de", fast=True)("Anna Schmidt arbeitet bei Siemens in München.")
    assert [(x.text, x.label_) for x in doc.ents] == [
        ("Anna Schmidt", "PER"),
        ("Siemens", "ORG"),
        ("München", "LOC"),
    ]


@pytest.mark.parametrize("fast", [False, True])
def test_a_language_has_entities_only_where_they_work(fast):
    assert pipeline("en", fast=fast).pipe_names == ["tagger_parser", "ner"]
    assert pipeline("wo", fast=fast).pipe_names == ["tagger_parser"]
    assert load("wo", exclude=["ner"]).pipe_names == load("en", exclude=["ner"]).pipe_names


def test_the_notice_credits_every_corpus_of_entities():
    corpora = stored_header(weights.FOLDER / "ner-multilingual.safetensors")["about"]["treebanks"]
    notice = (weights.FOLDER / "NOTICE.md").read_text("utf-8")
    assert corpora and [name for name in corpora if f"[{name}]" not in notice] == []


def test_the_weights_leave_room_in_the_wheel():
    """The wheel is to stay under 95 MB, with the code."""
    assert sum(path.stat().st_size for path in weights.FOLDER.glob("*.*")) < 90e6


def test_languages_lists_data_and_scores(cli):
    listed = {each["code"]: each for each in json.loads(cli("languages", "--json").out)}
    assert (len(listed), listed["mt"]["lemmas"]) == (75, None)
    assert 200_000 < listed["en"]["training_words"] <= 204_577
    assert [listed[code]["entities"] for code in ("en", "fr", "wo")] == ["own", "transfer", ""]
    assert "UD_Maltese-MUDT" in cli("languages").out


@pytest.mark.parametrize("factory", ["depprobe_spelling", "depprobe_tagger"])
def test_the_components_join_a_pipeline_that_finds_entities(factory):
    nlp = spacy.blank("de")
    nlp.add_pipe(factory)
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "LOC", "pattern": "Berlin"}])
    nlp.tokenizer = spacy.registry.tokenizers.get("spacy-depprobe.Segmenter.v1")()(nlp)
    doc = nlp("Sie wohnte im alten Berlin.")
    assert (doc[1].lemma_, doc.ents[0].text, len(doc[2]._.words)) == ("wohnen", "Berlin", 2)


def test_the_parser_alone_knows_a_language_that_spacy_lacks(cli, tmp_path):
    (tmp_path / "text.txt").write_text("Mae cathod yn cysgu.", "utf-8")
    parsed = cli("parse", tmp_path / "text.txt", "--parser", "spelling", "--lang", "cy")
    assert "\tcathod\tcath\tNOUN\t" in parsed.out


@pytest.mark.parametrize(
    ("name", "code"),
    [("no_nynorsk-ud-test", "nn"), ("no_bokmaal-ud-dev", "nb"), ("gsw_zürich-ud-test", "gsw")],
)
def test_a_file_name_gives_its_language(name, code):
    assert language_of_file(f"{name}.conllu") == code


def test_a_language_can_be_adapted(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "de").mkdir()  # As a folder of the user's German might be named.
    tmp_path /= "model"
    short = ["--set", "epochs=1", "--set", "min_batches=1"]
    cli("train", GERMAN, "--init-from", "de", "-o", tmp_path, *short)
    nlp = spacy.load(tmp_path)
    assert [word.text for word in nlp("Sie wohnt im Dorf.")[2]._.words] == ["in", "dem"]
    assert nlp.meta["license"] == "CC BY-SA 4.0"
