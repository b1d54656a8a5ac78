"""How well the list to review, the costs, the suspect labels and the reasons hold on real graphs.

    python benchmarks/daily.py [PART ...] [--draws N] [--first SEED] [--log FILE]

The parts are review, weighted, suspect and reasons. Every figure of the first two is taken on the
nodes whose labels `compare` did not get. The graphs come from NODEHONE_DATA_MIRROR, and YelpChi
needs such a mirror. With --log each draw is saved as it ends, and a later run goes on from there.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import label_histories as drawn_as
import numpy as np
import pandas as pd
from advice import Draws, print_means
from label_histories import Case
from sklearn.ensemble import HistGradientBoostingClassifier

import nodehone
from nodehone.core.types import Array, Floats

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from accounts import planted

BUDGET, MISSED, FLIPPED = 100, 10, 0.05


def yelpchi(seed: int) -> Case:
    """Boosting on a tenth of the reviews, and labels for another tenth; users and products link."""
    data = drawn_as.own_file("typed/yelpchi.npz")
    count = np.count_nonzero(data["node_type"] == 0)
    x, y = data["x"][:count], data["y"][:count]
    train, pool = np.split(np.random.default_rng([seed, 0]).permutation(count), [count // 10])
    model = HistGradientBoostingClassifier(random_state=seed).fit(x[train], y[train])
    types = {name: data[name] for name in ("edge_type", "node_type")}
    return Case(
        model.predict_proba(x), data["edge_index"], y, train, pool, pool[: count // 10], types
    )


def _least_cost(risk: Floats, y: Array) -> float:
    """That of the best cut in hindsight."""
    order = np.argsort(-risk)
    costs = MISSED * y.sum() + np.cumsum(np.where(y[order], -MISSED, 1))
    return float(costs[np.diff(risk[order], append=-1) < 0].min(initial=MISSED * y.sum()))


def _reviewed(history: Callable[[int], Case], seed: int) -> dict[str, Any]:
    case = history(seed)
    result = nodehone.compare(**case.arguments, budget=BUDGET, cost={"missed": MISSED})
    found, hidden = result.outlook, np.random.default_rng(seed).permutation(case.hidden)
    y = case.truth[hidden]

    def cost(flagged: Array) -> float:
        return float(np.sum((flagged != y) * np.where(y, MISSED, 1)))

    after = case.truth[result.to_review.node.astype(int)].sum()
    before = y[np.argsort(-case.probs[hidden, 1], kind="stable")[:BUDGET]].sum()
    spent = cost(result.predictions.prediction.astype(int).to_numpy()[hidden])
    old = cost(case.probs[hidden].argmax(axis=1))
    figures = {
        "refiner": result.recommendation.refiner,
        "precision before": before / BUDGET,
        "precision": after / BUDGET,
        "cost before": old / len(y),
        "cost": spent / len(y),
        "over the best cut": spent / _least_cost(result.probs[hidden, 1], y) - 1,
        "claimed": found.hits is not None,
    }
    if found.hits is not None:
        figures |= {
            "expected": found.hits / BUDGET,
            "held": found.hits_low <= after <= found.hits_high,
        }
        figures["width"] = (found.hits_high - found.hits_low) / BUDGET
    if found.hits_before is not None:
        figures["held before"] = found.hits_before_low <= before <= found.hits_before_high
    if found.cost is not None:
        figures["saving held"] = found.saving_low <= (old - spent) / len(y) <= found.saving_high
    return figures


def review(draws: Draws) -> None:
    """A budget of 100 and costs of 10 to 1, on random labels."""
    cases = {"Tolokers": partial(drawn_as.chosen, "tolokers", "random"), "YelpChi": yelpchi}
    table = draws.table({name: partial(_reviewed, case) for name, case in cases.items()})
    print_means("The list and the cost", table)
    print("The most over the best cut:", table.groupby("row")["over the best cut"].max().to_dict())


def weighted(draws: Draws) -> None:
    """The same on labels whose weights must be estimated."""
    cases = {
        f"Tolokers, {w}": partial(drawn_as.chosen, "tolokers", w) for w in ("balanced", "by score")
    }
    print_means(
        "Weighted labels", draws.table({k: partial(_reviewed, c) for k, c in cases.items()})
    )


def _suspects(name: str, seed: int) -> dict[str, Any]:
    """2,000 labels, of which 100 are flipped. The model learned from other, clean ones."""
    case, rng = drawn_as.trained(name, seed), np.random.default_rng([seed, 4])
    labelled, given = case.pool[:2_000], case.truth.copy()
    flipped, classes = labelled[: round(FLIPPED * len(labelled))], case.probs.shape[1]
    given[flipped] = (given[flipped] + rng.integers(1, classes, len(flipped))) % classes
    result = nodehone.compare(**replace(case, truth=given, labelled=labelled).arguments)
    labelled = rng.permutation(labelled)
    scores = {
        "the model alone": 1 - case.probs[labelled, given[labelled]],
        "suspect": result.predictions.suspect.to_numpy()[labelled],
    }
    found = {k: np.isin(labelled[np.argsort(-v)[:100]], flipped).mean() for k, v in scores.items()}
    lead = found["suspect"] - found["the model alone"]
    return found | {"lead": lead, "ahead": lead > 0}


def suspect(draws: Draws) -> None:
    rows = {f"{name}, flipped": partial(_suspects, name) for name in ("tolokers", "photo")}
    print_means("Flipped labels among the top 100", draws.table(rows))


def reasons(draws: Draws) -> None:
    """On 100,000 accounts, with one unlabelled member of each of as many rings as ``draws``."""
    rings = planted(100_000)
    with tempfile.TemporaryDirectory() as out:
        result = nodehone.compare(**rings.given, methods=["stack"], budget=BUDGET, out=out)
        roles = result.predictions.set_index("node").role

        def explained(ring: int) -> dict[str, Any]:
            members = rings.members[ring]
            found = nodehone.explain(result, next(m for m in members if pd.isna(roles[m])))
            spread = {member for member in members if roles[member] == "val"}
            named = {node for known in found.labels for node in known.nodes}
            return {
                "names the device first": found.neighbours[0][:2] == (f"ring{ring}", "device"),
                "names all known members": spread <= named,
                "further out": abs(found.parts.get("further out", 0)),
                "change": abs(found.after - found.before),
            }

        print_means("Rings", replace(draws, log=None).table({"rings": explained}))
        command = [sys.executable, "-m", "nodehone", "explain", out, result.to_review.node[0]]
        for _ in range(3):
            started, used = time.monotonic(), _cpu_of_children()
            subprocess.run(command, check=True, capture_output=True)
            wall, cpu = time.monotonic() - started, _cpu_of_children() - used
            print(f"nodehone explain: {wall:.2f} s, and {cpu:.2f} s of CPU")
        started = time.process_time()
        nodehone.explain(out, result.to_review.node[0])
        print(f"nodehone.explain: {time.process_time() - started:.2f} s of CPU")


def _cpu_of_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (review, weighted, suspect, reasons)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--draws", type=int, default=30)
    parser.add_argument("--first", type=int, default=100, help="the first seed")
    parser.add_argument("--log", type=Path)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](Draws(arguments.draws, arguments.first, arguments.log))
