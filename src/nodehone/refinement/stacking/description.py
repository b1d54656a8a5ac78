"""What ``stack`` learned, as numbers and in sentences."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from nodehone.core.graph import Sparse
from nodehone.core.roles import Labels
from nodehone.core.types import Floats, Options
from nodehone.refinement.stacking.neighbourhoods import Neighbourhoods
from nodehone.refinement.stacking.parts import all_parts
from nodehone.refinement.stacking.viewer import TEACHER

_MOST_SOURCES, _SMALLEST_SHARE = 3, 0.05
_SMALLEST_OF_A_PATH = 0.01
_NOTABLE = 1.2  # times the edges that chance would give, or that many times fewer


def affinity_of(around: Neighbourhoods, labels: Labels) -> Floats:
    """[C, C]: ln of the edges between two known classes over those that chance would give.

    Each count gets 5 edges more, so that a pair with hardly any stays near 0.
    """
    classes = Sparse((np.ones(len(labels)), (labels.index, labels.values)), around.probs.shape)
    edges = (classes[labels.index].T @ (around.adjacency[labels.index] @ classes)).toarray()
    ends = edges.sum(axis=1)
    return np.log((edges + 5) / (np.outer(ends, ends) / (ends.sum() or 1) + 5))


def describe(params: Options, classes: Sequence[str]) -> list[str]:
    paths = [name for name, _ in params.get("paths", ())]
    return [
        *_sources(params["gains"]),
        *_paths(params["gains"], paths),
        *_affinities(params["affinity"], classes),
    ]


def _sources(gains: Mapping[str, float]) -> Iterator[str]:
    phrases = {part.family: part.phrase for part in all_parts()}
    phrases[TEACHER] = "what the training labels taught"
    total = sum(gain for gain in gains.values() if gain > 0)
    largest = sorted(gains, key=gains.__getitem__, reverse=True)[:_MOST_SOURCES]
    parts = [
        f"{phrases.get(family, f'the path {family}')} ({gains[family] / total:.0%})"
        for family in largest
        if gains[family] > _SMALLEST_SHARE * total
    ]
    if parts:
        yield f"What stack gains in NLL comes from: {', '.join(parts)}."


def _paths(gains: Mapping[str, float], paths: Sequence[str]) -> Iterator[str]:
    total = sum(gain for gain in gains.values() if gain > 0)
    useful = [path for path in paths if gains[path] > _SMALLEST_OF_A_PATH * total]
    shares = [
        f"{path} ({gains[path] / total:.0%})"
        for path in sorted(useful, key=gains.__getitem__, reverse=True)
    ]
    if shares:
        others = len(paths) - len(useful)
        rest = f" Each of the other {others} gives under 1%." if others > 1 else ""
        yield f"Of that gain, the relations and paths give: {'; '.join(shares)}.{rest}"
    elif paths:
        yield "No single relation or path gives 1% of that gain."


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
