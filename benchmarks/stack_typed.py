"""``stack`` and ``compare`` on typed graphs, against LightGBM, and from one seed to the next.

    python benchmarks/stack_typed.py FOLDER [papers] [rival] [rare] [seeds]

FOLDER holds acm, dblp, freebase, yelpchi and yelpchi_relations as .npz files, with the arrays of
PyG's ``to_homogeneous``; docs/stack.md names their sources.

papers: accuracy on HeCo's first split, after logistic regression. Also with no model and no
        validation labels.
rival:  ``compare`` with default options against LightGBM. Both get a random 40% of the labels and
        an out-of-fold boosted prediction, and are scored on all other nodes.
rare:   the same, with so many positive nodes removed that 0.8% are left.
seeds:  how many of the 100 riskiest unlabelled nodes of Tolokers two seeds share.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize
from stack import load

import nodehone
from nodehone.core.dataset import Dataset, dense
from nodehone.core.graph import Graph
from nodehone.core.typed import typed_graph
from nodehone.core.types import Floats, Ints
from nodehone.metrics import accuracy, average_precision, roc_auc

LABELLED, RARE, TOP = 0.4, 0.008, 100
DRAWS, RARE_DRAWS, SEEDS = 3, 12, 4
YELP = ("yelpchi", "yelpchi_relations")


def typed(folder: Path, name: str) -> Dataset:
    """Its features and labels are those of the predicted nodes."""
    file = dict(np.load(folder / f"{name}.npz"))
    count = np.count_nonzero(file.get("node_type", 0 * file["y"]) == 0)
    types = {key: file.get(key) for key in ("edge_type", "node_type")}
    graph, _ = typed_graph(file["edge_index"], count, **types)
    return Dataset(file["x"][:count] if "x" in file else None, file["y"][:count], graph)


def arrays_of(graph: Graph) -> tuple[Ints, dict[str, Ints]]:
    """The edges, and the keywords for their types."""
    if not graph.relations:
        return graph.edge_index, {}
    edges = [each.edge_index for each in graph.relations.values()]
    edge_type = np.repeat(np.arange(len(edges)), [each.shape[1] for each in edges])
    return np.hstack(edges), {"edge_type": edge_type, "node_type": graph.kinds}


def papers(folder: Path) -> Iterator[str]:
    for name in ("acm", "dblp", "freebase"):
        data, file = typed(folder, name), np.load(folder / f"{name}.npz")
        train, val, test = (
            np.flatnonzero(file[f"{p}_mask"][:, 0]) for p in ("train", "val", "test")
        )
        probs, (edges, types) = None, arrays_of(data.graph)
        if data.features is not None:
            rows = normalize(data.features)
            model = LogisticRegression(C=10, max_iter=1000).fit(rows[train], data.labels[train])
            probs = model.predict_proba(rows)
        known = {"labels": data.labels, "train_index": train, "val_index": val}
        refined = nodehone.refine(probs, edges, "stack", features=data.features, **known, **types)
        known = {"labels": data.labels, "val_index": train}
        alone = nodehone.refine(None, edges, "stack", features=data.features, **known, **types)
        before, after, fewer = (
            "none" if each is None else f"{accuracy(each[test], data.labels[test]):.1%}"
            for each in (probs, refined, alone)
        )
        yield f"{name}: the model {before}, stack {after}, with training labels only {fewer}"


def drawn(data: Dataset, draw: int) -> tuple[Ints, Ints, Floats]:
    """The labelled nodes, the others, and a prediction that is out of fold at the former."""
    nodes = np.random.default_rng(draw).permutation(data.num_nodes)
    known, others = map(np.sort, np.split(nodes, [round(LABELLED * data.num_nodes)]))
    x, y, model = dense(data.features), data.labels, HistGradientBoostingClassifier(random_state=0)
    probs = model.fit(x[known], y[known]).predict_proba(x)
    probs[known] = cross_val_predict(model, x[known], y[known], method="predict_proba")
    return known, others, probs


def compared(data: Dataset, known: Ints, probs: Floats, **options: Any) -> Floats:
    (edges, types), labels = arrays_of(data.graph), np.full(data.num_nodes, -1)
    labels[known] = data.labels[known]
    given = {"train": "none", "features": data.features, **types} | options
    return nodehone.compare(probs, edges, labels, **given).probs


def stacked(data: Dataset, known: Ints, probs: Floats, seed: int = 0) -> Floats:
    edges, types = arrays_of(data.graph)
    given = {"labels": data.labels, "val_index": known, "features": data.features, **types}
    return nodehone.refine(probs, edges, "stack", seed=seed, **given)


def neighbour_sums(graph: Graph, rows: Floats) -> Iterator[Floats]:
    """For each relation. A node's neighbours through a context node are the others that have it."""
    for relation in graph.relations.values() or [graph]:
        edges = relation.adjacency()[: len(rows)]
        direct, links = edges[:, : len(rows)], edges[:, len(rows) :]
        yield direct @ rows + links @ (links.T @ rows) - links.sum(axis=1)[:, None] * rows


