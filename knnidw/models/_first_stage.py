"""The first stage: V = S'g + s(S) U, with log s linear in S.

It need only be roughly right, as calibration mends the weights that follow from it.
"""

import numpy as np

from .._input import Array
from ._design import COLLINEAR, Design
from ._distributions import wald_tail


def location_and_spread(special: Array, design: Design) -> tuple[Array, Array]:
    """S'g and s at each row, or one value of each if V shows no link with S at the 1% level.

    Without a link, noise in g would only smear the levels that an experimenter set.
    """
    basis, n = design.basis, len(special)
    shares = design.mass / n
    explained, square = basis @ (shares * special), (shares * special) @ special
    if square - explained @ explained <= COLLINEAR * square:
        raise ValueError("special is collinear with the covariates: it must not be among them")
    # Far values are drawn in, so that no stray row or heavy tail decides the fit.
    low, high = np.sort(special)[[n // 20, -1 - n // 20]]
    margin = (high - low) / 2 or np.inf
    tamed = special.clip(low - margin, high + margin)
    slopes = basis @ (shares * tamed)
    location = slopes @ basis
    sizes = np.abs(tamed - location)
    typical = shares @ sizes
    sizes /= typical
    growth, square = basis @ (shares * sizes), (shares * sizes) @ sizes
    link = np.sum((slopes[1:] / typical) ** 2) / square
    link += np.sum(growth[1:] ** 2) / (square - 1 + 1e-9)
    if len(basis) == 1 or wald_tail(link / (shares @ shares), 2 * len(basis) - 2) > 0.01:
        return slopes[:1], np.array([typical])
    return location, typical * np.exp((growth[1:] @ basis[1:]).clip(-2, 2))
