"""Refinement against what a user would write with torch, PyG and Optuna.

python benchmarks/refinement.py [pts] [appnp] [step] [--threads N] [--mirror FOLDER]

The studies tune on real predictions of the PtS-recipe MLP, which are trained once and kept.
"""

import argparse
import statistics
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import torch
from timing import timed, use_threads
from torch import Tensor
from torch_geometric.nn import APPNP

import nodehone
from nodehone.core.graph import Graph
from nodehone.core.probability import softmax
from nodehone.data.corruption import Condition
from nodehone.execution.runner import run_job
from nodehone.kernels.propagation import Propagation
from nodehone.kernels.recurrence import Reaction, Recurrence, Setting
from nodehone.store.arrays import ArrayFile
from nodehone.store.artifacts import read_dataset, read_split
from nodehone.study.config import load_study
from nodehone.study.plan import plan_study

GRAPHS = ["cora", "citeseer", "pubmed", "photo"]
SEVERITIES = [0.0, 2.0]
TRIALS = 250


@dataclass
class Problem:
    name: str
    probs: Tensor
    edge_index: Tensor
    labels: Tensor
    val: Tensor


def real_problems(results: Path, mirror: str | None) -> Iterator[Problem]:
    experiment = {
        "name": "benchmark",
        "task": "refine",
        "datasets": GRAPHS,
        "splits": 1,
        "seeds": 1,
        "corruption": {"kind": "gaussian", "severities": SEVERITIES, "draws": 1},
        "methods": ["none"],
    }
    config = {"results_dir": str(results), "data_mirror": mirror, "experiments": [experiment]}
    plan = plan_study(load_study(config))
    for job in plan.of_stage("download", "ingest", "split", "noise_field", "train", "predict"):
        if not (results / job.output).exists():
            run_job(job, plan.locations)
    for name, job in zip(GRAPHS, plan.of_stage("predict"), strict=True):
        dataset = read_dataset(results / job.inputs["dataset"])
        val = read_split(results / job.inputs["split"]).val
        cached = ArrayFile(results / job.output, "prediction")
        for severity in SEVERITIES:
            probs = softmax(cached[f"{Condition(severity, 0).name}/logits"]).astype(np.float32)
            arrays = (probs, dataset.graph.edge_index, dataset.labels, val)
            yield Problem(f"{name}, σ = {severity:g}", *map(torch.as_tensor, arrays))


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


def optuna_study(problem: Problem, refine: Callable[[optuna.Trial], Tensor]) -> float:
    def accuracy(trial: optuna.Trial) -> float:
        predicted = refine(trial)[problem.val].argmax(dim=1)
        return float((predicted == problem.labels[problem.val]).float().mean())

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    torch.set_flush_denormal(True)  # or strong sharpening would slow the baseline unfairly
    study.optimize(accuracy, n_trials=TRIALS)
    torch.set_flush_denormal(False)
    return study.best_value


def baseline_pts(problem: Problem) -> float:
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


def baseline_appnp(problem: Problem) -> float:
    logits = problem.probs.clamp(min=1e-12).log()
    layer = APPNP(K=1, alpha=0, cached=True)  # normalises the graph once for all trials

    def refine(trial: optuna.Trial) -> Tensor:
        layer.alpha, layer.K = (
            trial.suggest_float("restart", 0, 1),
            trial.suggest_int("steps", 1, 100),
        )
        return layer(logits, problem.edge_index)

    return optuna_study(problem, refine)


def our_study(problem: Problem, method: str, trials: int = TRIALS) -> float:
    arrays = (problem.probs, problem.edge_index, problem.labels, problem.val)
    return nodehone.tune(*arrays, method=method, trials=trials).score


def compare_studies(problems: list[Problem], method: str, threads: int) -> None:
    baseline = {"pts": baseline_pts, "appnp": baseline_appnp}[method]
    print(f"\nA {TRIALS}-trial {method} study: seconds, and best validation accuracy")
    ratios, gaps = [], []
    for problem in problems:
        our_study(problem, method)  # compiles, or loads what was compiled
        ours, our_best = timed(partial(our_study, problem, method), threads)
        theirs, their_best = timed(partial(baseline, problem), threads)
        ratios.append(theirs / ours)
        gaps.append(100 * (our_best - their_best))
        print(
            f"  {problem.name:18} baseline {theirs:6.2f} s {their_best:.2%}   "
            f"nodehone {ours:6.3f} s {our_best:.2%}   {ratios[-1]:6.1f}×",
            flush=True,
        )
    print(
        f"  geometric mean {statistics.geometric_mean(ratios):.1f}×; "
        f"mean accuracy difference {statistics.mean(gaps):+.2f} points"
    )


def plain_pts_step(s: Tensor, q: Tensor, u: Tensor, restart: float, sharpen: float) -> Tensor:
    v = restart * q + (1 - restart) * (s @ u)
    mass = v.sum(dim=1, keepdim=True)
    p = (v / mass).clamp(min=1e-12)
    return mass * torch.softmax(p.log() + sharpen * p, dim=1)


def compare_steps(threads: int, nodes: int = 169_343, edges: int = 1_166_243) -> None:
    """Uniformly random edges are the worst case for the caches."""
    rng = np.random.default_rng(0)
    graph = Graph.from_edge_index(rng.integers(nodes, size=(2, edges)), nodes)
    probs = softmax(2 * rng.standard_normal((nodes, 40))).astype(np.float32)
    s, q = torch_csr(graph), torch.as_tensor(probs)
    baselines = {
        "torch CSR, as the formula reads": partial(
            plain_pts_step, s.to_sparse_coo().to_sparse_csr()
        ),
        "torch CSR, fused and in place": partial(torch_pts_step, s),
    }

    def median_ms(step: Callable[[], object]) -> float:
        return 1e3 * statistics.median(timed(step, threads)[0] for _ in range(11))

    propagation = Propagation(graph, probs, Recurrence(Reaction.SHARPEN))
    propagation.restart(Setting.restarting(0.1, 1, 4.0), probs)
    propagation.step()
    first = propagation.read()
    ours = median_ms(propagation.step)
    print(f"\nOne PtS step, {nodes:,} nodes, {edges:,} random edges, 40 classes, float32")
    print(f"  {'nodehone':32} {ours:6.1f} ms")
    for name, step in baselines.items():
        u = step(q, q, 0.1, 4.0)
        np.testing.assert_allclose(first, u, atol=1e-4)
        theirs = median_ms(partial(step, q, u, 0.1, 4.0))
        print(f"  {name:32} {theirs:6.1f} ms   {theirs / ours:.1f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["pts", "appnp", "step"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--mirror", help="default: NODEHONE_DATA_MIRROR, else the data's own hosts")
    parser.add_argument("--results", type=Path, default=Path("results/benchmarks"))
    arguments = parser.parse_args()
    methods = [part for part in arguments.parts if part != "step"]
    problems = list(real_problems(arguments.results, arguments.mirror)) if methods else []
    use_threads(arguments.threads)
    print(f"{arguments.threads} thread(s) on each side")
    for method in methods:
        compare_studies(problems, method, arguments.threads)
    if "step" in arguments.parts:
        compare_steps(arguments.threads)


if __name__ == "__main__":
    main()
