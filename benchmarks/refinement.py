"""Refinement against what a user would write with torch, PyG and Optuna.

python benchmarks/refinement.py [pts] [appnp] [step] [order] [--graphs NAME ...] [--seeds N]
                                [--threads N] [--mirror FOLDER]

The studies tune on real predictions of the PtS-recipe MLP, which are trained once and kept.
Tables are printed as docs/speed.md has them.
"""

import argparse
import statistics
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import torch
from timing import timed, use_threads
from torch import Tensor
from torch_geometric.nn import APPNP

import nodehone
from nodehone.core.graph import Graph
from nodehone.core.method import Trial
from nodehone.core.probability import softmax
from nodehone.core.types import Floats, Options
from nodehone.data.corruption import Condition
from nodehone.data.sources.csbm import load_csbm
from nodehone.execution.runner import run_job
from nodehone.kernels.propagation import Propagation
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.kernels.trials import Reach
from nodehone.store.arrays import ArrayFile
from nodehone.store.artifacts import read_dataset, read_split
from nodehone.study.config import load_study
from nodehone.study.plan import plan_study

GRAPHS = ["cora", "citeseer", "pubmed", "photo"]
SEVERITIES = [0.0, 2.0]
TRIALS = 250
SAMPLERS = ("rustuna", "sweep")
ALL = "**all**"
NODES, EDGES, CLASSES = 169_343, 1_166_243, 40  # of ogbn-arxiv
RESTART, SHARPEN = 0.1, 4.0


@dataclass
class Problem:
    name: str
    seed: int
    probs: Tensor
    edge_index: Tensor
    labels: Tensor
    val: Tensor
    test: Tensor

    def accuracy(self, output: Tensor, nodes: Tensor) -> float:
        return float((output[nodes].argmax(dim=1) == self.labels[nodes]).float().mean())


def real_problems(
    results: Path, mirror: str | None, graphs: list[str], seeds: int
) -> Iterator[Problem]:
    """Each seed has its own split, MLP, noise and search."""
    experiment = {
        "name": "benchmark",
        "task": "refine",
        "datasets": graphs,
        "splits": seeds,
        "seeds": 1,
        "corruption": {"kind": "gaussian", "severities": SEVERITIES, "draws": 1},
        "methods": ["none"],
    }
    config = {"results_dir": str(results), "data_mirror": mirror, "experiments": [experiment]}
    plan = plan_study(load_study(config))
    for job in plan.of_stage("download", "ingest", "split", "noise_field", "train", "predict"):
        if not (results / job.output).exists():
            run_job(job, plan.locations)
    for (name, seed), job in zip(
        product(graphs, range(seeds)), plan.of_stage("predict"), strict=True
    ):
        dataset = read_dataset(results / job.inputs["dataset"])
        split = read_split(results / job.inputs["split"])
        cached = ArrayFile(results / job.output, "prediction")
        for severity in SEVERITIES:
            probs = softmax(cached[f"{Condition(severity, 0).name}/logits"]).astype(np.float32)
            arrays = (probs, dataset.graph.edge_index, dataset.labels, split.val, split.test)
            yield Problem(f"{name}, σ = {severity:g}", seed, *map(torch.as_tensor, arrays))


def torch_csr(graph: Graph) -> Tensor:
    s = graph.symmetric()
    pattern = (torch.as_tensor(array, dtype=torch.int32) for array in (s.indptr, s.indices))
    with warnings.catch_warnings(action="ignore"):
        return torch.sparse_csr_tensor(*pattern, torch.as_tensor(s.data).float(), s.shape)


def torch_pts_step(s: Tensor, q: Tensor, u: Tensor, restart: float, sharpen: float) -> Tensor:
    """The fastest torch that we found: 32-bit indices, a fused product, few temporaries."""
    v = torch.addmm(q, s, u, beta=restart, alpha=1 - restart)
    if sharpen == 0:
        return v
    mass = v.sum(dim=1, keepdim=True)
    p = (v / mass).clamp_(min=1e-12)
    return torch.softmax(p.log().add_(p, alpha=sharpen), dim=1).mul_(mass)


def optuna_study(problem: Problem, refine: Callable[[optuna.Trial], Tensor]) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=problem.seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    torch.set_flush_denormal(True)  # or strong sharpening would slow the baseline unfairly
    study.optimize(lambda trial: problem.accuracy(refine(trial), problem.val), n_trials=TRIALS)
    torch.set_flush_denormal(False)
    return study


