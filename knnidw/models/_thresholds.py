"""From a yes/no outcome y = 1[V + W >= 0] to a variable T whose mean given S is that of W.

T = (y - P) w + index, where P is the fitted curve and `index` is its integral over V less that of
a step at zero. With a step for P, this is the transformation of Lewbel (2000).
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ._between import between_levels
from ._curve import Curve, fit_curve, leverage, probability_and_slope
from ._data import Data
from ._ends import End, curve_tail, examine_end
from ._identification import (
    ASSUME,
    HIGH,
    LOW,
    IdentificationError,
    gap_allowances,
    require_both_outcomes,
    require_each_direction,
    require_no_lever,
    require_no_strays,
)
from ._passes import Array, accumulate, cross, pieces
from ._two_stage import restore


class Wording(NamedTuple):
    """How a refusal names things, and the ways out that it offers."""

    outcome: str
    special: str
    if_reversed: str
    if_thin: str
    sign: int = 1  # of V in the user's own column


@dataclass
class Threshold:
    curve: Curve
    outcome: Array  # T
    index: Array
    residuals: Array  # y - P, with the variance that fitting took put back
    drift: Array  # the derivative of sum Z T in the curve's parameters; near 0 on a wide range
    doubt_between_levels: float  # in the mean of T
    allowances: list[Array] = field(default_factory=list)

    def trim_tail(self, end: End, data: Data) -> None:
        """Keep only as much of the curve's tail beyond `end` as the outcomes bear out."""
        if end.borne_out == 1:
            return
        tail, drift = curve_tail(end, self.curve, data)
        tail *= 1 - end.borne_out
        self.outcome -= tail
        self.index -= tail
        self.drift -= (1 - end.borne_out) * drift

    def add_curve_influence(self, influence: Array, data: Data, factor: float = 1.0) -> None:
        """Add each row's effect, through the curve, on the first moments."""
        response = factor * self.drift[: len(influence)] @ self.curve.inverse
        for rows in pieces(len(self.index)):
            scores = self.residuals[rows] * ~data.density.own_strays[rows]
            accumulate(influence[:, rows], response, data.design.table[:, rows], scores)


def transform(y: Array, data: Data, wording: Wording) -> Threshold:
    own, strays = data.density.own, data.density.own_strays
    curve = fit_curve(y, data.design.table, strays)
    if not curve.steepness > 0:
        raise IdentificationError(
            f"{wording.outcome} does not rise with {wording.special}: "
            f"{_end_figures(y, data, wording)}. Its range is too thin to identify the "
            f"model, or it runs the other way. {wording.if_reversed}"
        )
    outcome, index, residuals = data.design.room.take(3)
    drift = np.zeros((data.design.moments, len(curve.params)))
    for rows in pieces(len(y)):
        x, z = data.design.table[:, rows], data.design.instruments[:, rows]
        p, slope = probability_and_slope(curve.params @ x)
        index[rows] = curve.params[1:] / curve.steepness @ x[1:]
        outcome[rows] = (y[rows] - p) * own.weights[rows] + index[rows]
        residuals[rows] = restore(y[rows] - p, leverage(x, slope, curve.inverse) * p * (1 - p))
        drift += cross(z, x, 1 / curve.steepness - slope * own.weights[rows])
        drift[:, 0] -= z @ (x[0] + index[rows]) / curve.steepness
    if strays.any():
        require_no_strays(residuals * own.weights, strays, wording.sign * data.special.values)
    excess, doubt = between_levels(y, residuals, data.density)
    if excess:
        outcome -= excess
        index -= excess
    return Threshold(curve, outcome, index, residuals, drift, doubt)


def examine_ends(y: Array, threshold: Threshold, data: Data) -> list[End]:
    return [examine_end(y, threshold.curve, data, side) for side in (LOW, HIGH)]


def check_range(
    y: Array, threshold: Threshold, data: Data, ends: list[End], wording: Wording
) -> None:
    """Refuse, or record the allowances for `ends` and for the gaps between them."""
    if any(end.thin for end in ends):
        raise IdentificationError(
            f"the range of {wording.special} is too thin: {_end_figures(y, data, wording)}. "
            f"For about {min(sum(end.unseen for end in ends), 1):.0%} of rows no value in it "
            f"would change the outcome. {wording.if_thin}, {ASSUME}."
        )
    require_both_outcomes(data.design, y, wording.outcome)
    require_no_lever(data.design, y, wording.outcome)
    if ends:
        beyond = np.logical_or.reduce([end.beyond for end in ends])
        # The limit is lenient, as the allowance grows with each row's distance beyond the end.
        what = f"it cannot change {wording.outcome}"
        require_each_direction(data.design, beyond, None, what, 0.8)
    threshold.allowances += [end.allowance for end in ends]
    gaps = gap_allowances(threshold.curve, data)
    threshold.allowances += gaps
    # Both measure the doubt about the mean between levels, so only the larger counts.
    further = (len(y) * threshold.doubt_between_levels) ** 2 - sum(gap[0] ** 2 for gap in gaps)
    if further > 0:
        threshold.allowances.append(np.sqrt(further) * np.eye(data.design.moments)[0])


def _end_figures(y: Array, data: Data, wording: Wording) -> str:
    residual = data.density.own.residual
    low, high = np.quantile(residual, [0.05, 0.95])
    return (
        f"{wording.outcome} averages {y[residual <= low].mean():.2f} in the lowest 5% of its "
        f"residual and {y[residual >= high].mean():.2f} in the highest 5%, where it must be near 0 "
        "and near 1"
    )
