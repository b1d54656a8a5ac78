"""Two torch operators that skip zeros, on compiled kernels. They make a wide MLP several times
faster on a CPU.

After ReLU and dropout three in four activations are zero, and so are most entries of a bag of
words. Each operator is a matrix that can be multiplied by a layer's weights, as a tensor can.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nodehone.core.types import Floats
from nodehone.kernels.activation import activate, activate_backward, gradient_sums, moments
from nodehone.kernels.panels import PANEL, Tiles, joined, multiply, multiply_backward, panels_of
from nodehone.models.graph_data import Features, GraphData, dropout_draws

_FEWEST_NODES = 1000  # below that, loading the kernels takes longer than they save
_SKIPS_ZEROS_BELOW = 0.45  # share of non-zero features
_ROW_BLOCKS = 8  # fixed, so that no sum depends on the number of threads
_NO_DRAWS = np.empty((0, 0), np.int16)


def can_fuse(data: GraphData, width: int) -> bool:
    return data.device.type == "cpu" and data.graph.num_nodes >= _FEWEST_NODES and not width % PANEL


def _for_each(count: int, work: Callable[[int], Any]) -> list[Any]:
    """Work on each panel or tile. None shares a sum with another, so threads change no bit."""
    if (threads := min(count, torch.get_num_threads())) == 1:
        return [*map(work, range(count))]
    with ThreadPoolExecutor(
        threads, initializer=torch.set_flush_denormal, initargs=(True,)
    ) as pool:
        return [*pool.map(work, range(count))]


def _product(tiles: Tiles, dense: Tensor) -> Tensor:
    panels = panels_of(dense.detach().numpy())
    product = torch.empty(tiles.starts.shape[1] - 1, len(panels) * PANEL, dtype=torch.float32)
    _for_each(len(panels), lambda n: multiply(*tiles, panels[n], product.numpy(), n * PANEL))
    return product if product.shape[1] == dense.shape[1] else product[:, : dense.shape[1]].clone()


class TiledFeatures:
    """Features that are mostly zero, and need no gradient."""

    def __init__(self, matrix: Any) -> None:
        self._matrix, self.tiles = matrix, Tiles.of(matrix)

    @classmethod
    def of(cls, x: Features) -> "TiledFeatures | Tensor":
        if not isinstance(x, Tensor):
            return cls(x.to_scipy())
        return cls(x.numpy()) if (x != 0).float().mean() < _SKIPS_ZEROS_BELOW else x

    @cached_property
    def transposed(self) -> Tiles:
        return Tiles.of(self._matrix.T)

    def __matmul__(self, weights: Tensor) -> Tensor:
        return _FeatureProduct.apply(self, weights)  # type: ignore[no-untyped-call]


class _FeatureProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: TiledFeatures, weights: Tensor) -> Tensor:
        ctx.features = features
        return _product(features.tiles, weights)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, _product(ctx.features.transposed, gradient)


class Activations:
    """dropout(relu(norm(z))), which is never formed as a dense matrix."""

    def __init__(self, z: Tensor, norm: Any, rate: float) -> None:
        self._z, self._norm, self._rate = z, norm, rate

    def __matmul__(self, weights: Tensor) -> Tensor:
        norm = self._norm
        inputs = (self._z, norm.weight, norm.bias, weights)
        return _ActivationProduct.apply(norm, self._rate, *inputs)  # type: ignore[no-untyped-call]


def _moments_for(norm: nn.BatchNorm1d, z: Floats) -> Floats:
    """The mean and variance that ``norm`` uses. In training they also move its running ones."""
    running: Any = (norm.running_mean, norm.running_var, norm.num_batches_tracked)
    if not norm.training:
        return torch.stack(running[:2]).numpy()
    mean, variance = found = np.hstack(
        _for_each(z.shape[1] // PANEL, lambda n: moments(z, n * PANEL))
    )
    for old, new in zip(running, (mean, variance * len(z) / (len(z) - 1)), strict=False):
        old.lerp_(torch.from_numpy(new).float(), norm.momentum)
    running[2].add_(1)
    return found


class _ActivationProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, norm: Any, rate: float, *inputs: Tensor) -> Tensor:
        z, weight, bias = (each.detach().contiguous().numpy() for each in inputs[:3])
        mean, variance = _moments_for(norm, z)
        draws, least, boost = _NO_DRAWS, 0, 1.0
        if norm.training and rate:
            drawn, least, boost = dropout_draws(z.shape, rate)
            draws = drawn.numpy()
        precision = 1 / (variance + norm.eps)
        scale = boost * weight * np.sqrt(precision)
        shift = boost * bias - scale * mean
        mean, precision, scale, shift = np.stack([mean, precision, scale, shift], dtype=np.float32)
        h = Tiles.with_room_for(len(z), z.shape[1] // PANEL)

        def fill(n: int) -> None:
            tile = (n * PANEL, h.starts[n], h.columns, h.values)
            activate(z, scale, shift, draws, least, *tile)

        _for_each(len(h.starts), fill)
        ctx.kept = z, mean, precision, scale, boost, h
        ctx.save_for_backward(inputs[3])
        return _product(h, inputs[3])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        """For training, where the batch's moments depend on z. Its gradient takes its memory."""
        (z, mean, precision, scale, boost, h), (weights,) = ctx.kept, ctx.saved_tensors
        del ctx.kept
        panels, of_product = panels_of(weights.detach().numpy()), panels_of(gradient.numpy())
        of_panels, of_values = np.zeros_like(panels), np.empty_like(h.values)
        arrays = (h.columns, h.values, panels, of_product, of_values, of_panels)
        _for_each(len(h.starts), lambda n: multiply_backward(h.starts[n], *arrays))

        cuts = pairwise(np.linspace(0, len(z), _ROW_BLOCKS + 1, dtype=int))
        blocks = [(z[a:b], (h.starts[:, a : b + 1].copy(), h.columns, of_values)) for a, b in cuts]
        sums = _for_each(len(blocks), lambda n: gradient_sums(blocks[n][0], mean, *blocks[n][1]))
        total, weighted = np.sum(sums, axis=0).T
        offset, slope = -scale * total / len(z), -scale * precision * weighted / len(z)
        by_column = np.stack([offset, slope, mean, scale], dtype=np.float32)
        _for_each(len(blocks), lambda n: activate_backward(blocks[n][0], by_column, *blocks[n][1]))

        of_norm = (boost * weighted * np.sqrt(precision), boost * total)
        gradients = (z, *of_norm, joined(of_panels, weights.shape[1]))
        return None, None, *(torch.from_numpy(each).float() for each in gradients)
