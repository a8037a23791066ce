"""What a model returns."""

import html
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._errors import OutOfRangeError
from ._data import Data
from ._design import ROUNDING
from ._moments import Moments, Parameters
from ._passes import Array
from ._profile import Profile, draw
from ._tails import chi_squared_tail, normal_two_tails
from ._two_stage import hansen

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WEAK = 10.0  # the usual rule of thumb for a first-stage F


class Summary(str):
    """A table as text, which a notebook shows as HTML."""

    _html: str

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._html


@dataclass(frozen=True)
class OveridentificationTest:
    """Hansen's J, chi-squared with `df` degrees of freedom if all instruments are valid."""

    statistic: float
    df: int
    pvalue: float


class Table:
    """Named estimates with their errors: pandas objects if the data were, and arrays otherwise."""

    def __init__(
        self, title: str, parameters: Parameters, covariance: Array, pandas: bool, notes: list[str]
    ) -> None:
        self.names = list(parameters.names)
        self._title, self._pandas, self._notes = title, pandas, notes
        self._values, self._units = parameters.values, parameters.units
        self._scaled_cov = parameters.gradient @ covariance @ parameters.gradient.T
        # An exact fit still has rounding error.
        self._errors = self._units * np.sqrt(np.maximum(self._scaled_cov.diagonal(), ROUNDING**2))

    @property
    def params(self) -> Any:
        return self._labelled(self._values)

    @property
    def std_errors(self) -> Any:
        """With the first stage's error, and an allowance for what V's range leaves unseen."""
        return self._labelled(self._errors)

    @property
    def cov(self) -> Any:
        if not 1e-154 < self._errors.min() <= self._errors.max() < 1e154:
            raise OutOfRangeError("a float64 cannot hold the variances: rescale the columns")
        return self._labelled(self._scaled_cov * self._units[:, None] * self._units, self.names)

    @property
    def tstats(self) -> Any:
        return self._labelled(self._values / self._errors)

    @property
    def pvalues(self) -> Any:
        return self._labelled(np.array([normal_two_tails(z) for z in self.tstats]))

    def conf_int(self, level: float = 0.95) -> Any:
        """A row of two bounds for each parameter."""
        if not 0.5 <= level < 1:  # below that, it is surely a significance level
            raise ValueError(f"level is the coverage, from 0.5 to 1, such as 0.95; it is {level}")
        margins = np.outer(self._errors, [-1, 1]) * NormalDist().inv_cdf(0.5 + level / 2)
        return self._labelled(self._values[:, None] + margins, ["lower", "upper"])

    def summary(self, level: float = 0.95) -> Summary:
        """The table, for a terminal or a notebook."""
        columns = [self._values, self._errors, self.tstats, self.pvalues]
        columns += list(np.asarray(self.conf_int(level)).T)
        digits = [_digits(*pair) for pair in zip(self._values, self._errors, strict=True)]
        cells = [["", "estimate", "std. error", "z", "p", f"{level * 100:g}% low", "high"]]
        for name, d, value, error, z, p, low, high in zip(
            self.names, digits, *columns, strict=True
        ):
            bounds = [f"{low:#.{d}g}", f"{high:#.{d}g}"]
            cells.append(
                [name, f"{value:#.{d}g}", f"{error:#.3g}", f"{z:.2f}", f"{p:.3f}", *bounds]
            )
        summary = Summary(_as_text(self._title, cells, self._notes))
        summary._html = _as_html(self._title, cells, self._notes)
        return summary

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _labelled(self, values: Array, columns: list[str] | None = None) -> Any:
        if not self._pandas:
            return values.copy()
        import pandas as pd  # type: ignore[import-untyped, unused-ignore]

        if columns is None:
            return pd.Series(values, index=self.names, copy=True)
        return pd.DataFrame(values, index=self.names, columns=columns, copy=True)


