"""A probit of a yes/no outcome on V and S: the smooth centre that the weights then correct.

The estimate is consistent whether or not this curve is the true one. The nearer it is, the
smaller the residuals that the large weights multiply.
"""

from dataclasses import dataclass

import numpy as np

from ._passes import Array, Mask, cross, newton, quadratic

# (1 + tanh(A t + B t^3)) / 2 is the normal distribution function to within 0.0002.
A, B = 0.7988, 0.035283
FLAT = 6.0  # beyond it, that function is within 1e-10 of its limit


def probability(t: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(t * (A + B * t * t))


def probability_and_slope(t: Array) -> tuple[Array, Array]:
    p = probability(t)
    return p, p * (1 - p) * (2 * A + 6 * B * t * t)


@dataclass
class Curve:
    """P(y = 1) = probability(params @ (V, S))."""

    params: Array
    inverse: Array  # turns a sum of (V, S)(y - P) into an error in `params`

    @property
    def steepness(self) -> float:
        return float(self.params[0])


def leverage(x: Array, slope: Array, inverse: Array) -> Array:
    return np.minimum(slope * quadratic(inverse, x), 1.0)


def fit_curve(y: Array, table: Array, strays: Mask) -> Curve:
    """Solve sum (V, S)(y - P + h (1/2 - P)) = 0, where h is the leverage.

    The term in h is Firth's: it keeps the curve finite where y is perfectly predicted.
    """

    def equations(
        params: Array, inverse: Array, y: Array, x: Array, used: Mask
    ) -> tuple[Array, Array]:
        p, slope = probability_and_slope(params @ x)
        h = leverage(x, slope, inverse) if inverse.any() else 0.0
        return x @ ((y - p + h * (0.5 - p)) * used), cross(x, x, slope * (1 + h) * used)

    def margins(params: Array, y: Array, x: Array, _: Mask) -> Array:
        return np.asarray((params / FLAT) @ x * (2 * y - 1))

    return Curve(*newton(equations, np.zeros(len(table)), y, table, ~strays, margins=margins))
