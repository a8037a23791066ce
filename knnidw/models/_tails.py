"""Tail probabilities for tests and intervals."""

import math


def normal_two_tails(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def chi_squared_tail(statistic: float, df: int) -> float:
    """P(chi-squared > statistic), by the recurrence that adds two degrees of freedom a step."""
    half = statistic / 2
    if half <= 0:
        return 1.0
    tail = normal_two_tails(math.sqrt(statistic)) if df % 2 else 0.0
    for twice in range(df % 2, df, 2):
        tail += math.exp(twice / 2 * math.log(half) - half - math.lgamma(twice / 2 + 1))
    return min(tail, 1.0)
