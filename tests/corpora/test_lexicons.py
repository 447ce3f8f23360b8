import pytest
import spacy

from spacy_depprobe import load
from spacy_depprobe.corpora.lexicons import read_lexicon
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank.sentence import Sentence

ENTRIES = {"octopi": {"": "octopus"}, "lies": {"VERB": "lie_down"}, "1,5": {"NUM": "1.5"}}
TEXT = "Octopi swim. The cat lies there and tells lies."


@pytest.fixture
def write(tmp_path):
    def written(text, name="lexicon.tsv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return written


@pytest.fixture
def lexicon(write):
    return write("octopi\toctopus\nlies\tlie_down\tVERB\n1,5\t1.5\tNUM\n")


@pytest.mark.parametrize(
    "text",
    [
        "octopi\toctopus\nlies\tlie_down\tVERB\n1,5\t1.5\tNUM",
        '\ufeffoctopi,octopus,\r\n\r\nlies, lie_down , verb\r\n"1,5",1.5,NUM\r\n,,\r\n',
        "sep=;\noctopi;octopus;_\nlies;lie_down;VERB\n1,5;1.5;NUM\noctopi;octopus\n",
        "# Mine\noctopi|octopus\nlies|lie_down|VERB\n1,5|1.5|NUM\n",
        "Mine;;;\n\nPOS;Lemma;Note;Word\n;octopus;a, b;octopi\nVERB;lie_down;;lies\nNUM;1.5;;1,5",
    ],
)
def test_a_table_is_read_however_it_was_saved(write, text):
    assert read_lexicon(write(text)).entries == ENTRIES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no entries"),
        ("form\tlemma\n", "has no entries"),
        ("a\tb\nmice mouse\n", "line 2: expected a form and its lemma .* not 'mice mouse'"),
        ("mice\t\tNOUN\n", "line 1: expected a form and its lemma"),
        ("mice\tmouse\tNNS\n", "line 1: the tag 'NNS' is none of ADJ"),
        ("mice\tmouse\tNOUN\t12\n", "line 1: has more than 3 cells"),
        ("axes\taxe\naxes\taxis\n", "line 2: 'axes' has the lemma 'axe' in an earlier line"),
    ],
)
def test_a_fault_is_named_with_its_line(write, text, message):
    with pytest.raises(DepProbeError, match=message):
        read_lexicon(write(text))


def test_an_entry_also_serves_its_form_with_more_capitals(write):
    lexicon = read_lexicon(write("ıslak\tA\nGül\tB\nl’eau\tC\n"))
    sentence = Sentence(("Islak", "ISLAK", "GÜL", "gül", "l'eau"), language="tr")
    assert lexicon.applied_to(sentence).lemmas == ("A", "A", "B", "_", "C")


def own_lemmas(doc):
    return [token.lemma_ for token in doc if token.lower_ in ("octopi", "lies")]


def test_a_lexicon_wins_is_saved_and_can_be_added_to(lexicon, write, tmp_path):
    nlp = load("en", fast=True, lexicon=lexicon)
    for doc in (nlp(TEXT), *nlp.pipe([TEXT] * 2, n_process=2)):
        assert own_lemmas(doc) == ["octopus", "lie_down", "lie"]
    assert "lie_down" not in own_lemmas(load("en", fast=True)(TEXT))
    nlp.to_disk(tmp_path / "saved")
    lexicon.unlink()
    assert own_lemmas(spacy.load(tmp_path / "saved")(TEXT)) == ["octopus", "lie_down", "lie"]
    more = load(tmp_path / "saved", lexicon=write("lies,fib"))
    assert own_lemmas(more(TEXT)) == ["octopus", "fib", "fib"]


def test_a_lexicon_is_in_the_letters_of_the_text(write):
    doc = load("sr", fast=True, lexicon=write("мачке\tМАЧКА"))("Мачке спавају.")
    assert doc[0].lemma_ == "МАЧКА"


def test_a_folder_is_parsed_again_when_the_lexicon_changes(cli, lexicon, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.txt").write_text(TEXT)
    arguments = ["parse", tmp_path / "in", "-o", tmp_path / "out", "--lang", "en", "--fast"]
    for lemma in ("octopod", "squid"):
        lexicon.write_text(f"octopi\t{lemma}\n")
        cli(*arguments, "--lexicon", lexicon, "--jobs", 1)
        assert f"\tOctopi\t{lemma}\t" in (tmp_path / "out" / "a.conllu").read_text()


def test_what_cannot_take_a_lexicon_is_refused(cli, model, lexicon, write):
    text = write(TEXT, "text.txt")
    command = ["parse", text, "--model", model, "--lexicon"]
    assert "needs a pipeline with a tagger" in cli(*command, lexicon, fails=True).err
    assert "Cannot read the lexicon" in cli(*command, text.parent / "absent", fails=True).err
    cli("parse", text, "--lang", "en", "--fast", "--lexicon", lexicon, "-o", lexicon, fails=True)
    assert read_lexicon(lexicon).entries == ENTRIES
