"""Between a few levels of V the weights join y - P by straight lines, which cut corners."""

from math import hypot

import numpy as np

from ._passes import Array
from ._weights import Density

TAIL_SHARE = 0.25
TAIL_SAG = 0.75  # of the outcome's own, as y - P starts to decay later than y does


def between_levels(y: Array, residuals: Array, density: Density) -> tuple[float, float]:
    """What those lines add in excess to the mean of T, and the error that is left without it.

    In a tail the share of rare outcomes falls by a constant factor, not a constant step.
    """
    levels, own = density.levels, density.own
    if levels is None or not 3 <= len(levels.values) < 20:
        return 0.0, 0.0
    level, steps = levels.of(own.special), np.diff(levels.values)
    shares, misfits = (
        np.bincount(level, each * own.weights) / np.bincount(level, own.weights)
        for each in (y, residuals)
    )
    rare = np.maximum(np.minimum(shares, 1 - shares), 0.5 / levels.counts)
    in_tail = (np.maximum(rare[1:], rare[:-1]) < TAIL_SHARE) & (np.abs(np.diff(shares)) < 0.5)
    half_rate = np.abs(np.diff(np.log(rare))) / 2 + 1e-9
    sag = 1 - np.tanh(half_rate) / half_rate  # of an exponential, as a share of its trapezoid
    excess = float(steps * (misfits[1:] + misfits[:-1]) / 2 * sag @ in_tail)
    bend = _corners_cut(steps, misfits) @ ~in_tail
    return TAIL_SAG * excess, hypot(excess / 2, 1.5 * bend)


def _corners_cut(steps: Array, means: Array) -> Array:
    """What straight lines cut off in each gap, as parabolas through the levels show."""
    rises = np.diff(means)
    bends = np.pad(2 * np.diff(rises / steps) / (steps[1:] + steps[:-1]), 1, "edge")
    most = steps * np.abs(rises) / np.sqrt(12)
    return np.asarray(np.clip(steps**3 * (bends[1:] + bends[:-1]) / 24, -most, most))
