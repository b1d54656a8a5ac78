"""How good the advice of `nodehone compare` is, over many draws of the labels.

    python benchmarks/advice.py [PART ...] [--draws N] [--first SEED] [--log FILE]

The parts are tolokers, few_labels, guarantees and election, on random labels; and histories, found,
audit, leaks and rare, on labels as people really have them (see label_histories.py).

Every figure is taken on the nodes whose labels `compare` did not get. The graphs come from
NODEHONE_DATA_MIRROR, if that is set. Cora-TAPE, YelpChi and Bitcoin OTC need such a mirror.
With --log each draw is saved as it ends, and a later run goes on from there.
"""

import argparse
import json
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import label_histories as drawn_as
import numpy as np
import pandas as pd
from label_histories import Case, known, load
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import normalize, scale

import nodehone
from nodehone import metrics
from nodehone.comparison.division import Division
from nodehone.comparison.examination import examine
from nodehone.core.dataset import dense
from nodehone.core.errors import InputError
from nodehone.core.graph import Graph
from nodehone.core.probability import softmax
from nodehone.core.problem import Layout, Problem
from nodehone.core.roles import Labels
from nodehone.core.target import Target
from nodehone.core.types import Array, Ints
from nodehone.data.sources.csbm import load_csbm
from nodehone.study.own_files.npz import load_npz


def divided(nodes: Any, seed: int, *counts: int) -> list[Ints]:
    return np.split(np.random.default_rng(seed).permutation(nodes), np.cumsum(counts))


def show(title: str, rows: Iterable[dict[str, Any]]) -> None:
    started = time.process_time()
    table = pd.DataFrame(rows)
    print(f"\n{title}: {len(table)} draws, {time.process_time() - started:.0f} CPU seconds")
    print(table.pop("chain").value_counts().to_dict())
    print(table.astype(float).agg(["mean", "sem", "min", "max"]).T.round(4), flush=True)


