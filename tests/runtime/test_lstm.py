import numpy
import pytest
import torch

from spacy_depprobe.heads.networks import base


@pytest.mark.parametrize("is_repeated", [False, True])
def test_large_batches_get_the_states_that_torch_gives(is_repeated, monkeypatch):
    torch.manual_seed(0)
    rng, lstm = numpy.random.default_rng(0), base.BiLstm(7, width=5, layers=2).eval()
    lengths = rng.integers(1, 30, size=60)
    values = torch.randn(lengths.sum(), 7)
    rows = rng.integers(20, size=len(values)) if is_repeated else None
    expected = lstm(values[rows] if is_repeated else values, lengths, 0.0)
    monkeypatch.delattr(torch.nn.LSTM, "forward")
    with torch.no_grad():
        assert torch.allclose(lstm(values, lengths, 0.0, rows), expected, atol=1e-6)
