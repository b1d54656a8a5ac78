"""A PyG ``Data``, which holds a graph and perhaps its features, labels and masks."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nodehone.core.checks import as_numpy
from nodehone.core.errors import InputError
from nodehone.core.target import UNLABELLED
from nodehone.data.readers.sources import Given


def is_data(edges: Any) -> bool:
    return hasattr(edges, "edge_index") and not isinstance(edges, pd.DataFrame)


def unpacked(given: Given) -> Given:
    """A ``Data`` in place of the edges gives them, their weights, its features and ``val_mask``."""
    if not is_data(data := given.edges):
        return given
    if data.edge_index is None:
        raise InputError("The Data object has no `edge_index`; pass the edges themselves.")
    own = {"features": getattr(data, "x", None), "edge_weight": getattr(data, "edge_weight", None)}
    with suppress(InputError):  # of several splits, none is known to be the model's
        own["stopped"] = mask_of(data, "val")
    unset: dict[str, Any] = {name: v for name, v in own.items() if getattr(given, name) is None}
    return replace(given, edges=data.edge_index, **unset)


def labels_of_data(data: Any, notes: list[str]) -> Any:
    """``data.y``, less the test nodes if there are validation nodes to work with.

    Outside the masks, one value throughout is a placeholder and no label.
    """
    if getattr(data, "y", None) is None:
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
    if (mask := getattr(data, f"{part}_mask", None)) is None:
        return None
    if (mask := as_numpy(mask, f"data.{part}_mask").squeeze()).ndim != 1:
        raise InputError(
            f"data.{part}_mask holds several splits; pass `labels` and `train` for the one that "
            "the model was trained on."
        )
    return mask.astype(bool)
