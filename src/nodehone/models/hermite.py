"""Polynomials in one standard normal variable ω, and the quadrature that integrates them."""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from nodehone.core.errors import InputError
from nodehone.core.types import Floats


def hermite_rule(order: int, quadrature: int) -> tuple[Floats, Floats]:
    """The orthonormal Hermite polynomials Ψ [S, P + 1] at the Gauss nodes, and the weights μ."""
    nodes, weights = hermegauss(quadrature)
    columns = [np.ones_like(nodes), nodes]
    for n in range(1, order):
        columns.append((nodes * columns[n] - np.sqrt(n) * columns[n - 1]) / np.sqrt(n + 1))
    return np.stack(columns[: order + 1], axis=1), weights / weights.sum()


def check_exact(order: int, quadrature: int, where: str = "quadrature") -> None:
    """With fewer than P + 1 nodes the polynomials are no longer orthonormal under the rule."""
    if quadrature <= order:
        raise InputError(
            f"{where} is {quadrature}, too few nodes to tell the {order + 1} polynomials of "
            f"order {order} apart; set it to at least {order + 1}."
        )
