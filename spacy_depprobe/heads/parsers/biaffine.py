"""The deep biaffine attention parser (Dozat and Manning, 2017)."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from ...config.registry import HeadKind
from ..batch import Batch
from ..lstm import BiLstm
from ..neural import NEURAL_RECIPE
from .arc_factored import ArcFactoredParser


def _with_ones(values: Tensor) -> Tensor:
    return nn.functional.pad(values, (0, 1), value=1.0)


class Biaffine(ArcFactoredParser):
    """An arc scores [d; 1]·W·h, and a label [d; 1]·W_label·[h; 1], over MLP views d and h."""

    kind = HeadKind(
        name="biaffine",
        summary="Dozat and Manning's deep biaffine parser on a frozen encoder",
        layers=(4, 8),
        mix=True,
        options={
            "lstm_layers": 1,
            "lstm_width": 256,
            "arc_width": 384,
            "label_width": 96,
            "fine_tune": False,
        },
        recipe=replace(NEURAL_RECIPE, epochs=10),
    )

    def build(self) -> None:
        spec, options = self.spec, self.spec.options
        arc, label = options["arc_width"], options["label_width"]
        self.lstm = BiLstm(spec.width, width=options["lstm_width"], layers=options["lstm_layers"])
        self.root = nn.Parameter(torch.randn(self.lstm.width) * 0.1)
        self.arc_dependent = nn.Linear(self.lstm.width, arc)
        self.arc_head = nn.Linear(self.lstm.width, arc)
        self.label_dependent = nn.Linear(self.lstm.width, label)
        self.label_head = nn.Linear(self.lstm.width, label)
        self.arc_form = nn.Parameter(torch.zeros(arc + 1, arc))
        self.label_form = nn.Parameter(torch.zeros(label + 1, len(spec.labels), label + 1))

    def represent(self, batch: Batch, vectors: Tensor | None) -> Tensor:
        return self.lstm(vectors, batch.lengths, self.drop)

    def arc_views(self, states: Tensor) -> tuple[Tensor, Tensor]:
        dependents = _with_ones(self.hidden(self.arc_dependent, states)) @ self.arc_form
        return dependents * self.arc_form.shape[1] ** -0.25, self.hidden(self.arc_head, states)

    def score_arcs(self, dependents: Tensor, heads: Tensor) -> Tensor:
        return dependents @ heads.transpose(1, 2)

    def score_labels(self, dependents: Tensor, heads: Tensor) -> Tensor:
        left = _with_ones(self.hidden(self.label_dependent, dependents))
        right = _with_ones(self.hidden(self.label_head, heads))
        return (torch.tensordot(left, self.label_form, dims=1) @ right[:, :, None])[:, :, 0]


class FineTunedBiaffine(Biaffine):
    kind = HeadKind(
        name="biaffine_finetuned",
        summary="The biaffine parser, updating its encoder: the DepProbe paper's BAP",
        layers=(12,),
        options={**Biaffine.kind.options, "lstm_layers": 0, "fine_tune": True},
        recipe=replace(NEURAL_RECIPE, batch_size=16, min_batches=25, beta2=0.99, dropout=0.2),
    )
