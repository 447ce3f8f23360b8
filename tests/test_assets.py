"""The model-labelled sentences that the shipped pipelines learn from."""

from pathlib import Path

import pytest

from spacy_depprobe.treebank import read_sentences
from spacy_depprobe.treebank.rules import violations

EVERYDAY = sorted((Path(__file__).parents[1] / "assets" / "everyday").glob("*.conllu"))


@pytest.mark.parametrize("file", EVERYDAY, ids=lambda file: file.stem)
def test_everyday_sentences_are_distinct_whole_and_valid(file):
    sentences = read_sentences(file)
    assert len({sentence.words for sentence in sentences}) == len(sentences)
    assert not [(s.where(), found) for s in sentences if (found := list(violations(s)))]
    assert all("_" not in (*s.tags, *s.lemmas) for s in sentences)
