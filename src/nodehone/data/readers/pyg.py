"""PyG's ``Data`` and ``HeteroData``, which hold a graph and perhaps features, labels and masks."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nodehone.core.checks import as_numpy, is_table
from nodehone.core.errors import InputError, listed
from nodehone.core.target import UNLABELLED
from nodehone.core.types import Options
from nodehone.data.readers.conventions import BESIDE_EDGES
from nodehone.data.readers.objects import from_object
from nodehone.data.readers.sources import Given


def is_data(edges: Any) -> bool:
    return hasattr(edges, "node_types") or (hasattr(edges, "edge_index") and not is_table(edges))


def unpacked(given: Given) -> Given:
    """With what a ``Data`` in place of the edges holds, unless that was passed too."""
    if not is_data(data := given.edges):
        return given
    is_hetero, predicted = hasattr(data, "node_types"), _predicted(data)
    flat = data.to_homogeneous() if is_hetero else data
    own: Options = {name: getattr(flat, name, None) for name in BESIDE_EDGES}
    own["features"], edges = getattr(flat, "x", None), getattr(flat, "edge_index", None)
    if edges is None and getattr(flat, "adj_t", None) is None:
        raise InputError("The Data object has no `edge_index` or `adj_t`; pass the edges.")
    if edges is None:  # a tensor, or torch_sparse's own class
        edges = from_object(getattr(flat.adj_t, "to_scipy", lambda: flat.adj_t)(), "data.adj_t").T
    if is_hetero:
        kinds = pd.Categorical.from_codes(flat.node_type.cpu().numpy(), data.node_types)
        predicted_first = sorted(data.node_types, key=lambda kind: data[kind] is not predicted)
        own["node_type"] = kinds.reorder_categories(predicted_first)
        own["n_id"] = np.hstack([np.arange(store.num_nodes) for store in data.node_stores])
        names = pd.Index(map("-".join, data.edge_types))
        own["edge_type"] = pd.Categorical.from_codes(flat.edge_type.cpu().numpy(), names)
        own["edge_weight"] = flat.edge_weight.nan_to_num(1) if "edge_weight" in flat else None
    with suppress(InputError):  # of several splits, none is known to be the model's
        own["stopped"] = mask_of(data, "val")
    if given.roles is not None and any(r is not None for r in (given.train, *given.roles.values())):
        own["labels"] = getattr(predicted, "y", None)
    unset = {name: value for name, value in own.items() if getattr(given, name) is None}
    return replace(given, edges=edges, **unset)


def _predicted(data: Any) -> Any:
    """What holds the predicted nodes' labels and masks."""
    stores = data.node_stores if hasattr(data, "node_types") else [data]
    if len(stores) > 1 and len(stores := [store for store in stores if "y" in store]) != 1:
        raise InputError(
            f"The HeteroData has the node types {listed(data.node_types)}; give the predicted "
            "type, and no other, a `y`, in which -1 is no label."
        )
    return stores[0]


def labels_of_data(data: Any, notes: list[str]) -> Any:
    """``data.y``, less the test nodes if there are validation nodes to work with.

    Outside the masks, one value throughout is a placeholder and no label.
    """
    if getattr(data := _predicted(data), "y", None) is None:
        raise InputError("The Data object has no `y`; pass `labels`.")
    labels = as_numpy(data.y, "data.y")
    masks = {part: mask_of(data, part) for part in ("train", "val", "test")}
    given = [mask for mask in masks.values() if mask is not None]
    if not given or any(len(mask) != labels.size for mask in given):
        return labels
    labels, blank = labels.ravel(), ~np.any(given, axis=0)
    rest = np.unique(labels[blank])
    blank &= blank.sum() >= 10 and len(rest) == 1 and rest[0] >= 0
    if blank.any():
        notes.append(
            f"data.y is {rest[0]:g} for all {blank.sum():,} nodes outside the masks, so they count "
            "as unlabelled; pass labels=data.y if that is their label."
        )
    if masks["val"] is not None and masks["test"] is not None:
        notes.append("The labels under test_mask were not read; pass labels=data.y to use them.")
        blank |= masks["test"]
    return np.where(blank, UNLABELLED, labels.astype(np.result_type(labels, np.int8)))


def mask_of(data: Any, part: str) -> Any:
    if (mask := getattr(_predicted(data), f"{part}_mask", None)) is None:
        return None
    if (mask := as_numpy(mask, f"data.{part}_mask").squeeze()).ndim != 1:
        raise InputError(f"data.{part}_mask holds several splits; pass one's `labels` and `train`.")
    return mask.astype(bool)
