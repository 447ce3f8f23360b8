"""The shipped segmenter on everyday text. All of it is invented and model-labelled."""

from functools import cache

import pytest
import spacy
from spacy.matcher import PhraseMatcher

from spacy_depprobe import load, to_conllu
from spacy_depprobe.config.settings import Settings
from spacy_depprobe.model import load_weights
from spacy_depprobe.parsing.splitting import Splitter
from spacy_depprobe.weights import best_shipped


@cache
def splitter(code):
    path, settings = best_shipped("segmenter", code), Settings(parser="segmenter")
    return Splitter(load_weights(path, settings, language=code), code, use_encoder=False)


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("es", "Ayúdame. Quiero regalárselo.", "Ayuda+me . ‖ Quiero regalar+se+lo ."),
        ("es", "Ella asume que come plátanos.", "Ella asume que come plátanos ."),
        ("it", "Scrivimi domani. Devo finirlo.", "Scrivi+mi domani . ‖ Devo finir+lo ."),
        ("it", "La mela costa 7,25 euro.", "La mela costa 7,25 euro ."),
        ("it", "Istanbul è lontana dalle Alpi.", "Istanbul è lontana da+le Alpi ."),
        ("it", "Mandami mille mail dalle alpi.", "Manda+mi mille mail da+le alpi ."),
        ("it", "Ho visto Marco Fiorello a Lavello.", "Ho visto Marco Fiorello a Lavello ."),
        ("es", "Vivo entre Oslo y Nápoles.", "Vivo entre Oslo y Nápoles ."),
        ("de", "Tom geht zum Dom.", "Tom geht zu+dem Dom ."),
        ("de", "Es geht ums Geld.", "Es geht um+das Geld ."),
        ("pt", "Ele mandou-lhes um guarda-chuva.", "Ele mandou+lhes um guarda-chuva ."),
        ("fr", "Dis-le-moi. Viens-tu ?", "Dis -le -moi . ‖ Viens -tu ?"),
        ("fr", "J'ai un rendez-vous.", "J' ai un rendez-vous ."),
        ("en", "the bus was late. i walked home.", "the bus was late . ‖ i walked home ."),
        ("en", "THE BUS WAS LATE. I DIDN'T WAIT.", "THE BUS WAS LATE . ‖ I DID+N'T WAIT ."),
        ("en", "It fell.[4] Nobody came.", "It fell . [ 4 ] ‖ Nobody came ."),
        ("en", "We use F# and Vue.js.", "We use F# and Vue.js ."),
        ("en", "The ﬁrst \u200bcat sat on a ｍａｔ.", "The ﬁrst cat sat on a ｍａｔ ."),
        (
            "ja",
            "うん。そうだね。本当？ありがとう。",
            "うん 。 ‖ そう だ ね 。 ‖ 本当 ？ ‖ ありがとう 。",
        ),
        ("zh", "好。你哥哥喜欢吃水果？", "好 。 ‖ 你 哥哥 喜欢 吃 水果 ？"),
        ("xx", "மழை பெய்கிறது. நீ எங்கே?", "மழை பெய்கிறது . ‖ நீ எங்கே ?"),
    ],
)
def test_everyday_text_is_cut_rightly(code, text, expected):
    sentences = next(splitter(code)([text]))
    found = (" ".join("+".join(words) or text[a:b] for a, b, words in each) for each in sentences)
    assert " ‖ ".join(found) == expected


def test_a_phrase_alone_matches_its_sentence():
    nlp, phrases = load("en", fast=True), ["Acme Inc.", "the U.S.", "didn't", "Dr.", "e-mail"]
    matcher = PhraseMatcher(nlp.vocab)
    matcher.add("phrase", list(nlp.tokenizer.pipe(phrases)))
    doc = nlp.make_doc("Dr. Vale of Acme Inc. didn't send the e-mail to the U.S. office.")
    assert {span.text for span in matcher(doc, as_spans=True)} == set(phrases)


def test_a_pipeline_whose_segmenter_has_its_own_encoder_is_saved_and_adapted(cli, tmp_path):
    text, nlp = "我哥哥喜欢吃水果。", load("zh")
    parse = to_conllu(nlp(text))
    nlp.to_disk(tmp_path / "saved")
    assert to_conllu(spacy.load(tmp_path / "saved")(text)) == parse
    parsers = nlp.get_pipe("tagger_parser").parsing_model.encoder.checkpoint.folder
    assert to_conllu(load(tmp_path / "saved", encoder=str(parsers))(text)) == parse

    (tmp_path / "zh.conllu").write_text(parse * 20, "utf-8")
    short = ["--set", "epochs=1", "--set", "min_batches=1"]
    cli("train", tmp_path / "zh.conllu", "--init-from", "zh", "-o", tmp_path / "adapted", *short)
    assert [t.text for t in spacy.load(tmp_path / "adapted")(text)] == [t.text for t in nlp(text)]
