"""The rows as the core reads them, gathered by group, and what is asked of them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from .._input import Array, Axis, Floats, Places, require_finite, require_same_rows
from .._input.containers import column_names, parts
from .._input.labels import Level, read_groups
from .._input.reals import as_table
from .._report.progress import Progress

_OMIT = ", or pass nan_policy='omit'"


class Request(NamedTuple):
    """What holds for every result of one call."""

    averaging: bool
    axes: list[Axis]
    x_names: list[Any] | None = None
    k: int = 0  # automatic
    workers: int = 1
    hold: bool = False
    lonlat: bool = False
    unit: float = 1.0  # of x's own length, area or volume, in the caller's unit of time
    nan_policy: str = "raise"
    progress: Progress = Progress()  # one that is never entered stays silent


@dataclass(slots=True)
class Sample:
    """A copy of the rows, which nothing changes. NaN marks what `nan_policy` let through."""

    request: Request
    y: Floats  # (n, p)
    x: Floats  # (n, d)
    starts: Array  # of each group, and then the end
    single: bool = True  # whether y is a vector, so that results are floats
    names: list[Any] | None = None  # of y's columns
    kinds: Any = "f"  # of their types, as NumPy's letters
    radii: Floats | None = None  # of periods, about x

    @property
    def group_count(self) -> int:
        return len(self.starts) - 1

    @property
    def row_groups(self) -> Array:
        return np.repeat(np.arange(self.group_count), np.diff(self.starts))

    @property
    def stepwise(self) -> bool:
        return self.request.hold or self.radii is not None

    def group(self, group: int) -> Self:
        start, stop = self.starts[group : group + 2]
        return self._rows(slice(start, stop), np.array([0, stop - start], np.intp))

    def column(self, column: int) -> Self:
        y, names = self.y[:, [column]], self.names and [self.names[column]]
        return replace(self, y=y, single=True, names=names, kinds=self.kinds[[column]])

    def with_columns(self, levels: list[Level], count: int) -> list[Level]:
        """The labels of `count` results, each repeated for the columns of y, and the columns'."""
        results, columns = np.indices((count, self.y.shape[1])).reshape(2, -1)
        names = self.names or (["y"] if self.single else None)
        labels = columns if names is None else np.fromiter(names, object)[columns]
        return [*(level.take(results) for level in levels), Level("column", labels)]

    def column_texts(self) -> list[str]:
        numbered = (f"y[{at}]" for at in range(self.y.shape[1]))
        return list(map(str, self.names or (["y"] if self.single else numbered)))

    def missing(self) -> Array:
        """Which rows lack x or any column of y."""
        missing = np.zeros(len(self.y), bool)
        for table in self.x, self.y:
            missing[np.flatnonzero(np.isnan(table)) // table.shape[1]] = True
        return missing

    def without(self, dropped: Array) -> Self:
        if not dropped.any():
            return self
        kept = np.flatnonzero(~dropped)
        return self._rows(kept, kept.searchsorted(self.starts))

    def columns_differ(self) -> bool:
        """Whether the columns of y are missing in different rows."""
        unlike = np.isnan(self.y[:, 1:]) != np.isnan(self.y[:, :1])
        return bool(unlike.any() and (unlike & ~np.isnan(self.x).any(1, keepdims=True)).any())

    def yes_no(self) -> Array:
        """For each group and column, whether y is a yes/no outcome: 0s and 1s, or booleans.

        Numbers that are all 1 are not, as they measure the support. Nor are floats that are all 0,
        as they may be amounts in any unit.
        """
        y, starts = np.vstack([self.y, np.full_like(self.y[:1], np.nan)]), self.starts[:-1]
        held = [(y != 1) & (np.abs(y) > 0), y == 0, y == 1]
        other, zero, one = np.logical_or.reduceat(held, starts, axis=1)
        return np.asarray(~other & ((self.kinds == "b") | (zero & (one | (self.kinds != "f")))))

    def _rows(self, rows: slice | Array, starts: Array) -> Self:
        radii = None if self.radii is None else self.radii[rows]
        return replace(self, y=self.y[rows], x=self.x[rows], radii=radii, starts=starts)


def read_sample(
    request: Request, y: Any, x: Any, places: Places, by: Any
) -> tuple[Sample, list[Level], int]:
    """The sample, its groups' labels, and the number of rows left out for want of a label."""
    columns, nan_policy = parts(y, "y"), request.nan_policy
    values = as_table(columns)
    groups, levels = (None, []) if by is None else read_groups(by)
    require_same_rows(y=y, x=x, by=by)
    for name, table in ("x", places.points), ("y", values):
        table = table if nan_policy == "raise" else np.where(np.isinf(table), table, 0.0)
        require_finite(table, name, _OMIT)
    if groups is not None and groups.min() < 0 and (nan_policy != "omit" or groups.max() < 0):
        way_out = _OMIT * (nan_policy != "omit")
        require_finite(np.where(groups < 0, np.nan, 0.0), "by", way_out)

    kinds = np.concatenate([[at.values.dtype.kind] * at.values[0].size for at in columns])
    rows: list[Any] = [values.reshape(len(values), -1), places.points, places.radii]
    if groups is None:
        ends = np.array([0, len(values)], np.intp)
        rows = [at if at is None else at.copy() for at in rows]
    else:
        ends = np.cumsum(np.bincount(groups + 1))  # the rows without a label come first
        order = np.argsort((groups + 1).astype(np.min_scalar_type(len(ends))), kind="stable")
        rows = [at if at is None else at.take(order[ends[0] :], axis=0) for at in rows]
    names, single = column_names(y), values.ndim == 1
    sample = Sample(request, rows[0], rows[1], ends - ends[0], single, names, kinds, rows[2])
    return sample, levels, int(ends[0])
