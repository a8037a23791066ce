"""Many results of one call: for groups, windows or several supports."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._input import Array, Floats, Level
from .._report import tables
from .._report.plots import Drawing
from . import answer as at
from .drawing import draw_many
from .figures import Figure, Figures
from .result import Estimate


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

    _levels: list[Level]
    _sources: Array  # the group and the number of each part
    _omitted: int = 0
    _split: int = 0  # the columns of y, if they differ, so that a part has a result for each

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
        count = len(self) if 0 < len(key) <= len(self._levels) else 0
        found = np.array((count and self._index.get(key[0])) or np.arange(count))
        for level, wanted in zip(self._levels, key, strict=False):
            found = found[_matches(level.labels[found], wanted)]
        if len(found) == 0:
            raise KeyError(f"no result has the label {label!r}; the first has {self.labels[0]!r}")
        if len(key) == len(self._levels):
            if len(found) > 1:
                raise KeyError(f"{len(found)} results have the label {label!r}: use items()")
            return self._one(found[0])
        levels, step = [level.take(found) for level in self._levels[len(key) :]], self._split or 1
        shared = self._table[found], self._supports[found], self._sample, self._support
        return Estimates(*shared, levels, self._sources[found[::step] // step], 0, self._split)

    def items(self) -> Iterator[tuple[Any, Estimate]]:
        """Each label with its `Estimate`."""
        return zip(self.labels, map(self._one, range(len(self))), strict=True)

    def quantile(self, q: ArrayLike) -> Floats:
        """`Estimate.quantile` for each result, along a first axis. Each needs its own weights."""
        with self._sample.request.progress as progress:
            found = np.array([self._one(at).quantile(q) for at in progress.steps(len(self))])
        if not self._split:
            return found
        found = np.moveaxis(found.reshape(-1, self._split, *found.shape[1:]), 1, -1)
        return found if len(self._levels) > 1 else found[0]

    def plot(self) -> Drawing:
        """Draws a band over the windows, or else each result with its interval.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return draw_many(self, self._sources[:, 1])

    @cached_property
    def _index(self) -> dict[object, list[int]]:
        """The results under each first label, if those are objects, which are slow to search."""
        index, labels = defaultdict(list), self._levels[0].labels
        for result, label in enumerate(labels.tolist() if labels.dtype.kind == "O" else []):
            index[label].append(result)
        return index

    def _one(self, result: int) -> Estimate:
        source, column = divmod(result, self._split or 1)
        group, part = self._sources[source].tolist()
        sample = self._sample.group(group)
        figures = self._table[result : result + 1], self._supports[result : result + 1]
        sample = sample.column(column) if self._split else sample
        return Estimate(*figures, sample, self._support.select(part))

    def _yes_no(self) -> Array:
        return self._sample.yes_no()[self._sources[:, 0]].reshape(len(self), -1)

    def _by_result(self, figures: Array) -> Figure:
        """The shape is the same whether or not `nan_policy` set the columns apart."""
        if self._split:
            figures = figures.reshape((-1, self._split) if len(self._levels) > 1 else -1)
        return figures.copy()

    def _frame_levels(self) -> list[Level]:
        whole = self._sample.single or self._split
        return self._levels if whole else self._sample.with_columns(self._levels, len(self))

    def _summary(self) -> tables.Summary:
        levels, count = self._frame_levels(), self._table[..., 0].size
        shown = tables.shown_rows(count)
        texts = [[str(name), *tables.label_texts(labels[shown])] for name, labels in levels]
        sizes = ["rows", *map("{:,}".format, self._counts(at.ROWS)[shown // self._table.shape[1]])]
        rows = zip(*texts, *zip(*self._figure_cells(shown), strict=True), sizes, strict=True)
        omission = tables.omission(self._omitted)
        notes = [omission + ", over all columns" * bool(self._split)] * bool(omission)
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
