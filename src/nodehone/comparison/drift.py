"""Which inputs have moved since a chain's thresholds were set, and by how much."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nodehone.core.graph import Sparse
from nodehone.core.problem import Problem
from nodehone.core.types import Floats
from nodehone.store.fitted_chain import FittedChain

_MOST_NODES = 50_000
_NOTICEABLE = 0.05
_MOST_NAMED = 5


class Drift(NamedTuple):
    """One input's mean, standard deviation and share of missing values, before and now.

    ``shift`` joins the changes of the first two, in standard deviations. It is the Wasserstein
    distance between normal laws that have them.
    """

    input: str
    shift: float
    mean_before: float
    mean: float
    sd_before: float
    sd: float
    missing_before: float
    missing: float

    def __str__(self) -> str:
        text = (
            f"{self.input} by {self.shift:.2f} (mean {self.mean_before:.3g} → {self.mean:.3g}, "
            f"spread {self.sd_before:.3g} → {self.sd:.3g}"
        )
        if abs(self.missing - self.missing_before) > _NOTICEABLE:
            text += f", missing {self.missing_before:.0%} → {self.missing:.0%}"
        return text + ")"


def profiles(problem: Problem, names: Iterable[str]) -> dict[str, Floats]:
    """For those of the inputs ``names`` that have columns, the three figures of each: [3, k]."""
    nodes = np.unique(np.linspace(0, problem.num_nodes - 1, _MOST_NODES).astype(int))
    tables: dict[str, Floats | Sparse] = {"predictions": problem.prediction[nodes]}
    if problem.classes:
        tables["confidence"] = problem.prediction[nodes].max(axis=1, keepdims=True)
    if "graph" in names and problem.graph is not None:
        tables["graph"] = problem.graph.degree[nodes, None].astype(float)
    if "features" in names and problem.features is not None:
        tables["features"] = problem.features[nodes]
    return {name: _profile(table) for name, table in tables.items()}


def drift_of(chain: FittedChain, problem: Problem) -> list[Drift]:
    """The inputs that have moved noticeably, those that moved most first."""
    now = profiles(problem, chain.fingerprints)
    found = [
        drift
        for name, before in chain.profiles.items()
        if name in now and now[name].shape == before.shape
        for drift in _drifts(name, before, now[name], problem)
    ]
    return sorted(found, key=lambda drift: -drift.shift)


def drift_text(drifts: list[Drift]) -> str:
    if not drifts:
        return f"No input's mean or spread has moved by {_NOTICEABLE:g} standard deviations."
    further = len(drifts) - _MOST_NAMED
    listing = "; ".join(map(str, drifts[:_MOST_NAMED])) + f"; and {further:,} more" * (further > 0)
    return f"These inputs have drifted, in standard deviations: {listing}."


def _profile(table: Floats | Sparse) -> Floats:
    values = table.astype(np.float64)
    entries = values if isinstance(values, np.ndarray) else values.data
    gaps = np.isnan(entries)
    entries[gaps] = 0
    if isinstance(values, np.ndarray):
        missing = gaps.sum(axis=0)
    else:
        missing = np.bincount(values.indices[gaps], minlength=values.shape[1])
    count = np.maximum(values.shape[0] - missing, 1)
    mean = values.sum(axis=0) / count
    variance = np.maximum((values * values).sum(axis=0) / count - mean**2, 0)
    return np.stack([mean, np.sqrt(variance), missing / values.shape[0]])


def _drifts(name: str, before: Floats, now: Floats, problem: Problem) -> Iterator[Drift]:
    moved, scale = np.hypot(*(now - before)[:2]), np.maximum(before[1], now[1])
    shifts = moved / np.where(scale > 0, scale, np.maximum(moved, 1e-300))
    noticed = np.maximum(shifts, np.abs(now[2] - before[2])) > _NOTICEABLE
    noticed[0] &= name != "predictions" or len(problem.classes) != 2  # it mirrors the second
    for column in np.flatnonzero(noticed).tolist():
        figures = np.stack([before[:, column], now[:, column]], axis=1).ravel().tolist()
        yield Drift(_title(name, column, problem), float(shifts[column]), *figures)


def _title(name: str, column: int, problem: Problem) -> str:
    if name == "features":
        return f'the feature "{problem.feature_names[column] if problem.feature_names else column}"'
    if name != "predictions":
        return {"graph": "the number of neighbours", "confidence": "the model's confidence"}[name]
    if problem.classes:
        return f'the score for the class "{problem.classes[column]}"'
    return ("the prediction", "its low quantile", "its high quantile")[column]
