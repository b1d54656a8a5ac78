"""Ways in which people come by their labels, drawn on real graphs for benchmarks/advice.py.

Each gives a :class:`Case`: what a user would pass to `compare`, and the labels that are withheld.
"""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from nodehone.core.dataset import Dataset, dense
from nodehone.core.types import Array, Floats, Ints
from nodehone.data.download import download
from nodehone.data.source import SOURCES

LABELS, AUDIT, ALERTS = 1_200, 500, 300
_TRAINING_SHARE = {"tolokers": 0.3, "photo": 0.03}


@cache
def load(name: str) -> Dataset:
    source = SOURCES.get(name)
    with tempfile.TemporaryDirectory() as folder:
        download(source.files, Path(folder), os.environ.get("NODEHONE_DATA_MIRROR"))
        return source.load(Path(folder))


@cache
def own_file(name: str) -> dict[str, Array]:
    with np.load(Path(os.environ["NODEHONE_DATA_MIRROR"], name)) as file:
        return dict(file)


def known(labels: Array, *parts: Ints) -> pd.Series:
    nodes = np.concatenate(parts)
    return pd.Series(labels[nodes], nodes)


@dataclass(frozen=True)
class Case:
    """The model saw the labels of ``train``. Those of ``pool`` are withheld unless ``labelled``."""

    probs: Floats
    edges: Ints
    truth: Ints
    train: Ints
    pool: Ints
    labelled: Ints = field(default_factory=lambda: np.empty(0, int))
    options: dict[str, Any] = field(default_factory=dict)
    model: Any = None

    @property
    def hidden(self) -> Ints:
        return np.setdiff1d(self.pool, self.labelled)

    @property
    def arguments(self) -> dict[str, Any]:
        labels = known(self.truth, self.train, self.labelled)
        given = {"predictions": self.probs, "edges": self.edges, "labels": labels}
        return given | {"train": self.train if len(self.train) else "none"} | self.options

    @property
    def scores(self) -> Floats:
        """The risk, or with more classes the confidence."""
        return self.probs[:, 1] if self.probs.shape[1] == 2 else self.probs.max(axis=1)


def _rng(seed: int, purpose: int) -> np.random.Generator:
    return np.random.default_rng([seed, purpose])


def _model(name: str, seed: int) -> Any:
    boosted = HistGradientBoostingClassifier(random_state=seed)
    return boosted if name == "tolokers" else LogisticRegression(max_iter=500)


def trained(name: str, seed: int) -> Case:
    """Boosting on 30% of Tolokers, or logistic regression on 3% of Photo. Those are marked."""
    data = load(name)
    x, y = dense(data.features), data.labels
    train, pool = np.split(_rng(seed, 0).permutation(len(y)), [int(_TRAINING_SHARE[name] * len(y))])
    model = _model(name, seed).fit(x[train], y[train])
    return Case(model.predict_proba(x), data.graph.edge_index, y, train, pool, model=model)


