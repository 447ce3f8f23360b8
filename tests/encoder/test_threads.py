import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import transformers
from support import TRAIN

from spacy_depprobe.encoder.transformer import TransformerEncoder
from spacy_depprobe.store.features import FeatureStore
from spacy_depprobe.treebank import read_sentences

SENTENCES = [sentence.words for sentence in read_sentences(TRAIN)][:12]
#: The layers rise, so that the encoder is deepened while other threads use it.
JOBS = [(words, layer) for layer in (1, 2, 3) for words in SENTENCES]


@pytest.mark.parametrize(
    "make",
    [
        TransformerEncoder,
        lambda name: TransformerEncoder(name, precision="int8"),
        lambda n: FeatureStore(TransformerEncoder(n)),
    ],
    ids=["float32", "int8", "stored"],
)
def test_threads_get_their_own_vectors_from_the_first_call_on(tiny, cache, make):
    def run(source, job):
        words, layer = job
        return source.encode([words], [layer])[layer]

    verbosity, shared, alone = transformers.logging.get_verbosity(), make(tiny), make(tiny)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda job: run(shared, job), JOBS))
    for job, vectors in zip(JOBS, found, strict=True):
        numpy.testing.assert_allclose(vectors, run(alone, job), atol=1e-4)
    assert transformers.logging.get_verbosity() == verbosity


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_of_a_used_encoder_gives_the_same_vectors(tiny, cache, clone):
    store = FeatureStore(TransformerEncoder(tiny))
    store.require(SENTENCES, [2])
    sentences = [*SENTENCES, ("</s>", "’")]
    numpy.testing.assert_array_equal(
        clone(store).encoder.encode(sentences, [2])[2], store.encoder.encode(sentences, [2])[2]
    )