class Report(NamedTuple):
    """What a model has to say for itself in the summary and the plot."""

    model: str
    outcome: str
    lines: dict[str, Profile]
    assume_support: bool
    ends: tuple[float, ...] = (0.0, 1.0)  # the shares that the lines must reach
    note: str = ""
    effects: Callable[[], tuple[Parameters, Array]] | None = None


class Fit(Table):
    """A fitted special-regressor model.

    `nobs` is the number of rows, `k` the number of neighbours, and `first_stage_f` the
    Cragg-Donald F of the excluded instruments (None without `endog`).
    """

    def __init__(
        self, report: Report, data: Data, parameters: Parameters, moments: Moments
    ) -> None:
        solution, density = moments.solution, data.density
        self.nobs, self.k = len(solution.residuals), density.k
        self.first_stage_f = None if np.isinf(solution.strength) else solution.strength
        self._report, self._special = report, data.special.name
        self._test: OveridentificationTest | None = None

        source = "known density" if density.known else f"k = {self.k}"
        notes = [f"{self.nobs:,} rows; V is {self._special}; {source}", report.note]
        if data.design.terms:
            notes.append(f"V's mean and spread take {len(data.design.terms)} second-order term(s)")
        if self.first_stage_f is not None:
            weak = ": weak instruments, so the intervals may be too short"
            notes.append(
                f"First-stage F = {self.first_stage_f:.1f}{weak * (self.first_stage_f < WEAK)}"
            )
        q, p = solution.jacobian.shape
        if q > p:
            j = hansen(moments.values, solution.jacobian, moments.covariance[:q, :q])
            self._test = OveridentificationTest(j, q - p, chi_squared_tail(j, q - p))
            notes.append(f"Overidentification: J({q - p}) = {j:.2f}, p = {self._test.pvalue:.3f}")
        notes.append(_range_note(parameters, moments, report.assume_support))
        title = f"{report.model}: {report.outcome}"
        super().__init__(title, parameters, moments.covariance, data.pandas, [*filter(None, notes)])

    def overidentification(self) -> OveridentificationTest:
        """Test that the instruments beyond those needed agree with the rest."""
        if self._test is None:
            raise ValueError(
                "the model is exactly identified, so there is nothing to test: "
                "the test needs more instruments than endog columns"
            )
        return self._test

    def marginal_effects(self) -> Table:
        """The average effect on P(y = 1) of one more unit of V, and of each regressor."""
        if self._report.effects is None:
            raise ValueError("marginal effects are defined for binary_choice only")
        return Table("Average marginal effects", *self._report.effects(), self._pandas, [])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the outcome against V's residual, to show whether V's range suffices."""
        return draw(self._report.lines, self._special, self._report.ends, ax)


def _range_note(parameters: Parameters, moments: Moments, assume_support: bool) -> str:
    if assume_support:
        return "The special regressor's range is assumed to suffice, and was not checked"
    total, noise = (
        np.einsum("ij,jk,ik->i", parameters.gradient, matrix, parameters.gradient)
        for matrix in (moments.covariance, moments.noise)
    )
    widening = np.sqrt(np.max(total / np.maximum(noise, ROUNDING**2)))
    if not widening > 1.1:
        return ""
    return f"Errors are widened up to {widening:.1f} times for what the range leaves unseen"


def _digits(value: float, error: float) -> int:
    """Enough significant digits to show the error's first two."""
    return int(np.clip(np.log10(max(abs(value) / error, 1.0)) + 3, 4, 15))


def _as_text(title: str, cells: list[list[str]], notes: list[str]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    header, *body = (
        "  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in cells
    )
    rule = "-" * len(header)
    return "\n".join([title, header, rule, *body, rule, *notes])


def _as_html(title: str, cells: list[list[str]], notes: list[str]) -> str:
    def row(tag: str, texts: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"

    return (
        f"<table><caption>{html.escape(title)}</caption><thead>{row('th', cells[0])}</thead>"
        f"<tbody>{''.join(row('td', texts) for texts in cells[1:])}</tbody></table>"
        f"<p>{'<br>'.join(map(html.escape, notes))}</p>"
    )
