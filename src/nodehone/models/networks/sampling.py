"""Networks whose prediction averages several passes: MC-dropout and deep ensembles."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from nodehone.models.graph_data import GraphData
from nodehone.models.network import Network


def averaged(samples: Tensor) -> dict[str, Tensor]:
    """The readouts of equally likely logits [S, N, C]: their mean, and their mean softmax."""
    return {
        "logits": samples.mean(dim=0),
        "probs": samples.softmax(dim=2).mean(dim=0),
        "samples": samples,
        "sample_weights": samples.new_full((len(samples),), 1 / len(samples)),
    }


class MonteCarloDropout(Network):
    """Trains as ``base`` does, and keeps dropout on for its readouts (Gal and Ghahramani, 2016)."""

    def __init__(self, base: Network, passes: int) -> None:
        super().__init__()
        self.base = base
        self.passes = passes

    def forward(self, data: GraphData) -> Tensor:
        return self.base(data)

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        """Embeddings come from a pass without dropout, and batch norm stays frozen."""
        return self.base.readouts(data) | averaged(self.samples(data))

    def samples(self, data: GraphData) -> Tensor:
        self.base.train()
        for module in self.base.modules():
            if isinstance(module, nn.BatchNorm1d):
                module.eval()
        try:
            return torch.stack([self.base(data) for _ in range(self.passes)])
        finally:
            self.base.train(self.training)

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        return self.base.last_layer_parameters()


class Ensemble(Network):
    """Members that were trained apart (Lakshminarayanan, Pritzel and Blundell, 2017)."""

    def __init__(self, members: Sequence[Network]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, data: GraphData) -> Tensor:
        return torch.stack([member(data) for member in self.members]).mean(dim=0)

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        """The mean logit is one classifier on the members' embeddings, side by side."""
        each = [member.readouts(data) for member in self.members if isinstance(member, Network)]
        logits, gram, bias = (
            torch.stack([readouts[name] for readouts in each])
            for name in ("logits", "gram", "bias")
        )
        return averaged(logits) | {
            "embeddings": torch.cat([readouts["embeddings"] for readouts in each], dim=1),
            "gram": gram.mean(dim=0) / len(each),
            "bias": bias.mean(dim=0),
        }
