"""Losses that compare the environments into which a split divides its training nodes."""

import torch
from torch import Tensor, nn

from nodehone.core.errors import InputError
from nodehone.models.network import Network
from nodehone.models.training import Training


class EnvironmentLoss:
    """A criterion for ``train_classifier``. ``strength`` is the one constant of each subclass."""

    def __init__(self, training: Training, strength: float) -> None:
        if "environment" not in training.whole_split.extra:
            raise InputError(
                "The recipes irm, vrex and groupdro compare environments, but this split has none; "
                'use the split "covariate" or "concept", or the recipe erm.'
            )
        self.strength = strength
        self.train, self.labels = training.labels("train")
        names = torch.as_tensor(training.whole_split.extra["environment"], device=training.device)
        members = names.unique()[:, None] == names
        self.averaging = members / members.sum(dim=1, keepdim=True)

    def __call__(self, network: Network, logits: Tensor, epoch: int) -> Tensor:
        logits = logits[self.train]
        return self.combine(
            logits, nn.functional.cross_entropy(logits, self.labels, reduction="none")
        )

    def combine(self, logits: Tensor, losses: Tensor) -> Tensor:
        """The loss, from each training node's logits and cross-entropy."""
        raise NotImplementedError


class InvariantRisk(EnvironmentLoss):
    """IRMv1 (Arjovsky et al., 2019): no environment should gain from rescaling the logits."""

    def combine(self, logits: Tensor, losses: Tensor) -> Tensor:
        # The derivative of CE(w·z, y) by w at 1 is E_p[z] − z_y.
        expected = (logits.softmax(dim=1) * logits).sum(dim=1)
        slopes = self.averaging @ (expected - logits.gather(1, self.labels[:, None])[:, 0])
        return losses.mean() + self.strength * slopes.square().mean()


class RiskVariance(EnvironmentLoss):
    """V-REx (Krueger et al., 2021): the environments' risks should be equal."""

    def combine(self, logits: Tensor, losses: Tensor) -> Tensor:
        return losses.mean() + self.strength * (self.averaging @ losses).var(correction=0)


class WorstGroup(EnvironmentLoss):
    """GroupDRO (Sagawa et al., 2020): each epoch multiplies a weight by exp(strength · risk)."""

    def __init__(self, training: Training, strength: float) -> None:
        super().__init__(training, strength)
        self.log_weights = torch.zeros(len(self.averaging), device=training.device)

    def combine(self, logits: Tensor, losses: Tensor) -> Tensor:
        risks = self.averaging @ losses
        self.log_weights += self.strength * risks.detach()
        return self.log_weights.softmax(dim=0) @ risks
