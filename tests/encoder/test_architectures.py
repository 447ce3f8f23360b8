import numpy
import pytest
import spacy
import srsly
import torch
import transformers
from safetensors.torch import load, save
from support import DEPTH, TRAIN, make_encoder, trained_pipeline

from spacy_depprobe.encoder.opening import EncoderRecord
from spacy_depprobe.encoder.transformer import TransformerEncoder
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import read_sentences

SENTENCES = [sentence.words for sentence in read_sentences(TRAIN)]
WORDS = ("The", "baker", "opens", "an", "unbelievable", "shop")
DECODERS = ("gpt2", "llama", "qwen2")
OTHERS = ("bert", "camembert", "electra", "modernbert", "t5", "bart", "longformer", "albert")


@pytest.fixture(scope="module", params=DECODERS + OTHERS)
def built(request, tmp_path_factory):
    return request.param, make_encoder(tmp_path_factory.mktemp("model"), request.param)


def whole_model_vectors(family, folder):
    """Every layer, from the running text, with pieces given to words by their offsets."""
    text = " " + " ".join(WORDS)
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_offsets_mapping=True)
    ids = [0] * (family in DECODERS) + inputs.input_ids
    owners = [0] * (family in DECODERS) + [
        text[:end].count(" ") for _, end in inputs.offset_mapping
    ]
    model = transformers.AutoModel.from_pretrained(folder)
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    with torch.no_grad():
        states = model(torch.tensor([ids]), output_hidden_states=True).hidden_states
    return [
        [layer[0].numpy()[numpy.equal(owners, n + 1)].mean(0) for n in range(len(WORDS))]
        for layer in states
    ]


def test_each_layer_is_that_of_the_whole_model_on_the_running_text(built):
    encoder = TransformerEncoder(built[1])
    for layer, expected in enumerate(whole_model_vectors(*built)):
        found = encoder.encode([WORDS, *SENTENCES], [layer])[layer]
        numpy.testing.assert_allclose(found[: len(WORDS)], expected, atol=2e-4, rtol=1e-4)
    assert layer == encoder.depth == DEPTH


def test_an_embedded_encoder_holds_only_its_layers_and_gives_the_same_vectors(built):
    encoder, embedded = TransformerEncoder(built[1]), TransformerEncoder("nowhere")
    expected = encoder.encode(SENTENCES, [2, DEPTH])[2]
    embedded.from_bytes(encoder.to_bytes([2]), depth=DEPTH)
    numpy.testing.assert_allclose(embedded.encode(SENTENCES, [2])[2], expected, atol=1e-5)
    with pytest.raises(DepProbeError, match="ends at layer"):
        embedded.encode(SENTENCES, [DEPTH])


def test_a_random_twin_has_other_vectors(built):
    real, twin = (
        TransformerEncoder(p + built[1]).encode(SENTENCES, [2])[2] for p in ("", "random:")
    )
    assert numpy.isfinite(twin).all()
    assert numpy.linalg.norm(real - twin) > 0.5 * numpy.linalg.norm(real)


def test_an_embedded_encoder_opens_with_the_names_and_classes_of_other_versions(tiny):
    parts, embedded = (
        srsly.msgpack_loads(TransformerEncoder(tiny).to_bytes([2])),
        TransformerEncoder("nowhere"),
    )
    state = {k.replace("Norm.weight", "Norm.gamma"): v for k, v in load(parts["state"]).items()}
    parts["state"] = save({**state, "embeddings.position_ids": torch.arange(4)})
    config = srsly.json_loads(parts["tokenizer"]["tokenizer_config.json"])
    config["tokenizer_class"] = "ClassOfAnotherVersion"
    parts["tokenizer"]["tokenizer_config.json"] = srsly.json_dumps(config).encode()
    embedded.from_bytes(srsly.msgpack_dumps(parts), depth=DEPTH)
    found, expected = (
        each.encode(SENTENCES, [2])[2] for each in (embedded, TransformerEncoder(tiny))
    )
    numpy.testing.assert_array_equal(found, expected)


def test_older_weights_keep_their_tokenisation(tiny, tmp_path):
    folder = make_encoder(tmp_path, "llama")
    old, new = EncoderRecord(folder, None, "", DEPTH, "float32").open(), TransformerEncoder(folder)
    old_ids, new_ids = (each.lay_out([("the",)]).batches[0].ids[0] for each in (old, new))
    assert "".join(map(old.vocabulary.tokenizer.id_to_token, old_ids)) == "the"
    assert list(map(new.vocabulary.tokenizer.id_to_token, new_ids)) == ["<s>", "Ġthe"]
    assert old.fingerprint != new.fingerprint
    assert (
        TransformerEncoder(tiny, tokenisation=1).fingerprint == TransformerEncoder(tiny).fingerprint
    )


def test_a_pipeline_keeps_its_pooling_and_tokenisation(tiny, tmp_path):
    trained_pipeline(tiny, steps=0, pooling="last", tokenisation=1).to_disk(tmp_path)
    unset = {"components.arcprobe.pooling": None, "components.arcprobe.tokenisation": None}
    encoder = spacy.load(tmp_path, config=unset).get_pipe("arcprobe").parsing_model.encoder
    assert (encoder.pooling, encoder.tokenisation) == ("last", 1)
    with pytest.raises(DepProbeError, match='not trained with pooling = "first"'):
        spacy.load(tmp_path, config={"components.arcprobe.pooling": "first"})


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"model_type": "vit", "num_hidden_layers": 1}, "vit is not a text model"),
        ({"model_type": "resnet"}, "not one stack of layers"),
        ({"model_type": "unheard-of"}, "does not recognize this architecture"),
    ],
)
def test_a_model_that_cannot_be_read_gets_one_line(tmp_path, config, reason):
    folder = make_encoder(tmp_path)
    srsly.write_json(tmp_path / "config.json", config)
    with pytest.raises(DepProbeError, match=reason) as caught:
        TransformerEncoder(folder).encode(SENTENCES, [1])
    assert "\n" not in str(caught.value)
