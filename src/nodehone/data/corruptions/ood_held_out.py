"""Nodes that are out of distribution because training never had their class, region or year.

Each changes the split: ``train``, ``val`` and ``test`` keep only ordinary nodes, ``exposure`` is
for recipes that train against unusual ones, and each set to detect is a part named ``ood:...``.
"""

from dataclasses import replace

import numpy as np

from nodehone.core.dataset import Dataset
from nodehone.core.errors import InputError, unknown_choice
from nodehone.core.roles import Split
from nodehone.core.types import Array, Bools, Count
from nodehone.data.corruption import corruption
from nodehone.data.domains import domain_values

OOD_PART = "ood:"
LAST_KNOWN_YEAR = 2015


def _ordinary_only(split: Split, ordinary: Bools, parts: dict[str, Bools]) -> Split:
    train, val, test = (nodes[ordinary[nodes]] for nodes in (split.train, split.val, split.test))
    return Split(train, val, test, {name: np.flatnonzero(mask) for name, mask in parts.items()})


def _hold_out_classes(
    dataset: Dataset, split: Split, *, exposure_class: Count | None = None
) -> Split:
    labels, classes = dataset.labels, dataset.num_classes
    middle = classes // 2 if exposure_class is None else exposure_class
    if classes < 4:
        raise InputError(
            f"ood_label needs two classes to learn, one for exposure and one to detect, but the "
            f"data set has {classes}; choose another corruption."
        )
    middle = min(middle, classes - 3) if exposure_class is None else middle
    if not 0 < middle < classes - 2:
        raise InputError(
            f"ood_label.exposure_class is {middle}; one class must lie below it and two above, so "
            f"choose from 1 to {classes - 3}."
        )
    parts = {"exposure": labels == middle, f"{OOD_PART}classes": (labels >= 0) & (labels < middle)}
    return _ordinary_only(split, labels > middle, parts)


@corruption("ood_label", severities=(1.0,), max_severity=1.0, changes=(), resplit=_hold_out_classes)
def ood_label(dataset: Dataset) -> Dataset:
    """Classes above ``exposure_class`` are ordinary, and those below it are to be detected.

    The graph stays whole, and the classifier keeps an output for every class.
    """
    return dataset


def _hold_out_regions(
    dataset: Dataset,
    split: Split,
    *,
    attribute: str = "region",
    known: tuple[str, ...] = ("DE",),
    exposure: tuple[str, ...] = ("ENGB",),
    unknown: tuple[str, ...] = ("ES", "FR", "RU"),
) -> Split:
    values = domain_values(dataset, attribute, "ood_region.attribute").astype(str)
    present, seen = np.unique(values).tolist(), set()
    for key, names in {"known": known, "exposure": exposure, "unknown": unknown}.items():
        if not names and key != "exposure":
            raise InputError(f"ood_region.{key} is empty; name at least one of {present}.")
        for name in names:
            if name not in present:
                raise unknown_choice(f"An entry of ood_region.{key}", name, present)
            if name in seen:
                raise InputError(f'ood_region names "{name}" twice; give each region one role.')
            seen.add(name)
    ordinary, exposed = np.isin(values, known), np.isin(values, exposure)
    parts = {"visible": ordinary, "exposure": exposed, "exposure_visible": exposed}
    return _ordinary_only(split, ordinary, parts | {OOD_PART + n: values == n for n in unknown})


@corruption(
    "ood_region", severities=(1.0,), max_severity=1.0, changes=(), resplit=_hold_out_regions
)
def ood_region(dataset: Dataset) -> Dataset:
    """Training sees only the ``known`` regions' graph; each ``unknown`` one is scored by itself."""
    return dataset


def _years(dataset: Dataset) -> Array:
    if "year" not in dataset.attributes:
        raise InputError(
            "ood_year needs each node's `year`, which this data set lacks; use ogbn_arxiv, or "
            "choose another corruption."
        )
    return dataset.attributes["year"]


def _hold_out_years(
    dataset: Dataset, split: Split, *, last_known: int = LAST_KNOWN_YEAR, last_exposure: int = 2017
) -> Split:
    year = _years(dataset)
    ordinary, seen = year <= last_known, year <= last_exposure
    parts = {"visible": ordinary, "exposure": seen & ~ordinary, "exposure_visible": seen}
    return _ordinary_only(split, ordinary, parts | {f"{OOD_PART}years": ~seen & ~ordinary})


@corruption(
    "ood_year", severities=(2018.0, 2019.0, 2020.0), changes=("graph",), resplit=_hold_out_years
)
def ood_year(dataset: Dataset, severity: float) -> Dataset:
    """The graph as it stood in the year ``severity``, whose own nodes are to be detected.

    Later nodes keep their ids and lose their edges. The attribute ``scored`` marks the year.
    """
    year, edges = _years(dataset), dataset.graph.edge_index
    graph = dataset.graph.with_edges(edges[:, (year[edges] <= severity).all(axis=0)])
    return replace(dataset, graph=graph, attributes={"scored": year == severity})
