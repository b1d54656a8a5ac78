"""The passes of an MLP with batch norm, by compiled kernels that skip zeros.

After ReLU and dropout three in four activations are zero, and so are most entries of a bag of
words. The sums and the dropout masks are those of :class:`Stack`, up to rounding.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from nodehone.core.graph import Sparse
from nodehone.core.types import Floats, Ints
from nodehone.kernels.activation import activate, activate_backward, moments
from nodehone.kernels.panels import (
    PANEL,
    Tiles,
    cut,
    joined,
    multiply,
    multiply_backward,
    zero_panels,
)
from nodehone.models.graph_data import GraphData, dropout_draws
from nodehone.models.network import Network
from nodehone.models.networks.stack import DenseLayer, Stack

_FEWEST_NODES = 1000  # below that, loading the kernels takes longer than they save
_SKIPS_ZEROS_BELOW = 0.45  # share of non-zero features
_NO_DRAWS = np.empty((0, 0), np.int16)


def can_compile(network: Network, data: GraphData) -> bool:
    return (
        type(network) is Stack
        and type(network.last) is DenseLayer
        and network.batch_norm
        and not network.input_dropout
        and len(network.hidden) > 0
        and network.classifier.in_features % PANEL == 0
        and data.device.type == "cpu"
        and data.graph.num_nodes >= _FEWEST_NODES
    )


def compiled_outputs(nodes: Ints, network: Network, data: GraphData) -> Callable[[], Tensor]:
    """A function that gives the logits of ``nodes``, in the mode that the network is in now.

    In training, each call allows one backward pass, before the next call.
    """
    assert isinstance(network, Stack)
    features = data.x.numpy() if isinstance(data.x, Tensor) else data.x.to_scipy()
    if not network.training:
        passes = _Passes(network, features[nodes], np.arange(len(nodes)))
        return lambda: torch.from_numpy(passes.forward())
    distinct, places = np.unique(nodes, return_inverse=True)
    passes = _Passes(network, features, distinct)
    return lambda: _Differentiable.apply(passes, *passes.parameters)[places]  # type: ignore[no-untyped-call]


def _for_each(count: int, work: Callable[[int], Any]) -> list[Any]:
    """Work on each panel or tile. None shares a sum with another, so threads change no bit."""
    if (threads := min(count, torch.get_num_threads())) == 1:
        return [*map(work, range(count))]
    with ThreadPoolExecutor(
        threads, initializer=torch.set_flush_denormal, initargs=(True,)
    ) as pool:
        return [*pool.map(work, range(count))]


def _multiply(matrix: Tiles | Tensor, panels: Floats, product: Floats) -> None:
    if isinstance(matrix, Tiles):
        _for_each(len(panels), lambda n: multiply(*matrix, panels[n], product[n]))
        return
    for panel, result in zip(panels, product, strict=True):
        torch.mm(matrix, torch.from_numpy(panel), out=torch.from_numpy(result))


def _array(parameter: Tensor) -> Floats:
    return parameter.detach().numpy()


class _Linear:
    """h W, without the bias. After the backward pass of what follows, ``z`` holds its gradient."""

    def __init__(self, layer: nn.Linear, rows: int) -> None:
        self.layer, self.z = layer, zero_panels(rows, layer.out_features)
        self._weights, self._of_weights = (
            zero_panels(layer.in_features, layer.out_features) for _ in range(2)
        )

    def forward(self, h: Tiles | Tensor) -> None:
        cut(_array(self.layer.weight).T, self._weights)
        _multiply(h, self._weights, self.z)

    def backward(self, h: Tiles, of_values: Floats) -> Floats:
        """The weights' gradient. That of h goes to ``of_values``."""
        self._of_weights[:] = 0
        arrays = (h.columns, h.values, self._weights, self.z, of_values, self._of_weights)
        _for_each(len(h.starts), lambda tile: multiply_backward(h.starts[tile], *arrays))
        return joined(self._of_weights, self.layer.out_features).T

    def backward_to_weights(self, transposed: Tiles | Tensor) -> Floats:
        """The weights' gradient, for an input that needs none."""
        _multiply(transposed, self.z, self._of_weights)
        return joined(self._of_weights, self.layer.out_features).T


