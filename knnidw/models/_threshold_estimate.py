"""The result of `mean_threshold`: an `Estimate` that is also a `Fit`."""

from typing import Any

import numpy as np

from .._estimate import Estimate
from .._input import Array
from ._answers import Answers
from ._covariance import Moments
from ._distributions import critical_value
from ._prediction import Index
from ._result import Fit
from ._two_stage import Parameters


class ThresholdEstimate(Fit, Estimate):
    """An estimate of the mean threshold. Print it for a summary.

    `value` is `offset + weights @ accepted`. Each weight is the length of the line of offers that
    the row's answer stands for. `offset` is the rest: the lowest offer, the tails beyond the
    offers, and the correction for noise in the weights.
    """

    def __init__(
        self, answers: Answers, params: Parameters, index: Index, moments: Moments
    ) -> None:
        self._answers, (self._extremes, self._extreme_errors) = answers, answers.bounds()
        least, most = self.bounds()
        params.values[0] = np.clip(params.values[0], least, most)
        basis = "discrete=True and the answers" if answers.discrete else "The answers alone"
        self.note = f"{basis} put the mean between {least:.4g} and {most:.4g}"
        index.sample.notes.append(self.note)
        Fit.__init__(self, "Mean threshold", params, index, moments)
        self.value, self.standard_error = float(self._values[0]), float(self._errors[0])
        self.degrees_of_freedom, self.rows = float(self._scaled.freedom[0]), self.nobs
        offers, lengths, terms = answers.offers, answers.lengths, answers.lengths * answers.accepted
        self.offset = self.value - float(terms.sum())
        self.largest_share = float(terms.max() / terms.sum())
        self.effective_sample_size = float(1 / np.sum((lengths / lengths.sum()) ** 2))
        ends = np.where(np.isinf(answers.support), [offers.min(), offers.max()], answers.support)
        self.support, self.support_size = tuple(ends.tolist()), float(np.ptp(ends))
        paired = len(offers) > self.nobs  # then the follow-up not asked has the first answer
        places = 2 * answers.rows + (np.repeat([0, 1, 0], self.nobs) if paired else 0)
        both: Array = np.bincount(places, lengths, 2 * index.sample.length).reshape(-1, 2)
        self.weights = both if paired else both[:, 0].copy()
        self.declustering_weights = self.weights / lengths.sum()

    def bounds(self) -> tuple[float, float]:
        """The least and the most mean that the answers allow, with no model between the offers.

        The first is Turnbull's. Either is infinite if some thresholds lie beyond the offers, and
        `support` does not bound them. With `discrete`, they also assume that no threshold lies
        between two offers.
        """
        return tuple(self._extremes.tolist())

    def quantile(self, q: Any) -> Any:
        """The threshold below which a share `q` of all lie. For doses, the median is the ED50."""
        low, high = np.vectorize(self._answers.quantile, [float, float])(q, 0.0)
        middle = low if self._answers.discrete else (low + high) / 2
        return middle if middle.ndim else float(middle)

    def quantile_interval(self, q: float, level: float = 0.95) -> tuple[float, float]:
        """`(low, high)`: the offers at which the share of refusals may be `q`."""
        return self._answers.quantile(q, critical_value(level, self.degrees_of_freedom))

    def confidence_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """`(low, high)` for the mean, kept within sampling error of `bounds()`."""
        return tuple(self._intervals(confidence_level)[0].tolist())

    def to_frame(self, confidence_level: float = 0.95) -> Any:
        """The frame of a `Fit`, with the `rows` and `note` of an `Estimate`."""
        return Fit.to_frame(self, confidence_level).assign(rows=self.rows, note=self.note)

    def plot(self, ax: Any = None) -> Any:
        """Draws the share that accept against the offer. Returns the figure."""
        return Fit.plot(self, ax).figure

    @property
    def variance_components(self) -> dict[str, float]:
        """The squared standard error by its causes: "noise", and "overlap" for offers not made."""
        total, overlap = (float(each[0, 0] * self._units[0] ** 2) for each in self._scaled[:2])
        return {"noise": total - overlap, "overlap": overlap}

    @property
    def covariance(self) -> Array:
        """The variance of `value`, as a (1, 1) matrix."""
        return np.array(self.cov)[:1, :1]

    def _intervals(self, level: float) -> Array:
        intervals = super()._intervals(level)
        margins = critical_value(level, self.degrees_of_freedom) * self._extreme_errors * [-1, 1]
        intervals[0] = intervals[0].clip(*(self._extremes + margins))
        return intervals
