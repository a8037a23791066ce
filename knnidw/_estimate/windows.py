"""`every`: adjoining windows of scalar x, aligned and labelled as by pandas' `resample`."""

import datetime
import numbers
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._extras import import_extra
from .._input import Array, Axis, Floats, Level
from .._input.options import positive
from .._input.times import duration
from .answer import Answer, integrate_boxes
from .box import Box
from .sample import Sample
from .steps import integrate_steps, spread
from .support import Support

MOST_WINDOWS = 10_000_000

# For each window, the span that it belongs to, its lower and upper edge, and its label.
Grid: TypeAlias = tuple[Array, Floats, Floats, Any]


@dataclass
class Windows(Support):
    lower: Floats
    upper: Floats
    groups: Array
    part: int = 0

    def integrate(self, sample: Sample, detail: int) -> Answer:
        if sample.stepwise:
            parts = np.arange(len(self.groups))
            return integrate_steps(sample, self.lower, self.upper, self.groups, parts, detail)
        return integrate_boxes(sample, self.lower, self.upper, self.groups, detail)

    def part_groups(self, sample: Sample) -> Array:
        return self.groups

    def select(self, part: int) -> Support:
        start, stop = self.groups.searchsorted(self.groups[part] + np.arange(2))
        groups = np.broadcast_to(np.intp(0), stop - start)
        return Windows(self.lower[start:stop], self.upper[start:stop], groups, int(part - start))


def cut_windows(every: Any, box: Support, sample: Sample) -> tuple[Windows, Level]:
    """Each group's windows, from its first row's to its last row's or as far as `box` says."""
    if not (isinstance(box, Box) and len(box.lower) == 1):
        raise ValueError(
            "every needs scalar x, and a support that is (lower, upper) or left out. Otherwise, "
            "pass a dict with a support for each window, such as a Population for each year."
        )
    axis, (first, last) = sample.request.axes[0], box.extents(sample)
    groups = np.flatnonzero(first <= last)
    first, last = first[groups], last[groups]
    most = MOST_WINDOWS // max(1, sample.y.shape[1] // 10)
    if len(groups):
        grid = _time_grid if axis.holds_times else _number_grid
        span, lower, upper, labels = grid(every, axis, first, last, most)
        # A row on an edge starts a window, but the end of a period or a support does not.
        at_a_row = sample.radii is None and np.isinf(box.upper)
        kept = (upper > first[span]) & ((lower < last[span]) | ((lower == last[span]) & at_a_row))
        lower, upper = np.maximum(lower, box.lower), np.minimum(upper, box.upper)
        kept &= lower < upper
    if not (len(groups) and kept.any()):
        raise ValueError("there is no window: no row of x lies in the support. Check its bounds.")
    (name,) = sample.request.x_names or ["window"]
    labels = _in_zone(labels[kept], axis) if axis.zone else labels[kept]
    return Windows(lower[kept], upper[kept], groups[span[kept]]), Level(name, labels)


def _number_grid(width: Any, axis: Axis, first: Floats, last: Floats, most: int) -> Grid:
    step = positive(width, "every, as x holds numbers,")
    # As a ratio of integers, so that the third edge of every=0.1 is 0.3, and not 3 * 0.1.
    bottom = next((10.0**digits for digits in range(16) if round(step, digits) == step), 1.0)
    top = round(step * bottom) if bottom > 1 else step
    skipped, shift = divmod(axis.origin, int(step) if step.is_integer() else step)
    with np.errstate(over="ignore", invalid="ignore"):
        start, stop = (np.floor((ends + shift) / step) for ends in (first, last))
        span, rank = _spread(stop - start + 3, most)  # with one to spare at each end, for rounding
    index = start[span] + rank - 1
    lower, upper = index * top / bottom - shift, (index + 1) * top / bottom - shift
    if isinstance(width, numbers.Integral) and abs(axis.origin) + np.abs(upper).max() < 2**62:
        return span, lower, upper, (index.astype(np.int64) + skipped) * int(step)
    return span, lower, upper, axis.positions(lower)


