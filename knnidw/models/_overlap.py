"""Does V reach every row's threshold or window? A variance component, or else a refusal."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._errors import IdentificationError
from .._input import Array
from ._calibration import CENTRES, Calibration
from ._design import cross
from ._weights import Profile, Weights

MOST_UNREACHED = 0.2  # the share at one end of V
MOST_UNBALANCED = 0.6  # the share of the integral that the weights miss
FARTHEST = 3.5  # how far an unreached threshold may lie from where it is put, in units of t
PRIOR = 4  # rows, which are added to those seen and to those expected
MISFIT = 0.1  # the likely height of a bump, relative to the integrand's range
ASSUME = "or pass assume_support=True to accept what the observed values imply about the rest"


class Wording(NamedTuple):
    """How a refusal names things, and the ways out that it offers."""

    outcome: str
    way_out: str = "Use a special regressor with a wider range"
    special: str = "the special regressor"
    ends: tuple[str, str] = "at its low end", "at its high end"
    if_reversed: str = "pass decreasing=True (or leave it out)"

    def too_thin(self, profile: Profile, limit: int, lead: str = "") -> IdentificationError:
        return IdentificationError(
            f"{lead}the range of {self.special} is too thin: the share of rows with {self.outcome} "
            f"is {profile.share[0]:.2f} {self.ends[0]} and {profile.share[-1]:.2f} {self.ends[1]}, "
            f"and peaks at {profile.share.max():.2f}. It must come near 0 and {limit} there. "
            f"{self.way_out}, {ASSUME}."
        )


def open_ends(profile: Profile, limit: int) -> Array:
    """Whether the outcome surely stays far from 0 at the low end, and from `limit` at the high."""
    shares, peak = np.abs(profile.share[[0, -1]] - [0, limit]), limit or profile.share.max()
    least = shares - np.sqrt(shares * np.maximum(1 - shares, 0) / profile.rows[[0, -1]])
    return np.asarray(least > MOST_UNREACHED * peak)


def overlap_variance(
    calibration: Calibration,
    seen: list[Array],
    expected: Callable[[Array], Array],
    rooms: Array,
    wording: Wording,
) -> Array:
    """The covariance of the error in the moments, in units of t, for an integrand of size 1.

    Inside the range, it is the imbalance left in the weights times the integrand's likely misfit.
    Beyond an end, it is the share of rows not reached times how far they may lie, within `rooms`.
    That share is the one `expected` at the edge's depth, bent to what is `seen` in the outermost
    rows. `seen` is already multiplied by the masses.
    """
    if calibration.unbalanced > MOST_UNBALANCED:
        raise IdentificationError(
            f"the values of {wording.special} are too coarse, or have a gap: few lie where the "
            f"share of rows with {wording.outcome} changes. Use values in between, {ASSUME}."
        )
    variance, weights = calibration.imbalance * MISFIT**2, calibration.weights
    for j, side in enumerate((-1, 1)):
        (rows, shares), grams = weights.outermost(side), calibration.ends[j].grams
        mass, at_edge = shares * weights.design.mass[rows], expected(-side * CENTRES)
        observed, foreseen = shares @ seen[j][rows], mass @ expected(-side * calibration.t[rows])
        ratio = (observed + PRIOR * mass @ mass) / (foreseen + PRIOR * mass @ mass)
        # From those rows to the edge, the share may fall at half the expected rate.
        faded = observed * np.sqrt(np.minimum(at_edge / (foreseen + 1e-300), 1))
        heights = np.maximum(at_edge * min(ratio, 1), faded)
        # A tail is longer if it is heavier than expected, and if more of it is unseen.
        stretch = min(ratio, 1.5) * (1 + 4 * heights @ grams[:, 0, 0] / len(calibration.t))
        lengths = np.minimum((FARTHEST + calibration.tails[j] - 1) * stretch, rooms[j] / 3)
        errors = np.tensordot(heights * lengths, grams[:, : len(variance), 0], 1)
        variance += np.outer(errors, errors)
    return np.asarray(variance)


def require_both_outcomes(y: Array, weights: Weights, wording: Wording) -> None:
    """Refuse if a covariate varies only in rows of one outcome, beyond what chance gives."""
    design, n = weights.design, len(y)
    ones = cross(design.basis, design.basis, design.mass * y) / n
    for gram in ones, np.eye(len(ones)) - ones:
        shares, directions = np.linalg.eigh(gram)
        if not (constant := shares < 0.01 * gram[0, 0]).any():
            continue
        places = directions[:, constant].T @ design.basis
        leverage = np.sum(places**2, axis=0) / n
        # Dummies give a share of exactly zero, and a row's leverage is 1 over its group's size.
        exact, marked = shares[constant].max() < 1e-10, leverage > 0.01 / n
        row = np.where(marked, leverage, np.inf).argmin() if exact else leverage.argmax()
        size, varying = max(round(1 / leverage[row]), 1), design.loadings[1:, 1:]
        if not exact or (1 - gram[0, 0]) ** size < 1e-3:
            likeness = np.abs(varying @ directions[1:, constant] @ places[:, row])
            name = design.names[1 + np.argmax(likeness / np.linalg.norm(varying, axis=1))]
            raise IdentificationError(
                f"the coefficient of {name!r} rests on about {size} row(s), such as row "
                f"{weights.sample.rows[row]}, in which {wording.special} never changes the "
                f"outcome. Check those rows, drop or transform that column, {ASSUME}."
            )
