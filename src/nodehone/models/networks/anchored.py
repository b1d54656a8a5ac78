"""G-ΔUQ (Trivedi et al., 2024): a GCN that reads [x − c, c] for random anchors c."""

from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor, nn

from nodehone.models.graph_data import GraphData, drop
from nodehone.models.network import Network
from nodehone.models.networks.sampling import averaged
from nodehone.models.networks.stack import GCNLayer

_CONSTANT_FEATURE_SCALE = 1e-3
_JITTER = 1e-9


class AnchoredGCN(Network):
    """Anchors are normal, with each feature's mean and deviation over the training nodes.

    Training draws one for each node and pass. Afterwards each pass has one fixed anchor.
    The passes run side by side, as [N, passes, d].
    """

    anchors: Tensor
    centre: Tensor
    scale: Tensor

    def __init__(self, widths: list[int], passes: int, *, dropout: float, batch_norm: bool) -> None:
        super().__init__()
        features, *rest = widths
        self.first = GCNLayer(2 * features, rest[0]).linear
        self.later = nn.ModuleList(GCNLayer(*pair).linear for pair in pairwise(rest))
        norm = nn.BatchNorm1d if batch_norm else nn.Identity
        self.norms = nn.ModuleList(norm(width) for width in rest[:-1])
        self.dropout = dropout
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.register_buffer("anchors", torch.randn(passes, features))  # in standard units

    def training_pass(self, data: GraphData, train: Tensor, epoch: int) -> tuple[Tensor, float]:
        if epoch == 1:
            rows = data.dense_x[train]
            deviation = rows.std(dim=0, correction=min(1, len(rows) - 1))
            self.centre.copy_(rows.mean(dim=0))
            self.scale.copy_(torch.where(deviation > 0, deviation, _CONSTANT_FEATURE_SCALE))
        return self(data), 0.0

    def anchored(self, data: GraphData) -> Tensor:
        """[x − c, c] Wᵀ for every node and pass, computed as x W₁ᵀ + c (W₂ − W₁)ᵀ."""
        on_residual, on_anchor = self.first.weight.T.chunk(2)
        difference = on_anchor - on_residual
        mean = (data.x @ on_residual + self.centre @ difference)[:, None]
        spread = self.scale[:, None] * difference
        if not self.training:
            return mean + self.anchors @ spread
        if len(spread) > spread.shape[1]:
            # The anchor's term is normal in d dimensions, so d draws can stand for F.
            covariance = spread.double().T @ spread.double()
            jitter = _JITTER * (covariance.trace().detach() + _JITTER)
            identity = torch.eye(len(covariance), device=spread.device)
            spread = torch.linalg.cholesky(covariance + jitter * identity, upper=True).float()
        draws = torch.randn(len(mean), len(self.anchors), len(spread), device=spread.device)
        return mean + draws @ spread

    def _passes(self, data: GraphData) -> tuple[Tensor, Tensor]:
        """The last layer's input, and the logits."""

        def convolved(h: Tensor, layer: nn.Module) -> Tensor:
            return data.propagate(h.flatten(1)).view_as(h) + layer.get_parameter("bias")

        h = z = convolved(self.anchored(data), self.first)
        for norm, layer in zip(self.norms, self.later, strict=True):
            h = drop(norm(z.flatten(0, 1)).relu(), self.dropout, self.training).view_as(z)
            z = convolved(h @ layer.get_parameter("weight").T, layer)
        return h, z

    def forward(self, data: GraphData) -> Tensor:
        return self._passes(data)[1].mean(dim=1)

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        """``probs`` is softmax(z̄ / (1 + eᵘ)), with u the ``anchor_spread``.

        That is the deviation of sigmoid(z) across anchors, averaged over classes.
        """
        h, z = self._passes(data)
        readouts = averaged(z.transpose(0, 1))
        spread = z.sigmoid().std(dim=1).mean(dim=1)
        weight, bias = self.last_layer_parameters()
        return readouts | {
            "probs": (readouts["logits"] / (1 + spread.exp()[:, None])).softmax(dim=1),
            "anchor_spread": spread,
            "embeddings": h.mean(dim=1),
            "gram": weight @ weight.T,
            "bias": bias,
        }

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        return self.later[-1].parameters()
