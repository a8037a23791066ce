"""Two-stage least squares, on the moments sum Z (outcome - X'b) = 0."""

from typing import NamedTuple

import numpy as np

from .._input import Array
from ._design import Design, require_rank
from ._distributions import wald_tail


class Parameters(NamedTuple):
    """Estimates whose errors are `units * (response @ error in the moments)`.

    The units stay apart so that no variance overflows on data of extreme scale.
    """

    names: list[str]
    values: Array
    units: Array
    response: Array

    def take(self, places: list[int]) -> "Parameters":
        return Parameters([self.names[j] for j in places], *(each[places] for each in self[1:]))


class Solution(NamedTuple):
    """The coefficients of the scaled regressors, then the moments that no coefficient can move."""

    design: Design
    values: Array
    response: Array  # turns an error in the moments into an error in `values`
    fitted: Array  # X'b

    def coefficients(self, unit: float, shift: float) -> Parameters:
        """The intercept and the slopes, for an outcome that was on this scale."""
        design, p = self.design, len(self.design.places)
        names, unshift = [design.names[j] for j in design.places], np.eye(p, len(self.values))
        scales = [design.scales[j] for j in design.places]
        unshift[0, :p] -= [scale.shift / scale.unit for scale in scales]
        with np.errstate(over="ignore", invalid="ignore"):
            units = unit / np.array([scale.unit for scale in scales])
            values = units * (unshift @ self.values) + shift * np.eye(p)[0]
        if not (np.isfinite(values).all() and units.min() > 0):
            raise ValueError("a float64 cannot hold the coefficients: rescale the columns")
        return Parameters(names, values, units, unshift @ self.response)


def two_stage(design: Design, gram: Array, sums: Array) -> Solution:
    """From the sums of the instruments times S, and times the outcome.

    The instruments are orthonormal in the population, so every moment counts alike.
    """
    regressors, p = design.loadings[design.places], len(design.places)
    rotation, triangle = np.linalg.qr(gram @ regressors.T, "complete")
    response = np.vstack([np.linalg.solve(triangle[:p], rotation.T[:p]), rotation.T[p:]])
    values = response @ sums
    return Solution(design, values, response, values[:p] @ regressors @ design.basis)


def instrument_strength(design: Design, weights: Array, gram: Array) -> float | None:
    """The Cragg-Donald F among the weighted rows, from their `gram` of the basis.

    Refuses unless they identify each coefficient.
    """
    q, used, p = design.moments, np.count_nonzero(weights), len(design.places)
    if used < 10 + 3 * q:
        raise ValueError(f"too few rows are used: {used}. {q} moment(s) need {10 + 3 * q}.")
    require_rank(design, design.loadings @ gram @ design.loadings.T, f"among the {used} rows used,")
    if not design.endogenous:
        return None
    exog = p - design.endogenous
    endog = design.loadings[design.places[exog:]]
    left = (gram - gram[:, :j] @ np.linalg.solve(gram[:j, :j], gram[:j]) for j in (exog, q))
    given_exog, given_all = (endog @ each @ endog.T for each in left)
    # The least squared canonical correlation of endog and instruments, given exog.
    least = 1 - np.linalg.eigvals(np.linalg.solve(given_exog, given_all)).real.max()
    rows = weights.sum() ** 2 / (weights @ weights)
    statistic = max(rows - q, 1.0) * max(least, 0.0) / max(1 - least, 1e-12)
    if wald_tail(statistic, q - p + 1) > 0.05:
        raise ValueError(
            f"rank failure: the instruments are too weak. Given exog, {design.names[exog:q]} are "
            f"not shown to predict endog (first-stage F = {statistic / (q - exog):.2f}). Use "
            "instruments that do, or check these columns for stray values such as -999."
        )
    return float(statistic / (q - exog))