class _Activation:
    """Batch norm, ReLU and dropout after ``linear``. The result ``h`` has only the ``rows``."""

    def __init__(self, linear: _Linear, norm: Any, dropout: float, rows: Ints) -> None:
        self._z, self._bias, self._rows = linear.z, linear.layer.bias, rows
        self._norm, self._dropout = norm, dropout
        self.h = Tiles.with_room_for(len(rows), len(linear.z))
        self.of_values = np.empty_like(self.h.values)

    def _batch_moments(self) -> tuple[Floats, Floats]:
        """Those of z, which lacks the bias. They also move the running ones."""
        found = _for_each(len(self._z), lambda n: moments(self._z[n]))
        (mean, variance), count = np.hstack(found), self._z.shape[1]
        norm = self._norm
        for running, now in (
            (norm.running_mean, mean + _array(self._bias)),
            (norm.running_var, variance * count / (count - 1)),
        ):
            running.lerp_(torch.from_numpy(now).float(), norm.momentum)
        norm.num_batches_tracked += 1
        return mean, variance

    def forward(self) -> None:
        norm, (panels, count, _) = self._norm, self._z.shape
        draws, least, self._boost = _NO_DRAWS, 0, 1.0
        if not norm.training:
            mean, variance = _array(norm.running_mean - self._bias), _array(norm.running_var)
        else:
            mean, variance = self._batch_moments()
            if self._dropout:
                drawn, least, self._boost = dropout_draws((count, panels * PANEL), self._dropout)
                draws = drawn.numpy()
        precision = 1 / (variance + norm.eps)
        scale = self._boost * _array(norm.weight) * np.sqrt(precision)
        shift = self._boost * _array(norm.bias) - scale * mean
        self._mean, self._precision, self._scale, shift = (
            each.astype(np.float32).reshape(panels, PANEL)
            for each in (mean, precision, scale, shift)
        )

        def fill(n: int) -> None:
            tile = (n * PANEL, self.h.starts[n], self.h.columns, self.h.values)
            activate(self._z[n], self._rows, self._scale[n], shift[n], draws, least, *tile)

        _for_each(panels, fill)

    def backward(self) -> tuple[Floats, Floats]:
        """The gradients of batch norm's weight and bias."""

        def sums(n: int) -> tuple[Floats, Floats]:
            by_column = (self._mean[n], self._precision[n], self._scale[n])
            tile = (self.h.starts[n], self.h.columns, self.of_values)
            return activate_backward(self._z[n], self._rows, *by_column, *tile)

        total, weighted = self._boost * np.hstack(_for_each(len(self._z), sums))
        return weighted * np.sqrt(self._precision.ravel()), total


class _Passes:
    """Batch norm sees every row of ``features``; logits are computed for the rising ``rows``."""

    def __init__(self, network: Stack, features: Floats | Sparse, rows: Ints) -> None:
        count = features.shape[0]
        if isinstance(features, np.ndarray) and np.mean(features != 0) < _SKIPS_ZEROS_BELOW:
            features = Sparse(features)
        self._inputs = _as_factor(features)
        self._transposed = _as_factor(features.T) if network.training else None
        self._linears = [_Linear(layer.linear, count) for layer in network.hidden]  # type: ignore[arg-type]
        needed = [*[np.arange(count)] * (len(self._linears) - 1), rows]
        self._activations = [
            _Activation(linear, norm, network.dropout, at)
            for linear, norm, at in zip(self._linears, network.norms, needed, strict=True)
        ]
        self._linears.append(_Linear(network.classifier, len(rows)))
        self._norms = list(network.norms)
        self.parameters = list(network.parameters())

    def forward(self) -> Floats:
        *hidden, last = self._linears
        h = self._inputs
        for linear, activation in zip(hidden, self._activations, strict=True):
            linear.forward(h)
            activation.forward()
            h = activation.h
        last.forward(h)
        return joined(last.z, last.layer.out_features) + _array(last.layer.bias)

    def backward(self, of_logits: Floats) -> list[Tensor]:
        """The gradients of ``parameters``. A bias before batch norm cancels, and has 0."""
        first, *later = self._linears
        cut(of_logits, later[-1].z)
        found: dict[Any, Floats] = {later[-1].layer.bias: of_logits.sum(axis=0)}
        for linear, activation, norm in reversed(
            [*zip(later, self._activations, self._norms, strict=True)]
        ):
            found[linear.layer.weight] = linear.backward(activation.h, activation.of_values)
            found[norm.weight], found[norm.bias] = activation.backward()
        assert self._transposed is not None
        found[first.layer.weight] = first.backward_to_weights(self._transposed)
        return [
            torch.from_numpy(found[each]).float() if each in found else torch.zeros_like(each)
            for each in self.parameters
        ]


def _as_factor(matrix: Floats | Sparse) -> Tiles | Tensor:
    return Tiles.of(matrix) if sparse.issparse(matrix) else torch.as_tensor(matrix).float()


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, passes: _Passes, *parameters: Tensor) -> Tensor:
        ctx.passes = passes
        return torch.from_numpy(passes.forward())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return None, *ctx.passes.backward(gradient.numpy())
