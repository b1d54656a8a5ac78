"""Trained backbones as array files. This module imports torch."""

from pathlib import Path

import torch

from nodehone.core.dataset import Dataset
from nodehone.core.types import Options
from nodehone.models.declaration import BACKBONES
from nodehone.models.graph_data import torch_device
from nodehone.models.live import LiveBackbone
from nodehone.models.training import Trained, build_network
from nodehone.store.arrays import ArrayFile, write_arrays


def write_checkpoint(path: Path, trained: Trained, backbone: str, options: Options) -> None:
    state = ((name, value.cpu().numpy()) for name, value in trained.network.state_dict().items())
    write_arrays(
        path,
        "checkpoint",
        state,
        backbone=backbone,
        options=options,
        outputs=trained.outputs,
        normalize=trained.normalize,
    )


def read_checkpoint(path: Path, dataset: Dataset, device: str = "cpu") -> LiveBackbone:
    """The frozen backbone, on ``dataset``."""
    file = ArrayFile(path, "checkpoint")
    header = file.header
    backbone = BACKBONES.get(header["backbone"])
    features = dataset.features.shape[1]
    network = build_network(backbone, header["options"], features, header["outputs"])
    network.load_state_dict({name: torch.from_numpy(array) for name, array in file.items()})
    place = torch_device(device)
    network.to(place).eval().requires_grad_(False)
    return LiveBackbone(network, header["normalize"], place, dataset)
