import unicodedata

import numpy
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import make_encoder

from spacy_depprobe.encoder.equivalents import composed_characters
from spacy_depprobe.encoder.transformer import TransformerEncoder
from spacy_depprobe.store.features import FeatureStore


@pytest.fixture(scope="module")
def encoder(tiny):
    return TransformerEncoder(tiny)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("don’t", "don't"),
        ("“", '"'),
        ("1–2—3−4", "1-2-3-4"),
        ("…", "..."),
        ("ﬁne", "fine"),
        ("Ｄｏｇ", "Dog"),
        ("𝐝𝐨𝐠", "dog"),
        ("⅓", "1/3"),
        ("dog\ufe0f", "dog"),
        ("ǖber", "über"),
        ("q\u0303", "q"),
        ("Łódź", "Lódz"),
        ("٤٢", "42"),
    ],
)
def test_a_character_that_the_vocabulary_lacks_is_read_as_its_plain_equivalent(
    encoder, typed, plain
):
    found, expected = encoder.wordpiecer.split([(typed, plain)])
    assert found == expected
    assert encoder.vocabulary.special_ids["unk_token"] not in found
    assert encoder.split_text(typed)[0] == tuple(f"\t{piece}" for piece in expected)


def test_what_the_vocabulary_has_is_left_alone(encoder, tmp_path):
    def differ(encoder, *words):
        first, second = encoder.wordpiecer.split([words])
        return first != second

    assert differ(encoder, "é’", "e'")
    assert differ(encoder, "«", '"')
    assert differ(TransformerEncoder(make_encoder(tmp_path, "roberta")), "’", "'")


def test_spans_are_those_of_the_text_as_typed(encoder):
    text = "’e\u0301… \u200b𝐝\n\nᏣ!"
    pieces, spans = encoder.split_text(text)
    assert pieces == encoder.split_text("'é... d Ꮳ!")[0]
    assert [text[a:b] for a, b in spans] == ["’", "e\u0301", *"………𝐝Ꮳ!"]


@given(st.text("ae \u0301\u0323\u1100\u1161\u11a8\u0b47\u0b3e\u212b\u0958…\ufe0f"))
def test_composing_keeps_track_of_every_character(encoder, text):
    composed, origins = composed_characters(text)
    assert composed == unicodedata.normalize("NFC", text)
    assert "".join(text[a:b] for a, b in dict.fromkeys(origins)) == text
    pieces, spans = encoder.split_text(text)
    assert len(pieces) == len(spans)
    assert spans == sorted(spans)
    assert all(0 <= start < end <= len(text) for start, end in spans)


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_pieces_are_encoded_and_stored_in_their_own_context(family, tmp_path, cache):
    encoder, text = (
        TransformerEncoder(make_encoder(tmp_path / "encoder", family)),
        "Unbelievable, isn't it?",
    )
    pieces, _ = encoder.split_text(text)
    inputs = torch.tensor([encoder.vocabulary.tokenizer.encode(text).ids])
    expected = encoder.load([4])(inputs).last_hidden_state[0, 1:-1].detach().numpy()
    numpy.testing.assert_allclose(encoder.encode([pieces], [4])[4], expected, atol=1e-4)
    stored = FeatureStore(encoder).encode([pieces], [4])[4]
    numpy.testing.assert_allclose(stored, expected, atol=4e-3)
    assert encoder.encode([encoder.split_text("")[0]], [4])[4].shape == (0, encoder.width)
