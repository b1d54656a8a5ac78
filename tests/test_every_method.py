"""The checks that every registered method passes."""

import copy
import subprocess
import sys

import numpy as np
import pytest

from nodehone.core.chain import Step
from nodehone.core.graph import Graph
from nodehone.core.method import METHODS, PREDICTION_SLOTS
from nodehone.core.options import declared_options
from nodehone.core.roles import Labels
from nodehone.pipeline.inputs import with_roles
from nodehone.pipeline.search import Budget
from nodehone.pipeline.steps import apply_method, fit_step

from support import toy_inputs

ALL = METHODS.entries()
# Methods that need the live backbone are checked through a study, in their own tests.
PREDICTORS = [
    name
    for name, method in ALL.items()
    if method.slot in PREDICTION_SLOTS
    and "backbone" not in method.inputs()
    and not method.for_values
]


def inputs_with_folds():
    inputs, _ = toy_inputs()
    return with_roles(inputs, inputs["train"], inputs["val"])


def fitted_output(name, inputs):
    method = ALL[name]
    quick = {"epochs": 15} if "epochs" in declared_options(*method.functions) else {}
    fitted = fit_step(Step(method, quick), inputs, Budget(12, "rustuna", seed=1))
    return fitted, apply_method(method, inputs, fitted.params)


def assert_probabilities(probs):
    assert probs.min() >= 0
    np.testing.assert_allclose(probs.sum(axis=1), 1, atol=1e-6)


@pytest.mark.parametrize("name", ALL)
def test_is_documented_and_cannot_ask_for_test_labels(name):
    assert ALL[name].function.__doc__
    assert not {"test", "labels", "dataset", "split"} & ALL[name].inputs()


def test_names_are_listed_without_importing_torch():
    code = (
        "import sys; from nodehone.core.method import METHODS; "
        "from nodehone.models.declaration import BACKBONES, RECIPES; "
        "from nodehone.data.source import SOURCES; "
        "from nodehone.evaluation.task import ANALYSES, TASKS; "
        "[r.entries() for r in (METHODS, BACKBONES, RECIPES, SOURCES, TASKS, ANALYSES)]; "
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("name", PREDICTORS)
def test_gives_repeatable_probabilities_and_leaves_its_inputs_alone(name):
    inputs = inputs_with_folds()
    before = {key: copy.deepcopy(inputs[key]) for key in ("probs", "logits", "features")}
    _, probs = fitted_output(name, inputs)
    assert_probabilities(probs)
    np.testing.assert_array_equal(probs, fitted_output(name, inputs)[1])
    for key, value in before.items():
        np.testing.assert_array_equal(inputs[key], value)
    if "keeps_argmax" in ALL[name].traits:
        np.testing.assert_array_equal(probs.argmax(axis=1), before["probs"].argmax(axis=1))


@pytest.mark.parametrize("name", PREDICTORS)
def test_renumbering_nodes_only_reorders_the_output(name):
    inputs = inputs_with_folds()
    fitted, probs = fitted_output(name, inputs)
    order = np.random.default_rng(0).permutation(len(probs))
    place = np.argsort(order)
    roles = {
        role: Labels(place[inputs[role].index], inputs[role].values) for role in ("train", "val")
    }
    renumbered = inputs.with_logits(inputs["logits"][order]).with_values(
        graph=inputs["graph"].subgraph(order),
        features=inputs["features"][order],
        embeddings=inputs["embeddings"][order],
        **roles,
        **{f"{role}_index": labels.index for role, labels in roles.items()},
    )
    moved = apply_method(ALL[name], renumbered, fitted.params)
    np.testing.assert_allclose(moved, probs[order], atol=1e-4)


@pytest.mark.parametrize("name", PREDICTORS)
def test_works_without_edges(name):
    inputs = inputs_with_folds()
    alone = inputs.with_values(graph=Graph.from_edge_index([], inputs["graph"].num_nodes))
    assert_probabilities(fitted_output(name, alone)[1])


@pytest.mark.parametrize("name", PREDICTORS)
def test_works_on_exact_zeros(name):
    inputs = inputs_with_folds()
    one_hot = np.eye(3)[inputs["probs"].argmax(axis=1)]
    hard = inputs.with_logits(800 * one_hot)
    assert hard["probs"].min() == 0
    assert_probabilities(fitted_output(name, hard)[1])


@pytest.mark.parametrize("name", [name for name in PREDICTORS if ALL[name].neutral])
def test_the_first_trial_changes_no_validation_prediction(name):
    inputs = inputs_with_folds()
    first = fitted_output(name, inputs)[0].trials[0]
    assert first.params.items() >= ALL[name].neutral.items()
    val = inputs["val_index"]
    probs = apply_method(ALL[name], inputs, first.params)
    np.testing.assert_array_equal(probs[val].argmax(axis=1), inputs["probs"][val].argmax(axis=1))


def test_a_learned_keyword_cannot_be_set_in_vain():
    step = Step(ALL["ensemble_temperature"], {"temperature": 2.0})
    with pytest.raises(ValueError, match="learns `temperature` itself"):
        fit_step(step, toy_inputs()[0], Budget())
