"""The recipes ``au_ls`` and ``gcl``."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from nodehone.core.roles import Split
from nodehone.data.sources.csbm import load_csbm
from nodehone.models.confidence_losses import adaptive_smoothing_loss, graph_calibration_loss
from nodehone.models.declaration import BACKBONES, RECIPES
from nodehone.models.training import Training

LOGITS, LABELS = torch.tensor([[0.8, 0.2]]).log(), torch.tensor([0])
SPLIT = Split(np.arange(30), np.arange(30, 90), np.arange(90, 120))
TOY = load_csbm(nodes=120, classes=3, features=8, signal=3)
TRAINING = Training(
    TOY, SPLIT, SPLIT, 3, BACKBONES.get("gcn"), {"hidden": 8, "dropout": 0}, 0, torch.device("cpu")
)


def for_epochs(epochs):
    return replace(TRAINING, options=TRAINING.options | {"epochs": epochs})


def test_the_losses_by_hand():
    # The targets are 1.25 and −0.25.
    assert adaptive_smoothing_loss(LOGITS, LABELS, -0.5) == pytest.approx(-0.123430, abs=1e-6)
    assert graph_calibration_loss(LOGITS, LABELS, 0.5) == pytest.approx(1.4 * 0.223144, abs=1e-6)


def test_positive_smoothing_is_torchs():
    logits, labels = torch.linspace(-2, 3, 12).view(4, 3), torch.tensor([0, 2, 1, 1])
    expected = torch.nn.functional.cross_entropy(logits, labels, label_smoothing=0.2)
    assert adaptive_smoothing_loss(logits, labels, 0.2) == pytest.approx(expected.item(), abs=1e-6)


def test_au_ls_smooths_less_with_every_epoch(monkeypatch):
    seen = []

    def recording(logits, labels, smoothing):
        seen.append(smoothing)
        return adaptive_smoothing_loss(logits, labels, smoothing)

    monkeypatch.setattr("nodehone.models.confidence_losses.adaptive_smoothing_loss", recording)
    RECIPES.get("au_ls").train(for_epochs(4))
    assert seen == pytest.approx([0, -1 / 4, -1 / 3, -3 / 8])


def test_gcl_keeps_the_best_strength_and_at_zero_is_the_plain_recipe():
    details = RECIPES.get("gcl").train(for_epochs(20), strengths=[0, 1]).details
    errors = {run["strength"]: run["validation_error"] for run in details["trainings"]}
    plain = RECIPES.get("planetoid").train(for_epochs(20)).details["validation_error"]
    assert errors[0] == pytest.approx(plain, rel=1e-4) != errors[1]
    assert errors[details["strength"]] == min(errors.values())
    assert details["epochs"] == 40
