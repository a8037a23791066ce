"""The two public calls."""

import datetime
from collections.abc import Hashable, Mapping
from math import inf, prod
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from .._dispatch import native
from .._errors import IdentificationError, NotFiniteError, OutOfRangeError
from .._input import Array, Axis, Level, neighbour_count, read_places, worker_count
from .._input.containers import FLOAT
from .._input.geometry import common_crs
from .._input.labels import implied
from .._input.times import duration
from .._report.progress import Progress
from . import answer as at
from .box import Box, read_box
from .globe import is_lonlat
from .population import Population
from .region import Region
from .result import Estimate
from .results import Estimates
from .sample import Request, Sample, read_sample
from .stated import members_of, read_support
from .support import Support, interleaved
from .windows import cut_windows


class Geometries(Protocol):
    @property
    def __geo_interface__(self) -> object: ...


class Geometry(Geometries, Hashable, Protocol):
    """One shape. A GeoSeries has no hash."""


class Frequency(Protocol):
    @property
    def freqstr(self) -> str: ...


Places: TypeAlias = ArrayLike | list[Any] | None
Bounds: TypeAlias = tuple[object, object] | list[Any] | Array
One: TypeAlias = Bounds | Region | Population | Geometry | None
Many: TypeAlias = Mapping[Any, One] | Geometries
Duration: TypeAlias = str | datetime.timedelta | np.timedelta64
Width: TypeAlias = float | Duration | Frequency
Policy: TypeAlias = Literal["raise", "omit", "propagate"]


class Options(TypedDict, total=False):
    lonlat: bool | None
    hold: bool
    k: int | None
    workers: int


class UnitOptions(Options, total=False):
    unit: Duration | None


# fmt: off
@overload
def estimate(y: ArrayLike, x: Places = None, *, support: One = None, by: None = None,
             every: None = None, nan_policy: Literal["raise"] = ...,
             **options: Unpack[UnitOptions]) -> Estimate: ...
@overload
def estimate(y: ArrayLike, x: Places = None, *, support: One = None, by: None = None,
             every: None = None, nan_policy: Policy,
             **options: Unpack[UnitOptions]) -> Estimate | Estimates: ...
@overload
def estimate(y: ArrayLike, x: Places = None, *, support: One | Many = None, by: Places = None,
             every: Width | None = None, nan_policy: Policy = ...,
             **options: Unpack[UnitOptions]) -> Estimates: ...
# fmt: on
def estimate(
    y: ArrayLike,
    x: Places = None,
    *,
    support: One | Many = None,
    by: Places = None,
    every: Width | None = None,
    unit: Duration | None = None,
    lonlat: bool | None = None,
    hold: bool = False,
    nan_policy: Policy = "raise",
    k: int | None = None,
    workers: int = 1,
) -> Estimate | Estimates:
    """The integral of E[Y|X=x] over the support of X, which is E[Y / f(X)], with its error.

    Parameters
    ----------
    y : array_like of shape (n,) or (n, p)
        The values. All columns share one set of weights.
    x : array_like of shape (n,) or (n, d), optional
        Where they were taken: numbers, dates, durations, point geometries, or periods, over which
        y is taken to be constant. Left out, it is the index of a pandas y or the coordinate of a
        1-d xarray y. For an xarray y it may name coordinates; the other dimensions become columns.
    support : tuple, polygon, Region, Population, or a mapping or GeoSeries of those, optional
        What to integrate over. In `(lower, upper)`, each side is one bound, or one for each
        column of x; a bound that is None or infinite is worked out from the data, as the whole
        support is by default. A mapping or GeoSeries gets a result for each of its supports.
    by : array_like of shape (n,), or a data frame, optional
        A label for each row. Each group gets a result from its own rows.
    every : float, timedelta or str, optional
        A width, or a pandas frequency such as "1h" or "MS". Each window of scalar x gets a result,
        from the rows in it and on both sides of it.
    unit : str or timedelta, optional
        The unit of time for an integral over dates or durations, such as "h" or "D".
    lonlat : bool, optional
        Whether x is longitude and latitude in degrees, so that distances are on the sphere and
        areas in square kilometres. By default a geographic CRS means True.
    hold : bool
        Whether each value lasts until the next row, as in a log of changes. The result is exact,
        except from a missing y to the next row.
    nan_policy : {"raise", "omit", "propagate"}
        What a missing value does. "omit" works column by column, and where the columns of y then
        differ, each is a result of its own.
    k : int, optional
        The number of rows over which the weights are evened out. A larger k lowers the variance
        and may add bias. By default it is chosen from the data.
    workers : int
        The number of threads, or -1 for every core. It never changes the result.

    Returns
    -------
    Estimate or Estimates
        The latter with `by`, `every` or several supports.

    Raises
    ------
    IdentificationError
        If the data cannot answer. One of many results is NaN instead, with the reason in `note`.

    Examples
    --------
    >>> round(estimate([0, 1, 2, 3, 4], [0, 1, 2, 3, 4], support=(0, 4)).value, 9)
    8.0
    """
    return _answer(False, y, x, support, by, every, unit, lonlat, hold, nan_policy, k, workers)


