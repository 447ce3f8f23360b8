import json
import shutil
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy
import pytest
import safetensors.torch
import thinc.api
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from support import DEPTH, FAMILIES, TRAIN, WINDOW, make_encoder

from spacy_depprobe.encoder.layout import windows
from spacy_depprobe.encoder.opening import open_encoder
from spacy_depprobe.encoder.transformer import TransformerEncoder
from spacy_depprobe.runtime import linear
from spacy_depprobe.system.errors import DepProbeError
from spacy_depprobe.treebank import read_sentences

SENTENCES = [sentence.words for sentence in read_sentences(TRAIN)]


@pytest.fixture(scope="module", params=FAMILIES)
def family(request, tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp(request.param), request.param)


def whole_model_vectors(folder, words, layer):
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(
        list(words), is_split_into_words=True, return_tensors="pt"
    )
    with torch.no_grad():
        output = transformers.AutoModel.from_pretrained(folder)(
            inputs.input_ids, output_hidden_states=True
        )
    owner = numpy.array(inputs.word_ids())
    return numpy.stack(
        [output.hidden_states[layer][0].numpy()[owner == n].mean(0) for n in range(len(words))]
    )


@pytest.mark.parametrize("layer", [0, 2, DEPTH])
def test_a_layer_of_the_cut_model_is_that_layer_of_the_whole_one(family, layer):
    encoder, words = (
        TransformerEncoder(family, tokenisation=1),
        ("can", "not", "unbelievable", "do", "n't"),
    )
    vectors = encoder.encode([words, *SENTENCES], [layer])[layer]
    assert encoder.load([layer]).config.num_hidden_layers == max(1, layer)
    numpy.testing.assert_allclose(
        vectors[: len(words)], whole_model_vectors(family, words, layer), atol=1e-4
    )


def test_the_padding_piece_in_a_text_has_the_position_that_transformers_gives_it(tmp_path):
    encoder, words = TransformerEncoder(make_encoder(tmp_path, "xlm-roberta")), ("a", "\t1", "dog")
    found = encoder.encode([words], [DEPTH])[DEPTH]
    ids = torch.from_numpy(encoder.lay_out([words]).batches[0].ids)
    expected = encoder.load([DEPTH])(ids).last_hidden_state[0, 1:-1].detach()
    numpy.testing.assert_allclose(found, expected, atol=1e-4)


def test_every_word_of_a_long_sentence_is_encoded_in_context(family):
    encoder, words = (
        TransformerEncoder(family),
        [word for sentence in SENTENCES * 4 for word in sentence][:600],
    )
    plain = encoder.encode([tuple(words)], [2])[2]
    changed = encoder.encode([tuple("dog" if n % 5 == 0 else w for n, w in enumerate(words))], [2])[
        2
    ]
    assert plain.shape[0] == 600
    assert (abs(plain - changed).max(axis=1) > 1e-5).all()
    assert numpy.isfinite(encoder.encode([("ab-" * 500,)], [2])[2]).all()


@given(st.integers(0, 5), st.integers(1, 300), st.integers(1, 70))
def test_windows_keep_each_piece_once_with_context_on_both_sides(start, length, size):
    found = list(windows(start, start + length, size))
    assert [piece for window in found for piece in range(*window[2:])] == list(
        range(start, start + length)
    )
    for window in found:
        assert window.end - window.start <= size
        assert window.kept_start - window.start >= (size // 4 if window.start > start else 0)
        assert window.end - window.kept_end >= (size // 4 if window.end < start + length else 0)


def test_batches_are_bounded_by_wordpieces_and_barely_padded(tiny):
    lengths = numpy.random.default_rng(0).geometric(1 / 14, 400).tolist()
    batches = TransformerEncoder(tiny).lay_out([("dog",) * n for n in lengths]).batches
    assert all(batch.ids.size <= 1024 and batch.ids.shape[1] <= WINDOW for batch in batches)
    assert sum(batch.ids.size for batch in batches) < 1.04 * sum(
        batch.lengths.sum() for batch in batches
    )


def test_words_stay_text_and_either_unicode_form_is_one_word(tiny):
    literal, composed, decomposed, invisible = TransformerEncoder(tiny).wordpiecer.split(
        [("</s>", "Café", "Cafe\u0301", "\u200b")]
    )
    assert len(literal) == 4
    assert composed == decomposed
    assert invisible == [3]


def test_an_unknown_script_is_reported_once(tiny, caplog):
    encoder = TransformerEncoder(tiny)
    encoder.encode(SENTENCES[:3], [1])
    assert not caplog.records
    for _ in range(2):
        encoder.encode([("ᏣᎳᎩ",) * 30], [1])
    assert caplog.text.count("unknown to the vocabulary") == 1


def test_random_weights_differ_from_the_real_ones_but_not_between_loads(tiny):
    shallow, deep, real = (
        TransformerEncoder(name).encode(SENTENCES, layers)[2]
        for name, layers in ((f"random:{tiny}", [2]), (f"random:{tiny}", [2, 4]), (tiny, [2]))
    )
    numpy.testing.assert_allclose(shallow, deep, atol=1e-6)
    assert abs(shallow - real).mean() > 0.5
    assert TransformerEncoder(f"random:{tiny}").fingerprint != TransformerEncoder(tiny).fingerprint


def test_int8_is_close_to_float32_and_ignores_its_batch(family):
    encoder = TransformerEncoder(family, precision="int8")
    if "gpt2" in Path(family).name:
        with pytest.raises(DepProbeError, match="int8 works with"):
            encoder.encode(SENTENCES, [2])
        return
    exact, together = (
        TransformerEncoder(family).encode(SENTENCES, [2])[2],
        encoder.encode(SENTENCES, [2])[2],
    )
    alone = numpy.vstack([encoder.encode([words], [2])[2] for words in SENTENCES])
    assert 0 < numpy.linalg.norm(together - exact) < 0.04 * numpy.linalg.norm(exact)
    assert numpy.median(abs(together - alone).max(axis=1)) < 1e-5


def test_half_precision_needs_a_gpu(tiny):
    with pytest.raises(DepProbeError, match="needs a GPU"):
        TransformerEncoder(tiny, precision="float16")


def test_a_half_precision_checkpoint_loads_as_float32(tiny, tmp_path):
    shutil.copytree(tiny, tmp_path, dirs_exist_ok=True)
    transformers.AutoModel.from_pretrained(tiny).half().save_pretrained(tmp_path)
    assert TransformerEncoder(str(tmp_path)).encode(SENTENCES, [1])[1].dtype == numpy.float32


def test_damaged_or_missing_weights_are_refused(tiny, tmp_path):
    shutil.copytree(tiny, tmp_path, dirs_exist_ok=True)
    config, weights = tmp_path / "config.json", tmp_path / "model.safetensors"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 6}))
    with pytest.raises(DepProbeError, match=r"lacks encoder\.layer\.4"):
        TransformerEncoder(str(tmp_path)).load([5])
    weights.write_bytes(weights.read_bytes()[:999])
    with pytest.raises(DepProbeError, match="Cannot load the encoder"):
        TransformerEncoder(str(tmp_path)).load([1])
    weights.rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(DepProbeError, match="Cannot load the encoder"):
        TransformerEncoder(str(tmp_path)).load([1])


