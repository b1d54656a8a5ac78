"""ODIN (Liang, Li and Srikant, 2018)."""

from typing import TYPE_CHECKING

from nodehone.core.method import method
from nodehone.core.probability import softmax
from nodehone.core.types import Floats, NonNegative, Positive

if TYPE_CHECKING:
    from nodehone.models.live import LiveBackbone


@method("odin", "ood")
def odin(
    backbone: "LiveBackbone", *, temperature: Positive = 10.0, step: NonNegative = 1e-4
) -> Floats:
    """−max softmax(f(X̃)/T), where X̃ = X − ε·sign ∇_X CE(f(X)/T, ŷ) and ε is ``step``.

    The loss is summed over all nodes, and ŷ is the predicted class. X is what the network reads,
    so ε applies after any row scaling. No OOD nodes exist to tune on, so T and ε are fixed.
    """
    import torch

    network, data = backbone.network, backbone.data
    with torch.enable_grad():
        x = data.dense_x.detach().requires_grad_()
        logits = network(data.with_x(x)) / temperature
        loss = torch.nn.functional.cross_entropy(logits, logits.argmax(dim=1), reduction="sum")
        (gradient,) = torch.autograd.grad(loss, x)
    with torch.no_grad():
        moved = network(data.with_x(gradient.sign_().mul_(-step).add_(x)))
    return -softmax(moved.cpu().double().numpy() / temperature).max(axis=1)
