"""The answer of `estimate` and `average`. What few callers read is computed when asked for."""

from __future__ import annotations

from functools import cached_property
from math import inf, sqrt
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import OutOfRangeError
from .support import Region, shown

if TYPE_CHECKING:
    from .._input import Floats
    from .ladder import Fit


class Estimate:
    """An estimate with its uncertainty. Print it for a summary.

    `value` and `standard_error` are floats, or arrays with an item for each column of y, whose
    labels are in `names`. The standard error covers the noise in y, any bias that shows as a drift
    with `k`, and any guess at the support.
    """

    value: Any
    standard_error: Any
    k: int
    names: list[Any] | None

    def __init__(
        self,
        fit: Fit,
        bias: list[list[float]],
        rung: int,
        averaging: bool,
        single: bool,
        names: tuple[list[Any] | None, list[Any] | None],
        origins: list[Any],
    ) -> None:
        self._fit, self._bias, self._rung, self._origins = fit, bias, rung, origins
        self._averaging, self._single = averaging, single
        self._title = "Average" if averaging else "Integral"
        self._size = 1.0 if averaging else fit.size
        self.names, self._x_names = names
        self.k = fit.ks[rung]
        self.value, self.standard_error = self._at(rung)

    @cached_property
    def weights(self) -> Floats:
        """One for each row, in the caller's order: `value` is `weights @ y`."""
        return self._fit.weights(self.k) * self._size

    @cached_property
    def covariance(self) -> Floats:
        """The (p, p) covariance of the estimates for the p columns of y."""
        other = [self._other_errors(column, self._rung) for column in range(len(self._bias))]
        errors = np.hstack([self._fit.noise(self.k), other])
        errors *= (np.array(self._fit.units) * self._size)[:, None]
        if np.max(self.standard_error) > 1e154:
            raise OutOfRangeError("the variance is too large for a float64: rescale x or y")
        return np.asarray(errors @ errors.T)

    @property
    def support(self) -> tuple[Any, Any] | Region:
        """The support used: `(lower, upper)`, with arrays for vector x, or the Region given."""
        support = self._fit.support
        if isinstance(support, Region):
            return support
        lower, upper = (list(map(shown, side, self._origins)) for side in support)
        if len(lower) == 1:
            return lower[0], upper[0]
        kind = None if len(set(map(type, lower))) == 1 else object
        return np.array(lower, kind), np.array(upper, kind)

    @property
    def support_size(self) -> float:
        """The support's length, area or volume, less any holes. Times count in x's own unit."""
        return self._fit.size

    @property
    def effective_sample_size(self) -> float:
        """The number of equally weighted rows that would give the same variance."""
        shares = self.weights / self._size
        return float(1 / (shares @ shares))

    @property
    def largest_share(self) -> Any:
        """The largest term's share of the sum of |weight * y|. Near 1, one row decides all."""
        terms = np.abs(self._fit.terms(self.k))
        return self._shaped((terms.max(axis=1) / np.maximum(terms.sum(axis=1), 1e-300)).tolist())

    @property
    def degrees_of_freedom(self) -> Any:
        """Of the standard error, after Satterthwaite: few when a few rows hold most noise."""
        return self._shaped(self._freedom(self._rung))

    def confidence_interval(self, confidence_level: float = 0.95) -> tuple[Any, Any]:
        """`(low, high)`, from Student's distribution with `degrees_of_freedom`."""
        if not 0 < confidence_level < 1:
            raise ValueError(
                f"confidence_level must be between 0 and 1, such as 0.95, not {confidence_level!r}"
            )
        return self._interval(self._rung, confidence_level)

    def plot(self) -> Any:
        """Draws the estimate and interval against k, beside the weights against x.

        Returns the matplotlib figure.
        """
        from .display import plot

        return plot(self)

    def __repr__(self) -> str:
        from .display import summary

        return summary(self)

    def _other_errors(self, column: int, rung: int) -> list[float]:
        """The errors besides noise. An average does not change with a support that is like it."""
        level = self._fit.ladders[column][rung]["value"] if self._averaging else 0.0
        doubts = [sums[column] - level * share for share, sums in self._fit.doubts]
        return [self._bias[column][rung], *doubts]

    def _variance(self, column: int, rung: int) -> float:
        variance = self._fit.ladders[column][rung]["variance"]
        for error in self._other_errors(column, rung):
            variance += error * error
        return variance

    def _at(self, rung: int) -> tuple[Any, Any]:
        values, errors = [], []
        for column, unit in enumerate(self._fit.units):
            mean = self._fit.ladders[column][rung]["value"] * unit
            value, error = mean * self._size, sqrt(self._variance(column, rung)) * unit * self._size
            if not abs(value) + error < inf or (mean and not value):
                raise OutOfRangeError("the result is beyond a float64's range: rescale x or y")
            values.append(value)
            errors.append(error)
        return self._shaped(values), self._shaped(errors)

    def _freedom(self, rung: int) -> list[float]:
        # 3 for independent normal residuals; neighbouring ones overlap, which halves it.
        most = max(self._fit.rows - 2.0, 1.0)
        return [
            min(most, 1.5 * self._variance(column, rung) ** 2 / (ladder[rung]["fourth"] or 1e-300))
            or most
            for column, ladder in enumerate(self._fit.ladders)
        ]

    def _interval(self, rung: int, level: float) -> tuple[Any, Any]:
        from .student import critical_value

        value, error = self._at(rung)
        margin = error * self._shaped([critical_value(level, df) for df in self._freedom(rung)])
        margin += 1e-14 * abs(value)  # rounding, which is all the error of a constant y
        return value - margin, value + margin

    def _shaped(self, columns: list[float]) -> Any:
        return columns[0] if self._single else np.array(columns)
