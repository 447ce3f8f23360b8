"""Each case takes about a second in linear time, and many minutes in quadratic time.

A pattern cannot be interrupted, so each runs in a process of its own, with this file as its script.
"""

import subprocess
import sys

import numpy
import pytest

from spacy_depprobe.segment.conventions import survey_rules
from spacy_depprobe.segment.cutting import Abbreviations, cut
from spacy_depprobe.segment.passage import tidied
from spacy_depprobe.treebank.characters import plain_form
from spacy_depprobe.treebank.sentence import Sentence
from spacy_depprobe.treebank.text import sentence_at
from spacy_depprobe.treebank.writer import as_conllu

RULES = survey_rules([], None)


def count_tokens(text, chance=0.0):
    candidates = numpy.arange(1, len(text) + 1)
    chances = numpy.full((len(text), 2), chance)
    return len(cut(text, candidates, chances, Abbreviations(), spaced=True, rules=RULES)[0])


def full_stops():
    assert count_tokens("." * 300_000) == 1


def joiners_after_a_full_stop():
    assert count_tokens("." + "\u200d" * 200_000) == 1


def joined_emoji_after_a_full_stop():
    assert count_tokens("." + "🙂\u200d" * 100_000) == 2


def flags():
    assert count_tokens("🇵🇹" * 250_000) == 250_000


def sentence_ends_inside_one_word():
    assert count_tokens("猫" * 500_000, chance=1.0) == 500_000


def parts_of_paths_and_numbers():
    for text in ("a/" * 150_000 + "a.b", " /" + "a." * 150_000, "1," + "000," * 100_000 + "1,2"):
        assert count_tokens(text) == 1


def marks_out_of_order():
    text = "x" + "\u0301" * 200_000 + "\u0323" * 200_000
    in_order = "x" + "\u0323" * 200_000 + "\u0301" * 200_000
    assert tidied(text).text == plain_form(text) == in_order
    assert in_order in as_conllu(Sentence((text,)))


def comments_before_one_word():
    sentence = Sentence(("a",), other_lines=((0, "#"),) * 1_500_000)
    assert as_conllu(sentence).startswith("#\n" * 1_500_000 + "1\ta\t")


def sentences_after_a_long_gap():
    gap = 5_000_000
    text = "\u3000" * gap + "a " * 20_000
    for start in range(gap, len(text), 2):
        assert sentence_at(text, [(start, start + 1, ())], name="1").words == ("a",)


@pytest.mark.parametrize(
    "case",
    [
        full_stops,
        joiners_after_a_full_stop,
        joined_emoji_after_a_full_stop,
        flags,
        sentence_ends_inside_one_word,
        parts_of_paths_and_numbers,
        marks_out_of_order,
        comments_before_one_word,
        sentences_after_a_long_gap,
    ],
)
def test_a_long_run_is_finished(case):
    subprocess.run([sys.executable, __file__, case.__name__], check=True, timeout=60)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
