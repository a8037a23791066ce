"""The estimate at a few values of k, and the choice among them.

Until `result`, everything is an average: weights are shares of the support, and each column of y is
divided by its `unit`. No scale of x or y can then overflow a square.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from math import copysign, sqrt
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    from collections.abc import Container

    from .._input import Array, Floats
    from .._native import Rung
    from .support import Support

# One standard deviation of an error that is not noise: in the support's size, and in each column's
# integral.
Doubt: TypeAlias = "tuple[float, list[float]]"

# In standard errors of a drift. A false alarm costs little in the interval, but much in k.
WIDENS = 2.0
STEPS_BACK = 3.5
ONCE_PROVEN = 1.0  # after one drift has proven a bias, the others need no proof of their own
ROUNDING = 1e-11  # a drift below this share of sum |w y| is arithmetic, not bias


class Fit(Protocol):
    """The weights of one sample at the rungs `ks`, and what they give."""

    ks: list[int]  # a 0 stands for weights that only measure bias, and are never chosen
    ladders: list[list[Rung]]  # for each column, for each k
    growth: list[float]  # the bias at each k, as a multiple of the drift on to the next
    biased: Container[int]  # the columns whose bias needs no drift to prove it
    doubts: list[Doubt]
    size: float
    units: list[float]
    support: Support
    notes: list[str]
    rows: int  # inside the support

    def weights(self, k: int) -> Floats:
        """In the caller's row order."""

    def noise(self, k: int) -> Floats:
        """Weights times residuals, with a row for each column of y."""

    def terms(self, k: int) -> Floats:
        """Weights times y, in the same shape."""

    def points(self) -> tuple[Floats, Array]:
        """Up to two columns of x for the rows in the support, and those rows' numbers."""


@lru_cache(maxsize=256)
def rungs(top: int, k: int | None, power: float) -> tuple[list[int], list[float]]:
    """Four values of k from 1 to `top`, with the caller's, and the growth of a bias in k^power."""
    ks = sorted({k or 1, *(round(top ** (step / 3)) for step in range(4))})
    return ks, [min(1.0, 1 / ((high / low) ** power - 1)) for low, high in pairwise(ks)]


def biases(ladder: list[Rung], growth: list[float], threshold: float) -> list[float]:
    """Each rung's bias: its drift from a lower one, or what the next step implies."""
    found = [0.0] * len(ladder)
    limit, floor = threshold * threshold, (ROUNDING * ladder[0]["mass"]) ** 2
    for high in range(1, len(ladder)):
        upper, steps = ladder[high], 0.0
        for low in range(high - 1, -1, -1):
            lower = ladder[low]
            steps += ladder[low + 1]["step_variance"]
            drift = upper["value"] - lower["value"]
            if drift * drift <= limit * steps + floor:
                continue
            # Steps that are correlated show it in the variance that they remove together.
            noise = steps if low == high - 1 else max(steps, lower["variance"] - upper["variance"])
            if drift * drift <= limit * noise + floor:
                continue
            drift = copysign(sqrt(drift * drift - noise), drift)
            if low == high - 1:
                found[low] = max(found[low], growth[low] * drift, key=abs)
            inherited = found[low] if threshold == ONCE_PROVEN else 0.0
            found[high] = max(found[high], drift, drift + inherited, key=abs)
    return found


def choose(fit: Fit) -> tuple[int, list[list[float]]]:
    """The rung to report, and each column's bias at every rung.

    It is the top rung, unless a column drifts: then the one with the least squared error in it.
    Variances alone never decide, as the least of several estimated variances would be too small.
    """
    best, table = len(fit.ks) - 1, []
    for column, ladder in enumerate(fit.ladders):
        bias = biases(ladder, fit.growth, WIDENS)
        if column in fit.biased or (any(bias) and any(biases(ladder, fit.growth, STEPS_BACK))):
            bias = biases(ladder, fit.growth, ONCE_PROVEN)
            errors = [
                (rung["variance"] + b * b, j)
                for j, (rung, b) in enumerate(zip(ladder, bias, strict=True))
                if fit.ks[j]
            ]
            best = min(best, min(errors)[1])
        table.append(bias)
    return best, table
