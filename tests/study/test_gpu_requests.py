"""With ``device: cuda``, a job asks for a GPU exactly if it would put work on one."""

import pytest
import torch

from nodehone.execution.runner import run_job
from nodehone.kernels.propagation import Propagation
from nodehone.study import bundle
from nodehone.study.config import load_study
from nodehone.study.config_file import read_config
from nodehone.study.plan import plan_study

from support import planned, tiny_experiment

FEW = {"trials": 2, "corruption": None}
STUDY = [
    tiny_experiment(
        **FEW, methods=["none", "pts", "correct_smooth"], analyses=["homophily", "node_groups"]
    ),
    tiny_experiment(
        **FEW, name="calibrate", task="calibrate", methods=["temperature", "pts+temperature"]
    ),
    tiny_experiment(**FEW, name="sets", task="conformal", methods=["daps"], repeats=1),
    tiny_experiment(name="ood", task="ood", corruption="ood_feature", methods=["msp", "odin"]),
]


def test_the_jobs_that_ask_for_a_gpu_are_those_that_use_it(tmp_path, monkeypatch):
    """Jobs are offered a GPU, unless a fitted refiner leads them; stand-ins note who takes it."""
    plan, users, running = planned(tmp_path, *STUDY, device="cuda"), set(), None

    def torch_device(name):
        users.add(running.name)
        return torch.device("cpu")

    def torch_propagation(*arguments, **keywords):
        users.add(running.name)
        return Propagation(*arguments, **keywords)

    for module in ("study.stages.train", "store.checkpoints"):
        monkeypatch.setattr(f"nodehone.{module}.torch_device", torch_device)
    monkeypatch.setattr("nodehone.kernels.torch_propagation.TorchPropagation", torch_propagation)
    for running in (job for job in plan.jobs.values() if not job.derived):
        if "device" in running.spec and "prefix" not in running.inputs:
            running.spec["device"] = "cuda"
        run_job(running, plan.locations)

    assert users == {name for name, resources in plan.resources.items() if resources.gpu}
    on_cpu = [job for job in plan.of_stage("evaluate", "analyse") if job.name not in users]
    assert len(on_cpu) == 6  # none, homophily, temperature with and without pts, daps and msp


def test_of_the_conformal_papers_evaluations_only_those_on_growing_graphs_ask_for_a_gpu():
    config = read_config(bundle.preset("conformal_paper"))
    for experiment in config["experiments"]:
        experiment |= {"splits": 1, "datasets": experiment["datasets"][:1]}
    plan = plan_study(load_study(config | {"device": "cuda"}))
    asked = {(job.spec["task"], plan.resources[job.name].gpu) for job in plan.of_stage("evaluate")}
    assert asked == {("conformal", False), ("inductive", True)}


def test_scikit_learns_backbones_ask_for_no_gpu(tmp_path):
    plan = planned(tmp_path, tiny_experiment(backbones=["logistic", "boosted"]), device="cuda")
    assert not any(resources.gpu for resources in plan.resources.values())


@pytest.mark.parametrize("stage", ["train", "predict", "evaluate"])
def test_cuda_takes_host_memory_of_its_own(tmp_path, stage):
    def megabytes(device):
        plan = planned(tmp_path, tiny_experiment(methods=["pts"]), device=device)
        return plan.resources[plan.of_stage(stage)[0].name].mem_mb

    assert megabytes("cuda") - megabytes("cpu") == 1_200
