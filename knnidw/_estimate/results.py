"""Many results of one call: for groups, windows or several supports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._input import Array, Floats, Level
from .._report import tables
from . import answer as at
from .figures import Figure, Figures, with_columns
from .result import Estimate
from .sample import Sample
from .support import Support

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(repr=False, eq=False)
class Estimates(Figures):
    """Results for groups, windows or supports. Print them for a summary.

    The attributes are those of an `Estimate`, as arrays in the order of `labels`. A result that
    could not be answered is NaN, with the reason in `note`. `result[label]` is one `Estimate`, with
    its weights and covariance.

    Examples
    --------
    >>> from knnidw import estimate
    >>> results = estimate([1, 2, 5, 7], [0, 1, 0, 3], by=list("aabb"), support=(0, 4), hold=True)
    >>> results.value, results["b"].weights
    (array([ 7., 22.]), array([3., 1.]))
    """

    _table: Floats
    _supports: Floats
    _sample: Sample
    _support: Support
    _levels: list[Level]
    _sources: Array  # each result's group, its part, and its column of y if it has only one
    _omitted: int = 0

    @property
    def labels(self) -> list[Any]:
        """One for each result. It is a tuple if there are, say, both groups and windows."""
        levels = [tables.plain_labels(level.labels) for level in self._levels]
        return list(zip(*levels, strict=True)) if len(levels) > 1 else levels[0]

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.labels)

    def __getitem__(self, label: object) -> Any:
        """The `Estimate` with this label, or the `Estimates` whose labels start with it."""
        key = label if isinstance(label, tuple) and len(self._levels) > 1 else (label,)
        found = np.arange(len(self) if len(key) <= len(self._levels) else 0)
        for level, wanted in zip(self._levels, key, strict=False):
            found = found[_matches(level.labels[found], wanted)]
        if len(found) == 0:
            raise KeyError(f"no result has the label {label!r}; the first has {self.labels[0]!r}")
        if len(key) == len(self._levels) and len(found) == 1:
            return self._one(found[0])
        levels = [level.take(found) for level in self._levels[len(key) :] or self._levels]
        figures = self._table[found], self._supports[found]
        return Estimates(*figures, self._sample, self._support, levels, self._sources[found])

    def items(self) -> Iterator[tuple[Any, Estimate]]:
        """Each label with its `Estimate`."""
        return zip(self.labels, map(self._one, range(len(self))), strict=True)

    def quantile(self, q: ArrayLike) -> Floats:
        """`Estimate.quantile` for each result, along a first axis. Each needs its own weights."""
        found = np.array([result.quantile(q) for _, result in self.items()])
        if self._column_count == 0:
            return found
        found = np.moveaxis(found.reshape(-1, self._column_count, *found.shape[1:]), 1, -1)
        return found if len(self._levels) > 1 else found[0]

    def plot(self) -> matplotlib.figure.Figure:
        """Draws a band over the windows, or else each result with its interval.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from .drawing import draw_many

        return draw_many(self)

    @property
    def _column_count(self) -> int:
        """How many results in a row are the columns of y, or 0 if each result has them all."""
        return self._sample.y.shape[1] if self._sources.shape[1] > 2 else 0

    def _one(self, result: int) -> Estimate:
        group, part, *column = self._sources[result].tolist()
        sample = self._sample.group(group)
        figures = self._table[result : result + 1], self._supports[result : result + 1]
        sample = sample.column(*column) if column else sample
        return Estimate(*figures, sample, self._support.select(part))

    def _yes_no(self) -> Array:
        columns = self._sources[:, 2:] if self._column_count else np.arange(self._table.shape[1])
        return self._sample.yes_no()[self._sources[:, :1], columns]

    def _by_column(self, figures: Floats) -> Figure:
        vector = self._sample.single or self._column_count
        return self._by_result(figures[:, 0]) if vector else figures.copy()

    def _by_result(self, figures: Array) -> Figure:
        """The shape is the same whether or not `nan_policy` set the columns apart."""
        table = self._column_count and len(self._levels) > 1
        return (figures.reshape(-1, self._column_count) if table else figures).copy()

    def _frame_levels(self) -> list[Level]:
        if self._sample.single or self._column_count:
            return self._levels
        return with_columns(self._levels, len(self), self._sample)

    def _summary(self) -> tables.Summary:
        levels, count = self._frame_levels(), self._table[..., 0].size
        shown = tables.shown_rows(count)
        texts = [[str(name), *tables.label_texts(labels[shown])] for name, labels in levels]
        sizes = ["rows", *map("{:,}".format, self._counts(at.ROWS)[shown // self._table.shape[1]])]
        rows = zip(*texts, *zip(*self._figure_cells(shown), strict=True), sizes, strict=True)
        omission = tables.omission(self._omitted)
        notes = [omission + ", over all columns" * bool(self._column_count)] * bool(omission)
        for note, times in Counter(filter(None, self._remarks())).most_common(5):
            notes.append(f"For {times:,} of {len(self):,} results: {note}")
        title = f"{self._heading()}s, {len(self):,} result{'s' * (len(self) > 1)}"
        return tables.table(title, tables.elided([*map(list, rows)], count), notes)


def _matches(labels: Any, wanted: Any) -> Array:
    if labels.dtype == object or isinstance(wanted, tuple):
        return np.array([label == wanted for label in tables.plain_labels(labels)], bool)
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "mM":
        try:
            wanted = labels.dtype.type(wanted)
        except (TypeError, ValueError):
            wanted = labels.dtype.type("NaT", "s")
    return np.asarray(labels == wanted, bool)
