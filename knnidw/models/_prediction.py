"""Predictions from the fitted index."""

from typing import Any, NamedTuple

import numpy as np

from .._input import Array, require_same_rows
from .._report import import_extra
from ._data import Column, Sample, matched, read_columns
from ._formula import as_frame, look_up


class Curve:
    """The rising share of a yes/no outcome along x, in about `size` bins that part no ties."""

    def __init__(self, x: Array, y: Array, weights: Array, size: float) -> None:
        self.firsts = np.unique(ordered := np.sort(x))
        if len(self.firsts) > max(count := min(round(size), 500), 30):
            self.firsts = np.unique(ordered[np.arange(count) * len(x) // count])
        self.lasts = np.append(ordered[ordered.searchsorted(self.firsts[1:]) - 1], ordered[-1])
        self.bins = bins = self.firsts.searchsorted(x, "right") - 1
        totals, sums = np.bincount(bins, weights), np.bincount(bins, weights * y)
        parts = weights / totals[bins]
        self.influence = parts * (y - (sums / totals)[bins])  # of each row on its bin's share
        self.variances = np.bincount(bins, parts**2)  # for an outcome of variance 1
        self.places = self.firsts + np.bincount(bins, parts * (x - self.firsts[bins]))
        # Isotonic regression: the greatest, over starts, of the least mean of a run through a bin.
        rises, runs = np.triu(np.array([sums, totals])[:, None].repeat(len(sums), 1)).cumsum(2)
        least = np.minimum.accumulate((rises / np.maximum(runs, 1e-300))[:, ::-1], axis=1)[:, ::-1]
        self.shares: Array = np.triu(least).max(axis=0).round(12)


class Index(NamedTuple):
    """`intercept + coefficients @ (special, exog, endog)`, in the caller's units."""

    sample: Sample
    slopes: Array
    of_special: float = 1.0
    intercept: float = 0.0
    outcomes: Array | None = None  # yes/no variables, each of which implies those before it
    categories: list[str] | None = None

    @property
    def coefficients(self) -> Array:
        sign = -1 if self.sample.options["decreasing"] else 1
        return np.append(sign * self.of_special, self.slopes)

    @property
    def columns(self) -> list[Column]:
        return [self.sample.special, *self.sample["exog"], *self.sample["endog"]]

    def predict(self, given: dict[str, Any], data: Any) -> Any:
        sample, data = self.sample, as_frame(data)
        own = {"special": [sample.special], "exog": sample["exog"], "endog": sample["endog"]}
        if data is not None:
            given |= {key: [c.name for c in own[key]] or None for key in own if given[key] is None}
            given |= sample.formula.coded(data, without="instruments") if sample.formula else {}
        given = {name: look_up(values, name, data) for name, values in given.items()}
        given |= {name: [each] for name, each in given.items() if np.isscalar(each)}
        require_same_rows(**given)
        table: list[Array] = []
        for name, each in given.items():
            table += matched(read_columns(each, name), own[name], sample, name)
        values = self.coefficients @ table
        if self.outcomes is None:
            values += self.intercept + self.coefficients @ [float(c.origin) for c in self.columns]
        else:
            index = self.coefficients @ [each.values for each in self.columns]
            curves = (Curve(index, y, sample.mass, len(y) ** 0.5) for y in self.outcomes)
            shares = np.array([np.interp(values, c.places, c.shares) for c in curves])
            each_category = -np.diff(shares, axis=0, prepend=1, append=0).T
            values = each_category if self.categories else shares[0]
        for labelled in (each for each in given.values() if hasattr(each, "iloc")):
            pandas = import_extra("pandas", "predict()")
            frame = pandas.DataFrame(values, labelled.index, self.categories)
            return frame if self.categories else frame[0].rename(None)
        return values
