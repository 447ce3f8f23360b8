"""With no --lang, each file gets its own language, or a request for one."""

import json

import pytest
from support import SAMPLE
from ud_tools import format_errors

from spacy_depprobe.corpora.languages import detect_language, language_of_lines
from spacy_depprobe.corpora.record_languages import RecordLanguages
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import read_conllu

ENGLISH = "The children are playing in the garden behind the house."
FRENCH = "Le maire du village parle aux enfants de l'école."
GERMAN = "Die Kinder spielen heute im Garten hinter dem Haus."


@pytest.mark.parametrize(
    ("text", "language"),
    [
        *((text, "en") for text in ("Dogs bark.", "Cats nap", "Hello world", "Go.", "Don’t!")),
        (FRENCH, "fr"),
        ("Jeg vet ikke hva hun heter, men hun bor i nærheten av sjøen.", "nb"),
        ("我们明天一起去图书馆看书。", "zh"),
        ("Деца се играју у дворишту иза куће, а њихова мајка чита књигу.", "sr"),
        ("A gyerekek a ház mögötti kertben játszanak.", "hu"),
        ("El tren llega.", None),
        ("Deca se igraju u dvorištu iza kuće, a njihova majka čita knjigu.", None),
        ("Մանուկները տան ետեւի պարտէզին մէջ կը խաղան։", "hyw"),
        ("Ta ny paitchyn cloie ayns y gharey cooyl y thie.", "gv"),
        ("Xale yi dañuy fo ci ëtt bi ci ginnaaw kër gi.", "wo"),
        ("ٻار گهر جي پٺيان باغ ۾ راند کيڏي رهيا آهن.", "sd"),
        ("Երեխաները խաղում են տան հետևի այգում։", "hy"),
        ("די קינדער שפּילן זיך אין גאָרטן הינטער דער שטוב.", "yi"),
        ("הילדים משחקים בגינה שמאחורי הבית.", "he"),
        ("Эйкакштне налксить кудонть удало, аваст марто.", "myv"),
        ("Дети играют в саду, пока их мать читает эту книгу.", "ru"),
        ("De Kinner hebbt güstern achter dat Huus in’n Goorn speelt.", "nds"),
        ("Dźěći hrajkaja w zahrodźe, dokelž je dźensa rjane wjedro.", "hsb"),
    ],
)
def test_a_texts_language(text, language):
    assert detect_language(text) == language


def test_a_file_that_mixes_languages_is_refused_or_warned_of(caplog):
    with pytest.raises(DepProbeError, match=r"in.txt seems to mix .* French \(fr\) in line \d+"):
        language_of_lines(enumerate([ENGLISH] * 5000 + [FRENCH] * 2000, 1), "in.txt")
    assert language_of_lines(enumerate([ENGLISH] * 30 + [FRENCH], 1), "in.txt") == "en"
    assert "French (fr) in line 31" in caplog.text


def test_lines_with_no_sign_of_a_lookalike_do_not_make_its_file_mixed(caplog):
    shows_it, does_not = "Эйкакштне налксить кудонть удало.", "Эйкакшт налксить ульцясо чить-веть."
    lines = [shows_it] * 8 + [does_not] * 2
    assert (language_of_lines(enumerate(lines, 1), "in.txt"), caplog.text) == ("myv", "")
    assert RecordLanguages.of_sample([(x, "") for x in lines], "in.csv").of(does_not) == "myv"


def test_stdin_is_told_or_asked_for(cli, stdin):
    stdin(FRENCH)
    done = cli("parse", "-", "--fast")
    assert "3-4\tdu\t" in done.out and done.err.count("French (fr)") == 1
    stdin("El tren llega.")
    assert "give --lang" in cli("parse", "-", "--fast", fails=True).err


def test_conllu_is_told_by_its_words(cli, tmp_path):
    named = SAMPLE / "UD_German-Sample" / "de_sample-ud-dev.conllu"
    (tmp_path / "in.conllu").write_bytes(named.read_bytes())
    assert cli("parse", tmp_path / "in.conllu", "--fast").out == cli("parse", named, "--fast").out


def test_a_folder_of_text_csv_and_json_lines_in_three_languages(cli, tmp_path, no_processes):
    (source := tmp_path / "in").mkdir()
    (source / "en.txt").write_text(ENGLISH, "utf-8")
    (source / "fr.csv").write_text(f"id;text\r\n7;{FRENCH}\r\n", "utf-8-sig")
    (source / "de.jsonl").write_text(json.dumps({"text": GERMAN}), "utf-8")
    (source / "short.txt").write_text("El tren llega.", "utf-8")
    err = cli("parse", source, "--fast", "-o", tmp_path / "out", fails=True).err
    assert "Cannot tell the language of" in err and "1 of 4 files" in err
    assert all(f"({code}) in {source / code}" in err for code in ("de", "en", "fr"))
    for code, verb in (("en", "play"), ("fr", "parler"), ("de", "spielen")):
        [sentence] = read_conllu(output := tmp_path / "out" / f"{code}.conllu")
        assert sentence.lemmas[sentence.tree.heads.index(0)] == verb
        assert format_errors(output, level=2) == ""
