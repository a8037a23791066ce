"""Student's distribution, which NumPy lacks."""

from functools import lru_cache
from typing import Any

import numpy as np

from .._input import Floats


def critical_value(level: float, freedom: Any) -> Any:
    """The t with P(|T| < t) = level, for degrees of freedom from 1 to infinity, or an array."""
    return np.exp(_logarithm(level)(1 / np.maximum(freedom, 1.0)))


@lru_cache(32)
def _logarithm(level: float) -> "np.polynomial.Chebyshev":
    """The logarithm of t is so smooth in 1 / freedom that one polynomial serves for all of it."""
    return np.polynomial.Chebyshev.interpolate(lambda u: np.log(_solved(level, 1 / u)), 20, [0, 1])


def _solved(level: float, freedom: Floats) -> Floats:
    """The angle arctan(T / sqrt(freedom)) has a density proportional to cos^(freedom - 1).

    The area beyond an angle is convex in it, so Newton's method climbs to the root from zero.
    """
    nodes, weights = np.polynomial.legendre.leggauss(64)
    last = np.minimum(np.pi / 2, 12 / np.sqrt(freedom))

    def beyond(angle: Floats) -> Floats:
        angles = angle + np.outer((nodes + 1) / 2, last - angle)
        return np.asarray(weights @ np.cos(angles) ** (freedom - 1) * (last - angle) / 2)

    angle = np.zeros(len(freedom))
    target = (1 - level) * beyond(angle)
    for _ in range(50):
        angle = angle + (beyond(angle) - target) / np.cos(angle) ** (freedom - 1)
    return np.asarray(np.sqrt(freedom) * np.tan(angle))
