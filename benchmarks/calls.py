"""A call of every public function and method, and its plainest peer where there is one."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sklearn.metrics
import torch
from scipy import optimize, sparse, special
from synthetic import synthetic
from torch_geometric.nn import GCN

import nodehone
from nodehone.conformal.chains import suits
from nodehone.core.method import METHODS, Method
from nodehone.core.traits import Trait
from nodehone.core.types import Floats, Options

LABELS = 1_500  # a third each to train, to validate and to calibrate
DEGREE = 10
_EPOCHS = 20  # early stopping would hide how an epoch grows
_OF_A_STUDY = ("anchor_spread", "chaos_energy", "graph_ebm")  # no public function can run them
_OF_DETECTION = ("aupr", "auroc", "fpr95")


@dataclass(frozen=True)
class Case:
    """A synthetic problem in each form that a call may want. Its files are in ``folder``."""

    nodes: int
    classes: int
    folder: Path

    @cached_property
    def given(self) -> Options:
        found = synthetic(self.nodes, self.nodes * DEGREE // 2, self.classes)
        found.save(self.folder, LABELS, LABELS // 3)
        train, val, calibration = np.split(found.order[:LABELS], 3)
        values = found.logits[:, 0].astype(float)
        torch.manual_seed(0)
        return {
            "logits": found.logits,
            "probs": special.softmax(found.logits.astype(float), axis=1),
            "values": values,
            "true_values": values + found.features[:, 0],
            "labels": found.truth,
            "edge_index": np.hstack([found.edges, found.edges[::-1]]),
            "features": found.features,
            "embeddings": found.features,
            "gram": np.eye(self.classes),
            "bias": np.zeros(self.classes),
            "samples": np.stack([found.logits, 0.5 * found.logits]),
            "model": GCN(found.features.shape[1], 16, 2, self.classes),
            "train_index": train,
            "val_index": val,
            "calibration_index": calibration,
            "test_index": found.order[LABELS:],
        }

    def load_libraries(self) -> None:
        """Do once what the first call of every process would."""
        nodehone.refine(self["probs"][:3], [[0], [1]])
        torch.optim.Adam(self["model"].parameters())
        for name in nodehone.__all__:
            getattr(nodehone, name)

    def pick(self, *names: str) -> Options:
        return {name: self.given[name] for name in names}

    def __getitem__(self, name: str) -> Any:
        return self.given[name]

    @cached_property
    def files(self) -> list[str]:
        return [str(self.folder / f"{name}.parquet") for name in ("predictions", "edges", "labels")]


class Call(NamedTuple):
    """``prepare`` does what is not to be timed, and returns the work."""

    name: str
    prepare: Callable[[Case], Callable[[], Any]]
    peer: Callable[[Case], Any] | None = None
    is_quadratic: bool = False


def calls() -> Iterator[Call]:
    for method in METHODS.entries().values():
        if method.name not in _OF_A_STUDY:
            is_quadratic = Trait.ALL_PAIRS in method.traits or method.name == "graphlcp_no_pca"
            yield Call(method.name, partial(_method, method), _PEERS.get(method.name), is_quadratic)
    yield Call("refine untuned", _refine, _pagerank)
    yield Call("tune", _tune)
    yield Call("tune for nll", partial(_tune, objective="nll"), lambda case: _tune(case)())
    yield Call("tune with edge weights", _tune_weighted, lambda case: _tune(case)())
    yield Call("decide by numbers", _decide)
    yield Call("decide by text ids", _decide_by_text)
    yield Call("compare", lambda case: partial(nodehone.compare, *case.files))
    yield Call("compare on a star", _on_a_star, lambda case: nodehone.compare(*case.files))
    yield Call("fit", _fit)
    yield Call("apply", lambda case: partial(nodehone.apply, _fit(case)(), *case.files[:2]))
    yield Call("explain", lambda case: partial(nodehone.explain, _compared(case), 0))
    for name in ("compare", "apply", "explain"):
        yield Call(f"nodehone {name}", partial(_command, name))
    for name in nodehone.metrics.__all__:
        yield Call(f"metrics.{name}", partial(_metric, name), _PEERS.get(name))


def _method(method: Method, case: Case) -> Callable[[], Any]:
    """Through the function of its slot, with the inputs that it names, and tuned if it can be."""
    named, name = method.inputs(), method.name
    keywords = {"features", "embeddings", "gram", "bias", "samples"} & named
    keywords |= {"edge_index"} if "graph" in named else set()
    keywords |= {"model", "features", "edge_index"} if "backbone" in named else set()
    keywords |= {"train_index"} if named & {"train", "train_index"} else set()
    keywords |= {"val_index"} if "val" in method.roles() or method.slot == "calibrate" else set()
    given = case.pick("labels", *keywords)
    given |= {"epochs": _EPOCHS} if Trait.SLOW in method.traits and method.slot != "refine" else {}
    first = case["probs" if method.slot not in ("calibrate", "ood", "propagate") else "logits"]
    if is_values := not suits(method, regression=False):
        first, given = case["values"], given | {"labels": case["true_values"]}
        first = first[:, None] + [0, -1, 1] if name == "cqr" else first
    if method.slot in ("ood", "propagate"):
        function, name = "ood_scores", name if method.slot == "ood" else f"entropy+{name}"
    elif method.slot in ("refine", "calibrate"):
        function = method.slot
        given |= case.pick("edge_index") if function == "refine" else {}
    elif method.slot == "growth":
        given |= case.pick("calibration_index", "edge_index")
        start = partial(nodehone.growing_predictor, first, method=name, **given)
        return lambda: start().predict(first, edge_index=case["edge_index"])
    else:
        function = "predict_intervals" if is_values else "predict_sets"
        given |= case.pick("calibration_index")
    return partial(getattr(nodehone, function), first, method=name, **given)


def _refine(case: Case) -> Callable[[], Any]:
    return partial(nodehone.refine, case["probs"], case["edge_index"], "ppr_prob")


def _tune(case: Case, **options: Any) -> Callable[[], Any]:
    given = case.pick("probs", "edge_index", "labels", "val_index")
    return partial(nodehone.tune, **given, **options)


def _tune_weighted(case: Case) -> Callable[[], Any]:
    return _tune(case, edge_weight=np.random.default_rng(0).lognormal(size=DEGREE * case.nodes))


def _on_a_star(case: Case) -> Callable[[], Any]:
    star = np.stack([np.zeros(case.nodes - 1, int), np.arange(1, case.nodes)])
    return partial(nodehone.compare, case.files[0], star, case.files[2])


def _decide(case: Case) -> Callable[[], Any]:
    given = case.pick("probs", "labels", "calibration_index", "test_index")
    return partial(nodehone.decide, **given)


def _decide_by_text(case: Case) -> Callable[[], Any]:
    ids, known = np.char.add("node", np.arange(case.nodes).astype(str)), case["calibration_index"]
    probs = pd.DataFrame(case["probs"], pd.Index(ids, name="node"))
    labels = pd.Series(case["labels"][known], ids[known])
    return partial(nodehone.decide, probs, labels, ids[known], ids[case["test_index"]])


def _fit(case: Case) -> Callable[[], Any]:
    roles = case.pick("val_index", "calibration_index")
    return partial(nodehone.fit, "pts+temperature+aps", *case.files, **roles)


def _compared(case: Case) -> Path:
    if not (out := case.folder / "compared").exists():
        nodehone.compare(*case.files, methods="pts", out=out)
    return out


def _command(name: str, case: Case) -> Callable[[], Any]:
    flags = [f"--{Path(file).stem}={file}" for file in case.files]
    flags += [f"--out={case.folder / name}"]
    if name == "apply":
        flags = [f"--chain={_compared(case)}", *flags[:2], flags[-1]]
    elif name == "explain":
        flags = [str(_compared(case)), "0"]
    command = [sys.executable, "-m", "nodehone", name, *flags]
    return partial(subprocess.run, command, check=True, capture_output=True)


def _metric(name: str, case: Case) -> Callable[[], Any]:
    given = (case["probs"], case["labels"])
    if name.startswith(_OF_DETECTION):
        given = (case["values"], case["labels"] == 0)
    elif name in ("r2", "rmse"):
        given = (case["values"], case["true_values"])
    elif name in ("average_precision", "roc_auc"):
        given = (np.c_[1 - case["probs"][:, 0], case["probs"][:, 0]], 1 * (case["labels"] == 0))
    elif name in ("flipped", "ece_floor"):
        given = (case["probs"], case["probs"][::-1])[: 2 if name == "flipped" else 1]
    return partial(getattr(nodehone.metrics, name), *given)


def _pagerank(case: Case) -> Floats:
    """Ten steps in SciPy."""
    ends, size = case["edge_index"], (case.nodes, case.nodes)
    edges = sparse.csr_array((np.ones(ends.shape[1]), ends), size) + sparse.eye_array(case.nodes)
    scale = sparse.diags_array(edges.sum(axis=1) ** -0.5)
    matrix, state = scale @ edges @ scale, case["probs"]
    for _ in range(10):
        state = 0.1 * case["probs"] + 0.9 * (matrix @ state)
    return state / state.sum(axis=1, keepdims=True)


def _temperature(case: Case) -> Floats:
    rows, labels = case["logits"][case["val_index"]], case["labels"][case["val_index"]]

    def loss(temperature: float) -> float:
        return -special.log_softmax(rows / temperature, 1)[np.arange(len(rows)), labels].mean()

    best = optimize.minimize_scalar(loss, bounds=(0.01, 100)).x
    return special.softmax(case["logits"] / best, axis=1)


def _sets(scores: Floats, case: Case) -> Any:
    known = case["calibration_index"]
    return scores <= np.quantile(scores[known, case["labels"][known]], 0.9, method="higher")


def _aps(case: Case) -> Any:
    order = np.argsort(-case["probs"], axis=1)
    sums = np.take_along_axis(case["probs"], order, 1).cumsum(axis=1)
    return _sets(np.take_along_axis(sums, order.argsort(axis=1), 1), case)


_PEERS: dict[str, Callable[[Case], Any]] = {
    "temperature": _temperature,
    "tps": lambda case: _sets(1 - case["probs"], case),
    "aps": _aps,
    "energy": lambda case: -special.logsumexp(case["logits"], axis=1),
    "entropy": lambda case: special.entr(special.softmax(case["logits"], axis=1)).sum(axis=1),
    "msp": lambda case: -special.softmax(case["logits"], axis=1).max(axis=1),
    "accuracy": lambda c: sklearn.metrics.accuracy_score(c["labels"], c["probs"].argmax(axis=1)),
    "nll": lambda case: sklearn.metrics.log_loss(
        case["labels"], case["probs"], labels=range(case["probs"].shape[1])
    ),
    "auroc": lambda case: sklearn.metrics.roc_auc_score(case["labels"] == 0, case["values"]),
}
