"""``depprobe check``."""

import json
import re

import pytest
from support import INPUTS, chain, conllu

NOUNS = ["baker", "boat", "train", "shop", "lake", "dog", "<b>", "cat"]


def clause(subject, thing, label="obj"):
    return [("the", 2, "det"), (subject, 3, "nsubj"), ("opens", 0, "root"), (thing, 3, label)]


@pytest.fixture
def check(cli, tiny):
    quick = ["--encoder", tiny, "--set", "epochs=3", "--set", "learn_rate=0.02", "--folds", 2]
    return lambda *arguments, **how: cli("check", *arguments, *quick, **how)


def test_an_error_comes_first_with_its_place_and_both_trees(check, tmp_path):
    right = [clause(a, b) for a in NOUNS[:4] for b in NOUNS]
    (tmp_path / "a-train.conllu").write_text(conllu(*right), "utf-8")
    (wrong := tmp_path / "a-test.conllu").write_text(conllu(clause("dog", "<b>", "det")), "utf-8")
    page = tmp_path / "page.html"
    (first,) = json.loads(check(tmp_path, "--top", 1, "--json", "-o", page).out)
    assert (first["file"], first["line"], first["form"]) == (str(wrong), 4, "<b>")
    assert (first["given"], first["suggested"]) == ("det of 3 opens", "obj of 3 opens")
    html = page.read_text("utf-8")
    assert html.count("<svg") == 2 and "<b>" not in html and "&lt;b&gt;" in html
    assert check(tmp_path).out.splitlines()[2].split()[:4] == [str(wrong), "4", "4", "<b>"]


def test_a_word_with_no_arc_is_never_suspect(check):
    found = json.loads(check(INPUTS / "partial_annotation.conllu", "--json").out)
    arcs = [each for each in found if each["kind"] == "arc"]
    assert arcs and all(each["given_head"] is not None for each in arcs)


def tagged(subject, thing):
    rows = [
        ("the", "the", "DET", 2, "det"),
        (f"{subject}s", subject, "NOUN", 3, "nsubj"),
        ("open", "open", "VERB", 0, "root"),
        (f"{thing}s", thing, "NOUN", 3, "obj"),
    ]
    lines = (
        f"{n}\t{w}\t{x}\t{t}\t_\t_\t{h}\t{r}\t_\t_\n" for n, (w, x, t, h, r) in enumerate(rows, 1)
    )
    return "".join(lines) + "\n"


def test_a_planted_arc_tag_and_lemma_and_a_broken_rule_are_each_first_on_the_page(check, tmp_path):
    wrong = [
        tagged("dog", "cat").replace("3\tobj", "2\tobj"),
        tagged("dog", "yacht").replace("yacht\tNOUN", "yacht\tADV"),
        tagged("dog", "door").replace("\tdoor\t", "\tdoors\t"),
        tagged("dog", "lake").replace("3\tobj", "3\tcsubj"),
    ]
    right = [tagged(a, b) for a in NOUNS[:4] for b in NOUNS]
    (path := tmp_path / "a.conllu").write_text("".join(wrong + right), "utf-8")
    found = json.loads(check(path, "--top", 2, "--json", "-o", tmp_path / "page.html").out)
    said = {(x["kind"], x["line"]): (x["given"], x.get("suggested")) for x in found}
    assert said == {
        ("rule", 19): ("csubj of 3 open", None),
        ("arc", 4): ("obj of 2 dogs", "obj of 3 open"),
        ("arc", 19): ("csubj of 3 open", "obj of 3 open"),
        ("tag", 9): ("ADV", "NOUN"),
        ("lemma", 14): ("doors", "door"),
    }
    page = re.sub("[\u2068\u2069]", "", (tmp_path / "page.html").read_text("utf-8"))
    notes = [
        "a second subject",
        "obj of 2 dogs, perhaps obj of 3",
        "ADV, perhaps NOUN",
        "doors, perhaps door",
    ]
    for note, part in zip(notes, page.split("<h2")[1:], strict=True):
        assert note in part


def test_one_sentence_is_enough_for_the_rules(check, tmp_path):
    (path := tmp_path / "a.conllu").write_text(tagged("dog", "cat").replace("DET", "VERB"), "utf-8")
    done = check(path)
    assert "a word tagged VERB cannot be det" in done.out and "No parser checks" in done.err


def test_every_fault_of_format_is_listed_at_once(check, tmp_path):
    cycle, far = [("a", 2, "x"), ("b", 1, "x")], [("a", 0, "root"), ("b", 9, "x")]
    text = conllu(cycle, far) + conllu(chain(2)).replace("\t", " ", 1)
    (path := tmp_path / "bad.conllu").write_text(text, "utf-8")
    done = check(path, fails=True)
    assert [line.split(": ")[0] for line in done.out.splitlines()] == [
        f"{path}, line {number}" for number in (1, 5, 7)
    ]
    assert "Faults of format: 3" in done.err


def test_the_page_never_replaces_another_file(check, tmp_path):
    (notes := tmp_path / "notes.html").write_text("mine", "utf-8")
    assert "not replaced" in check(INPUTS / "new_label.conllu", "-o", notes, fails=True).err
