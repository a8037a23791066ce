"""Student's distribution, which NumPy lacks."""

from math import sqrt, tan

import numpy as np

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(64)


def critical_value(level: float, freedom: float) -> float:
    """The t with P(|T| < t) = level, for any real `freedom` of 1 or more.

    The angle arctan(T / sqrt(freedom)) has a density proportional to cos^(freedom - 1). The area
    beyond an angle is convex in it, so Newton's method climbs to the root from zero.
    """
    last = min(np.pi / 2, 12 / sqrt(freedom))

    def beyond(angle: float) -> float:
        angles = angle + (last - angle) * (_NODES + 1) / 2
        return float(np.cos(angles) ** (freedom - 1) @ _WEIGHTS) * (last - angle) / 2

    target, angle = (1 - level) * beyond(0), 0.0
    for _ in range(100):
        step = (beyond(angle) - target) / np.cos(angle) ** (freedom - 1)
        angle += step
        if step <= 1e-9 * angle:
            break
    return sqrt(freedom) * tan(angle)
