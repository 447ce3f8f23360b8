import pickle

import pytest
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_depprobe.pipeline.gold import ReferenceCache
from spacy_depprobe.treebank.writer import as_conllu


@pytest.fixture
def doc():
    return Doc(Vocab(), words=["Dogs", "bark"], heads=[1, 1], deps=["nsubj", "ROOT"])


def written(cache, doc):
    return [as_conllu(sentence) for _, sentence in cache.read(doc)]


def test_a_reference_is_read_once_and_is_not_pickled(doc):
    cache = ReferenceCache()
    read = cache.read(doc)
    assert cache.read(doc) is read
    again = pickle.loads(pickle.dumps(cache)).read(doc)
    assert again == read and again is not read


@pytest.mark.parametrize(
    "edit",
    [
        lambda token: setattr(token, "dep_", "obj"),
        lambda token: setattr(token, "head", token),
        lambda token: setattr(token, "pos_", "NOUN"),
        lambda token: setattr(token, "tag_", "NNS"),
        lambda token: setattr(token, "lemma_", "dog"),
        lambda token: token.set_morph("Number=Plur"),
    ],
)
def test_a_reference_that_was_edited_between_updates_is_read_again(doc, edit):
    cache = ReferenceCache()
    before = written(cache, doc)
    edit(doc[0])
    assert before != written(cache, doc) == written(ReferenceCache(), doc)
