"""Named estimates with their errors, tests and intervals."""

from typing import Any, NamedTuple

import numpy as np

from .._errors import IdentificationError, OutOfRangeError
from .._input import Array
from .._report import Summary, frame, import_extra, rounded, table
from ._covariance import Covariance
from ._design import ROUNDING
from ._distributions import critical_value, wald_tail
from ._two_stage import Parameters


class WaldTest(NamedTuple):
    """Chi-squared with `df` degrees of freedom. With clusters, `pvalue` is from F."""

    statistic: float
    df: int
    pvalue: float


def wald(gaps: Array, variance: Array, freedom: float) -> WaldTest:
    """The test that `gaps` are zero. A variance of finite `freedom` makes it Hotelling's."""
    df = len(gaps)
    if freedom < df or np.isnan(variance).any():
        return WaldTest(np.nan, df, np.nan)
    sd = np.sqrt(variance.diagonal()) + 1e-300
    statistic = float(gaps / sd @ np.linalg.pinv(variance / sd / sd[:, None]) @ (gaps / sd))
    shrunk = statistic * (1 - (df - 1) / freedom)
    return WaldTest(statistic, df, float(wald_tail(shrunk, df, freedom - df + 1)))


class Table:
    """Named estimates: `params`, `std_errors`, `tstats`, `pvalues` and `cov`.

    They are pandas objects if the data were, and arrays otherwise. The errors include a variance
    component for what V does not reach.
    """

    def __init__(
        self, title: str, parameters: Parameters, errors: Covariance, pandas: bool, notes: list[str]
    ) -> None:
        self.names = list(parameters.names)
        self._title, self._pandas, self._notes = title, pandas, notes
        self._values, self._units, self._scaled = parameters.values, parameters.units, errors
        # An exact fit still has rounding error.
        self._errors = self._units * np.sqrt(np.maximum(errors.total.diagonal(), ROUNDING**2))
        if np.isnan(self._errors).any():
            notes.append("An estimate that rests on two clusters or fewer has no standard error")
        statistics = self._values / self._errors
        pairs = zip(statistics.tolist(), errors.freedom, strict=True)
        self._tests = statistics, np.array([wald_tail(t * t, 1, freedom) for t, freedom in pairs])
        self.params, self.std_errors = map(self._labelled, (self._values, self._errors))
        self.tstats, self.pvalues = map(self._labelled, self._tests)

    @property
    def cov(self) -> Any:
        if np.any((self._errors < 1e-154) | (self._errors > 1e154)):
            raise OutOfRangeError("a float64 cannot hold the variances: rescale the columns")
        return self._labelled(self._scaled.total * self._units[:, None] * self._units, self.names)

    def conf_int(self, level: float = 0.95) -> Any:
        """A row of two bounds for each parameter."""
        return self._labelled(self._intervals(level), ["lower", "upper"])

    def to_frame(self, confidence_level: float = 0.95) -> Any:
        """A pandas frame of `value`, `standard_error`, `low`, `high`, `statistic` and `pvalue`."""
        return frame(self._columns(confidence_level), [(None, self.names)])

    def wald_test(
        self, restriction: Any = None, value: Any = None, *, formula: Any = None
    ) -> WaldTest:
        """Test linear restrictions on the parameters.

        Parameters
        ----------
        restriction : array of shape (restrictions, parameters), or str
            The hypothesis is `restriction @ params == value`. Text is taken as `formula`.
        value : array, optional
            Zero by default.
        formula : str or list of str, optional
            The hypothesis in the parameters' names, such as "a = b, c = 1", in place of those two.

        Returns
        -------
        WaldTest
        """
        text = restriction if np.asarray(restriction).dtype.kind == "U" else formula
        if (restriction is None) == (formula is None) or (text and value is not None):
            raise TypeError("give either restriction and value, or formula")
        if text is not None:
            parser = import_extra("formulaic.utils.constraints", "a formula").LinearConstraints
            try:
                parsed = parser.from_spec(text, self.names)
            except Exception as error:
                raise ValueError(f"formula must be equations, linear in {self.names}") from error
            restriction, value = parsed.constraint_matrix, parsed.constraint_values
        if set(getattr(restriction, "columns", [])) == set(self.names):
            restriction = restriction[self.names]
        matrix = np.atleast_2d(np.asarray(restriction, float))
        target = np.ravel(np.asarray(0 if value is None else value, float))
        if matrix.shape[1:] != self._values.shape or len(target) not in (1, len(matrix)):
            raise ValueError(
                f"restriction needs a row for each value, and the columns {self.names}"
            )
        finite = np.isfinite(matrix).all() and np.isfinite(target).all()
        if not finite or np.linalg.matrix_rank(matrix) < len(matrix):
            raise ValueError("the restrictions must be finite, and none may follow from the others")
        used = matrix.any(axis=0)
        scaled = (matrix * self._units)[:, used]
        variance = scaled @ self._scaled.total[np.ix_(used, used)] @ scaled.T
        test = wald(matrix @ self._values - target, variance, self._scaled.freedom[used].min())
        if np.isnan(test.statistic):
            raise IdentificationError(f"too few clusters to test {test.df} such restriction(s)")
        return test

    def summary(self, level: float = 0.95) -> Summary:
        """The table, for a terminal or a notebook."""
        letter = "z" if np.isinf(self._scaled.freedom).all() else "t"
        cells = [["", "estimate", "std. error", letter, "p", f"{level * 100:g}% low", "high"]]
        rows = zip(self.names, *self._columns(level).values(), strict=True)
        for name, value, error, *ends, t, p in rows:
            value, low, high, error = rounded([value, *ends], error)
            cells.append([name, value, error, f"{t:.2f}", f"{p:.3f}", low, high])
        return table(self._title, cells, self._notes)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _intervals(self, level: float) -> Array:
        margins = self._errors * critical_value(level, self._scaled.freedom)
        return np.asarray(self._values[:, None] + np.outer(margins, [-1, 1]))

    def _columns(self, level: float) -> dict[str, Array]:
        names = "value", "standard_error", "low", "high", "statistic", "pvalue"
        columns = self._values, self._errors, *self._intervals(level).T, *self._tests
        return dict(zip(names, columns, strict=True))

    def _labelled(self, values: Array, columns: list[str] | None = None) -> Any:
        if not self._pandas:
            return values.copy()
        pandas = import_extra("pandas", "labelled results")
        if columns is None:
            return pandas.Series(values, index=self.names, copy=True)
        return pandas.DataFrame(values, index=self.names, columns=columns, copy=True)
