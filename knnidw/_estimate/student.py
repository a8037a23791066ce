"""Student's critical values for many results at once."""

from functools import lru_cache
from typing import Any

import numpy as np

from .._dispatch import native


def critical_value(level: float, freedom: Any) -> Any:
    """The t with P(|T| < t) = level, for degrees of freedom from 1 to infinity, or an array."""
    return np.exp(_logarithm(level)(1 / np.maximum(freedom, 1.0)))


@lru_cache(32)
def _logarithm(level: float) -> "np.polynomial.Chebyshev":
    """The logarithm of t is so smooth in 1 / freedom that one polynomial serves for all of it."""
    exact = np.vectorize(native.critical_value)
    return np.polynomial.Chebyshev.interpolate(lambda u: np.log(exact(level, 1 / u)), 20, [0, 1])
