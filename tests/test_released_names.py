"""What programs and plug-ins of release 0.1 import, and how they use it."""

from importlib import import_module

import pytest

import nodehone
from nodehone.core.method import METHODS
from nodehone.evaluation.task import ANALYSES, TASKS

from support import query, run_study, tiny_experiment

RELEASED = {
    # shown in the docs and the examples
    "core.errors": "InapplicableError InputError",
    "core.graph": "Graph",
    "core.roles": "Labels",
    "core.space": "Float Int OneOf",
    "core.types": "Count Floats Fraction PositiveCount",
    "metrics": "accuracy ece ece_floor",
    "models.networks.dss": "DSSGNN",
    "store.statistics": "corrected_interval critical_difference holm",
    # the decorators, and what their functions are handed
    "conformal.procedure": "procedure Procedure",
    "conformal.scores": "score Band Scores",
    "core.method": "calibrator method refiner Fitted Proposals Scores PREDICTION_STAGES",
    "data.corruption": "corruption",
    "data.source": "add_source Source Size",
    "data.splitting": "split_kind",
    "metrics.catalog": "describe_metric",
    "models.declaration": "backbone recipe",
    "report.exhibits": "exhibits Exhibit",
    "study.bench": "Bench Cell",
    "study.schema": "Choice Config Experiment HowMany",
    "study.task": "analysis task Entrant league_by_labels",
    # used by the benchmarks and the built-in tasks, which a plug-in may have copied
    "study.compare.problem": "Sources read_problem",
    "study.runner": "run_job",
    "study.tasks.conformal": "SetsExperiment",
    "tuning.fitting": "Objective advance apply_method fit_step",
    "tuning.search": "Budget",
}


@pytest.mark.parametrize("path", RELEASED)
def test_a_released_path_still_imports(path):
    module = import_module(f"nodehone.{path}")
    assert [name for name in RELEASED[path].split() if not hasattr(module, name)] == []


def test_a_moved_module_imports_in_every_spelling_and_an_unknown_one_in_none():
    import nodehone.tuning.search
    from nodehone.study.compare import evidence

    from nodehone.study import runner

    assert nodehone.tuning.search.Budget is import_module("nodehone.pipeline.search").Budget
    assert runner.run_job is import_module("nodehone.execution.runner").run_job
    assert evidence.rate is import_module("nodehone.stats.nodes").rate
    with pytest.raises(ModuleNotFoundError):
        import_module("nodehone.tuning.absent")


def test_no_package_hides_a_public_function():
    import_module("nodehone.api.compare")
    assert all(callable(getattr(nodehone, name)) for name in nodehone.__all__ if name != "metrics")


PLUGIN = """
from nodehone.core.method import method
from nodehone.study.task import analysis, task
from nodehone.tuning.fitting import advance


@method("halved", stage="calibrate")
def halved(probs):
    return (probs + 1 / probs.shape[1]) / 2


@task("surest", stages=("refine", "calibrate"), metrics=("top",), recipe="pts")
def surest(bench):
    for cell in bench.cells():
        inputs = cell.inputs
        for step in bench.steps:
            inputs = advance(step.method, inputs, cell.fit(step, inputs))
        assert (inputs["probs"] == cell.final_probs()).all()
        cell.add_metrics("test", {"top": inputs["probs"].max()})


@analysis("again", reads_methods=True)
def again(bench):
    for label, chain, fits in bench.fitted_methods():
        for cell in bench.cells():
            inputs = cell.untouched
            for step in chain:
                inputs = advance(step.method, inputs, fits[cell.condition, step.method.name])
            cell.add_curve("top", [0], [inputs["probs"].max()], series=label)
"""


def test_a_plug_in_of_the_release_still_runs(tmp_path, monkeypatch):
    for registry in (METHODS, TASKS, ANALYSES):
        monkeypatch.setattr(registry, "_entries", registry.entries())
    (plugin := tmp_path / "old.py").write_text(PLUGIN)
    experiment = tiny_experiment(task="surest", methods=["pts+halved"], analyses=["again"])
    run_study(tmp_path, experiment, plugins=[str(plugin)])
    ((top,),) = query(tmp_path, "SELECT value FROM results")
    assert 0.5 < top <= 2 / 3
    assert query(tmp_path, "SELECT y FROM curves") == [(top,)]
