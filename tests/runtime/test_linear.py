import pytest
import torch

from spacy_depprobe.runtime import linear


@pytest.fixture(autouse=True)
def _ask_torch_again():
    linear.has_onednn.cache_clear()
    yield
    linear.has_onednn.cache_clear()


def gone(*arguments):
    raise AttributeError("'mkldnn' object has no attribute '_linear_pointwise'")


def changed(inputs, *arguments):
    return torch.zeros(len(inputs), 2)


@pytest.mark.parametrize("private", [None, gone, changed])
@pytest.mark.parametrize("gelu", [False, True])
def test_products_are_right_whatever_becomes_of_torchs_private_ones(private, gelu, monkeypatch):
    if private:
        monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", private, raising=False)
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(5, 7), torch.randn(2, 3, 5)
    expected = torch.nn.functional.gelu(layer(inputs)) if gelu else layer(inputs)
    found = linear.FrozenLinear(layer.weight, layer.bias, gelu=gelu)(inputs)
    torch.testing.assert_close(found, expected)


@pytest.mark.skipif(not hasattr(torch.cpu, "get_capabilities"), reason="an earlier torch")
@pytest.mark.parametrize("has_it", [False, True])
def test_bfloat16_is_found_by_torchs_public_function(has_it, monkeypatch):
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported", raising=False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_it})
    assert linear.cpu_has_bfloat16() is has_it
