"""What ``stack`` learned, in sentences."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from nodehone.core.types import Floats
from nodehone.pipeline.pipeline import Pipeline

_SOURCES = {
    "prediction": "rescaling the model's own output",
    "neighbours": "the neighbours",
    "further out": "nodes further out",
    "known labels": "known labels nearby",
    "class mixing": "which classes sit next to which",
    "degree": "the number of neighbours",
    "features": "the features",
    "weights": "the edges' weights",
    "direction": "the edges' direction",
    "trees": "combinations of the views",
}
_MOST_SOURCES, _SMALLEST_SHARE = 3, 0.05
_NOTABLE = 1.2  # times the edges that chance would give, or that many times fewer


def learned(pipeline: Pipeline, classes: Sequence[str]) -> list[str]:
    """Nothing, unless the refiner keeps its ``gains`` by view and the classes' ``affinity``."""
    for name, params in pipeline.params.items():
        if {"gains", "affinity"} <= params.keys():
            return [*_sources(name, params["gains"]), *_affinities(params["affinity"], classes)]
    return []


def _sources(name: str, gains: Mapping[str, float]) -> Iterator[str]:
    total = sum(gain for gain in gains.values() if gain > 0)
    largest = sorted(gains, key=gains.__getitem__, reverse=True)[:_MOST_SOURCES]
    parts = [
        f"{_SOURCES.get(family, family)} ({gains[family] / total:.0%})"
        for family in largest
        if gains[family] > _SMALLEST_SHARE * total
    ]
    if parts:
        yield f"What {name} gains in NLL comes from: {', '.join(parts)}."


def _affinities(affinity: Floats, classes: Sequence[str]) -> Iterator[str]:
    """The pair of classes that attracts most, and the one that repels most."""
    parts = []
    for place, sign in ((affinity.argmax(), 1), (affinity.argmin(), -1)):
        first, second = divmod(int(place), len(affinity))
        if sign * affinity[first, second] >= np.log(_NOTABLE):
            pair = f'within "{classes[first]}"'
            if first != second:
                pair = f'between "{classes[first]}" and "{classes[second]}"'
            parts.append(f"{np.exp(affinity[first, second]):.2g} times as often {pair}")
    if parts:
        yield f"Compared with chance, edges lie {', and '.join(parts)}."