def _time_grid(every: Any, axis: Axis, first: Floats, last: Floats, most: int) -> Grid:
    if isinstance(every, numbers.Real) and not isinstance(every, np.timedelta64):
        raise TypeError(f"x holds times, so every must be like '1h' or a timedelta, not {every!r}")
    if not isinstance(every, datetime.timedelta | np.timedelta64):
        pandas = import_extra("pandas", f"every={every!r}")
        try:
            every = pandas.tseries.frequencies.to_offset(every)
            _ = every.rule_code  # which a bare DateOffset lacks
        except (TypeError, ValueError, NotImplementedError):
            raise ValueError(f"every must be like '15min', '1h' or 'MS', not {every!r}") from None
        days = isinstance(every, pandas.offsets.Day)
        if isinstance(every, pandas.offsets.Tick) and not days:
            every = pandas.Timedelta(every)
        elif axis.holds_dates and every.n > 0:
            return _calendar_grid(every, axis, first, last, most)
        else:
            every = every.freqstr
    width, start, stop = duration(every, "every"), axis.positions(first), axis.positions(last)
    anchor = start
    if axis.zone:
        anchor = _instants(_midnights(start, axis), axis)
    elif axis.holds_dates:
        anchor = start.astype("M8[D]")
    _require_few(np.sum((last - first) / axis.length(width)), most)  # before a fine unit overflows
    start = start - (start - anchor) % width
    span, rank = _spread((stop - start) // width + 1, most)
    edges = start[span] + rank * width
    lower, upper = (axis.length(ends - axis.origin) for ends in (edges, edges + width))
    return span, lower, upper, axis.in_own_unit(edges)


def _calendar_grid(offset: Any, axis: Axis, first: Floats, last: Floats, most: int) -> Grid:
    """Windows of `offset.n` steps of the calendar. Each span's first window is at its own start."""
    pandas = import_extra("pandas", "every")
    step, n = offset.base, offset.n
    start, stop = _midnights(axis.positions(np.array([first.min(), last.max()])), axis)
    _require_few((stop - start) / (start + step + step - (start + step)) + n, most)
    # With steps to spare at both ends: the shortest, a business hour, needs a day's worth.
    marks = pandas.date_range(start - (n + 1) * step, stop + (n + 25) * step, freq=step)
    # A frequency such as "ME" or "W" labels a window by its last day.
    by_end = int(pandas.Grouper(freq=offset).closed == "right")
    edges = axis.length(_instants(marks + pandas.Timedelta(days=by_end), axis) - axis.origin)
    begin = edges.searchsorted(first, "right") - 1 - (n - 1) * by_end
    span, rank = _spread((edges.searchsorted(last, "right") - 1 - begin) // n + 1, most)
    index = begin[span] + n * rank
    labels = axis.in_own_unit(_instants(marks, axis))[index + n * by_end]
    return span, edges[index], edges[index + n], labels


def _in_zone(instants: Array, axis: Axis) -> Any:
    pandas = import_extra("pandas", "every, in a time zone,")
    return pandas.DatetimeIndex(instants).tz_localize("UTC").tz_convert(axis.zone)


def _midnights(instants: Array, axis: Axis) -> Any:
    return _in_zone(instants, axis).tz_localize(None).normalize()


def _instants(wall_times: Any, axis: Axis) -> Array:
    """Where clocks change at midnight, a day starts at its first instant."""
    rules = {"ambiguous": np.ones(len(wall_times), bool), "nonexistent": "shift_forward"}
    return np.asarray(wall_times.tz_localize(axis.zone or "UTC", **rules).tz_convert(None))


def _spread(counts: Array, most: int) -> tuple[Array, Array]:
    _require_few(counts.sum(dtype=float), most)
    return spread(counts.astype(np.intp))


def _require_few(count: float, most: int) -> None:
    if not count <= most:
        raise ValueError(
            f"every would make {count:.3g} windows, past the limit of {most:,}. Choose a wider "
            "one, or state a support if x has a stray value."
        )
