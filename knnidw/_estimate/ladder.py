"""The estimate at a few values of k, and the choice among them.

Until `result`, everything is an average: weights are shares of the support, and each column of y is
divided by its `unit`. No scale of x or y can then overflow a square.
"""

from __future__ import annotations

from math import copysign, sqrt
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    from .._inputs import Floats
    from .._native import Rung
    from .support import Support

# One standard deviation of an error that is not noise: in the support's size, and in each column's
# integral.
Doubt: TypeAlias = "tuple[float, list[float]]"

# In standard errors of a drift. A false alarm costs little in the interval, but much in k.
WIDENS = 2.0
STEPS_BACK = 3.0
ROUNDING = 1e-11  # a drift below this share of sum |w y| is arithmetic, not bias


class Fit(Protocol):
    """The weights of one sample at the rungs `ks`, and what they give."""

    ks: list[int]
    ladders: list[list[Rung]]  # for each column, for each k
    growth: list[float]  # the bias at each k, as a multiple of the drift on to the next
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

    def points(self) -> tuple[Floats, Floats]:
        """The rows of x inside the support, and where they stand in the caller's order."""


def with_rung(ks: list[int], k: int | None) -> list[int]:
    return ks if k is None or k in ks else sorted([*ks, k])


def biases(ladder: list[Rung], growth: list[float], threshold: float = WIDENS) -> list[float]:
    """Each rung's bias: its largest significant drift from a rung below, or on to the next."""
    found = [0.0] * len(ladder)
    floor = (ROUNDING * ladder[0]["mass"]) ** 2
    for high in range(1, len(ladder)):
        upper, steps = ladder[high], 0.0
        for low in range(high - 1, -1, -1):
            lower = ladder[low]
            steps += ladder[low + 1]["step_variance"]
            drift = upper["value"] - lower["value"]
            if drift * drift <= threshold * threshold * steps + floor:
                continue
            drift = copysign(sqrt(drift * drift - steps), drift)
            found[high] = max(found[high], drift, key=abs)
            if low == high - 1:
                found[low] = max(found[low], growth[low] * drift, key=abs)
    return found


def best_rung(fit: Fit, suspected: list[list[float]]) -> int:
    """The top rung, unless a column drifts: then the rung with the least squared error in it.

    Variances alone never decide. Choosing the smallest of several estimated variances would
    shrink the standard error, and tie the weights to the noise.
    """
    best = len(fit.ks) - 1
    for ladder, signs in zip(fit.ladders, suspected, strict=True):
        if any(signs) and any(bias := biases(ladder, fit.growth, STEPS_BACK)):
            errors = [rung["variance"] + b * b for rung, b in zip(ladder, bias, strict=True)]
            best = min(best, errors.index(min(errors)))
    return best
