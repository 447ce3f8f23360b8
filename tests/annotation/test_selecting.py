"""``depprobe select``."""

import unicodedata

import numpy
import pytest
from support import DEV, TRAIN, conllu

from spacy_depprobe.annotation import selecting
from spacy_depprobe.annotation.screening import NearCopies, is_junk, letters
from spacy_depprobe.treebank import Sentence, read_conllu, read_sentences
from spacy_depprobe.treebank.marks import marks_of


def sentence(text):
    return Sentence(tuple(text.split()))


@pytest.fixture
def select(cli, model, tmp_path):
    def run(source, *options):
        done = cli("select", source, "-m", model, "-o", tmp_path / "out.conllu", *options)
        return read_sentences(tmp_path / "out.conllu"), done.err

    return run


@pytest.mark.parametrize(
    "text",
    ["Yes .", "12 3 4 total", "buy now buy now buy now", "see https://a.example now", "a <b> c d"],
)
def test_junk(text):
    assert is_junk(sentence(text))


@pytest.mark.parametrize(
    "text", ["Our train is late .", "वह घर गया ।", "我 喜欢 猫 。", "It is what it is"]
)
def test_not_junk(text):
    assert not is_junk(sentence(text))


def test_near_copies():
    copies = NearCopies([sentence("The baker opens the shop at 7 every morning .")])
    assert sentence("the baker opens his shop at 9 every morning") in copies
    assert sentence("The baker sells bread .") not in copies


def test_it_stops_at_the_words_asked_for_and_the_next_round_has_others(select, tmp_path):
    first, _ = select(TRAIN, "--words", 40)
    assert sum(map(len, first[:-1])) < 40 <= sum(map(len, first))
    marks = [len(marks_of(each)) for each in first]
    assert any(marks) and all(n <= max(1, len(s) // 10) for n, s in zip(marks, first, strict=True))
    done = (tmp_path / "out.conllu").rename(tmp_path / "done.conllu")
    second, said = select(TRAIN, "--words", 40, "--exclude", done, "--exclude", DEV)
    assert not {s.words for s in first} & {s.words for s in second}
    assert f"{len(first)} excluded" in said


def test_a_second_text_repeats_no_excluded_sent_id(select, tmp_path):
    (tmp_path / "a.txt").write_text("The baker opens the shop early.", "utf-8")
    (tmp_path / "b.txt").write_text("Our train is late again.", "utf-8")
    [first], _ = select(tmp_path / "a.txt", "--words", 5)
    done = (tmp_path / "out.conllu").rename(tmp_path / "done.conllu")
    [second], _ = select(tmp_path / "b.txt", "--words", 5, "--exclude", done)
    assert (first.comments["sent_id"], second.comments["sent_id"]) == ("1", "1-2")


def test_text_loses_its_junk_and_copies_and_says_so(select, tmp_path):
    good = ["The baker opens the shop early.", "Our train is late again."]
    lines = [
        *good,
        "THE BAKER opens the shop early!",
        "The baker opens the shop earlier.",
        "1 2 3 4",
    ]
    (tmp_path / "in.txt").write_text("\n\n".join(lines), "utf-8")
    chosen, said = select(tmp_path / "in.txt", "--words", 500)
    assert sorted(each.words[1] for each in chosen) == ["baker", "train"]
    assert "1 repeated, 1 junk" in said and "Only 13 of the 500 words" in said


def test_a_sample_of_a_long_text_is_announced(select):
    assert "Choosing from a sample of" in select(TRAIN, "--words", 10, "--pool-words", 60)[1]


def test_with_keep_given_arcs_stay_unmarked(select):
    gold = {each.words: each.tree for each in read_conllu(TRAIN)}
    for each in select(TRAIN, "--words", 30, "--keep")[0]:
        assert each.tree == gold[each.words] and "Check" not in "".join(each.misc)


def test_worth_is_counted_by_the_word_and_falls_once_covered():
    pool = list(map(sentence, ["a b c d e f g h i", "j k l", "m n o", "p q r"]))
    coverage = numpy.array([[2, 0], [1, 0], [0.9, 0], [0, 0.5]])
    order = selecting._best_first(pool, coverage, numpy.full(2, 0.05), NearCopies([]))
    assert [pool.index(each) for each in order] == [1, 3, 2, 0]


def test_nothing_left_or_an_output_over_the_corrections_is_an_error(cli, model, tmp_path):
    (done := tmp_path / "done.conllu").write_text(DEV.read_text("utf-8"), "utf-8")
    command = ["select", DEV, "-m", model, "--words", 9, "--exclude", done]
    assert "No sentence is left" in cli(*command, fails=True).err
    assert "would destroy" in cli(*command, "-o", done, fails=True).err


def test_keeping_annotation_unmarks_the_words_whose_arcs_are_given(cli, model, tmp_path):
    text = conllu([("Dogs", 2, "nsubj"), ("bark", 0, "root"), ("now", "_", "_")])
    (tmp_path / "done.conllu").write_text(text.replace("\t_\n", "\tCheck=Yes|Own=1\n"))
    cli("parse", tmp_path / "done.conllu", "-m", model, "--keep", "-o", tmp_path / "final.conllu")
    assert next(read_conllu(tmp_path / "final.conllu")).misc == (
        "Own=1",
        "Own=1",
        "Check=Yes|Own=1",
    )


def test_a_long_row_of_marks_is_not_left_to_pythons_quadratic_sort(monkeypatch):
    sorted_by_python, normalize = [], unicodedata.normalize

    def spy(form, text):
        sorted_by_python.append(text)
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", spy)
    word = "e" + "\u0301\u0323" * 50
    assert letters(Sentence((word,))) == normalize("NFC", word)
    assert word not in sorted_by_python
