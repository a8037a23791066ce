"""The mean of a threshold from yes/no answers: binary choice with V = -offer and no regressors."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ._choice import index_scale, threshold_moments
from ._data import Data, KnownDensity, prepare, read_bounds, read_density, read_special, read_yes_no
from ._design import Column
from ._ends import End, edges, outermost
from ._identification import HIGH
from ._moments import coefficients
from ._passes import Array
from ._profile import Profile, profile
from ._result import Report
from ._threshold_estimate import ThresholdEstimate
from ._thresholds import Threshold, Wording, check_range, examine_ends, transform


def mean_threshold(
    accepted: ArrayLike,
    offer: ArrayLike,
    *,
    support: tuple[float, float] | None = None,
    density: KnownDensity = None,
    k: int | None = None,
    assume_support: bool = False,
) -> ThresholdEstimate:
    """Estimate E[W] from `accepted` = 1[W >= offer], where the offer is independent of W.

    For willingness to pay, `offer` is the price. For age at onset it is the age, and `accepted`
    is true where the event has not happened yet. `support` = (lower, upper) bounds W where the
    offers do not, as (0, inf) does for a price. `knnidw.models` describes the other arguments.
    """
    answers, offers = read_yes_no(accepted, "accepted"), read_special(offer, "offer")
    y = answers.values
    bounds = (-np.inf, np.inf) if support is None else read_bounds(support, "support")
    known = read_density(density, offers) if callable(density) else density
    rows = {"accepted": accepted, "offer": offer}
    data = prepare(Column(offers.name, -offers.values, -offers.origin), rows, density=known, k=k)
    places = offers.values + float(offers.origin)
    _require_within(y, places, *bounds)
    wording = Wording(
        answers.name,
        "minus the offer",
        "If so, pass 1 - accepted: it must be true where the threshold is at least the offer.",
        "Make wider offers, bound the threshold with support=(lower, upper)",
        sign=-1,
    )
    threshold = transform(y, data, wording)
    tails, open_ends = np.zeros(len(y)), []
    for end, bound in zip(examine_ends(y, threshold, data), bounds[::-1], strict=True):
        edge = edges(threshold.curve, data, end.side, slice(1))[0].item()
        gap = max(end.side * ((-bound - data.scale.shift) / data.scale.unit - edge), 0.0)
        # A distant bound says less than the curve does, unless the curve would be refused.
        if gap < np.inf and (gap * threshold.curve.steepness < 2 or end.thin):
            tails += _straight_tail(y, threshold, data, end, gap)
        else:
            threshold.trim_tail(end, data)
            open_ends.append(end)
    if not assume_support:
        check_range(y, threshold, data, open_ends, wording)
    moments = threshold_moments(threshold, data)
    moments.influence += tails
    parameters = coefficients(data.design, moments.solution, index_scale(data))
    line = profile(data, data.density.own, y)
    lines = {answers.name: Profile(-line.residual, line.share)}
    report = Report("Mean threshold", answers.name, lines, assume_support)
    parameters = parameters._replace(names=["mean"])
    return ThresholdEstimate(report, data, parameters, moments, y, places, bounds)


def _require_within(y: Array, offers: Array, lower: float, upper: float) -> None:
    against = np.where(y == 1, offers > upper, offers <= lower) & (offers != lower)
    if against.any():
        row = int(against.argmax())
        raise ValueError(
            f"row {row} contradicts support=({lower:g}, {upper:g}): it has accepted = {y[row]:g} "
            f"at an offer of {offers[row]:g}. Widen the support."
        )


def _straight_tail(y: Array, threshold: Threshold, data: Data, end: End, gap: float) -> Array:
    """Replace the curve beyond one end by a line to the bound, and allow for any other shape.

    Returns each row's influence on that line.
    """
    threshold.trim_tail(replace(end, borne_out=0.0), data)
    rows, n = outermost(data, end.side)[0], len(y)
    # Beyond the low end the integrand of the mean is P, and beyond the high end it is P - 1.
    heights = y[rows] - (end.side == HIGH)
    threshold.outcome += heights.mean() * gap / 2
    threshold.index += heights.mean() * gap / 2
    threshold.allowances.append(np.array([n * heights.mean() * gap / np.sqrt(12)]))
    influence = np.zeros(n)
    influence[rows] = (heights - heights.mean()) * gap / 2 * n / len(rows)
    return influence
