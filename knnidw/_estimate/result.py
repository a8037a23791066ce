"""One result of `estimate` or `average`."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._input import Floats
from .._report import tables
from .._report.plots import Drawing
from . import answer as at
from .drawing import draw_one
from .figures import Figure, Figures
from .population import Population
from .region import Region


class Estimate(Figures):
    """An estimate with its uncertainty. Print it for a summary.

    `value` and `standard_error` are floats, or arrays with an item for each column of y, whose
    labels are in `names`. The result holds its own copy of the data, and can be pickled.

    Examples
    --------
    >>> from knnidw import average
    >>> result = average([5, 1, 3], [0, 1, 3], support=(0, 4), hold=True)
    >>> result.value, result.weights, result.quantile(0.5)
    (2.5, array([0.25, 0.5 , 0.25]), 1.0)
    """

    @cached_property
    def weights(self) -> Floats:
        """One for each row of the group, in the caller's order: `value` is `weights @ y`.

        A row that `nan_policy` left out has 0.
        """
        return np.asarray(self._detail[0] * self._at_one().item())

    @cached_property
    def declustering_weights(self) -> Floats:
        """Weights that are never negative and sum to 1, for histograms, quantiles and fits."""
        weights = np.maximum(self._detail[0], 0)
        return np.asarray(weights / weights.sum())

    @cached_property
    def covariance(self) -> Floats:
        """The (p, p) covariance of the estimates for the p columns of y."""
        self._require_finite_variance()
        errors = at.sized(self._detail[1], self._table[0])
        covariance: Floats = errors @ errors.T
        np.fill_diagonal(covariance, self._standard_errors() ** 2)
        return covariance

    @cached_property
    def support(self) -> Any:
        """The polygon, Region or Population given, or else the bounds `(lower, upper)` used."""
        if self._support.given is not None:
            return self._support.given
        lower, upper = self._bounds()
        if len(lower) == 1:
            return lower[0], upper[0]
        kind = None if len(set(map(type, lower))) == 1 else object
        return np.array(lower, kind), np.array(upper, kind)

    @cached_property
    def largest_share(self) -> Figure:
        """The largest term's share of the sum of |weight * y|. Near 1, one row decides all."""
        terms = np.abs(self._detail[0] * np.nan_to_num(self._sample.y.T))
        return self._by_column((terms.max(axis=1) / np.maximum(terms.sum(axis=1), 5e-324))[None])

    def quantile(self, q: ArrayLike) -> Figure:
        """Quantiles of y over the support, as if it had been sampled evenly.

        Parameters
        ----------
        q : float or array_like
            Shares of the support, from 0 to 1.

        Returns
        -------
        float or ndarray
            The least y at or below which the `declustering_weights` sum to `q`. Columns of y add
            a last axis.
        """
        shares, weights = np.asarray(q, float), self._detail[0]
        if not ((shares >= 0) & (shares <= 1)).all():
            raise ValueError(f"q must be from 0 to 1, such as 0.5 for the median, not {q!r}")
        y, weights = self._sample.y[weights > 0], weights[weights > 0]
        found = np.full((*shares.shape, y.shape[1]), np.nan)
        for column, order in enumerate(np.argsort(y.T) if len(y) else []):
            totals = np.cumsum(weights[order])
            found[..., column] = y[order[totals.searchsorted(shares * totals[-1])], column]
        found = found[..., 0] if self._sample.single else found
        return found if found.ndim else found.item()

    def plot(self) -> Drawing:
        """Draws y and the weights against scalar x, or on a map of x's first two columns.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return draw_one(self, self._detail[0] * self._at_one().item())

    @cached_property
    def _detail(self) -> tuple[Any, Any]:
        """The core gives the same bits again, so what few callers read is asked for when read."""
        if self._supports[0, at.VERDICT] >= at.TOO_FEW_ROWS:
            return np.full(len(self._sample.y), np.nan), np.full((self._table.shape[1], 1), np.nan)
        return self._support.answer(self._sample, self._support.part)[2:]

    def _bounds(self) -> list[list[Any]]:
        sides, axes = self._supports[0, at.BOUNDS :].reshape(2, -1), self._sample.request.axes
        return [
            [axis.position(x) if np.isfinite(x) else x for axis, x in zip(axes, side, strict=True)]
            for side in sides.tolist()
        ]

    def _summary(self) -> tables.Summary:
        errors = self._standard_errors()[0, :, None]
        shares = (self._table[0, :, at.CAUSES] / np.where(errors > 0, errors, 1)) ** 2
        shown = tables.shown_rows(len(errors))
        parts = [at.COMPONENTS, *([f"{share:.0%}" for share in row] for row in shares[shown])]
        labels = ["", *np.array(self._sample.column_texts(), object)[shown]]
        rows = zip(labels, self._figure_cells(shown), parts, strict=True)
        cells = [[label, *figures, *causes] for label, figures, causes in rows]

        omitted = int(self._sample.missing().sum())
        total = len(self._sample.y) - omitted
        counted = f"{total:,} rows"
        if self.rows != total:
            counted = f"{self.rows:,} of {counted} in the support"
        counts = f"k = {self.k}, {counted}, effective sample size {self.effective_sample_size:,.0f}"
        notes = [*filter(None, [counts, tables.omission(omitted), self.note])]
        title = f"{self._heading()}, support {self._described()}"
        return tables.table(title, tables.elided(cells, len(errors)), notes)

    def _described(self) -> str:
        request = self._sample.request
        size = f"size {self.support_size:.5g}{' square km' * request.lonlat}"
        if (given := self._support.given) is not None:
            kind = type(given).__name__ if isinstance(given, Region | Population) else "polygon"
            return f"a {kind} of {size}"
        zones = [" UTC" * bool(axis.zone) for axis in request.axes]
        box = " x ".join(map(str.__add__, map(tables.extent, *self._bounds()), zones))
        return box if self._fills_its_box() else f"of {size} in {box}"
