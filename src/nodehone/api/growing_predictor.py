"""``nodehone.growing_predictor``."""

from dataclasses import dataclass
from typing import Any

from nodehone.api._conformal import Prediction, Request, calibration_of
from nodehone.conformal.chains import GROWTH_STAGES
from nodehone.conformal.growth import KEEPS_THRESHOLD
from nodehone.conformal.procedure import Calibration
from nodehone.core.checks import like
from nodehone.core.errors import InputError
from nodehone.core.roles import Labels


@dataclass(frozen=True)
class GrowingPredictor:
    """A fitted chain and the calibration labels, ready for any later state of the graph."""

    _request: Request
    _shape: tuple[int, ...]
    _labels: Labels
    _roles: dict[str, Labels]
    _first: Calibration

    def predict(
        self,
        prediction: Any,
        *,
        edge_index: Any = None,
        features: Any = None,
        test_index: Any = None,
    ) -> Any:
        """Sets [N, C] or intervals [N, 2], from the model's output on the graph as it is now.

        Nodes keep their ids, and new ones follow them. Choose when to ask without looking at the
        sets: keeping a node's smallest set over time voids the guarantee.
        """
        now = Prediction.of(prediction, len(self._shape) == 1, edge_index, features, None)
        if now.shape[0] < self._shape[0] or now.shape[1:] != self._shape[1:]:
            raise InputError(
                f"prediction has shape {list(now.shape)}, but had {list(self._shape)} at "
                "calibration; pass every node, the earlier ones first, with the same classes."
            )
        scores, procedure = self._request.applied(now.with_roles(self._roles))
        stale = KEEPS_THRESHOLD in self._request.chain[-1].method.traits
        calibration = self._first if stale else calibration_of(scores, self._labels)
        test = now.tested(test_index)
        thresholds = self._request.thresholds(procedure, calibration, test)
        return like(scores.regions(test, thresholds), prediction)


def growing_predictor(
    prediction: Any,
    labels: Any,
    calibration_index: Any,
    method: str = "nodeex",
    miscoverage: float = 0.1,
    *,
    regression: bool = False,
    edge_index: Any = None,
    features: Any = None,
    train_index: Any = None,
    val_index: Any = None,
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
    settings = {"miscoverage": miscoverage, "seed": seed, "trials": trials}
    request = Request.of(
        method, GROWTH_STAGES, options, regression=regression, procedure="nodeex", **settings
    )
    first = Prediction.of(prediction, regression, edge_index, features, None)
    calibration = first.labels(labels, calibration_index, "calibration_index")
    roles = first.roles(labels, calibration, train=train_index, val=val_index)
    inputs = first.with_roles(roles)
    request = request.fitted(inputs)
    scores, _ = request.applied(inputs)
    return GrowingPredictor(
        request, first.shape, calibration, roles, calibration_of(scores, calibration)
    )
