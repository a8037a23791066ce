"""Rows that count only inside a window of the index, which the weights make uniform."""

import numpy as np

from .._errors import IdentificationError
from .._input import Array
from ._calibration import BINS, Calibration
from ._covariance import Moments, hidden_variance
from ._design import Design, cross
from ._overlap import Wording, open_ends, overlap_variance
from ._two_stage import instrument_strength, two_stage
from ._weights import Weights

# A truncated sample is calibrated on other rows than its own, whose noise calls for more restraint.
STIFFNESS, TRUNCATED_STIFFNESS = 8.0, 150.0
# A window is taken to end within 6 of its own deviations of V's range. These are in units of t.
ROOMS = np.array([11.0, 11.0])
NARROW = "Narrow `within`, use a special regressor with a wider range"


def fit_window(
    outcome: Array,
    inside: Array,
    weights: Weights,
    wording: Wording,
    design: Design,
    further: Array | None = None,
) -> Moments:
    """2SLS with the calibrated weights.

    `inside` is the mass of the rows in the window, and zero elsewhere. `further` is one more
    instrument, on which the weights do not depend.
    """
    profile, checked = weights.profile(inside), not weights.sample.options["assume_support"]
    if checked and open_ends(profile, 0).any():
        raise wording.too_thin(profile, 0)
    basis, v, used = weights.design.basis, weights.special, inside * weights.values
    strength = instrument_strength(design, used, cross(design.basis, design.basis, used))
    # The index is V's distance from the middle of the window, given S.
    distance = v - np.linalg.lstsq(cross(basis, basis, used), basis @ (used * v), 1e-10)[0] @ basis
    if (sd := np.sqrt(used @ distance**2 / used.sum())) < 1e-9 * np.abs(v[used > 0]).max() + 1e-15:
        raise IdentificationError(
            f"special is too coarse: rows with {wording.outcome} share one value"
        )
    slope, stiffness = np.pi / 3**0.5 / sd, STIFFNESS if further is None else TRUNCATED_STIFFNESS
    calibration = Calibration(weights, slope, slope * distance, [np.ones(BINS)] * 2, stiffness)
    instruments = calibration.instruments * inside
    if further is not None:
        instruments = np.vstack([instruments, instruments[0] * further])
    solution = two_stage(design, instruments @ design.basis.T, instruments @ outcome)
    residuals, peak = outcome - solution.fitted, profile.share.max()
    variance = used @ residuals**2 / used.sum()
    influence, overlap = calibration.influence(inside * residuals), 0 * calibration.imbalance
    if checked:
        overlap = overlap_variance(calibration, [inside / peak] * 2, _bell, ROOMS, wording)
    if further is not None:
        influence = np.vstack([influence, calibration.influence(inside * residuals * further)[0]])
        overlap = np.pad(overlap, (0, 1)) + np.diag([0] * len(overlap) + [overlap[0, 0]])
    hidden = hidden_variance(instruments, 1, variance)
    errors = influence, instruments, hidden, overlap * variance * peak**2
    return Moments(solution, strength, {wording.outcome: profile}, *errors)


def _bell(t: Array) -> Array:
    return np.asarray(1 - np.tanh(t / 2) ** 2)
