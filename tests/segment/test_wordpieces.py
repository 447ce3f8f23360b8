"""The segmenter under an encoder whose wordpieces cross words, as XLM-R's do in Chinese."""

import numpy
import pytest
import transformers
from support import make_encoder
from tokenizers import Tokenizer, models, pre_tokenizers

from spacy_depprobe.encoder.opening import open_encoder
from spacy_depprobe.segment.candidates import Candidates
from spacy_depprobe.segment.passage import Passage
from spacy_depprobe.treebank.characters import CLASS_OF

SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
PIECES = [*SPECIAL.values(), "▁", "火车", "到了", "猫"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = make_encoder(tmp_path_factory.mktemp("unigram"), "xlm-roberta")
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in PIECES], unk_id=3))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **SPECIAL).save_pretrained(
        folder
    )
    return open_encoder(folder)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("火车到了", ["火车", "火车", "到了", "到了"]), ("猫 火车", ["猫", "火车", "火车"])],
)
def test_a_token_may_end_after_any_character_which_is_read_in_its_own_piece(
    encoder, text, expected
):
    words, spans = encoder.split_text(text)
    candidates = Candidates([Passage(words, text=text, pieces=spans)], ["猫".translate(CLASS_OF)])
    ids = numpy.array(list(map(int, words)))
    assert [PIECES[n] for n in ids[candidates.pieces_at(candidates.ends - 1)]] == expected
