"""What yes/no answers say of the thresholds with no model: bounds on their mean, and quantiles."""

from typing import NamedTuple

import numpy as np

from .._errors import IdentificationError
from .._input import Array
from ._prediction import Curve


class Answers(NamedTuple):
    offers: Array
    accepted: Array
    lengths: Array  # of the line of offers that each answer stands for
    rows: Array  # the caller's row for each answer
    groups: Array  # of dependent answers
    support: tuple[float, float]
    discrete: bool

    def bounds(self) -> Array:
        """The least and the most mean, then their standard errors."""
        curve, (lower, upper) = self._refusals(2 * len(self.offers) ** 0.5), self.support
        # The thresholds between two offers all lie at the first, or all at the second.
        least = np.append(min(lower, curve.firsts[0]), curve.firsts)
        most = np.append(curve.lasts, max(upper, curve.lasts[-1]))
        if self.discrete:
            most[1:-1] = least[1:-1]
        between, figures = np.diff(curve.shares, prepend=0, append=1), []
        for places in least, most:
            error, steps = np.inf, np.diff(places)
            if np.isfinite(steps).all():
                errors = np.bincount(self.groups, steps[curve.bins] * curve.influence)
                # One answer in each bin is doubted too, as a share of 0 or 1 is not sure.
                error = np.hypot.reduce(np.append(errors, steps * curve.variances))
            figures.append([between[between > 0] @ places[between > 0], error])
        return np.transpose(figures)

    def quantile(self, q: float, critical: float) -> tuple[float, float]:
        """The least and greatest offer at which refusals are within `critical` errors of q."""
        curve, (lower, upper) = self._refusals(2.5 * len(self.offers) ** 0.2), self.support
        if not 0 < q < 1:
            raise ValueError(f"q must be between 0 and 1, such as 0.5, but it is {q}")
        if not curve.shares[0] <= q <= curve.shares[-1]:
            raise IdentificationError(
                f"the quantile at {q} lies beyond the offers: {curve.shares[0]:.0%} refuse the "
                f"lowest, and {curve.shares[-1]:.0%} the highest. Ask for one in between."
            )
        ranks, fine = np.arange(len(curve.shares)), np.arange(8 * len(curve.shares) - 7) / 8
        offers, step = np.interp(fine, ranks, curve.places), fine.astype(np.intp)
        # Between offers the curve bends as its slope changes, and half of that bend is in doubt.
        rises, arches = np.diff(curve.shares), (fine % 1) * (-fine % 1)
        slopes = np.log((rises + 0.01) / np.diff(curve.places))
        rates = np.gradient(slopes).clip(-2, 2) if len(slopes) > 1 else 0 * slopes
        shares = np.interp(fine, ranks, curve.shares)
        shares -= np.append(rises * rates / 2, 0)[step] * arches
        doubts = np.append(rises * np.hypot(rates / 4, 0.1), 0)[step] * arches
        rows = np.interp(fine, ranks, 1 / curve.variances)
        cells = np.unique(self.groups * len(ranks) + curve.bins, return_inverse=True)[1]
        grouped = np.bincount(cells, curve.influence)
        effect = grouped @ grouped / (curve.influence @ curve.influence + 1e-300) or 1.0
        margins = critical * np.sqrt(q * (1 - q) * effect / rows + doubts**2)
        above = np.minimum.accumulate((shares + margins)[::-1])
        below = np.maximum.accumulate(shares - margins)
        ends = [np.interp(-q, -above, offers[::-1], right=lower)]
        ends.append(np.interp(q, below, offers, right=upper))
        if self.discrete:
            levels = np.append(np.unique(self.offers), self.support)
            ends = [levels[levels <= end].max() for end in ends]
        return float(ends[0]), float(ends[1])

    def _refusals(self, bins: float) -> Curve:
        """P(W < offer)."""
        weights = self.lengths / self.lengths.mean() + 1e-9
        return Curve(self.offers, 1 - self.accepted, weights, bins)