# fmt: off
@overload
def average(y: ArrayLike, x: Places = None, *, support: One = None, by: None = None,
            every: None = None, nan_policy: Literal["raise"] = ...,
            **options: Unpack[Options]) -> Estimate: ...
@overload
def average(y: ArrayLike, x: Places = None, *, support: One = None, by: None = None,
            every: None = None, nan_policy: Policy,
            **options: Unpack[Options]) -> Estimate | Estimates: ...
@overload
def average(y: ArrayLike, x: Places = None, *, support: One | Many = None, by: Places = None,
            every: Width | None = None, nan_policy: Policy = ...,
            **options: Unpack[Options]) -> Estimates: ...
# fmt: on
def average(
    y: ArrayLike,
    x: Places = None,
    *,
    support: One | Many = None,
    by: Places = None,
    every: Width | None = None,
    lonlat: bool | None = None,
    hold: bool = False,
    nan_policy: Policy = "raise",
    k: int | None = None,
    workers: int = 1,
) -> Estimate | Estimates:
    """The mean of E[Y|X=x] over the support of X, however unevenly X was sampled.

    This is `estimate` divided by the size of the support, so it needs no unit of time.

    Parameters
    ----------
    y : array_like of shape (n,) or (n, p)
        The values.
    x : array_like of shape (n,) or (n, d), optional
        Where they were taken. Left out, it is y's index.
    support : tuple, polygon, Region, Population, or a mapping or GeoSeries of those, optional
        What to average over. By default it is worked out from the data.
    by, every, lonlat, hold, nan_policy, k, workers
        As in `estimate`.

    Returns
    -------
    Estimate or Estimates
        The latter with `by`, `every` or several supports.

    Examples
    --------
    >>> round(average([0, 1, 2, 3, 4], [0, 1, 2, 3, 4], support=(0, 4)).value, 9)
    2.0
    """
    return _answer(True, y, x, support, by, every, None, lonlat, hold, nan_policy, k, workers)


_PLAIN = frozenset([int, float, np.float64])
_QUICK_SIZE = 20_000  # up to which no call takes long enough to show its progress


def _answer(
    averaging: bool, y: Any, x: Any, support: Any, by: Any, every: Any, unit: Any,
    lonlat: Any, hold: Any, nan_policy: str, k: Any, workers: Any,
) -> Estimate | Estimates:  # fmt: skip
    usual = by is every is unit is lonlat is k is None and hold is False and nan_policy == "raise"
    serial = type(workers) is int and workers == 1
    if usual and serial and (result := _plain(averaging, y, x, support)):
        return result

    if nan_policy not in ("raise", "omit", "propagate"):
        raise ValueError(f"nan_policy must be 'raise', 'omit' or 'propagate', not {nan_policy!r}")
    y, x, by = implied(y, x, by)
    places = read_places(x, "x")
    if hold not in (True, False) or (hold and len(places.axes) > 1):
        raise ValueError(f"hold must be True or False, and True needs scalar x; it is {hold!r}")
    members, labels = members_of(support)
    crs = common_crs(places.crs, *(getattr(each, "crs", None) for each in [support, *members]))
    k = 0 if k is None else neighbour_count(k, len(places.points))
    lonlat, unit = is_lonlat(lonlat, places, crs), _unit(unit, places.axes, averaging, members)
    options = k, worker_count(workers), bool(hold), lonlat, unit, nan_policy
    request = Request(averaging, places.axes, places.names, *options, Progress())
    sample, levels, unlabelled = read_sample(request, y, x, places, by)
    stated = read_support(members, labels, sample)
    if every is not None:
        stated, labels = cut_windows(every, stated, sample)
    with request.progress:
        if levels or labels is not None or sample.columns_differ():
            return _many(sample, stated, levels, labels, unlabelled)
        return _one(sample, stated)


