"""Coverage and set size on 100 calibration/test splits, against a loop through TorchCP.

pip install --no-deps torchcp
python benchmarks/conformal_splits.py

Both sides get the same cached logits and the same splits, and one thread.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from unittest.mock import Mock

import numpy as np
import torch
from timing import timed, use_threads
from torch_geometric.data import Data

from nodehone.conformal.chains import scores_of
from nodehone.conformal.outcomes import Outcomes, draw_splits, true_scores
from nodehone.conformal.procedure import Calibration
from nodehone.conformal.split import split
from nodehone.core.dataset import Dataset
from nodehone.core.inputs import Inputs
from nodehone.core.method import METHODS
from nodehone.core.types import Floats, Ints
from nodehone.data.sources.csbm import load_csbm

SPLITS = 100
MISCOVERAGE = 0.1
SHAPES = {  # nodes, classes, mean degree
    "Cora": (2_708, 7, 3.9),
    "Computers": (13_752, 10, 35.8),
    "ogbn-arxiv": (169_343, 40, 13.7),
}
LOOP_SECONDS = 3  # the loop's splits all cost the same, so it may stop early and be scaled

Result = tuple[float, float]


def problem(nodes: int, classes: int, degree: float) -> tuple[Dataset, Floats]:
    """A block model, and logits that favour the true class by a margin of 3 under unit noise."""
    dataset = load_csbm(nodes=nodes, classes=classes, features=1, degree=degree)
    logits = np.random.default_rng(0).standard_normal((nodes, classes), dtype=np.float32)
    logits[np.arange(nodes), dataset.labels] += 3
    return dataset, 2 * logits


def ours(
    name: str, dataset: Dataset, logits: Floats, pool: Ints, calibration: Ints, test: Ints
) -> Result:
    """The steps of the `conformal` task."""
    inputs = Inputs().with_logits(logits).with_values(graph=dataset.graph, seed=0)
    scores = scores_of(METHODS.get(name), inputs, {})
    true = true_scores(scores, dataset.labels, pool)
    calibrated = Calibration.sorted(calibration, true[calibration])
    thresholds = split().thresholds(calibrated, test, MISCOVERAGE, np.random.default_rng(0))
    outcomes = Outcomes.of(scores, true, test, thresholds)
    return outcomes.covered.mean(), outcomes.sizes.mean()


def torchcp_split(name: str, dataset: Dataset, logits: Floats) -> Callable[[Ints, Ints], Result]:
    for unused in ("torchsort", "transformers"):  # for its training losses and language models
        sys.modules.setdefault(unused, Mock())
    from torchcp.classification.score import APS, LAC
    from torchcp.graph.predictor import SplitPredictor
    from torchcp.graph.score import DAPS

    cached, labels = torch.as_tensor(logits), torch.as_tensor(dataset.labels)
    data = Data(x=cached, y=labels, edge_index=torch.as_tensor(dataset.graph.edge_index))
    predictor = SplitPredictor(data, {"tps": LAC(), "aps": APS(), "daps": DAPS(data, APS())}[name])
    mask = torch.nn.functional.one_hot(labels).bool()

    def evaluate(calibration: Ints, test: Ints) -> Result:
        nodes = torch.as_tensor(test)
        predictor.calculate_threshold(cached, torch.as_tensor(calibration), mask, MISCOVERAGE)
        sets = predictor.predict_with_logits(cached, nodes)
        covered = sets[torch.arange(len(nodes)), labels[nodes]]
        return float(covered.float().mean()), float(sets.sum() / len(nodes))

    return evaluate


def main() -> None:
    use_threads(1)
    torch.sparse.check_sparse_tensor_invariants.disable()
    print("| Shape of | Score | TorchCP (s) | nodehone (s) | Ratio | Coverage | Set size |")
    print("|---|---|--:|--:|--:|---|---|")
    for shape, sizes in SHAPES.items():
        dataset, logits = problem(*sizes)
        pool = np.arange(round(0.7 * dataset.num_nodes))
        count = min(1_000, len(pool) // 2)
        splits = draw_splits(pool, count, len(pool) - count, SPLITS, np.random.default_rng(0))
        for name in ("tps", "aps", "daps"):
            evaluate, results = torchcp_split(name, dataset, logits), []
            evaluate(splits[0][0], splits[1][0])
            started = time.thread_time()
            for calibration, test in zip(*splits, strict=True):
                results.append(evaluate(calibration, test))
                if (spent := time.thread_time() - started) > LOOP_SECONDS:
                    break
            theirs, their_result = spent * SPLITS / len(results), np.mean(results, axis=0)
            work = partial(ours, name, dataset, logits, pool, *splits)
            seconds, result = min(timed(work) for _ in range(3))
            both = (f"{a:.3f}, {b:.3f}" for a, b in zip(their_result, result, strict=True))
            row = [
                shape,
                name,
                f"{theirs:.3f}",
                f"{seconds:.3f}",
                f"{theirs / seconds:.1f}×",
                *both,
            ]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
