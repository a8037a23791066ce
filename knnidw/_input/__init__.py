"""The boundary: data as users hold it becomes float64 arrays, or an error that says why not.

Nothing here changes or drops a value. Finiteness is left to `require_finite`, which callers of
the core need only after it has met a bad value.
"""

from __future__ import annotations

import numbers
import operator
import os
from typing import Any

import numpy as np

from .containers import EXACT_INTEGERS, as_float, parts
from .containers import Array as Array
from .containers import Floats as Floats
from .containers import column_names as column_names

_NO_DROPPING = "No row is dropped for you: remove or fill such rows in every argument"


def floats(values: Any, name: str) -> Floats:
    """Real numbers of shape (n,) or (n, p) as float64, in any layout. NaN marks what is missing."""
    converted = []
    for label, part in parts(values, name):
        _refuse_times(part, label)
        converted.append(as_float(part, label))
    return _joined(converted)


def coordinates(
    x: Any, name: str = "x", *, allow_times: bool = False, gap_tolerance: float | None = None
) -> tuple[Floats, list[Any]]:
    """Points of shape (n,) or (n, d) as the core reads them, and the origin of each column.

    An origin is 0 unless it had to be subtracted: an int for integers too large for a float64,
    and a datetime64 or timedelta64 for times, which then count in that origin's unit.
    Integers are refused if a float64 would still change a gap by over `gap_tolerance` of itself.
    """
    shifted = []
    origins: list[Any] = []
    for label, part in parts(x, name):
        if not allow_times:
            _refuse_times(part, label)
        values, part_origins = _from_origin(part, label, gap_tolerance)
        shifted.append(values)
        origins += part_origins
    points = _joined(shifted)
    return (points if len(origins) > 1 else np.ascontiguousarray(points)), origins


def require_finite(values: Floats, name: str) -> None:
    finite = np.isfinite(values)
    if finite.all():
        return
    bad_rows = np.flatnonzero(~finite.reshape(len(values), -1).all(axis=1))
    kind = "a missing" if np.isnan(values[bad_rows[0]]).any() else "an infinite"
    raise ValueError(
        f"{name} has {kind} value in row {bad_rows[0]} (NaN or infinite values are in "
        f"{len(bad_rows)} of {len(values)} rows). {_NO_DROPPING}."
    ) from None


def require_same_rows(**arguments: Any) -> None:
    """Checks that the arguments other than None have one length and, in pandas, one index."""
    given = [(name, values) for name, values in arguments.items() if values is not None]
    (first, first_values), *others = given
    for name, values in others:
        if len(values) != len(first_values):
            raise ValueError(
                f"{first} has {len(first_values)} rows but {name} has {len(values)}. "
                "Give each one row for each observation; several variables go in columns."
            )
    indexed = [(name, values.index) for name, values in given if hasattr(type(values), "iloc")]
    for name, index in indexed[1:]:
        first, first_index = indexed[0]
        if not index.equals(first_index):
            row = np.argmax(np.array(list(map(str, index))) != list(map(str, first_index)))
            raise ValueError(
                f"{first} and {name} have different indexes, first in row {row}. Pair them by "
                f"label with {name}.loc[{first}.index], or by position with {name}.to_numpy()."
            )


def neighbour_count(k: Any, n: int) -> int:
    """One k, checked against the n - 1 neighbours that each row has."""
    if type(k) is int and 1 <= k < n:
        return k
    if isinstance(k, bool | np.bool_) or not hasattr(k, "__index__") or np.ndim(k) > 0:
        raise TypeError(f"k must be an integer such as 10, not {k!r}")
    if n < 2:
        raise ValueError("x has 1 row, which has no neighbours: at least 2 are needed")
    if not 1 <= k < n:
        raise ValueError(f"k must be from 1 to {n - 1}, as x has {n} rows, but it is {k}")
    return operator.index(k)


def neighbour_counts(k: Any, n: int) -> int | Array:
    """One k as an int, or a sequence of them as the core reads it."""
    if isinstance(k, str) or not np.iterable(k):
        return neighbour_count(k, n)
    counts = np.array([neighbour_count(each, n) for each in k], dtype=np.uintp)
    if len(counts) == 0:
        raise ValueError("k is empty: give an integer, or a sequence of at least one")
    return counts


def worker_count(workers: Any) -> int:
    if type(workers) is int and 1 <= workers <= 1024:
        return workers
    if isinstance(workers, bool) or not isinstance(workers, numbers.Integral):
        raise TypeError(f"workers must be an integer, not {workers!r}")
    if workers == -1:
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
        return min(allowed or os.cpu_count() or 1, 1024)
    if workers < 1:
        raise ValueError(f"workers must be at least 1, or -1 for every core, but it is {workers}")
    return min(int(workers), 1024)


def _joined(columns: list[Floats]) -> Floats:
    return columns[0] if len(columns) == 1 else np.concatenate([part.T for part in columns]).T


def _refuse_times(array: Array, name: str) -> None:
    if array.dtype.kind in "mM":
        since = f"({name} - {name}.min())" if array.dtype.kind == "M" else name
        raise TypeError(
            f"{name} holds dates or durations, and the result would depend on their hidden unit. "
            f"Choose one, as in {since} / np.timedelta64(1, 'D') for days. "
            "knnidw.average takes times for x as they are."
        )


def _from_origin(array: Array, name: str, tolerance: float | None) -> tuple[Floats, list[Any]]:
    table = array.reshape(len(array), -1)
    if array.dtype.kind in "mM":
        require_finite(np.where(np.isnat(array), np.nan, 0.0), name)
        lowest = table.min(axis=0)
        integers = table.astype(np.int64)
    elif array.dtype.kind in "iuO" and max(-int(array.min()), int(array.max())) > EXACT_INTEGERS:
        lowest = table.min(axis=0).tolist()
        integers = table
    else:
        return as_float(array, name), [0] * table.shape[1]
    offsets = integers - integers.min(axis=0)
    if offsets.dtype != object:
        offsets = offsets.astype(np.uint64)  # undoes any wrap-around
    values = as_float(offsets, name)
    if tolerance is not None and values.max() > EXACT_INTEGERS:
        for column in offsets.T:
            _require_sharp_gaps(np.unique(column), name, tolerance)
    return values.reshape(array.shape), list(lowest)


def _require_sharp_gaps(distinct: Array, name: str, tolerance: float) -> None:
    exact = np.diff(distinct).astype(np.float64)
    blur = np.abs(np.diff(distinct.astype(np.float64)) - exact) / exact
    if blur.max(initial=0) > tolerance:
        raise ValueError(
            f"{name} holds integers that span {distinct[-1]:.3g} but lie as close as "
            f"{exact.min():.3g}, which a float64 cannot resolve. Treat the distant parts one by "
            f"one, or accept the rounding with {name}.astype(float)."
        )