def _plain(averaging: bool, y: Any, x: Any, support: Any) -> Estimate | None:
    """A small float64 sample in a box, which the full reading would outlast. Else None."""
    arrays = type(y) is type(x) is np.ndarray and y.dtype is x.dtype is FLOAT and y.ndim == 1
    small = arrays and 0 < x.ndim < 3 and 0 < x.size <= _QUICK_SIZE and len(x) == len(y)
    if not (small and (support is None or (type(support) is tuple and len(support) == 2))):
        return None
    x = (x[:, None] if x.ndim == 1 else x).copy()
    d, starts = x.shape[1], np.array((0, len(y)), np.intp)
    sample = Sample(Request(averaging, [Axis()] * d), y[:, None].copy(), x, starts)
    low, high = support or (-inf, inf)
    if type(low) in _PLAIN and type(high) in _PLAIN and -1e15 < low < high < 1e15:
        box = Box(np.array((low,) * d, FLOAT), np.array((high,) * d, FLOAT))
    else:
        box = read_box(support, sample)
    try:
        table, supports, weights, errors = native.integrate(
            sample.y, x, box.lower, box.upper, 0, 1, averaging, 0.0, None, None, 0 if d > 1 else -1
        )
    except NotFiniteError:
        return None
    value, noise, interpolation, bias, extent, _ = table.tolist()[0][0]
    if not (abs(value) + noise + interpolation + bias + extent < inf and supports.item(at.SIZE)):
        return None
    result = Estimate(table, supports, sample, box)
    result.value = value
    if d > 1:
        result._detail = weights, errors
    return result


def _unit(unit: Any, axes: list[Axis], averaging: bool, supports: list[Any]) -> float:
    """What turns a size in x's own units into one in `unit`."""
    times = [axis for axis in axes if axis.holds_times]
    counted = [isinstance(support, Population) for support in supports]
    if unit is None and times and not (averaging or all(counted)):
        raise TypeError(
            "x holds dates or durations, and the integral would depend on their hidden unit. "
            "Choose one, as in unit='h' or unit='D'. knnidw.average needs none."
        )
    if unit is not None and (any(counted) or not times):
        raise ValueError(
            f"unit={unit!r} is for an integral over dates or durations. Leave it out if x holds "
            "numbers, or if the support is a Population, whose weights give the unit."
        )
    return 1.0 if unit is None else 1 / prod(at.length(duration(unit, "unit")) for at in times)


def _one(sample: Sample, support: Support) -> Estimate:
    answer = support.answer(sample, 0 if sample.x.shape[1] > 1 else -1)
    verdict = int(answer.supports[0, at.VERDICT])
    if at.TOO_FEW_ROWS <= verdict < at.MISSING:
        error = OutOfRangeError if verdict == at.OUT_OF_RANGE else IdentificationError
        raise error(at.NOTES[verdict])
    result = Estimate(answer.table, answer.supports, sample, support)
    if answer.weights is not None and verdict != at.MISSING:  # for vector x they cost no more
        result._detail = answer[2:]
    return result


def _many(
    sample: Sample, support: Support, groups: list[Level], parts: Level | None, omitted: int
) -> Estimates:
    owners = support.part_groups(sample)
    sources = np.column_stack([owners, np.arange(len(owners))])
    levels = [level.take(owners) for level in groups]
    levels += [] if parts is None else [parts.take(sources[:, 1] % len(parts.labels))]
    split, answers = sample.y.shape[1] * sample.columns_differ(), []
    for column in sample.request.progress.steps(split or 1):
        rows = sample.column(column) if split else sample
        answers.append(support.answer(rows))
        omitted += int(rows.missing().sum())
    levels = sample.with_columns(levels, len(owners)) if split else levels
    return Estimates(*interleaved(answers)[:2], sample, support, levels, sources, omitted, split)
