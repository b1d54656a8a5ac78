"""``nodehone.growing_predictor``."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from nodehone.api._arguments import calibration_labels
from nodehone.api._request import Request, noted
from nodehone.conformal.chains import GROWTH_SLOTS, NODEEX, completed
from nodehone.conformal.procedure import Calibration
from nodehone.core.checks import like
from nodehone.core.errors import InputError
from nodehone.core.outputs import Form
from nodehone.core.problem import Problem
from nodehone.core.roles import Labels
from nodehone.core.types import Options
from nodehone.pipeline.objectives import ObjectiveName
from nodehone.pipeline.pipeline import Pipeline

# What the first graph's inputs say of its nodes, which keep their ids.
_LASTING = ("train", "train_index", "val", "val_index", "folds", "gram", "bias")
_HOW_READ = ("kind", "classes", "drop_unknown", "encoding", "directed")


@dataclass(frozen=True)
class GrowingPredictor:
    """A fitted chain and the calibration labels, ready for any later state of the graph."""

    _request: Request
    _pipeline: Pipeline
    _form: Form
    _shape: tuple[int, ...]
    _names: dict[str, list[str] | None]
    _lasting: Options
    _labels: Labels
    _first: Calibration

    def predict(
        self,
        prediction: Any,
        *,
        edge_index: Any = None,
        edge_weight: Any = None,
        features: Any = None,
        test_index: Any = None,
        **readouts: Any,
    ) -> Any:
        """Sets [N, C] or intervals [N, 2], from the model's output on the graph as it is now.

        Nodes keep their ids, and new ones follow them. Choose when to ask without looking at the
        sets: keeping a node's smallest set over time voids the guarantee.
        """
        now = {"edge_index": edge_index, "edge_weight": edge_weight, "features": features}
        given = self._request.inputs | now | readouts | {"test_index": test_index}
        problem, inputs = replace(self._request, inputs=given).read(prediction, self._form)
        inputs = inputs.with_values(**self._lasting)
        shape = inputs.prediction.shape
        if shape[0] < self._shape[0] or (self._form != "values" and shape[1] != self._shape[1]):
            raise InputError(
                f"prediction has shape {list(shape)}, but had {list(self._shape)} at "
                "calibration; pass every node, the earlier ones first, with the same classes."
            )
        for what, names in _names_in(problem).items():
            if names and (earlier := self._names[what]) and names[: len(earlier)] != earlier:
                raise InputError(
                    f"prediction has its {what} in another order than at calibration; pass the "
                    "earlier ones first, as they were."
                )
        output = noted(self._pipeline, inputs)
        calibration = output.calibration(self._labels) if self._pipeline.rescores else self._first
        return like(output.regions(calibration, problem.roles.get("test")), prediction)


def _names_in(problem: Problem) -> dict[str, list[str] | None]:
    return {"nodes": problem.ids, "columns": problem.layout.headings}


def growing_predictor(
    prediction: Any,
    labels: Any,
    calibration_index: Any,
    method: str = "nodeex",
    miscoverage: float = 0.1,
    *,
    regression: bool = False,
    edge_index: Any = None,
    edge_weight: Any = None,
    directed: bool = False,
    features: Any = None,
    train_index: Any = None,
    val_index: Any = None,
    objective: ObjectiveName | None = None,
    seed: int = 0,
    trials: int = 50,
    **options: Any,
) -> GrowingPredictor:
    """Calibrate once, and keep the coverage while the graph grows.

    New nodes and edges change the model's output on the calibration nodes too, so ``predict``
    scores them again each time. The other arguments are those of :func:`nodehone.predict_sets`.

    Args:
        prediction: Probabilities [N, C] on the graph as it is at calibration, or with
            ``regression`` the values of :func:`nodehone.predict_intervals`.
        method: ``nodeex`` if nodes arrive in a uniform order; ``edgeex`` if edges do, and the
            calibration nodes are the ends of the first ones; or ``stale``. Any score, refiner
            and calibrator may come first, as in ``daps+nodeex``.

    >>> first = [[0.9, 0.1], [0.2, 0.8], [0.6, 0.4]]
    >>> predictor = growing_predictor(first, [0, 1, 1], [0, 1, 2], miscoverage=0.25)
    >>> predictor.predict([[0.9, 0.1], [0.2, 0.8], [0.3, 0.7], [0.55, 0.45], [0.8, 0.2]])[3:]
    array([[False, False],
           [ True, False]])
    """
    complete = partial(completed, regression=regression, procedure=NODEEX)
    request = Request.of("growing_predictor", GROWTH_SLOTS, locals(), complete)
    form: Form = "values" if regression else request.probs_form
    problem, inputs = request.read(prediction, form)
    known = calibration_labels(problem)
    pipeline = request.fit(inputs)
    return GrowingPredictor(
        replace(request, inputs={k: v for k, v in request.inputs.items() if k in _HOW_READ}),
        pipeline.bare(),
        form,
        inputs.prediction.shape,
        _names_in(problem),
        {name: inputs[name] for name in _LASTING if name in inputs},
        known,
        pipeline.apply(inputs).calibration(known),
    )