def lightgbm(data: Dataset, known: Ints, probs: Floats, folds: int) -> Floats:
    """With ``folds``, a labelled node counts only the labels of the other folds."""
    own = np.column_stack([np.ones(data.num_nodes), dense(data.features), probs[:, 1]])

    def table(counted: Ints) -> Floats:
        truth = np.zeros((data.num_nodes, 2))
        truth[counted, data.labels[counted]] = 1
        columns = [own]
        for sums in neighbour_sums(data.graph, np.hstack([own, truth])):
            degree, votes = sums[:, :1], sums[:, -2:]
            share = (votes[:, 1:] + truth[counted, 1].mean()) / (votes.sum(axis=1)[:, None] + 1)
            columns += [degree, sums[:, 1:-2] / np.maximum(degree, 1), votes, share]
        return np.hstack(columns)

    whole = table(known)
    rows = whole.copy()
    for hidden in np.array_split(np.random.default_rng(0).permutation(known), folds or 1)[:folds]:
        rows[hidden] = table(np.setdiff1d(known, hidden))[hidden]
    settings = {"n_estimators": 300, "learning_rate": 0.03, "colsample_bytree": 0.5}
    model = LGBMClassifier(**settings, n_jobs=1, verbose=-1)
    return model.fit(rows[known], data.labels[known]).predict_proba(whole)


def rival(folder: Path) -> Iterator[str]:
    yield "Average precision (ROC AUC)"
    for name in ("tolokers", *YELP):
        data, scores = typed(folder, name) if name in YELP else load(name), []
        for draw in range(DRAWS):
            known, others, probs = drawn(data, draw)
            rivals = [lightgbm(data, known, probs, folds) for folds in (0, 5)]
            outputs = [probs, *rivals, compared(data, known, probs), stacked(data, known, probs)]
            truth = data.labels[others]
            scores.append(
                [[m(p[others], truth) for m in (average_precision, roc_auc)] for p in outputs]
            )
        names = ("the model", "LightGBM", "with folds", "compare", "stack")
        means = zip(names, 100 * np.mean(scores, axis=0), strict=True)
        yield f"{name}: " + ", ".join(f"{each} {ap:.1f} ({auc:.1f})" for each, (ap, auc) in means)


def top(probs: Floats, nodes: Ints) -> Ints:
    return nodes[np.argsort(-probs[nodes, 1], kind="stable")[:TOP]]


def rare(folder: Path) -> Iterator[str]:
    for name in YELP:
        whole, hits = typed(folder, name), []
        negative, positive = (np.flatnonzero(whole.labels == c) for c in (0, 1))
        for draw in range(RARE_DRAWS):
            count = round(RARE / (1 - RARE) * len(negative))
            kept = np.union1d(negative, np.random.default_rng(draw).permutation(positive)[:count])
            nodes = np.append(kept, np.arange(whole.num_nodes, whole.graph.num_nodes))
            data = Dataset(whole.features[kept], whole.labels[kept], whole.graph.subgraph(nodes))
            known, others, probs = drawn(data, draw)
            outputs = [probs, compared(data, known, probs), stacked(data, known, probs)]
            hits.append([data.labels[top(each, others)].sum() for each in outputs])
        found = zip(("the model", "compare", "stack"), np.transpose(hits), strict=True)
        parts = (f"{each} {np.mean(counts):.1f} {counts.tolist()}" for each, counts in found)
        yield f"{name}, positives in the top {TOP}: {', '.join(parts)}"


def seeds(_: Path) -> Iterator[str]:
    data = load("tolokers")
    x, y, split = dense(data.features), data.labels, data.supplied["public"][0]
    known, others, probs = drawn(data, 0)
    trained = HistGradientBoostingClassifier(random_state=0).fit(x[split.train], y[split.train])
    listed = np.union1d(split.train, split.val)
    cases = {
        "stack": (others, lambda seed: stacked(data, known, probs, seed)),
        "compare": (others, lambda seed: compared(data, known, probs, seed=seed)),
        "compare, published split": (
            split.test,
            lambda seed: compared(
                data, listed, trained.predict_proba(x), train=split.train, seed=seed
            ),
        ),
    }
    for name, (nodes, run) in cases.items():
        tops = [top(run(seed), nodes) for seed in range(SEEDS)]
        shared = [len(np.intersect1d(*pair)) for pair in combinations(tops, 2)]
        yield f"{name}: two seeds share {np.mean(shared):.1f} of {TOP}, at least {min(shared)}"


def main() -> None:
    parts = {part.__name__: part for part in (papers, rival, rare, seeds)}
    for name in sys.argv[2:] or parts:
        for line in parts[name](Path(sys.argv[1])):
            print(line, flush=True)


if __name__ == "__main__":
    main()
