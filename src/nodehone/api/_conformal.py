"""What the conformal functions share: reading their arguments, and running a chain on them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from nodehone.api._inputs import checked_features
from nodehone.conformal.chains import completed, for_scoring, scores_of, validation_size
from nodehone.conformal.procedure import Calibration, Procedure
from nodehone.conformal.quantile import Thresholds
from nodehone.conformal.scores import Scores
from nodehone.core.chain import Chain, Step, parse_chain
from nodehone.core.checks import (
    as_numpy,
    checked_index,
    checked_matrix,
    checked_probs,
    checked_vector,
)
from nodehone.core.dataset import dense
from nodehone.core.errors import InputError, suggestion
from nodehone.core.graph import Graph
from nodehone.core.inputs import Inputs
from nodehone.core.method import PREDICTION_STAGES
from nodehone.core.options import checked_options, declared_options
from nodehone.core.plugins import load_plugins
from nodehone.core.roles import Labels
from nodehone.core.seeds import derive_rng
from nodehone.core.types import Array, Count, Ints, OpenFraction, Options, PositiveCount
from nodehone.tuning.fitting import Objective, advance, apply_method, fit_step
from nodehone.tuning.search import Budget


def _settings(*, miscoverage: OpenFraction, seed: Count, trials: PositiveCount) -> None:
    """Declares the settings that every conformal function accepts."""


@dataclass(frozen=True)
class Request:
    """A complete chain and its settings. Once ``fitted``, each step's options are final."""

    chain: Chain
    miscoverage: float
    seed: int
    trials: int

    @classmethod
    def of(
        cls,
        method: str,
        stages: tuple[str, ...],
        options: Mapping[str, Any],
        *,
        regression: bool,
        procedure: str = "",
        **settings: Any,
    ) -> Self:
        load_plugins()
        chain = parse_chain(method, stages, {})
        chain = completed(chain, regression=regression, procedure=procedure)
        return cls(
            _with_options(chain, options), **checked_options(settings, _settings, where="Argument")
        )

    def fitted(self, inputs: Inputs) -> Self:
        """Tune on the validation nodes if there are any; otherwise the defaults hold."""
        inputs, steps = inputs.with_values(seed=self.seed), []
        budget = Budget(trials=self.trials, seed=self.seed)
        for step in self.chain:
            method = step.method if "val" in inputs else replace(step.method, space={})
            predicts = method.stage in PREDICTION_STAGES
            objective = (
                None if predicts else Objective(validation_size(self.miscoverage), maximize=False)
            )
            scoring = for_scoring(inputs, self.miscoverage)
            params = fit_step(Step(method, step.options), scoring, budget, objective).params
            steps.append(Step(step.method, params))
            if predicts:
                inputs = advance(step.method, inputs, params)
        return replace(self, chain=tuple(steps))

    def applied(self, inputs: Inputs) -> tuple[Scores, Procedure]:
        """Everything that comes before the calibration labels."""
        *predictors, score, procedure = self.chain
        inputs = inputs.with_values(seed=self.seed)
        for step in predictors:
            inputs = advance(step.method, inputs, step.options)
        inputs = for_scoring(inputs, self.miscoverage)
        return (
            scores_of(score.method, inputs, score.options),
            apply_method(procedure.method, inputs, procedure.options),
        )

    def thresholds(self, procedure: Procedure, calibration: Calibration, test: Ints) -> Thresholds:
        """A node that the procedure declines gets a full set."""
        rng = derive_rng("thresholds", self.seed)
        found = procedure.thresholds(calibration, test[None], self.miscoverage, rng)[0]
        return replace(found, value=np.where(np.isnan(found.value), np.inf, found.value))


def _with_options(chain: Chain, options: Mapping[str, Any]) -> Chain:
    """A keyword goes to the last method that takes it; ``pts={...}`` names its method."""
    given: dict[str, Options] = {step.method.name: {} for step in chain}
    takers = {
        option: step.method.name
        for step in chain
        for option in declared_options(*step.method.functions)
    }
    for key, value in options.items():
        if key in given and isinstance(value, Mapping):
            given[key].update(value)
        elif key in takers:
            given[takers[key]][key] = value
        else:
            name = "+".join(given)
            raise InputError(f'{name} has the unknown key "{key}"; {suggestion(key, takers)}')
    methods = (step.method for step in chain)
    return tuple(
        Step(m, checked_options(given[m.name], *m.functions, where=m.name)) for m in methods
    )


