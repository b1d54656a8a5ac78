"""The GPU path. Its torch code is also checked on the CPU, so that it is tested everywhere."""

import numpy as np
import pytest
import torch

import nodehone
from nodehone.core.chain import Step
from nodehone.core.method import METHODS
from nodehone.kernels.placement import DeviceGraph
from nodehone.models.declaration import BACKBONES
from nodehone.pipeline.search import Budget
from nodehone.pipeline.steps import apply_method, fit_step

from support import TINY_GRAPH, query, run_study, snakemake, tiny_experiment, toy_inputs

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device here")
# A refiner that learns has other labels in its output than in its trials.
COMPILED = [
    name
    for name, method in METHODS.entries().items()
    if method.slot == "refine" and method.score_trials and not method.learns
]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("name", COMPILED)
def test_torch_propagates_and_scores_as_the_compiled_kernel_does(name, device):
    inputs, _ = toy_inputs(nodes=300)
    method, graph, val = METHODS.get(name), inputs["graph"], inputs["val"]
    there = inputs.with_values(graph=DeviceGraph(graph.indptr, graph.indices, device))
    expected = apply_method(method, inputs, {})
    np.testing.assert_allclose(apply_method(method, there, {}), expected, atol=1e-8)
    for trial in fit_step(Step(method), there, Budget(20, "rustuna")).trials:
        predicted = apply_method(method, inputs, trial.params)[val.index].argmax(axis=1)
        assert trial.value == pytest.approx(np.mean(predicted == val.values), abs=1.01 / len(val))


@needs_gpu
def test_a_cuda_tensor_is_refined_on_its_device():
    inputs, _ = toy_inputs()
    probs, edges = inputs["probs"], inputs["graph"].edge_index
    refined = nodehone.refine(torch.tensor(probs).cuda(), torch.tensor(edges).cuda())
    assert refined.is_cuda
    np.testing.assert_allclose(refined.cpu(), nodehone.refine(probs, edges), atol=1e-8)


def statuses(results):
    return query(results, "SELECT DISTINCT status, reason FROM runs")


@needs_gpu
@pytest.mark.parametrize("backbone", sorted({*BACKBONES.entries()} - {"logistic", "boosted"}))
def test_every_backbone_trains_on_a_gpu_as_on_a_cpu(backbone, tmp_path):
    experiment = tiny_experiment(
        task="calibrate",
        datasets=[{**TINY_GRAPH, "nodes": 2000}],
        backbones=[{"name": backbone, "epochs": 150}],
        methods=["none", "pts+temperature"],
    )
    sql = "SELECT mean FROM leaderboard WHERE metric = 'accuracy' ORDER BY method"
    for device in ("cpu", "cuda"):
        run_study(tmp_path / device, experiment, device=device)
    assert query(tmp_path / "cuda", "SELECT device FROM runs WHERE stage = 'train'") == [("cuda",)]
    np.testing.assert_allclose(
        query(tmp_path / "cuda", sql), query(tmp_path / "cpu", sql), atol=0.1
    )


@needs_gpu
def test_snakemake_runs_a_study_on_a_gpu(tmp_path):
    """Its jobs are forked, and CUDA does not survive a fork."""
    backbones = [
        {"name": "gcn", "residual": True, "epochs": 20},
        {"name": "sage", "batch_size": 64, "epochs": 5},
    ]
    experiment = tiny_experiment(backbones=backbones, methods=["none", "pts", "stack"])
    snakemake(tmp_path, {"device": "cuda", "experiments": [experiment]})
    assert statuses(tmp_path / "results") == [("done", None)]
    trained = "SELECT DISTINCT device FROM runs WHERE stage = 'train'"
    assert query(tmp_path / "results", trained) == [("cuda",)]


@needs_gpu
@pytest.mark.parametrize(
    "keys",
    [
        {
            "task": "calibrate",
            "backbones": [{"name": "gcn", "recipe": "scar"}],
            "methods": ["scar", "dcgc", "gats", "gets", "cagcn", "rbs"],
        },
        {"task": "conformal", "methods": ["pts+aps", "graphlcp", "cfgnn", "snaps", "rlcp"]},
        {"task": "inductive", "methods": ["nodeex"]},
        {
            "task": "ood",
            "backbones": ["gcn", "dss_hybrid", {"name": "gcn", "recipe": "gnnsafe_pp"}],
            "methods": ["odin", "gnnsafe", "mahalanobis"],
        },
        {
            "task": "shift",
            "split": {"name": "covariate", "domain": "degree"},
            "backbones": [{"name": "gcn", "recipe": r} for r in ("irm", "vrex", "groupdro")],
            "methods": ["none"],
        },
    ],
    ids=lambda keys: keys["task"],
)
def test_every_task_runs_on_a_gpu(keys, tmp_path):
    graph = {**TINY_GRAPH, "nodes": 1000, "classes": 5}
    experiment = {"name": "gpu", "datasets": [graph], "splits": 1, "seeds": 1, **keys}
    run_study(tmp_path, experiment, device="cuda")
    assert statuses(tmp_path) == [("done", None)]
    assert query(tmp_path, "SELECT count(DISTINCT method) FROM results") == [
        (len(keys["methods"]),)
    ]