def in_proportion(nodes: Ints, chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """``count`` of the ``nodes``, each about as likely as its entry in ``chances`` [N] says."""
    return nodes[np.argsort(rng.random(len(nodes)) / np.maximum(chances[nodes], 1e-12))[:count]]


def _highest(nodes: Ints, values: Floats, count: int) -> Ints:
    return nodes[np.argsort(-values[nodes], kind="stable")[:count]]


def chosen(name: str, way: str, seed: int) -> Case:
    case, rng, data = trained(name, seed), _rng(seed, 1), load(name)
    pool, y, degree = rng.permutation(case.pool), case.truth, data.graph.degree.astype(float)

    def by_an_older_model() -> Ints:
        x, half = dense(data.features), case.train[::2]
        older = replace(case, probs=_model(name, seed).fit(x[half], y[half]).predict_proba(x))
        return _highest(pool, older.scores, len(pool) // 4)

    classes = np.unique(y)
    ways: dict[str, Callable[[], Ints]] = {
        "random": lambda: pool[:LABELS],
        "balanced": lambda: np.hstack(
            [pool[y[pool] == c][: LABELS // len(classes)] for c in classes]
        ),
        "by score": partial(in_proportion, pool, case.scores, LABELS, rng),
        "by degree": partial(in_proportion, pool, degree, LABELS, rng),
        "top quarter": partial(_highest, pool, case.scores, len(pool) // 4),
        "older model's top quarter": by_an_older_model,
        "highest degrees": partial(_highest, pool, degree, LABELS),
    }
    return replace(case, labelled=ways[way]())


def audited(seed: int, *, flagged: bool = True, audit: bool = True) -> Case:
    """The flagged quarter of Tolokers, and 500 random others. All three have the same withheld."""
    case = chosen("tolokers", "top quarter", seed)
    drawn, hidden = np.split(_rng(seed, 2).permutation(case.hidden), [AUDIT])
    labelled = np.hstack([case.labelled] * flagged + [drawn] * audit)
    options = {"audit": drawn} if audit else {}
    return replace(case, labelled=labelled, pool=np.append(hidden, labelled), options=options)


def unmarked(name: str, share: float, seed: int) -> Case:
    """Every label trained the model, and the user says nothing of it."""
    data = load(name)
    x, y = dense(data.features), data.labels
    nodes = _rng(seed, 0).permutation(len(y))
    labelled = nodes[: int(share * len(y))]
    probs = _model(name, seed).fit(x[labelled], y[labelled]).predict_proba(x)
    return Case(probs, data.graph.edge_index, y, nodes[:0], nodes, labelled, {"train": None})


def _accounts() -> Ints:
    """Who wrote each review of YelpChi."""
    typed = own_file("typed/yelpchi.npz")
    review, account = np.sort(typed["edge_index"][:, typed["edge_type"] == 0], axis=0)
    return account[np.argsort(review)]


def accounts(seed: int, *, named: bool) -> Case:
    """All reviews of a tenth of YelpChi's accounts. Those of another tenth trained the model."""
    data, account = own_file("typed/yelpchi_relations.npz"), _accounts()
    x, y = data["x"], data["y"]
    draw = _rng(seed, 0).random(account.max() + 1)[account]
    train, pool = np.flatnonzero(draw < 0.1), np.flatnonzero(draw >= 0.1)
    probs = (
        HistGradientBoostingClassifier(random_state=seed).fit(x[train], y[train]).predict_proba(x)
    )
    options = {"label_group": account} if named else {}
    return Case(probs, data["edge_index"], y, train, pool, np.flatnonzero(draw > 0.9), options)


def the_past(seed: int, *, named: bool) -> Case:
    """Bitcoin OTC's traders up to a drawn day. A model of their degrees saw the first third."""
    data = own_file("timed/bitcoin_otc.npz")
    y, edges, time = data["y"], data["edge_index"], data["node_time"]
    order = np.argsort(time, kind="stable")
    order = order[y[order] >= 0]
    past = int(_rng(seed, 0).uniform(0.5, 0.8) * len(order))
    train, labelled = np.split(order[:past], [past // 3])
    x = np.log1p(np.stack([np.bincount(end, minlength=len(y)) for end in edges], axis=1))
    probs = LogisticRegression().fit(x[train], y[train]).predict_proba(x)
    options = {"label_time": time} if named else {}
    return Case(probs, edges, y, train, order[past // 3 :], labelled, options)


def rare(seed: int) -> Case:
    """YelpChi, thinned by account to 0.8% positives; 40% labelled, and out-of-fold boosting."""
    data, rng = own_file("typed/yelpchi_relations.npz"), _rng(seed, 0)
    y, account = data["y"], _accounts()
    draw = rng.random(account.max() + 1)[account]
    kept = (y == 0) | (draw < 0.008 / 0.992 * np.sum(y == 0) / np.sum(y == 1))
    number, inside = np.cumsum(kept) - 1, kept[data["edge_index"]].all(axis=0)
    x, y, nodes = data["x"][kept], y[kept], rng.permutation(int(kept.sum()))
    labelled, probs = nodes[: len(y) * 2 // 5], np.zeros((len(y), 2))
    folds = rng.integers(5, size=len(y))
    for fold in range(5):
        rest = labelled[folds[labelled] != fold]
        model = HistGradientBoostingClassifier(max_depth=3, random_state=seed).fit(x[rest], y[rest])
        probs[folds == fold] = model.predict_proba(x[folds == fold])
    options = {"edge_type": data["edge_type"][inside]}
    return Case(
        probs, number[data["edge_index"][:, inside]], y, nodes[:0], nodes, labelled, options
    )