@dataclass(frozen=True)
class Prediction:
    """A user's prediction and what came with it, checked. ``shape`` is (N, C), or (N,)."""

    inputs: Inputs
    shape: tuple[int, ...]

    @classmethod
    def of(
        cls, prediction: Any, regression: bool, edge_index: Any, features: Any, embeddings: Any
    ) -> Self:
        if regression:
            values = _checked_values(prediction)
            inputs, shape = Inputs().with_values(values=values), values.shape[:1]
        else:
            probs = checked_probs(prediction)
            inputs, shape = Inputs().with_probs(probs.astype(np.float64)), probs.shape
        if edge_index is None:
            inputs = inputs.without("graph", reason="`edge_index` was not given")
        else:
            inputs = inputs.with_values(graph=Graph.from_edge_index(edge_index, shape[0]))
        embeddings = dense(embeddings) if sparse.issparse(embeddings) else embeddings
        for name, rows in {"features": features, "embeddings": embeddings}.items():
            if rows is None:
                inputs = inputs.without(name, reason=f"`{name}` was not given")
            else:
                inputs = inputs.with_values(**{name: checked_features(rows, shape[0], name)})
        return cls(inputs, shape)

    def labels(self, labels: Any, index: Any, where: str) -> Labels:
        """``labels[index]``, and no other label."""
        if len(self.shape) == 2:
            return Labels.checked(labels, index, self.shape, where)
        nodes = checked_index(index, self.shape[0], where)
        values = checked_vector(labels, self.shape[0], "labels")[nodes].astype(np.float64)
        if len(unknown := nodes[~np.isfinite(values)]):
            raise InputError(
                f"labels[{unknown[0]}] is not finite, but {where} names that node; leave "
                "unlabelled nodes out."
            )
        return Labels(nodes, values)

    def roles(self, labels: Any, calibration: Labels, **indices: Any) -> dict[str, Labels]:
        """The labels of ``train`` and ``val`` where given. They cannot also calibrate."""
        roles = {}
        for role, index in indices.items():
            if index is None:
                continue
            roles[role] = self.labels(labels, index, f"{role}_index")
            if len(shared := np.intersect1d(roles[role].index, calibration.index)):
                raise InputError(
                    f"Node {shared[0]} is in {role}_index and calibration_index, which voids the "
                    "guarantee; calibrate on nodes whose labels nothing else has seen."
                )
        return roles

    def with_roles(self, roles: Mapping[str, Labels]) -> Inputs:
        inputs = self.inputs
        for role in ("train", "val"):
            if role in roles:
                inputs = inputs.with_values(
                    **{role: roles[role], f"{role}_index": roles[role].index}
                )
            else:
                inputs = inputs.without(
                    role, f"{role}_index", reason=f"`{role}_index` was not given"
                )
        return inputs

    def tested(self, test_index: Any) -> Ints:
        if test_index is None:
            return np.arange(self.shape[0])
        return checked_index(test_index, self.shape[0], "test_index")


def _checked_values(values: Any) -> Array:
    """As a regression backbone gives them: the prediction, then any two quantiles."""
    array = as_numpy(values, "values")
    shape = "[nodes], [nodes, 2] (low, high) or [nodes, 3] (prediction, low, high)"
    matrix = checked_matrix(array[:, None] if array.ndim == 1 else array, "values", shape)
    if matrix.shape[1] > 3:
        raise InputError(f"values has shape {list(matrix.shape)}; pass {shape}.")
    return np.column_stack([matrix.mean(axis=1), matrix]) if matrix.shape[1] == 2 else matrix


def calibration_of(scores: Scores, labels: Labels) -> Calibration:
    return Calibration.sorted(labels.index, scores.of(labels.index, labels.values))


def regions(
    request: Request,
    prediction: Prediction,
    labels: Any,
    calibration_index: Any,
    test_index: Any,
    **indices: Any,
) -> Array:
    """The sets or intervals of the tested nodes."""
    calibration = prediction.labels(labels, calibration_index, "calibration_index")
    test = prediction.tested(test_index)
    inputs = prediction.with_roles(prediction.roles(labels, calibration, **indices))
    scores, procedure = request.fitted(inputs).applied(inputs)
    thresholds = request.thresholds(procedure, calibration_of(scores, calibration), test)
    return scores.regions(test, thresholds)
