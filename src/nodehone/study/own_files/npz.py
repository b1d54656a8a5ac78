"""A user's own graph in one file: an ``.npz`` archive, or a dict of tensors in a ``.pt`` file."""

import math
from pathlib import Path

import numpy as np

from nodehone.core.checks import (
    checked_edge_index,
    checked_edge_weight,
    checked_matrix,
    checked_vector,
)
from nodehone.core.dataset import Dataset, dense
from nodehone.core.errors import InputError
from nodehone.core.roles import Split
from nodehone.core.target import UNLABELLED
from nodehone.core.typed import typed_graph
from nodehone.core.types import Array
from nodehone.data.masks import split_from_masks
from nodehone.data.readers.classes import MULTI_LABEL
from nodehone.data.readers.formats import opened_archive
from nodehone.data.readers.limits import MAX_CLASSES, check_count

_KEYS = ("x", "y", "edge_index")
WEIGHT_KEY = "edge_weight"
_MASKS = ("train_mask", "val_mask", "test_mask")
_TYPES = {
    "edge_type": "edge_type",
    "node_type": "node_type",
    "edge_type_names": "relation_names",
    "node_type_names": "type_names",
}


def load_npz(path: Path, *, regression: bool = False, directed: bool = False) -> Dataset:
    """Read ``x`` [N, F], ``y`` [N] and ``edge_index`` [2, E]; ``edge_weight`` and masks if any.

    Classes are whole numbers or names; a negative number, NaN or "" marks an unlabelled node.
    """
    with opened_archive(path) as archive:
        if missing := [key for key in _KEYS if key not in archive]:
            raise InputError(
                f"{path} lacks {', '.join(missing)}; it holds {', '.join(archive) or 'no names'}"
                ". Save it with np.savez(x=, y=, edge_index=)."
            )
        check_count(math.prod((x := archive["x"]()).shape), f"{path}: x")
        features = checked_matrix(dense(x), f"{path}: x", "[nodes, features]", gaps=True)
        count = len(features)
        labels = _labels(archive["y"](), count, f"{path}: y", regression)
        pairs = archive["edge_index"]()
        pairs = pairs.T if pairs.ndim == 2 and len(pairs) != 2 == pairs.shape[1] else pairs
        edges = checked_edge_index(pairs, count, f"{path}: edge_index")
        types = {key: archive[key]() for key in _TYPES if key in archive}
        weights = None
        if WEIGHT_KEY in archive:
            listed, where = archive[WEIGHT_KEY](), f"{path}: {WEIGHT_KEY}"
            weights = checked_edge_weight(listed, edges.shape[1], where)
        masks = {key: archive[key]() for key in _MASKS if key in archive}
    predicted = int(np.count_nonzero(types["node_type"] == 0)) if "node_type" in types else count
    keywords = {_TYPES[key]: array for key, array in types.items()}
    graph, order = typed_graph(edges, predicted, edge_weight=weights, directed=directed, **keywords)
    if graph.context:
        features, labels = features[order], labels[order[:predicted]]
        masks = {key: mask[order] if len(mask) == count else mask for key, mask in masks.items()}
    dataset = Dataset.of(features, labels, graph)
    if masks:
        dataset.supplied["public"] = _splits(masks, dataset, path)
    return dataset


def _labels(y: Array, count: int, where: str, regression: bool) -> Array:
    if y.dtype.kind in "US" and not regression:
        y = np.where(np.char.str_len(y) > 0, np.unique(y, return_inverse=True)[1], UNLABELLED)
    if y.ndim == 2 and np.isin(y, (0, 1)).all() and (several := y.sum(axis=1) > 1).any():
        raise InputError(f"{where}[{several.argmax()}] {MULTI_LABEL}")
    y = checked_vector(y, count, where)
    y = y.astype(np.float64)
    if np.isinf(y).any():
        raise InputError(f"{where} holds an infinite value; mark an unlabelled node with NaN.")
    if regression:
        return y
    if (fractional := y % 1 > 0).any():
        raise InputError(f"{where} holds {y[fractional][0]:g}; for values, set `regression: true`.")
    classes = np.nan_to_num(y, nan=UNLABELLED)
    known = classes >= 0
    # Classes numbered from 1, or with gaps, would leave outputs that no node can have.
    present, numbered = np.unique(classes[known], return_inverse=True)
    if not 2 <= len(present) <= MAX_CLASSES:
        raise InputError(
            f"{where} holds {len(present):,} classes; label at least two, and at most "
            f"{MAX_CLASSES:,}."
        )
    labels = np.full(count, UNLABELLED)
    labels[known] = numbered
    return labels


def _splits(masks: dict[str, Array], dataset: Dataset, path: Path) -> list[Split]:
    shapes = {mask.shape for mask in masks.values()}
    if len(masks) < len(_MASKS) or len(shapes) > 1 or shapes.pop()[:1] != (dataset.num_nodes,):
        found = ", ".join(f"{key} {list(mask.shape)}" for key, mask in masks.items())
        raise InputError(
            f"{path} holds {found}; give all of {', '.join(_MASKS)}, each of shape [nodes] or "
            "[nodes, splits], or none."
        )
    for key, mask in masks.items():
        if mask.ndim > 2 or not np.isin(mask, (0, 1)).all():
            raise InputError(f"{path}: {key} is not a mask; give each node True or False.")
    columns = [masks[key].reshape(dataset.num_nodes, -1).T for key in _MASKS]
    return [split_from_masks(*three) for three in zip(*columns, strict=True)]
