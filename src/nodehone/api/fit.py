"""``nodehone.fit``."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nodehone.api._given import given_of
from nodehone.api._request import Request, noted
from nodehone.comparison.costs import with_rescaling
from nodehone.comparison.examination import examine_roles
from nodehone.comparison.goal import Goal, despite_doubt
from nodehone.comparison.inputs import inputs_of
from nodehone.comparison.outcome import outcome_of
from nodehone.comparison.outlook import outlook_of
from nodehone.comparison.reuse import reusable
from nodehone.comparison.sample import open_nodes
from nodehone.conformal.chains import CONFORMAL_SLOTS, GROWTH_SLOTS, SPLIT, completed
from nodehone.conformal.quantile import has_enough
from nodehone.core.chain import Chain
from nodehone.core.errors import InputError
from nodehone.core.method import PREDICTION_SLOTS, SLOTS, method_of
from nodehone.core.options import checked_value
from nodehone.core.plugins import load_plugins
from nodehone.core.policy import CostArgument, Policy
from nodehone.core.promise import Sampled
from nodehone.data.readers.given import read_problem
from nodehone.data.readers.predictions import Kind
from nodehone.data.readers.reading import ColumnsArgument
from nodehone.metrics.budget import AT_BUDGET
from nodehone.ood.chains import OOD_SLOTS, SCORE_SLOTS, check_scores
from nodehone.pipeline.objectives import GoalName
from nodehone.pipeline.samplers import Sampler
from nodehone.store.fitted_chain import FittedChain


def fit(
    method: str,
    predictions: Any,
    edges: Any = None,
    labels: Any = None,
    *,
    train_index: Any = None,
    val_index: Any = None,
    calibration_index: Any = None,
    audit: Any = None,
    sampled: Sampled = "auto",
    label_weight: Any = None,
    label_time: Any = None,
    label_group: Any = None,
    features: Any = None,
    edge_weight: Any = None,
    edge_type: Any = None,
    node_type: Any = None,
    links: Any = None,
    directed: bool = False,
    kind: Kind | None = None,
    classes: Sequence[Any] = (),
    columns: ColumnsArgument = None,
    drop_unknown: bool = False,
    unlabelled: Any = (),
    encoding: str | None = None,
    date_format: str | None = None,
    regression: bool = False,
    cost: CostArgument = None,
    budget: int | None = None,
    positive: Any = None,
    objective: GoalName | None = None,
    miscoverage: float = 0.1,
    trials: int = 250,
    sampler: Sampler = "sweep",
    seed: int = 0,
    plugins: Iterable[str | Path] = (),
    **options: Any,
) -> FittedChain:
    """Fit a chain that you name, for :func:`nodehone.apply`; ``chain.write(path)`` saves it.

    The inputs take the forms that :func:`nodehone.compare` takes. The indices are node ids or
    masks, and no label outside them is read.

    Args:
        method: A chain of any task, such as ``pts+temperature+daps`` or ``energy+propagate``.
        train_index: The nodes that the model was trained on.
        val_index: Nodes on which to tune and learn. Without them the defaults hold.
        calibration_index: Nodes that set the threshold. With them the chain makes sets or
            intervals, by the default score if it names none. They must not have trained the model.
        audit: In place of ``calibration_index``, as :func:`nodehone.compare` calls those nodes.
        sampled, label_weight, label_time, label_group: As there. The validation nodes and the
            calibration nodes are each checked, and weighted if that is sound.
        regression: Whether the predictions are values, if no method of the chain implies it.
        cost, budget, positive: As in :func:`nodehone.compare`. The chain keeps them for ``apply``.
        objective: What a refiner is tuned for, as in :func:`nodehone.tune`; or, with a budget,
            ``precision_at_budget``.
        **options: Each goes to the last method that takes it; ``pts={"steps": 5}`` names one.
            ``embeddings``, ``gram``, ``bias`` and ``samples`` are the model's readouts.

    >>> probs, edges = [[0.9, 0.1], [0.4, 0.6], [0.3, 0.7]], [[0, 1], [1, 2]]
    >>> from nodehone import apply
    >>> apply(fit("pts", probs, edges, steps=2), probs, edges).probs[:, 0].round(3)
    array([0.966, 0.594, 0.142])
    """
    load_plugins(plugins)
    stated = checked_value(sampled, Sampled, "fit.sampled")
    if audit is not None and calibration_index is not None:
        raise InputError("`audit` and calibration_index both name the calibration nodes; pass one.")
    calibration_index = calibration_index if audit is None else audit
    methods = [method_of(SLOTS, name.strip()) for name in method.split("+")]
    regression = regression or any(each.for_values for each in methods)
    slots = _slots_of(methods[-1].slot, calibrates=calibration_index is not None)

    def complete(chain: Chain) -> Chain:
        return completed(chain, regression=regression) if "score" in slots else chain

    policy, is_at_budget = Policy.asked(cost, budget, positive), objective == AT_BUDGET
    request = Request.of(
        "fit", slots, locals() | {"objective": None} if is_at_budget else locals(), complete
    )
    request.check_labels(regression=regression)
    if slots == OOD_SLOTS:
        check_scores(request.chain)
    last = request.chain[-1]
    if last.method.name == SPLIT and not last.options:  # it goes without saying
        request = replace(request, chain=request.chain[:-1])

    roles = {"val": val_index, "calibration": calibration_index}
    indexed = any(index is not None for index in (train_index, *roles.values()))
    known = {"labels": labels if indexed else None, "train": train_index, "roles": roles}
    known["audit"] = None
    readouts = {name: value for name, value in request.inputs.items() if name in options}
    problem = read_problem(given_of(locals(), **known, readouts=readouts))
    problem.check_roles()
    for warning in problem.warnings:
        warnings.warn(warning, stacklevel=2)
    val, calibration = map(problem.role, roles)
    if len(calibration):
        has_enough(len(calibration), request.miscoverage)
    sampling = examine_roles(problem, val, calibration, stated)
    problem = sampling.applied_to(problem)
    fitting, to_score = problem.labels_of(val), len(open_nodes(problem, val, calibration))
    policy = despite_doubt(policy, problem, sampling)
    goal = Goal.of(AT_BUDGET if is_at_budget else None, problem.target, fitting, policy, to_score)
    request = replace(request, objective=goal.objective) if is_at_budget else request
    folds = sampling.folds(fitting)
    inputs = sampling.marked(inputs_of(problem, val, request.budget.seed, folds))
    pipeline = request.fit(inputs)
    output = noted(pipeline, inputs)
    policy = with_rescaling(goal.policy, problem, output.prediction, sampling, fitting)
    chain = replace(reusable(pipeline, inputs, problem, sampling, val), policy=policy)
    if not (len(calibration) and (policy.cost or policy.budget)):
        return chain
    test = problem.labels_of(calibration)
    nodes = outcome_of(problem, output, output.calibration(test), chain, {}, inputs.get("unlike"))
    return replace(chain, outlook=outlook_of(nodes, sampling))


def _slots_of(last: str, *, calibrates: bool) -> Sequence[str]:
    """The slots of the task whose chains can end in the slot ``last``."""
    if last in PREDICTION_SLOTS:
        return CONFORMAL_SLOTS if calibrates else PREDICTION_SLOTS
    if last in SCORE_SLOTS and calibrates:
        raise InputError("A chain with an OOD score makes no sets; leave calibration_index out.")
    slots = next(each for each in (CONFORMAL_SLOTS, GROWTH_SLOTS, OOD_SLOTS) if last in each)
    if "score" in slots and not calibrates:
        raise InputError(
            f"A chain with a {SLOTS[last]} needs calibration_index; pass a random sample of "
            "labelled nodes that trained and tuned nothing."
        )
    return slots
