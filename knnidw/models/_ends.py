"""One end of V's range, for a yes/no outcome: what lies beyond it, and what that could cost."""

from dataclasses import dataclass

import numpy as np

from ._curve import Curve, probability, probability_and_slope
from ._data import Data
from ._identification import HIGH, LOW, outer_rows
from ._passes import Array, Mask, Rows, cross, pieces

# The mean of a tail that holds this share of the thresholds is anyone's guess. The first limit is
# for the least share that the outcomes show, and the second for the likeliest.
SURELY_THIN, LIKELY_THIN = 0.15, 1 / 3


@dataclass
class End:
    side: int
    beyond: Mask  # the rows whose threshold more likely than not lies beyond the edge
    unseen: float  # the share of rows whose threshold lies beyond the edge
    thin: bool
    borne_out: float  # the part of the curve's own tail that the outermost outcomes support
    allowance: Array


def edges(curve: Curve, data: Data, side: int, rows: slice | Rows) -> tuple[Array, Array]:
    """The last V that the weights reach, and the t whose `probability` is the share beyond it."""
    density, own = data.density, data.density.own
    room = (density.reach[side == HIGH] - own.residual[rows]) * own.spread[rows]
    edge = (own.special[rows] + room).clip(*density.limits)
    params = -side * curve.params
    return edge, params[0] * edge + params[1:] @ own.basis[:, rows]


def examine_end(y: Array, curve: Curve, data: Data, side: int) -> End:
    """Judge the unseen tail by the curve and by the outermost outcomes.

    The tail is taken as exponential, the heaviest that a log-concave error can have. It continues
    a logistic curve that is wide enough for those outcomes, less any clear fall that they show
    toward the very edge, as when V's range stops just where the thresholds do.
    """
    n = len(y)
    rows, one_level = outermost(data, side)
    edge, depth = edges(curve, data, side, rows)
    distance = side * (edge - data.density.own.special[rows])
    own_depth = depth + curve.steepness * distance
    surprising = y[rows] == (side == LOW)
    surprises = int(surprising.sum())
    # One surprise is discounted, as chance alone gives that many.
    width = _width_for(max(surprises - 1, probability(own_depth).sum()), own_depth)
    inward = np.zeros(len(rows)) if one_level else np.maximum(distance, 0)
    fitted, falls = _ratio_at_edge(surprising, _logistic(own_depth / width), inward)

    total, by_curve, allowance = 0.0, np.finfo(float).tiny, np.zeros(data.design.moments)
    beyond = np.empty(n, bool)
    for part in pieces(n):
        depth = edges(curve, data, side, part)[1]
        beyond[part] = depth > 0
        share = _logistic(depth / width)
        total += share.sum() / n
        by_curve += probability(depth).sum() / n if falls else 0.0
        excess = share * max(width, 1) + np.maximum(depth, 0)
        allowance += data.design.instruments[:, part] @ excess / curve.steepness
    ratio = fitted if falls else 1.0
    least = total * fitted * (1 - 1 / np.sqrt(max(surprises, 1)))
    thin = least > SURELY_THIN or total * ratio > LIKELY_THIN
    borne_out = min(total * ratio, by_curve) / by_curve if falls else 1.0
    # The more is unseen, the less the seen part says of its scale: a tenth doubles the allowance.
    allowance *= ratio * (1 + 10 * total * ratio)
    return End(side, beyond, total * ratio, thin, borne_out, allowance)


def outermost(data: Data, side: int) -> tuple[Rows, bool]:
    """The rows at one end, and whether they are one level of V, which then speaks for itself."""
    density, own = data.density, data.density.own
    levels, last = density.levels, 0 if side == LOW else -1
    if levels is not None and levels.counts[last] >= density.k:
        return np.flatnonzero(side * own.special > side * levels.edges[1:-1][last]), True
    size = min(2 * density.k, len(own.special) // 8)
    return np.flatnonzero(outer_rows(density, own, side, size)), False


def curve_tail(end: End, curve: Curve, data: Data) -> tuple[Array, Array]:
    """What the curve adds to each T beyond an end, and the derivative of its sum with Z."""
    basis, z = data.density.own.basis, data.design.instruments
    tail, drift = np.empty(len(end.beyond)), np.zeros((len(z), len(curve.params)))
    for rows in pieces(len(tail)):
        edge, depth = edges(curve, data, end.side, rows)
        p, slope = probability_and_slope(depth)
        tail[rows] = -end.side * (depth * p + slope) / curve.steepness
        drift[:, 0] += z[:, rows] @ (p * edge - tail[rows])
        drift[:, 1:] += cross(z[:, rows], basis[:, rows], p)
    return tail, drift / curve.steepness


def _width_for(count: float, depths: Array) -> float:
    """The least width at which a logistic curve expects `count` surprises, or the nearest to it."""
    widths = np.geomspace(0.5, 4, 32)
    expected = _logistic(depths / widths[:, None]).sum(axis=1)
    return float(widths[np.argmax(expected >= min(count, expected.max()))])


def _ratio_at_edge(surprising: Mask, expected: Array, inward: Array) -> tuple[float, bool]:
    """The rate of surprises over its expectation at the edge, and whether it is surely below 1.

    The ratio is fitted as a line in the distance inward, by Poisson likelihood, and tested by the
    likelihood ratio.
    """
    slant = 1 - np.geomspace(1, 0.001, 40)
    lines = (1 - slant[:, None]) + slant[:, None] * inward / (inward.max() or np.inf)
    count, totals = int(surprising.sum()), lines @ expected + 1e-300
    shapes = np.log(lines[:, surprising]).sum(axis=1) - 1e-9 * slant  # a tie goes to the flat line

    def likelihood(heights: Array) -> Array:
        return np.asarray(shapes + count * np.log(heights) - heights * totals)

    heights = max(count, 1e-9) / totals
    best = np.argmax(likelihood(heights))
    ratio = heights[best] * (1 - slant[best])
    at_least_one = likelihood(np.maximum(heights, 1 / (1 - slant))).max()
    return min(float(ratio), 1.0), bool(2 * (likelihood(heights)[best] - at_least_one) > 1.96**2)


def _logistic(t: Array) -> Array:
    """The logistic curve with the probit's slope at zero."""
    return 0.5 + 0.5 * np.tanh(0.8 * t)
