"""Weighted two-stage least squares, on the moments sum a Z (outcome - X'b) = 0."""

from dataclasses import dataclass

import numpy as np

from ._design import Design, orthonormalise
from ._passes import Array, cross, pieces, quadratic
from ._tails import chi_squared_tail


@dataclass
class Solution:
    coefficients: Array  # of the scaled regressors, with the intercept first
    residuals: Array
    jacobian: Array  # sum a Z X'
    response: Array  # turns an error in the moments into an error in `coefficients`
    gram: Array  # sum a Z Z'
    strength: float  # the Cragg-Donald F of the excluded instruments; inf if none are needed


def two_stage(design: Design, outcome: Array, weights: Array | None = None) -> Solution:
    basis, q = design.basis, design.moments
    if weights is None:
        gram, target, rows = design.gram, basis[:q] @ outcome, float(len(outcome))
    else:
        gram, target = cross(basis, basis, weights), basis[:q] @ (weights * outcome)
        rows = weights.sum() ** 2 / (weights @ weights)
        _require_rank(design, gram, int(np.count_nonzero(weights)))
    strength = _strength(design, gram, rows)
    jacobian = gram[:q] @ design.loadings.T
    fitted = np.linalg.solve(gram[:q, :q], jacobian)
    response = np.linalg.solve(fitted.T @ jacobian, fitted.T)
    coefficients = response @ target
    residuals = -(coefficients @ design.loadings) @ basis
    residuals += outcome
    return Solution(coefficients, residuals, jacobian, response, gram[:q, :q], strength)


def restored_residuals(design: Design, solution: Solution, weights: Array) -> Array:
    """Residuals with the variance that fitting took put back, as a dummy on few rows needs."""
    residuals, inverse = solution.residuals, np.linalg.inv(solution.gram)
    variance = weights @ residuals**2 / weights.sum()
    restored = np.empty_like(residuals)
    for rows in pieces(len(residuals)):
        leverage = weights[rows] * quadratic(inverse, design.instruments[:, rows])
        restored[rows] = restore(residuals[rows], leverage * variance)
    return restored


def restore(residuals: Array, lost_variance: Array) -> Array:
    return np.asarray(np.copysign(np.sqrt(residuals**2 + lost_variance), residuals))


def hansen(moments: Array, jacobian: Array, covariance: Array) -> float:
    """The least value over b of the moments' squared size in their own covariance."""
    free = np.linalg.svd(jacobian)[0][:, jacobian.shape[1] :]  # the directions no b can move
    left = moments @ free
    return float(left @ np.linalg.pinv(free.T @ covariance @ free) @ left)


def _require_rank(design: Design, gram: Array, used: int) -> None:
    q = design.moments
    if used < 10 + 3 * q:
        raise ValueError(
            f"too few rows are used: {used}. {q} moment(s) need at least {10 + 3 * q}."
        )
    regressors = design.loadings @ gram @ design.loadings.T
    for names, part in (design.names, gram[:q, :q]), (design.regressor_names, regressors):
        if redundant := orthonormalise(part)[1]:
            raise ValueError(
                f"rank failure: among the {used} rows used, {names[redundant[0] - 1]!r} is "
                "constant or collinear with the columns before it. Drop that column."
            )


def _strength(design: Design, gram: Array, rows: float) -> float:
    """Refuse unless the instruments are shown to move every combination of endog columns."""
    if not design.endogenous:
        return np.inf
    q, exog = design.moments, len(design.loadings) - design.endogenous
    endog = design.loadings[exog:]

    def left_by(size: int) -> Array:
        explained = gram[:, :size] @ np.linalg.solve(gram[:size, :size], gram[:size])
        return endog @ (gram - explained) @ endog.T

    # The least squared canonical correlation of endog and instruments, given exog.
    least = 1 - np.linalg.eigvals(np.linalg.solve(left_by(exog), left_by(q))).real.max()
    statistic = max(rows - q, 1.0) * max(least, 0.0) / max(1 - least, 1e-12)
    if chi_squared_tail(statistic, q - len(design.loadings) + 1) > 0.05:
        raise ValueError(
            "rank failure: the instruments are too weak. Given exog, "
            f"{design.names[exog - 1 : q - 1]} are not shown to predict "
            f"{design.regressor_names[exog - 1 :]} "
            f"(first-stage F = {statistic / (q - exog):.2f}). Use instruments that do, "
            "or check these columns for stray values such as -999."
        )
    return float(statistic / (q - exog))
