"""Marks on what is most worth a look."""

import numpy

from spacy_depprobe.config.outputs import HEAD, UPOS
from spacy_depprobe.treebank import Sentence
from spacy_depprobe.treebank.marks import marks_of, most_doubtful, with_marks, without_settled_marks
from spacy_depprobe.treebank.trees import NO_HEAD, Tree
from spacy_depprobe.treebank.writer import as_conllu


def parse(heads, tags):
    """Its last word is punctuation."""
    size = len(heads)
    return Sentence(
        ("w",) * size,
        Tree(tuple(range(size)), ("root", *["dep"] * (size - 2), "punct")),
        head_confidence=numpy.array(heads),
        label_confidence=numpy.ones(size),
        tag_confidence=numpy.array(tags),
    )


def test_the_least_sure_arc_and_tag_in_ten_words_are_marked():
    falling = numpy.linspace(0.4, 0, 25)
    found = most_doubtful(parse(falling, falling[::-1]))
    assert found == {(23, HEAD), (24, HEAD), (1, UPOS), (2, UPOS)}


def test_what_is_probably_right_or_given_is_not_marked():
    assert most_doubtful(parse([0.9, 0.6, 0.1], [0.6, numpy.nan, 0.9])) == set()
    unsure = parse([0.4, 0.1, 0.9], [1, 1, 1])
    given = Sentence(unsure.words, Tree((NO_HEAD, 1, NO_HEAD), ("_", "dep", "_")))
    assert (most_doubtful(unsure), most_doubtful(unsure, given)) == ({(2, HEAD)}, {(1, HEAD)})


def test_marks_are_in_misc_and_in_conllueditors_comments_before_the_first_range():
    sentence = Sentence.from_tokens([("du", ("de", "le"), " "), ("pain", ("pain",), "")], name="1")
    marks = {(1, HEAD), (3, HEAD), (3, UPOS)}
    marked = with_marks(with_marks(sentence, {(2, HEAD), (3, HEAD)}), marks)
    lines = as_conllu(marked).splitlines()
    assert lines[2:4] == ["# highlight tokens = 3", "# highlight deprels = 1 3"]
    assert lines[4].startswith("1-2\tdu") and marks_of(marked) == marks
    assert marked.misc == ("Check=Yes", "_", "Check=Yes|CheckTag=Yes|SpaceAfter=No")
    assert as_conllu(with_marks(marked, set())) == as_conllu(sentence)


def test_settled_marks_go_and_a_users_own_highlights_stay():
    own = ((0, "# highlight tokens = 1-2 3"),)
    tree = Tree((2, 0, NO_HEAD), ("det", "root", "_"))
    sentence = Sentence(tuple("abc"), tree, tags=("DET", "_", "X"), other_lines=own)
    marked = with_marks(sentence, {(1, HEAD), (3, HEAD), (1, UPOS), (2, UPOS)})
    settled = without_settled_marks(marked)
    assert settled.misc == ("_", "CheckTag=Yes", "Check=Yes")
    assert settled.comments == {"highlight tokens": "1-2 3 2", "highlight deprels": "3"}
