"""The probes' hand-derived gradients, against the formulas written out for torch's autograd."""

import numpy
import pytest
import torch
from support import TRAIN
from thinc.api import NumpyOps
from torch.nn.functional import cross_entropy

from spacy_depprobe.config.registry import head_class
from spacy_depprobe.heads import Batch, Dropout, HeadSpec
from spacy_depprobe.heads import batch as batch_module
from spacy_depprobe.heads.parsers import arcprobe
from spacy_depprobe.treebank import read_sentences
from spacy_depprobe.treebank.labels import UD_RELATIONS
from spacy_depprobe.treebank.sentence import Sentence
from spacy_depprobe.treebank.trees import Tree, depths, path_lengths

RANK = 5


def squared(left, right):
    return ((left[:, None] - right[None]) ** 2).sum(dim=2)


def distance_term(weights, x, tree):
    points = x @ weights["B"]
    return (squared(points, points) - torch.tensor(path_lengths(tree.heads))).abs().mean()


def label_ids(tree):
    return torch.tensor([UD_RELATIONS.index(label.split(":")[0]) for label in tree.labels])


def depprobe_loss(weights, x, h, tree, sentences, words):
    labels = cross_entropy(h @ weights["L"], label_ids(tree), reduction="sum")
    return distance_term(weights, x, tree) / sentences + labels / words


def dirprobe_loss(weights, x, h, tree, sentences, words):
    depth = (((h @ weights["C"]) ** 2).sum(dim=1) - torch.tensor(depths(tree.heads))).abs().mean()
    return (distance_term(weights, x, tree) + depth) / sentences


def arcprobe_loss(weights, x, h, tree, sentences, words):
    word, head, labels = torch.arange(len(tree)), torch.tensor(tree.heads) - 1, label_ids(tree)
    offsets = (word[None] - word[:, None]).clamp(-16, 16) + 16
    u, v, alone = x @ weights["U"], x @ weights["V"], h @ weights["L"]
    own = alone + torch.cat([u, v], dim=1) @ weights["W"]
    scores = (weights["p"][offsets] - squared(u, v) / RANK**0.5)[:, :, None]
    scores = scores + own[:, None] + (h @ weights["M"])[None] + weights["P"][offsets]
    is_root = torch.arange(37) == UD_RELATIONS.index("root")
    scores = scores.masked_fill(torch.eye(len(tree), dtype=torch.bool)[:, :, None] | is_root, -1e9)
    terms = [(scores.flatten(1)[head >= 0], (37 * head + labels)[head >= 0]), (alone, labels)]
    return sum(cross_entropy(*term, reduction="sum") for term in terms) / words


@pytest.mark.parametrize(("mix", "normalise"), [(False, False), (False, True), (True, True)])
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("depprobe", depprobe_loss),
        ("dirprobe", dirprobe_loss),
        ("structural", dirprobe_loss),
        ("arcprobe", arcprobe_loss),
    ],
)
def test_loss_and_gradients_match_autograd(name, reference, mix, normalise, monkeypatch):
    monkeypatch.setattr(batch_module, "_CPU_SPARE_PAIRS", 50)  # Several blocks, some padded.
    monkeypatch.setattr(arcprobe, "_CPU_CELLS", 2000)
    rng = numpy.random.default_rng(0)
    far = Sentence(("x",) * 20, Tree((0,) + (1,) * 19, ("root",) + ("obj",) * 19))
    sentences = [*read_sentences(TRAIN)[:6], Sentence(("Hi",), Tree((0,), ("root",))), far]
    words = sum(map(len, sentences))
    vectors = {layer: rng.normal(size=(words, 8)).astype("float32") for layer in (1, 2)}
    spec = HeadSpec(
        parser=name,
        layers=(1, 2),
        mix=mix,
        normalise=normalise,
        width=8,
        labels=UD_RELATIONS,
        keep_subtypes=False,
        options={"rank": RANK},
    )
    parser = head_class(name)(spec)
    parser.reset(0)
    parser.set_weights({k: rng.normal(size=v.shape) / 3 for k, v in parser.get_weights().items()})
    batch = Batch(NumpyOps(), sentences, vectors)
    batch.gradients = {}
    loss = parser.learn(batch, Dropout(0.0, rng))

    weights = {k: torch.tensor(v, requires_grad=True) for k, v in parser.get_weights().items()}
    stacked = torch.tensor(numpy.stack([vectors[1], vectors[2]]), requires_grad=True)
    scaled = torch.stack([stacked[n - 1] * weights.pop(f"layer_scale_{n}", 1) for n in (1, 2)])
    if mix:
        x, h = (
            torch.tensordot(weights[f"mix_{each}"].softmax(0), scaled, 1) for each in parser.inputs
        )
    else:
        x, h = scaled.mean(dim=0) if name == "arcprobe" else scaled[0], scaled[1]
    parts = zip(
        x.split(batch.lengths.tolist()), h.split(batch.lengths.tolist()), sentences, strict=True
    )
    expected = sum(reference(weights, a, b, s.tree, len(sentences), words) for a, b, s in parts)
    expected.backward()

    assert len(batch.blocks) > 1
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    for key, weight in weights.items():
        numpy.testing.assert_allclose(
            parser.holder.get_grad(key), weight.grad, atol=2e-5, err_msg=key
        )
    numpy.testing.assert_allclose([batch.gradients[1], batch.gradients[2]], stacked.grad, atol=2e-5)
