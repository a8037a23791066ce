"""Tail probabilities for tests and intervals, which NumPy lacks."""

from math import erfc, exp, inf, lgamma, log, log1p, sqrt
from typing import Any

import numpy as np

from .._estimate import student


def wald_tail(statistic: float, df: int, freedom: float = inf) -> float:
    """P(chi-squared > statistic), or P(F > statistic / df) if the variance has finite `freedom`."""
    if not 0 < statistic < inf:
        return float(np.exp(-statistic))
    if freedom < inf:
        return _beta_below(freedom / (freedom + statistic), freedom / 2, df / 2)
    half = statistic / 2
    terms = (exp(j / 2 * log(half) - half - lgamma(j / 2 + 1)) for j in range(df % 2, df, 2))
    return min(df % 2 * erfc(sqrt(half)) + sum(terms), 1.0)


def critical_value(level: float, freedom: Any) -> Any:
    """The t with P(|T| < t) = level."""
    if not 0.5 <= level < 1:  # below that, it is surely a significance level
        raise ValueError(f"level is the coverage, from 0.5 to 1, such as 0.95; it is {level}")
    return student.critical_value(level, freedom)


def _beta_below(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, by its continued fraction."""
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta_below(1 - x, b, a) if x < 1 else 1.0
    fraction = 1.0
    for j in range(100, -1, -1):
        even = (j + 1) * (b - j - 1) * x / ((a + 2 * j + 1) * (a + 2 * j + 2))
        odd = -(a + j) * (a + b + j) * x / ((a + 2 * j) * (a + 2 * j + 1))
        fraction = 1 + odd / (1 + even / fraction)
    return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / a / fraction