def tolokers(draws: int = 10) -> None:
    """Gradient boosting on 60% of the nodes, and labels for another 20%."""
    data = load("tolokers")
    x, y, count = dense(data.features), data.labels, len(data.labels)

    def drawn(seed: int) -> dict[str, Any]:
        train, labelled, hidden = divided(count, seed, count * 3 // 5, count // 5)
        model = HistGradientBoostingClassifier(random_state=seed).fit(x[train], y[train])
        probs, labels = model.predict_proba(x), known(y, train, labelled)
        result = nodehone.compare(probs, data.graph.edge_index, labels, train=train, seed=seed)
        before, after = (metrics.roc_auc(p[hidden], y[hidden]) for p in (probs, result.probs))
        decided = hidden[result.predictions.decided.to_numpy()[hidden]]
        return {
            "chain": result.recommendation.chain,
            "ROC AUC before": before,
            "ROC AUC gain": after - before,
            **{f"class {c} covered": result.sets[hidden[y[hidden] == c], c].mean() for c in (0, 1)},
            "decided": len(decided) / len(hidden),
            "errors among them": _errors(result.probs, y, decided),
        }

    show("Tolokers", map(drawn, range(draws)))


def _errors(probs: Array, labels: Ints, decided: Ints) -> float:
    return np.count_nonzero(probs[decided].argmax(axis=1) != labels[decided]) / max(len(decided), 1)


def few_labels(draws: int = 10) -> None:
    """Logistic regression on 20 nodes a class of Cora-TAPE, whose labels `compare` does not get."""
    data = load_npz(Path(os.environ["NODEHONE_DATA_MIRROR"], "cora-tape", "cora_tape.npz"))
    x, y = normalize(scale(dense(data.features).astype(float))), data.labels

    def drawn(seed: int, count: int) -> dict[str, Any]:
        order = np.random.default_rng([seed, 1]).permutation(len(y))
        train = np.concatenate([order[y[order] == c][:20] for c in np.unique(y)])
        probs = LogisticRegression(C=10).fit(x[train], y[train]).predict_proba(x)
        labelled, hidden = divided(np.setdiff1d(order, train), seed, count)
        result = nodehone.compare(
            probs, data.graph.edge_index, known(y, labelled), train="none", seed=seed
        )
        before, after = (metrics.accuracy(p[hidden], y[hidden]) for p in (probs, result.probs))
        return {"chain": result.recommendation.chain, "accuracy before": before, "after": after}

    for count in (50, 100, 200):
        show(f"Cora-TAPE, {count} labels", (drawn(seed, count) for seed in range(draws)))


def guarantees(draws: int = 100) -> None:
    """A block model, a calibrated prediction of its three classes, and 500 labels."""
    data = load_csbm(nodes=2_000, classes=3, features=1, degree=5, homophily=0.65)
    y, edges = data.labels, data.graph.edge_index
    signal = np.random.default_rng(0).standard_normal((len(y), 3)) + 1.2 * np.eye(3)[y]
    probs = softmax(1.2 * signal)

    def drawn(seed: int) -> dict[str, Any]:
        labelled, hidden = divided(len(y), seed, 500)
        result = nodehone.compare(probs, edges, known(y, labelled), train="none", seed=seed)
        shuffled = np.random.default_rng([seed, 1]).permutation(len(y))[edges]
        control = nodehone.compare(probs, shuffled, known(y, labelled), train="none", seed=seed)
        before, after = (metrics.accuracy(p[hidden], y[hidden]) for p in (probs, result.probs))
        found, decided = result.recommendation, result.predictions.decided.to_numpy()[hidden]
        return {
            "chain": found.refiner,
            "gain": after - before,
            "its interval holds it": found.gain_low <= after - before <= found.gain_high,
            "coverage": result.sets[hidden, y[hidden]].mean(),
            "decided": decided.mean(),
            "errors among them": _errors(result.probs, y, hidden[decided]),
            "refines shuffled edges": control.recommendation.refiner != "none",
        }

    show("A block model", map(drawn, range(draws)))


def election(draws: int = 10) -> None:
    """A linear model on 20% of the counties, and labels for another 20%."""
    data = load("county_election")
    x, y, count = dense(data.features), data.labels, len(data.labels)

    def drawn(seed: int) -> dict[str, Any]:
        train, labelled, hidden = divided(count, seed, count // 5, count // 5)
        values = LinearRegression().fit(x[train], y[train]).predict(x)
        given = {"train": train, "seed": seed, "regression": True}
        result = nodehone.compare(values, data.graph.edge_index, known(y, train, labelled), **given)
        found, (low, high) = result.recommendation, result.intervals[hidden].T
        return {
            "chain": found.chain,
            "length before": found.set_size_before,
            "shorter by": 1 - found.set_size / (found.set_size_before or np.nan),
            "coverage": np.mean((low <= y[hidden]) & (y[hidden] <= high)),
        }

    show("County election", map(drawn, range(draws)))


@dataclass(frozen=True)
class Draws:
    """The seeds of a part. Each draw's figures are kept in ``log``, if there is one."""

    count: int
    first: int
    log: Path | None

    def table(self, rows: dict[str, Callable[[int], dict[str, Any]]]) -> pd.DataFrame:
        lines = self.log.read_text().splitlines() if self.log and self.log.exists() else []
        done = {(each["row"], each["seed"]): each for each in map(json.loads, lines)}
        wanted = [(row, s) for s in range(self.first, self.first + self.count) for row in rows]
        for row, seed in (key for key in wanted if key not in done):
            done[row, seed] = {"row": row, "seed": seed, **rows[row](seed)}
            if self.log:
                with self.log.open("a") as file:
                    print(json.dumps(done[row, seed], default=lambda v: v.item()), file=file)
        return pd.DataFrame(done[key] for key in wanted)


def print_means(title: str, table: pd.DataFrame) -> None:
    """In percent, ± one standard error, over the draws that have the figure."""
    rows = table.drop(columns="seed").groupby("row", sort=False)
    numbers = [name for name in table if table[name].dropna().map(np.isreal).all()]
    figures = table[numbers].drop(columns="seed").astype(float).groupby(table.row, sort=False)
    text = (100 * figures.mean()).map("{:.1f}".format) + (100 * figures.sem()).map(
        " ± {:.1f}".format
    )
    text = text.replace({"nan ± nan": "-", " ± (nan|0.0)$": ""}, regex=True)
    print(f"\n{title}: {table.seed.nunique()} draws\n{text.to_string()}")
    for name in table.columns.difference([*numbers, "row"]):
        for row, values in rows[name]:
            print(f"  {row}, {name}: {values.value_counts().to_dict()}", flush=True)


def _claims(result: Any, truth: Ints, hidden: Ints) -> dict[str, Any]:
    """What is true of the withheld nodes that are promised, and of those that are decided."""
    table = result.predictions
    promised, decided = (hidden[table[name].to_numpy()[hidden]] for name in ("promised", "decided"))
    figures = {"promised": len(promised) / len(hidden), "decided": len(decided) / len(hidden)}
    if len(promised):
        covered = result.sets[promised, truth[promised]]
        figures |= {"coverage": covered.mean(), "errors": _errors(result.probs, truth, decided)}
        if result.sets.shape[1] == 2:
            figures["rare covered"] = covered[truth[promised] == 1].mean()
    return {"sampled": result.sampled, **figures}


@lru_cache(2)
def _compared(history: Callable[[int], Case], seed: int) -> tuple[Case, Any]:
    case = history(seed)
    return case, nodehone.compare(**case.arguments)


def _advice(history: Callable[[int], Case], seed: int) -> dict[str, Any]:
    """A gain that is printed with an interval is about the promised nodes, or else about all."""
    try:
        case, result = _compared(history, seed)
    except InputError as error:
        if not str(error).startswith("Did these labels train the model?"):
            raise
        return {"sampled": "refused", "promised": 0, "decided": 0}
    found, hidden = result.recommendation, case.hidden

    def gain(metric: str, nodes: Ints) -> float:
        score = partial(getattr(metrics, metric), labels=case.truth[nodes])
        return float(score(result.probs[nodes]) - score(case.probs[nodes]))

    promised = hidden[result.predictions.promised.to_numpy()[hidden]]
    true = gain(found.objective, promised if len(promised) else hidden)
    is_held = found.gain_low - 1e-9 <= true <= found.gain_high + 1e-9
    return _claims(result, case.truth, hidden) | {
        "objective gain": gain(found.objective, hidden),
        "accuracy gain": gain("accuracy", hidden),
        "interval holds" if found.carries_over else "unprinted holds": is_held,
    }


_RANDOM = partial(drawn_as.chosen, "tolokers", "random")


def _applied(seed: int, *, alerts: bool = False, audit: bool = False) -> dict[str, Any]:
    """After `compare` on random labels: its own top alerts as labels, or four features zeroed."""
    case, result = _compared(_RANDOM, seed)
    probs, rng, new = case.probs, np.random.default_rng([seed, 3]), case.hidden[:0]
    if alerts:
        new = case.hidden[np.argsort(-result.probs[case.hidden, 1])[: drawn_as.ALERTS]]
    else:
        x = dense(load("tolokers").features)
        probs = case.model.predict_proba(x * (np.arange(x.shape[1]) >= 4))
        new = rng.permutation(case.hidden)[: drawn_as.AUDIT * audit]
    labels = known(case.truth, new) if len(new) else None
    applied = nodehone.apply(result.chain, probs, case.edges, labels)
    return _claims(applied, case.truth, np.setdiff1d(case.hidden, new))


def histories(draws: Draws) -> None:
    """With default options. Tolokers and Photo have 1,200 labels, unless a quarter has them."""
    shared = ("balanced", "by score", "by degree")
    alone = ("top quarter", "older model's top quarter", "highest degrees")
    cases = {
        **{f"Tolokers, {w}": partial(drawn_as.chosen, "tolokers", w) for w in (*shared, *alone)},
        **{f"Photo, {w}": partial(drawn_as.chosen, "photo", w) for w in ("random", *shared)},
        "YelpChi, whole accounts": partial(drawn_as.accounts, named=False),
        "YelpChi, with label_group": partial(drawn_as.accounts, named=True),
        "Bitcoin OTC, the past": partial(drawn_as.the_past, named=False),
        "Bitcoin OTC, with label_time": partial(drawn_as.the_past, named=True),
        "Tolokers, 20% trained, unmarked": partial(drawn_as.unmarked, "tolokers", 0.2),
        "Tolokers, 60% trained, unmarked": partial(drawn_as.unmarked, "tolokers", 0.6),
        "Cora, 20% trained, unmarked": partial(drawn_as.unmarked, "cora", 0.2),
    }
    rows = {
        "Tolokers, random": partial(_advice, _RANDOM),
        "apply, reviewed alerts": partial(_applied, alerts=True),
        "apply, features zeroed": _applied,
        "apply, zeroed, 500 random labels": partial(_applied, audit=True),
        **{name: partial(_advice, history) for name, history in cases.items()},
    }
    print_means("Histories of labels", draws.table(rows))


def found(draws: Draws) -> None:
    """The check alone, on ten samples a draw of random labels, and how long it takes."""

    @lru_cache(1)
    def large() -> tuple[Array, Graph, Ints]:
        data = load_csbm(nodes=1_000_000, classes=2, features=1, degree=10, homophily=0.7)
        signal = np.random.default_rng(0).standard_normal((len(data.labels), 2))
        return softmax(signal + np.eye(2)[data.labels]), data.graph, data.labels

    def checked(name: str, count: int, seed: int) -> dict[str, Any]:
        if name == "a million nodes":
            (probs, graph, y), train = large(), np.arange(0)
        else:
            case = drawn_as.trained(name, seed)
            probs, graph, y, train = case.probs, load(name).graph, case.truth, np.sort(case.train)
        layout, target = Layout(np.arange(len(y)), np.arange(probs.shape[1])), probs.shape[1]
        pool, ways, started = np.setdiff1d(np.arange(len(y)), train), [], time.process_time()
        for number in range(10):
            nodes = np.sort(
                np.random.default_rng([seed, number]).choice(pool, count, replace=False)
            )
            given = probs, False, Target.numbered(target), Labels(nodes, y[nodes]), layout, graph
            problem = Problem(*given, roles={"train": train}, train_stated=True)
            ways.append(examine(problem, "auto", Division()).way)
        seconds = (time.process_time() - started) / 10
        return {"found random": ways.count("random") / 10, "CPU seconds × 100": seconds}

    sizes = [(name, n) for name in ("tolokers", "photo") for n in (100, 1_200)]
    rows = {f"{name}, {n:,} labels": partial(checked, name, n) for name, n in sizes}
    rows["a million nodes, 100,000 labels"] = partial(checked, "a million nodes", 100_000)
    print_means("Random labels", draws.table(rows))


def audit(draws: Draws) -> None:
    """The flagged quarter of Tolokers, an audit of 500 other nodes, and both."""

    def measured(seed: int, **which: bool) -> dict[str, Any]:
        case, withheld = drawn_as.audited(seed, **which), drawn_as.audited(seed).hidden
        result = nodehone.compare(**case.arguments)
        precision = metrics.average_precision(result.probs[withheld], case.truth[withheld])
        return _claims(result, case.truth, withheld) | {"average precision": precision}

    rows = {
        "flagged alone": partial(measured, audit=False),
        "audit alone": partial(measured, flagged=False),
        "flagged and audit": measured,
    }
    print_means("An audit", draws.table(rows))


def leaks(draws: Draws) -> None:
    """Some labels are flipped. How far do the probabilities move that must not?"""

    def moved(history: Callable[[int], Case], role: str, seed: int, **options: Any) -> Any:
        case = history(seed)
        first = nodehone.compare(**case.arguments | options)
        flipped = np.flatnonzero(first.predictions.role == role)
        kept = np.setdiff1d(np.append(case.train, case.labelled), flipped)
        if (groups := case.options.get("label_group")) is not None:
            flipped = kept = np.flatnonzero(groups == np.bincount(groups[flipped]).argmax())
        labels = case.arguments["labels"]
        labels[flipped] = 1 - labels[flipped]
        second = nodehone.compare(**case.arguments | options | {"labels": labels})
        change = np.abs(first.probs - second.probs)[kept].max()
        return {"unchanged": change == 0, "largest change": change}

    past, accounts = (partial(f, named=True) for f in (drawn_as.the_past, drawn_as.accounts))
    rows = {
        "Bitcoin OTC, the last period": partial(moved, past, "test"),
        "YelpChi, the largest test group": partial(moved, accounts, "test"),
        "YelpChi, the largest validation group": partial(moved, accounts, "val"),
    }
    print_means("Leaks", draws.table(rows))


def rare(draws: Draws) -> None:
    """With 0.8% positives, against `stack` on all labels."""

    def measured(seed: int) -> dict[str, Any]:
        case = drawn_as.rare(seed)
        result, hidden, y = nodehone.compare(**case.arguments), case.hidden, case.truth
        given = {"labels": y, "val_index": case.labelled, **case.options}
        rivals = {
            "model": case.probs,
            "compare": result.probs,
            "stack": nodehone.refine(case.probs, case.edges, "stack", **given),
        }
        figures = {"held out": result.recommendation.test_nodes / len(case.labelled)}
        for name, probs in rivals.items():
            figures[f"{name} AUC"] = metrics.roc_auc(probs[hidden], y[hidden])
            figures[f"{name} at 100"] = y[hidden][np.argsort(-probs[hidden, 1])[:100]].mean()
        return {"refiner": result.recommendation.refiner} | figures | _claims(result, y, hidden)

    print_means("A rare class", draws.table({"YelpChi, 0.8% positives": measured}))


if __name__ == "__main__":
    on_random = {part.__name__: part for part in (tolokers, few_labels, guarantees, election)}
    on_others = {part.__name__: part for part in (histories, found, audit, leaks, rare)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*on_random, *on_others])
    parser.add_argument("--draws", type=int)
    parser.add_argument("--first", type=int, default=100, help="the later parts' first seed")
    parser.add_argument("--log", type=Path)
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name in on_random:
            on_random[name](*([arguments.draws] if arguments.draws else []))
        else:
            on_others[name](Draws(arguments.draws or 30, arguments.first, arguments.log))
