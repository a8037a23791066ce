"""The first stage: V = S'g + s(S) U, with log s linear in S.

It solves sum S U/s = 0 and sum S (|U| - 1) = 0, with U clipped far out so that one stray row or
a tail with no variance cannot decide it. U is independent of S, so clipping costs no consistency.
"""

from dataclasses import dataclass

import numpy as np

from .._dispatch import native
from ._design import COLLINEAR, Design
from ._passes import Array, cross, newton, pieces

CLIP = 5.0  # in mean absolute deviations, which is 4 standard deviations of a normal U


@dataclass
class FirstStage:
    params: Array  # g, then the coefficients of log s
    inverse: Array  # turns a sum of scores into an error in `params`

    def standardise(self, special: Array, basis: Array, out: Array) -> tuple[Array, Array]:
        """U and s at each row, as the two variables of `out`."""
        residual, spread = out
        for rows in pieces(len(special)):
            residual[rows], spread[rows] = _standardise(self.params, special[rows], basis[:, rows])
        return residual, spread


def fit_first_stage(special: Array, design: Design) -> FirstStage:
    basis = design.basis
    m, n = basis.shape
    explained, square = basis @ special / n, special @ special / n
    if square - explained @ explained <= COLLINEAR * square:
        raise ValueError(
            "rank failure: special is collinear with the covariates, so it has no variation of "
            "its own. It must not be among exog, endog or instruments."
        )

    def equations(
        params: Array, _: Array, special: Array, basis: Array, leverage: Array
    ) -> tuple[Array, Array]:
        residual, spread = _standardise(params, special, basis)
        of_location, of_spread = scores(residual, spread, leverage, params)
        kept = CLIP / np.maximum(np.abs(residual), CLIP) / spread
        jacobian = np.zeros((2 * m, 2 * m))
        jacobian[:m, :m] = cross(basis, basis, kept / spread)
        jacobian[m:, :m] = cross(basis, basis, np.copysign(kept, residual))
        # Halfway between the observed and the expected curvature, so that no step overshoots.
        jacobian[m:, m:] = cross(basis, basis, 1 + of_spread / 2)
        return np.concatenate([basis @ of_location, basis @ of_spread]), jacobian

    start = np.zeros(2 * m)
    start[m] = np.log(square) / 2
    return FirstStage(*newton(equations, start, special, basis, design.leverage))


def scores(residual: Array, spread: Array, leverage: Array, params: Array) -> Array:
    """Each row's two scores, short of the factor S: U/s and |U| - 1, with U clipped.

    Fitting takes a share `leverage` of a row's variance, so |U| is the root of
    U^2 + leverage (typical s / s)^2. That keeps s above zero where a dummy marks a single row.
    """
    return native.stage_scores(residual, spread, leverage, np.exp(params[len(params) // 2]), CLIP)


def _standardise(params: Array, special: Array, basis: Array) -> tuple[Array, Array]:
    location, log_spread = (half @ basis for half in params.reshape(2, -1))
    spread = np.exp(log_spread.clip(-100, 100))
    return (special - location) / spread, spread
