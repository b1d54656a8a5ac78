"""Wikipedia's articles on computer science (Mernyei and Cangea, 2020), with their 20 splits."""

import json
from pathlib import Path

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.data.masks import split_from_masks
from nodehone.data.parsing import parsing
from nodehone.data.source import RemoteFile, Size, Source, add_source

_FILE = RemoteFile(
    "wiki-cs/data.json",
    "https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset/data.json",
    megabytes=80,
)


def load_wikics(downloads: Path) -> Dataset:
    """All splits have the same test nodes. Their separate nodes for early stopping go unused."""
    with parsing(downloads / _FILE.path, "WikiCS as JSON"):
        data = json.loads((downloads / _FILE.path).read_bytes())
        edges = [(node, other) for node, others in enumerate(data["links"]) for other in others]
        public = [
            split_from_masks(train, val, data["test_mask"])
            for train, val in zip(data["train_masks"], data["val_masks"], strict=True)
        ]
        features, labels = np.array(data["features"], np.float32), np.array(data["labels"])
        return Dataset.of(features, labels, np.array(edges).T, supplied={"public": public})


add_source(Source("wikics", load_wikics, Size(11_701, 215_603, 300, 10), (_FILE,), {"public": 20}))