def baseline_pts(problem: Problem) -> optuna.Study:
    s = torch_csr(Graph.from_edge_index(problem.edge_index, len(problem.probs)))

    def refine(trial: optuna.Trial) -> Tensor:
        restart, steps = trial.suggest_float("restart", 0, 1), trial.suggest_int("steps", 1, 100)
        sharpens = trial.suggest_categorical("sharpens", [False, True])
        sharpen = trial.suggest_float("sharpen", 10**-2, 10**2.408, log=True) if sharpens else 0
        u = problem.probs
        for _ in range(steps):
            u = torch_pts_step(s, problem.probs, u, restart, sharpen)
        return u

    return optuna_study(problem, refine)


def baseline_appnp(problem: Problem) -> optuna.Study:
    logits = problem.probs.clamp(min=1e-12).log()
    layer = APPNP(K=1, alpha=0, cached=True)  # normalises the graph once for all trials

    def refine(trial: optuna.Trial) -> Tensor:
        layer.alpha, layer.K = (
            trial.suggest_float("restart", 0, 1),
            trial.suggest_int("steps", 1, 100),
        )
        return layer(logits, problem.edge_index)

    return optuna_study(problem, refine)


def torch_sweep(problem: Problem, trials: Sequence[Trial]) -> list[float]:
    """The trials of our sweep, with one run of torch for those that differ only in depth."""
    s = torch_csr(Graph.from_edge_index(problem.edge_index, len(problem.probs)))
    depths, scores = defaultdict(set), []
    for trial in trials:
        depths[trial.params["restart"], trial.params["sharpen"]].add(trial.params["steps"])
    torch.set_flush_denormal(True)
    for (restart, sharpen), wanted in depths.items():
        u = problem.probs
        for depth in range(1, max(wanted) + 1):
            u = torch_pts_step(s, problem.probs, u, restart, sharpen)
            if depth in wanted:
                scores.append(problem.accuracy(u, problem.val))
    torch.set_flush_denormal(False)
    return scores


def measured(problem: Problem, method: str, threads: int) -> dict[str, float]:
    """Each search's seconds, and its choice's validation and test accuracy."""

    def accuracies(search: str, params: Options) -> dict[str, float]:
        output = nodehone.refine(problem.probs, problem.edge_index, method, **params)
        parts = {"val": problem.val, "test": problem.test}
        return {
            f"{search} {part}": 100 * problem.accuracy(output, at) for part, at in parts.items()
        }

    baseline = {"pts": baseline_pts, "appnp": baseline_appnp}[method]
    seconds, study = timed(partial(baseline, problem), threads)
    params = dict(study.best_params)
    if not params.pop("sharpens", True):
        params["sharpen"] = 0.0
    found = {"baseline": seconds, **accuracies("baseline", params)}
    arrays = (problem.probs, problem.edge_index, problem.labels, problem.val)
    for sampler in SAMPLERS:
        tune = partial(nodehone.tune, *arrays, method, TRIALS, problem.seed, sampler=sampler)
        tune()  # compiles, or loads what was compiled
        found[sampler], tuned = timed(tune, threads)
        found |= accuracies(sampler, tuned.params)
    if method == "pts":
        found["torch sweep"], scores = timed(partial(torch_sweep, problem, tuned.trials), threads)
        np.testing.assert_allclose(max(scores), tuned.score, atol=0.005)
    return found


def compare_studies(problems: list[Problem], method: str, threads: int) -> None:
    rows = pd.DataFrame([measured(problem, method, threads) for problem in problems])
    rows.index = pd.Index([problem.name for problem in problems])
    ratios = pd.DataFrame({f"`{name}`": rows.baseline / rows[name] for name in SAMPLERS})
    if "torch sweep" in rows:
        ratios["`sweep`, to the same in torch"] = rows["torch sweep"] / rows.sweep
    print(f"\n{method}: the baseline's mean time for {TRIALS} trials, and our speed-ups\n")
    print(f"| Graph | Baseline | {' | '.join(ratios)} |\n|---|--:|{'--:|' * ratios.shape[1]}")
    for name in (*rows.index.unique(), ALL):
        at = slice(None) if name == ALL else [name]
        cells = (f"{statistics.geometric_mean(ratios.loc[at, c]):.1f}×" for c in ratios)
        print(f"| {name} | {rows.baseline.loc[at].mean():.1f} s | {' | '.join(cells)} |")
    for part, title in (("val", "validation"), ("test", "test")):
        gaps = (rows[f"{name} {part}"] - rows[f"baseline {part}"] for name in SAMPLERS)
        cells = (f"{gap.mean():+.2f} ± {gap.sem():.2f}" for gap in gaps)
        print(
            f"| {title} accuracy | {rows[f'baseline {part}'].mean():.2f}% | {' | '.join(cells)} |"
        )


