"""The heterophilous graphs of Platonov et al. (2023), with their ten splits."""

from functools import partial
from pathlib import Path

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.data.masks import split_from_masks
from nodehone.data.source import RemoteFile, Size, Source, add_source

_URL = "https://github.com/yandex-research/heterophilous-graphs/raw/main/data"
_SIZES = {
    "chameleon": Size(2_277, 31_371, 2_325, 5),
    "squirrel": Size(5_201, 198_353, 2_089, 5),
    "chameleon_filtered": Size(890, 8_854, 2_325, 5),
    "squirrel_filtered": Size(2_223, 46_998, 2_089, 5),
    "minesweeper": Size(10_000, 39_402, 7, 2),
    "tolokers": Size(11_758, 519_000, 10, 2),
    "roman_empire": Size(22_662, 32_927, 300, 18),
    "amazon_ratings": Size(24_492, 93_050, 300, 5),
    "questions": Size(48_921, 153_540, 301, 2),
}


def load_heterophilous(path: str, downloads: Path) -> Dataset:
    with np.load(downloads / path, allow_pickle=False) as archive:
        masks = (archive[f"{part}_masks"] for part in ("train", "val", "test"))
        public = [split_from_masks(*three) for three in zip(*masks, strict=True)]
        features, labels = archive["node_features"], archive["node_labels"].astype(np.int64)
        return Dataset.of(features, labels, archive["edges"].T, supplied={"public": public})


for _name, _size in _SIZES.items():
    _file = RemoteFile(f"heterophilous-graphs/{_name}.npz", f"{_URL}/{_name}.npz")
    _load = partial(load_heterophilous, _file.path)
    add_source(Source(_name, _load, _size, (_file,), {"public": 10}))
