import numpy
import pytest
import torch

from spacy_depprobe.heads.networks.base import BiLstm, Network


@pytest.mark.parametrize("lengths", [[1], [1, 1], [4], [3, 1, 7, 3, 2]])
def test_states_and_gradients_are_those_of_torchs_lstm(lengths):
    torch.manual_seed(0)
    lstm, values = BiLstm(5, width=3, layers=2), torch.randn(sum(lengths), 5, requires_grad=True)
    pull, found = torch.randn(sum(lengths), 6), []
    for is_training in (True, False):
        states = lstm.train(is_training)(values, numpy.array(lengths), 0.0)
        found.append([states, *torch.autograd.grad(states, [values, *lstm.parameters()], pull)])
    torch.testing.assert_close(*found)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    network = Network()
    network.dropout_rate = 0.3
    dropped = network.drop(torch.ones(9999, 5))
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([0.3] * 5, abs=0.02)
    assert dropped.max() == pytest.approx(1 / 0.7)
