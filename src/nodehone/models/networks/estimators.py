"""scikit-learn's fitted models as networks, so that they are stored and run like any other."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from nodehone.core.dataset import dense
from nodehone.core.errors import InapplicableError, InputError
from nodehone.core.graph import Sparse
from nodehone.core.types import Floats, Ints
from nodehone.models.graph_data import Features, GraphData, linear
from nodehone.models.network import Network
from nodehone.models.trees import Trees

_ABSENT = -30.0  # the logit of a class that no training node has


def _classes_among(labels: Ints) -> Ints:
    classes = np.unique(labels)
    if len(classes) < 2:
        raise InputError(
            f"All {len(labels)} training nodes are of class {classes[0]}; label more nodes, or "
            "change the split."
        )
    return classes


class Logistic(Network):
    """Columns are standardised first, unless they are sparse or all lie in [0, 1]."""

    centre: Tensor
    scale: Tensor

    def __init__(self, features: int, outputs: int, inverse_penalty: float) -> None:
        super().__init__()
        self.layer, self.inverse_penalty = nn.Linear(features, outputs), inverse_penalty
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))

    def fit(self, rows: Floats | Sparse, labels: Ints, seed: int) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import StandardScaler, normalize

        if not sparse.issparse(rows) and (rows.min() < 0 or rows.max() > 1):
            scaler = StandardScaler().fit(rows)
            rows = scaler.transform(rows)
            self.centre[:], self.scale[:] = map(torch.from_numpy, (scaler.mean_, scaler.scale_))
        classes = _classes_among(labels)
        model = LogisticRegression(C=self.inverse_penalty, max_iter=1000, random_state=seed)
        model.fit(normalize(rows), labels)
        fitted = np.column_stack([model.coef_, model.intercept_])
        weights = np.zeros((self.layer.out_features, fitted.shape[1]))
        weights[:, -1] = _ABSENT
        weights[classes] = np.vstack([-fitted, fitted]) / 2 if len(classes) == 2 else fitted
        self.layer.weight.data[:] = torch.from_numpy(weights[:, :-1])
        self.layer.bias.data[:] = torch.from_numpy(weights[:, -1])

    def forward(self, data: GraphData) -> Tensor:
        is_raw = not self.centre.any() and (self.scale == 1).all()
        x: Features = data.x if is_raw else (data.dense_x - self.centre) / self.scale
        squares = x * x if isinstance(x, Tensor) else x.with_values(x.values.square())
        length = (squares @ torch.ones_like(self.scale)[:, None]).clamp_min(1e-24).sqrt()
        return linear(x, self.layer, bias=False) / length + self.layer.bias

    def readouts(self, data: GraphData) -> dict[str, Tensor]:
        weight = self.layer.weight
        return {"logits": self(data), "gram": weight @ weight.T, "bias": self.layer.bias}

    def last_layer_parameters(self) -> Iterator[nn.Parameter]:
        return self.layer.parameters()


class Boosted(Network):
    """The buffers are the arrays of :class:`Trees`. ``settings`` go to scikit-learn."""

    def __init__(self, outputs: int, **settings: Any) -> None:
        super().__init__()
        self.outputs, self.settings = outputs, settings
        self._keep(Trees.joined([]))

    def fit(self, rows: Floats | Sparse, labels: Ints, seed: int) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        classes = _classes_among(labels)
        # Its own early stopping holds out a share of each class, and so fails on a class of one.
        model = HistGradientBoostingClassifier(
            **self.settings, early_stopping=False, random_state=seed
        ).fit(dense(rows), labels)
        if len(classes) == 2:
            parts = [Trees.of(model, classes[:1], -0.5), Trees.of(model, classes[1:], 0.5)]
        else:
            parts = [Trees.of(model, classes)]
        absent = np.setdiff1d(np.arange(self.outputs), classes)
        self._keep(Trees.joined(parts + [Trees.constant(_ABSENT, output) for output in absent]))

    def fit_values(
        self, rows: Floats | Sparse, values: Floats, levels: tuple[float, ...], seed: int
    ) -> None:
        """The first output is the mean, and the others are the quantiles at ``levels``."""
        from sklearn.ensemble import HistGradientBoostingRegressor

        losses = [{}, *({"loss": "quantile", "quantile": level} for level in levels)]
        parts = []
        for output, loss in enumerate(losses):
            model = HistGradientBoostingRegressor(**self.settings, **loss, random_state=seed)
            parts.append(Trees.of(model.fit(dense(rows), values), np.array([output])))
        self._keep(Trees.joined(parts))

    def forward(self, data: GraphData) -> Tensor:
        if (rows := data.dense_x).requires_grad:
            raise InapplicableError("This needs the backbone's gradients, and trees have none.")
        trees = Trees(*(self.get_buffer(name).cpu().numpy() for name in Trees._fields))
        scores = trees.scores(rows.cpu().numpy(), self.outputs)
        return torch.as_tensor(scores, dtype=torch.float32, device=data.device)

    def _keep(self, trees: Trees) -> None:
        for name, array in trees._asdict().items():
            self.register_buffer(name, torch.from_numpy(array))

    def _load_from_state_dict(self, state: dict[str, Tensor], *rest: Any) -> None:
        """The arrays' sizes are known only now."""
        self._keep(Trees(*(state[name].numpy() for name in Trees._fields)))
