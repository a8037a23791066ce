"""What one result and many have in common: the core's figures, by name."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from .._dispatch import native
from .._errors import OutOfRangeError
from .._input import Array, Floats, Level
from .._report import tables
from . import answer as at
from .sample import Sample
from .student import critical_value
from .support import Support

# A float for one result and a vector y. Many results add a first axis, and columns of y a last.
Figure: TypeAlias = Any


@dataclass(repr=False, eq=False)
class Figures:
    """Each attribute is worked out when first read, so a subclass may simply assign it."""

    _table: Floats  # (results, columns, 6) and
    _supports: Floats  # (results, 6 + 2 d), as in `Answer`
    _sample: Sample
    _support: Support

    @cached_property
    def value(self) -> Figure:
        """The estimate."""
        return self._by_column(self._table[..., at.VALUE])

    @cached_property
    def standard_error(self) -> Figure:
        """The root of the sum of `variance_components`."""
        return self._by_column(self._standard_errors())

    @cached_property
    def variance_components(self) -> dict[str, Figure]:
        """The squared standard error by its causes.

        "noise" is the scatter of y, "interpolation" what may lie between the rows, "bias" what
        the weights may smooth away, and "support" the doubt about the support's extent.
        """
        self._require_finite_variance()
        deviations = np.moveaxis(self._table[..., at.CAUSES], -1, 0)
        return dict(zip(at.COMPONENTS, map(self._by_column, deviations**2), strict=True))

    @cached_property
    def degrees_of_freedom(self) -> Figure:
        """Of the standard error: few when a few rows hold most of the noise."""
        return self._by_column(self._table[..., at.FREEDOM])

    @cached_property
    def names(self) -> list[Any] | None:
        """The labels of y's columns."""
        return None if self._sample.names is None else list(self._sample.names)

    @cached_property
    def k(self) -> Figure:
        """The number of rows over which the weights were evened out."""
        return self._by_result(self._counts(at.K))

    @cached_property
    def rows(self) -> Figure:
        """The number of rows in the support."""
        return self._by_result(self._counts(at.ROWS))

    @cached_property
    def support_size(self) -> Figure:
        """The support's length, area or volume. Times count in `unit`, or else in x's own."""
        return self._by_result(self._supports[:, at.SIZE])

    @cached_property
    def effective_sample_size(self) -> Figure:
        """The number of equally weighted rows that would give the same variance."""
        return self._by_result(self._supports[:, at.EFFECTIVE_ROWS])

    @cached_property
    def note(self) -> Figure:
        """Why there is no answer, or what to know about it. It is "" if there is nothing to say."""
        return self._by_result(self._remarks())

    def confidence_interval(self, confidence_level: float = 0.95) -> tuple[Figure, Figure]:
        """The interval from Student's distribution with `degrees_of_freedom`.

        A yes/no y that never varies still gets a width, from the exact binomial limit. Yes/no means
        booleans, a mix of 0 and 1, or integers that are all 0.

        Parameters
        ----------
        confidence_level : float
            The share of such intervals that should hold the truth.

        Returns
        -------
        low, high : float or ndarray
            Each shaped as `value`.
        """
        if not 0 < confidence_level < 1:
            raise ValueError(
                f"confidence_level must be between 0 and 1, such as 0.95, not {confidence_level!r}"
            )
        _, low, high = self._with_limits(confidence_level)
        return self._by_column(low), self._by_column(high)

    def to_frame(self, confidence_level: float = 0.95) -> Any:
        """A pandas data frame, indexed by group, window or support, and column of y.

        Parameters
        ----------
        confidence_level : float
            Of the interval from `low` to `high`.

        Returns
        -------
        pandas.DataFrame
            With the columns `value`, `standard_error`, `low`, `high`, `rows` and `note`.
        """
        low, high = self.confidence_interval(confidence_level)
        figures = {"value": self.value, "standard_error": self.standard_error}
        columns = {name: np.ravel(x) for name, x in (figures | {"low": low, "high": high}).items()}
        for name, each in ("rows", self.rows), ("note", self.note):
            columns[name] = np.repeat(each, len(columns["value"]) // np.size(each))
        return tables.frame(columns, self._frame_levels())

    def __repr__(self) -> str:
        return str(self._summary())

    def _repr_html_(self) -> str:
        return self._summary().html

    def _heading(self) -> str:
        return "Average" if self._sample.request.averaging else "Integral"

    def _standard_errors(self) -> Floats:
        return native.standard_errors(np.ascontiguousarray(self._table))

    def _at_one(self) -> Floats:
        """What each result would be if y were 1."""
        sizes = self._supports[:, at.SIZE, None]
        return np.ones_like(sizes) if self._sample.request.averaging else sizes

    @np.errstate(over="ignore", invalid="ignore")
    def _fills_its_box(self) -> bool:
        """Whether the first result's bounds describe its support, as they never do on the globe."""
        request, ends = self._sample.request, self._supports[0, at.BOUNDS :].reshape(2, -1)
        whole = np.prod(ends[1] - ends[0]) * request.unit
        return not (request.lonlat or self.support_size < 0.999 * whole)

    def _counts(self, column: int) -> Array:
        return np.nan_to_num(self._supports[:, column]).astype(np.int64)

    def _with_limits(self, level: float = 0.95) -> Floats:
        """The values, and the low and the high ends of their intervals."""
        values, freedom = self._table[..., at.VALUE], self._table[..., at.FREEDOM]
        margins = self._standard_errors() * critical_value(float(level), freedom)
        margins += 1e-14 * np.abs(values)  # rounding, which is all the error of a constant y
        low, high, size = values - margins, values + margins, self._at_one()
        # An outcome not yet seen leaves no scatter, but may occur as often as the binomial allows.
        rows = np.maximum(self._supports[:, at.EFFECTIVE_ROWS, None], 1)
        unseen = size * (1 - ((1 - level) / 2) ** (1 / rows))
        limited = self._yes_no() & (not self._sample.stepwise)
        np.minimum(low, size - unseen, out=low, where=limited)
        np.maximum(high, unseen, out=high, where=limited)
        return np.array([values, low, high])

    def _yes_no(self) -> Array:
        return self._sample.yes_no()

    def _remarks(self) -> Array:
        notes = np.array(at.NOTES, object)[self._counts(at.VERDICT)]
        strays = self._counts(at.STRAYS)
        for result in np.flatnonzero(strays):
            notes[result] = (
                f"{notes[result]} The support leaves out {strays[result]:,} stray row(s), far from "
                "the rest. Correct them, or state a support that holds them."
            ).lstrip()
        return notes

    def _require_finite_variance(self) -> None:
        if (self._standard_errors() > 1e154).any():
            raise OutOfRangeError("the variance is too large for a float64: rescale x or y")

    def _figure_cells(self, rows: Array) -> list[list[str]]:
        """The estimate, its error and its interval as text, for these rows of `to_frame`."""
        cells = [["estimate", "std. error", "95% interval"]]
        figures = *self._with_limits(), self._standard_errors()
        for *numbers, error in np.reshape(figures, (4, -1)).T[rows].tolist():
            value, low, high, error = tables.rounded(numbers, error)
            cells.append([value, error, f"{low} to {high}"])
        return cells

    def _by_column(self, figures: Floats) -> Figure:
        return self._by_result(figures[:, 0] if self._sample.single else figures)

    def _by_result(self, figures: Array) -> Figure:
        """The figures as the caller sees them: for one result, without the first axis."""
        return figures.item() if figures.ndim == 1 else figures[0].copy()

    def _frame_levels(self) -> list[Level]:
        """A label at each level for every row of `to_frame`."""
        return self._sample.with_columns([], 1)

    def _summary(self) -> tables.Summary:
        raise NotImplementedError