def plain_pts_step(s: Tensor, q: Tensor, u: Tensor, restart: float, sharpen: float) -> Tensor:
    v = restart * q + (1 - restart) * (s @ u)
    mass = v.sum(dim=1, keepdim=True)
    p = (v / mass).clamp(min=1e-12)
    return mass * torch.softmax(p.log() + sharpen * p, dim=1)


def median_ms(steps: dict[str, Callable[[], object]], threads: int) -> dict[str, float]:
    """They take turns, so that a drifting machine slows all alike. A first call warms the cache."""
    rounds = [[(step(), timed(step, threads))[1][0] for step in steps.values()] for _ in range(9)]
    return dict(zip(steps, 1e3 * np.median(rounds, axis=0), strict=True))


def started(graph: Graph, probs: Floats, *, rough: bool) -> Propagation:
    propagation = Propagation(graph, probs, Recurrence(Reaction.SHARPEN), rough=rough)
    propagation.restart(Setting.restarting(RESTART, 1, SHARPEN), probs)
    propagation.step()
    return propagation


def compare_steps(threads: int) -> None:
    """Uniformly random edges are the worst case for the caches."""
    rng = np.random.default_rng(0)
    graph = Graph.from_edge_index(rng.integers(NODES, size=(2, EDGES)), NODES)
    probs = softmax(2 * rng.standard_normal((NODES, CLASSES))).astype(np.float32)
    s, q = torch_csr(graph), torch.as_tensor(probs)
    plain = partial(plain_pts_step, s.to_sparse_coo().to_sparse_csr())
    u = plain(q, q, RESTART, SHARPEN)
    full, packed = (started(graph, probs, rough=rough) for rough in (False, True))
    np.testing.assert_allclose(torch_pts_step(s, q, q, RESTART, SHARPEN), u, atol=1e-4)
    np.testing.assert_allclose(full.read(), u, atol=1e-4)
    np.testing.assert_allclose(packed.read(), u, atol=1e-3)
    steps = {
        "torch CSR, as the formula reads": partial(plain, q, u, RESTART, SHARPEN),
        "torch CSR, fused and in place": partial(torch_pts_step, s, q, u, RESTART, SHARPEN),
        "nodehone, float32": full.step,
        "nodehone, 16-bit rows": packed.step,
    }
    print_steps(f"{EDGES:,} random edges", median_ms(steps, threads))


def compare_orders(threads: int) -> None:
    data = load_csbm(nodes=NODES, classes=CLASSES, degree=2 * EDGES / NODES, homophily=0.65)
    probs = softmax(np.random.default_rng(0).standard_normal((NODES, CLASSES))).astype(np.float32)
    graphs = {
        "as given": data.graph,
        "reordered as in a search": Reach.of(data.graph, data.labels_of(data.labelled)).graph,
        "sorted by the true communities": data.graph.subgraph(data.labels.argsort()),
    }
    steps = {name: started(graph, probs, rough=True).step for name, graph in graphs.items()}
    print_steps(f"{CLASSES} communities that hold 65% of the edges", median_ms(steps, threads))


def print_steps(edges: str, milliseconds: dict[str, float]) -> None:
    print(f"\nOne PtS step on {NODES:,} nodes and {edges}\n")
    print("| Step | Time | Speed-up |\n|---|--:|--:|")
    first = next(iter(milliseconds.values()))
    for name, each in milliseconds.items():
        print(f"| {name} | {each:.0f} ms | {first / each:.1f}× |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["pts", "step", "order"])
    parser.add_argument("--graphs", nargs="+", default=GRAPHS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--mirror", help="default: NODEHONE_DATA_MIRROR, else the data's own hosts")
    parser.add_argument("--results", type=Path, default=Path("results/benchmarks"))
    arguments = parser.parse_args()
    methods = [part for part in arguments.parts if part in ("pts", "appnp")]
    wanted = (arguments.results, arguments.mirror, arguments.graphs, arguments.seeds)
    problems = list(real_problems(*wanted)) if methods else []
    use_threads(arguments.threads)
    print(f"{arguments.threads} thread(s) on each side")
    for method in methods:
        compare_studies(problems, method, arguments.threads)
    if "step" in arguments.parts:
        compare_steps(arguments.threads)
    if "order" in arguments.parts:
        compare_orders(arguments.threads)


if __name__ == "__main__":
    main()
