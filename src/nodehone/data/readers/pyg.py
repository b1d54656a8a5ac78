"""PyG's ``Data`` and ``HeteroData``, which hold a graph and perhaps features, labels and masks."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nodehone.core.checks import as_numpy
from nodehone.core.errors import InputError, listed
from nodehone.core.target import UNLABELLED
from nodehone.core.types import Options
from nodehone.data.readers.objects import from_object
from nodehone.data.readers.sources import Given


def is_data(edges: Any) -> bool:
    return _is_hetero(edges) or (hasattr(edges, "edge_index") and not hasattr(edges, "columns"))


def _is_hetero(edges: Any) -> bool:
    return hasattr(edges, "node_types") and hasattr(edges, "edge_items")


def unpacked(given: Given) -> Given:
    """With what a ``Data`` in place of the edges holds, unless that was passed too."""
    if not is_data(data := given.edges):
        return given
    own = _of_hetero(data) if _is_hetero(data) else _of_data(data)
    with suppress(InputError):  # of several splits, none is known to be the model's
        own["stopped"] = mask_of(data, "val")
    if given.roles is not None and any(r is not None for r in (given.train, *given.roles.values())):
        own["labels"] = getattr(_predicted(data), "y", None)
    return replace(
        given, **{k: v for k, v in own.items() if k == "edges" or getattr(given, k) is None}
    )


def _of_data(data: Any) -> Options:
    own = {name: getattr(data, name, None) for name in ("edge_weight", "edge_type", "node_type")}
    own |= {"edges": getattr(data, "edge_index", None), "features": getattr(data, "x", None)}
    if own["edges"] is None:
        if (transposed := getattr(data, "adj_t", None)) is None:
            raise InputError("The Data object has no `edge_index` or `adj_t`; pass the edges.")
        if hasattr(transposed, "to_scipy"):  # torch_sparse's own class
            transposed = transposed.to_scipy()
        entries = sparse.coo_array(from_object(transposed, "data.adj_t"))
        own |= {"edges": np.stack(entries.coords[::-1]), "edge_weight": entries.data}
    return own


def _of_hetero(data: Any) -> Options:
    """As one list of edges, with the predicted nodes first."""
    stores = sorted(data.node_stores, key=lambda store: store is not _predicted(data))
    kinds = [next(k for k, s in data.node_items() if s is store) for store in stores]
    sizes = [store.num_nodes or 0 for store in stores]
    size_of, start = dict(zip(kinds, sizes, strict=True)), np.cumsum([0, *sizes])
    pairs, weights = [np.empty((2, 0), np.int64)], [np.empty(0)]
    for key, store in data.edge_items():
        own = _of_data(store)
        ends = as_numpy(own["edges"], f"data[{key}].edge_index")
        if ends.size and (ends.min() < 0 or ([size_of[k] for k in key[::2]] <= ends.T).any()):
            raise InputError(f"data[{key}] names a node that its type lacks; set `num_nodes`.")
        pairs.append(ends + [[start[kinds.index(kind)]] for kind in key[::2]])
        weight = own["edge_weight"]
        weights.append(
            np.ones(ends.shape[1]) if weight is None else as_numpy(weight, "edge_weight")
        )
    relations = np.repeat(range(len(pairs) - 1), [each.shape[1] for each in pairs[1:]])
    features = [getattr(store, "x", None) for store in stores]
    if any(x is not None for x in features[1:]):  # each type has columns of its own
        blocks = (
            np.empty((n, 0)) if x is None else from_object(x, "data.x")
            for n, x in zip(sizes, features, strict=True)
        )
        features[0] = sparse.block_diag(list(map(sparse.coo_array, blocks)), "csr", np.float32)
    return {
        "edges": np.hstack(pairs),
        "edge_weight": np.hstack(weights),
        "edge_type": pd.Categorical.from_codes(relations, pd.Index(map("-".join, data.edge_types))),
        "node_type": pd.Categorical.from_codes(
            np.repeat(range(len(kinds)), sizes), pd.Index(kinds)
        ),
        "features": features[0],
    }


def _predicted(data: Any) -> Any:
    """What holds the predicted nodes' labels and masks."""
    if not _is_hetero(data):
        return data
    stores = data.node_stores
    marked = ([s for s in stores if name in s] for name in ("y", "train_mask"))
    if found := next((each for each in (*marked, stores) if len(each) == 1), None):
        return found[0]
    raise InputError(
        f"The HeteroData has the node types {listed(data.node_types)}; give the predicted type, "
        "and no other, a `y`, in which -1 is no label."
    )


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
    if blank.sum() >= 10 and len(rest) == 1 and rest[0] >= 0:
        notes.append(
            f"data.y is {rest[0]:g} for all {blank.sum():,} nodes outside the masks, so they count "
            "as unlabelled; pass labels=data.y if that is their label."
        )
    else:
        blank[:] = False
    if masks["val"] is not None and masks["test"] is not None:
        notes.append("The labels under test_mask were not read; pass labels=data.y to use them.")
        blank |= masks["test"]
    return np.where(blank, UNLABELLED, labels.astype(np.result_type(labels, np.int8)))


def mask_of(data: Any, part: str) -> Any:
    if (mask := getattr(_predicted(data), f"{part}_mask", None)) is None:
        return None
    if (mask := as_numpy(mask, f"data.{part}_mask").squeeze()).ndim != 1:
        raise InputError(
            f"data.{part}_mask holds several splits; pass `labels` and `train` for the one that "
            "the model was trained on."
        )
    return mask.astype(bool)
