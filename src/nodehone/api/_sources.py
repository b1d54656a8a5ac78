"""What :func:`nodehone.compare` and :func:`nodehone.apply` share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from nodehone.core.checks import as_numpy, like
from nodehone.core.dataset import UNLABELLED
from nodehone.core.errors import InputError
from nodehone.core.options import checked_options
from nodehone.data.readers.predictions import Kind
from nodehone.study.compare.problem import Sources
from nodehone.study.compare.verdicts import Verdicts


@dataclass(frozen=True, eq=False)
class NodeResults:
    """What a chain says of every node, in the order of the rows of the predictions.

    Attributes:
        predictions: The columns ``node``, ``prediction``, ``confidence`` and ``set`` (a list).
            Ids and class names are text.
        probs: [N, C], a tensor if the predictions were one.
        sets: Boolean [N, C], likewise.
    """

    predictions: pd.DataFrame = field(repr=False)
    probs: Any = field(repr=False)
    sets: Any = field(repr=False)


def node_results(verdicts: Verdicts, original: Any) -> tuple[pd.DataFrame, Any, Any]:
    probs, sets = (like(verdicts.as_given(m), original) for m in (verdicts.probs, verdicts.sets))
    return verdicts.frame(), probs, sets


def checked_sources(sources: Sources) -> Sources:
    """A PyG ``Data`` in place of the edges gives its edges and features."""
    checked_options({"kind": sources.kind}, _reading_options, where="predictions")
    sources = replace(sources, classes=names_of(sources.classes))
    if not is_data(data := sources.edges):
        return sources
    features = getattr(data, "x", None) if sources.features is None else sources.features
    return replace(sources, edges=data.edge_index, features=features)


def _reading_options(*, kind: Kind | None) -> None:
    """Declares what :func:`checked_sources` accepts."""


def names_of(names: str | Sequence[Any]) -> list[str]:
    """A list of names, or one text with commas between them."""
    parts = names.split(",") if isinstance(names, str) else names
    return [str(part).strip() for part in parts] if len(names) else []


def is_data(edges: Any) -> bool:
    return hasattr(edges, "edge_index") and not isinstance(edges, pd.DataFrame)


def labels_of_data(data: Any, notes: list[str]) -> Any:
    """``data.y``, less the test nodes if there are validation nodes to work with."""
    if getattr(data, "y", None) is None:
        raise InputError("The Data object has no `y`; pass `labels`.")
    labels = as_numpy(data.y, "data.y")
    if mask_of(data, "val") is None or (test := mask_of(data, "test")) is None:
        return labels
    notes.append("The labels under test_mask were not read; pass labels=data.y to use them.")
    return np.where(test.reshape(labels.shape), UNLABELLED, labels)


def mask_of(data: Any, part: str) -> Any:
    if (mask := getattr(data, f"{part}_mask", None)) is None:
        return None
    if (mask := as_numpy(mask, f"data.{part}_mask").squeeze()).ndim != 1:
        raise InputError(
            f"data.{part}_mask holds several splits; pass `labels` and `train` for the one that "
            "the model was trained on."
        )
    return mask.astype(bool)