def test_a_pickled_checkpoint_opens_only_if_it_holds_nothing_but_weights(tiny, tmp_path):
    shutil.copytree(tiny, tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["model.safetensors"])
    weights = transformers.AutoModel.from_pretrained(tiny).state_dict()
    torch.save(weights, tmp_path / "pytorch_model.bin")
    pickled, safe = (
        TransformerEncoder(str(name)).encode(SENTENCES, [2])[2] for name in (tmp_path, tiny)
    )
    numpy.testing.assert_array_equal(pickled, safe)
    torch.save({**weights, "note": Fraction(1, 2)}, tmp_path / "pytorch_model.bin")
    with pytest.raises(DepProbeError, match="Weights only load failed"):
        TransformerEncoder(str(tmp_path)).load([1])


@pytest.mark.parametrize(("pooling", "piece"), [("first", 0), ("last", -1)])
@pytest.mark.parametrize("prefix", ["", "table:"])
def test_pooling_can_take_one_piece(tiny, prefix, pooling, piece):
    mean, other = open_encoder(prefix + tiny), open_encoder(prefix + tiny, pooling=pooling)
    pieces = mean.encode([mean.split_text("Unbelievable dog")[0]], [0])[0]
    pooled = other.encode([("Unbelievable", "dog")], [0])[0]
    numpy.testing.assert_allclose(pooled, [pieces[:-1][piece], pieces[-1]], atol=1e-6)
    assert other.fingerprint != mean.fingerprint


@pytest.mark.skipif(not linear.cpu_has_bfloat16(), reason="this CPU has no bfloat16")
def test_bfloat16_is_close_to_float32(family):
    exact, half = (
        TransformerEncoder(family, precision=p).encode(SENTENCES, [2])[2]
        for p in ("float32", "bfloat16")
    )
    assert half.dtype == numpy.float32
    assert 0 < numpy.linalg.norm(half - exact) < 0.03 * numpy.linalg.norm(exact)


def test_bfloat16_is_refused_where_it_would_be_slower(tiny, monkeypatch):
    monkeypatch.setattr(linear, "cpu_has_bfloat16", lambda: False)
    with pytest.raises(DepProbeError, match="AVX-512 BF16"):
        TransformerEncoder(tiny, precision="bfloat16")


def test_the_chosen_gpu_is_used_whatever_the_ops_say(tiny, monkeypatch):
    ops = SimpleNamespace(device_type="gpu", device_id=0)
    monkeypatch.setattr(thinc.api, "get_current_ops", lambda: ops)
    monkeypatch.setattr(thinc.api, "get_torch_default_device", lambda: torch.device("cuda:1"))
    assert TransformerEncoder(tiny).device == torch.device("cuda:1")


@pytest.mark.parametrize("precision", ["float32", "int8"])
@pytest.mark.parametrize(
    ("family", "prefix"),
    [("bert", "bert."), ("xlm-roberta", "roberta."), ("distilbert", "distilbert.")],
)
def test_berts_family_runs_from_its_file_under_published_names(family, prefix, precision, tmp_path):
    tiny, tmp_path = make_encoder(tmp_path / "plain", family), tmp_path / "published"
    shutil.copytree(tiny, tmp_path, dirs_exist_ok=True)
    old = {
        prefix + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): value
        for name, value in safetensors.torch.load_file(f"{tiny}/model.safetensors").items()
    }
    safetensors.torch.save_file(old, tmp_path / "model.safetensors")
    encoder, loaded = (TransformerEncoder(str(f), precision=precision) for f in (tmp_path, tiny))
    loaded.load([DEPTH])
    for layer in (1, 3, 0):
        numpy.testing.assert_array_equal(
            *(e.encode(SENTENCES, [layer])[layer] for e in (encoder, loaded))
        )
    assert encoder.module is None
