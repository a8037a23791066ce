"""The result of `mean_threshold`: an `Estimate` that is also a `Fit` with one parameter."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._estimate import Estimate
from ._data import Data
from ._moments import Moments, Parameters
from ._passes import Array
from ._result import Fit, Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ThresholdEstimate(Fit, Estimate):
    """An estimate of the mean threshold. Print it for a summary.

    `value` is `offset + weights @ accepted`. Each weight is the length of the line of offers that
    the row's answer stands for. `offset` is the rest: the lowest offer, the tails beyond the
    offers, and the fitted curve's correction for noise in the weights.
    """

    names: list[str]

    def __init__(
        self,
        report: Report,
        data: Data,
        parameters: Parameters,
        moments: Moments,
        accepted: Array,
        offers: Array,
        bounds: tuple[float, float],
    ) -> None:
        Fit.__init__(self, report, data, parameters, moments)
        self.value, self.standard_error = self._values.item(), self._errors.item()
        self.weights = data.density.own.weights / self.nobs * data.scale.unit
        shares = self.weights / self.weights.sum()
        self._effective_size = float(1 / (shares @ shares))
        terms = self.weights * accepted
        self.offset = self.value - float(terms.sum())
        self._largest_share = float(terms.max() / terms.sum())
        self._ends = np.where(np.isfinite(bounds), bounds, [offers.min(), offers.max()]).tolist()

    @property
    def covariance(self) -> Array:
        """The variance of `value`, as a (1, 1) matrix."""
        return np.array(self.cov)

    @property
    def support(self) -> tuple[float, float]:
        """The bounds given, with the lowest or highest offer for one that is infinite."""
        return self._ends[0], self._ends[1]

    @property
    def support_size(self) -> float:
        """The length of `support`."""
        return self.support[1] - self.support[0]

    @property
    def effective_sample_size(self) -> float:
        """The number of equally weighted rows that would give the same variance."""
        return self._effective_size

    @property
    def largest_share(self) -> float:
        """The largest term's share of `weights @ accepted`."""
        return self._largest_share

    @property
    def degrees_of_freedom(self) -> float:
        """Infinite, as the interval is the normal one."""
        return np.inf

    def confidence_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """`(low, high)`, from the normal distribution."""
        low, high = np.ravel(self.conf_int(confidence_level)).tolist()
        return low, high

    def plot(self, ax: "Axes | None" = None) -> Any:
        """Draws the share that accept against the offer less its mean. Returns the figure."""
        return Fit.plot(self, ax).figure
