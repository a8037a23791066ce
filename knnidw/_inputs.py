"""The boundary: data as users hold it becomes float64 arrays, or an error that says why not.

Nothing here changes or drops a value. Finiteness is left to `require_finite`, which callers of
the core need only after it has met a bad value.
"""

from __future__ import annotations

import datetime
import numbers
import operator
import os
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._dispatch import native

Floats: TypeAlias = "np.ndarray[Any, np.dtype[np.float64]]"
Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
if TYPE_CHECKING:
    from collections.abc import Iterable

_EXACT_INTEGERS = 2**53
_NO_DROPPING = "No row is dropped for you: remove or fill such rows in every argument"


def floats(values: Any, name: str) -> Floats:
    """Real numbers of shape (n,) or (n, p) as float64, in any layout. NaN marks what is missing."""
    parts = _parts(values, name)
    for part in parts:
        _refuse_times(part, name)
    return _joined([_as_float(part, name) for part in parts], values)


def coordinates(
    x: Any, name: str = "x", *, allow_times: bool = False, exact_gaps: bool = False
) -> tuple[Floats, list[Any]]:
    """Points of shape (n,) or (n, d) as the core reads them, and the origin of each column.

    An origin is 0 unless it had to be subtracted: an int for integers too large for a float64,
    and a datetime64 or timedelta64 for times, which then count in that origin's unit.
    `exact_gaps` refuses integers whose differences a float64 would still blur.
    """
    shifted = []
    origins: list[Any] = []
    for part in _parts(x, name):
        if not allow_times:
            _refuse_times(part, name)
        values, part_origins = _from_origin(part, name, exact_gaps)
        shifted.append(values)
        origins += part_origins
    points = _joined(shifted, x)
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
    indexed = [(name, values.index) for name, values in given if hasattr(values, "iloc")]
    for name, index in indexed[1:]:
        first, first_index = indexed[0]
        if not index.equals(first_index):
            row = next((i for i, same in enumerate(_equal(index, first_index)) if not same), 0)
            raise ValueError(
                f"{first} and {name} have different indexes, first in row {row}. Pair them by "
                f"label with {name}.loc[{first}.index], or by position with {name}.to_numpy()."
            )


def column_names(values: Any) -> list[Any] | None:
    """The labels of a data frame's columns, or of a named series."""
    if _is_frame(values):
        return list(getattr(values, "column_names", values.columns))
    name = getattr(values, "name", None)
    return None if name is None or name == "" else [name]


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
    if isinstance(workers, bool) or not isinstance(workers, numbers.Integral):
        raise TypeError(f"workers must be an integer, not {workers!r}")
    if workers == -1:
        return min(os.cpu_count() or 1, 1024)
    if workers < 1:
        raise ValueError(f"workers must be at least 1, or -1 for every core, but it is {workers}")
    return min(int(workers), 1024)


def _equal(first: Iterable[Any], second: Iterable[Any]) -> Iterable[bool]:
    return (str(a) == str(b) for a, b in zip(first, second, strict=True))


def _is_frame(values: Any) -> bool:
    return hasattr(type(values), "columns")


def _parts(values: Any, name: str) -> list[Array]:
    """The input as arrays of one dtype each: a data frame by columns, anything else whole."""
    if not _is_frame(values):
        return [_array(values, name)]
    _check_shape(values.shape, name)
    columns = [column for _, column in values.items()] if hasattr(values, "iloc") else None
    labels = column_names(values) or []
    return [
        _array(column, f"{name}[{label!r}]")
        for label, column in zip(labels, columns or (values[each] for each in labels), strict=True)
    ]


def _joined(parts: list[Floats], source: Any) -> Floats:
    return np.array(parts).T if _is_frame(source) else parts[0]


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) not in (1, 2):
        raise ValueError(
            f"{name} must have shape (n,) or (n, columns), with a row for each observation, "
            f"but its shape is {shape}"
        )
    if 0 in shape:
        raise ValueError(f"{name} has no {'rows' if shape[0] == 0 else 'columns'}")
    if shape[0] > native.ROW_LIMIT or max(shape[1:], default=1) > native.COLUMN_LIMIT:
        raise ValueError(
            f"{name} has shape {shape}, past the limit of {native.ROW_LIMIT:,} rows and "
            f"{native.COLUMN_LIMIT:,} columns. Use a part of it, with a row for each observation."
        )


def _array(values: Any, name: str) -> Array:
    """An array of numbers or times, with its shape checked."""
    dtype = None if type(values) is np.ndarray else getattr(values, "dtype", None)
    if getattr(dtype, "name", None) == "category":
        raise TypeError(
            f"{name} holds categories. If they are quantities, convert them with .astype(float)."
        )
    try:  # pandas would turn times with a zone into objects
        array = np.asarray(
            values, dtype.base if dtype is not None and hasattr(dtype, "tz") else None
        )
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length: {error}") from None
    if array.ndim == 0 and array.dtype == object:
        raise TypeError(f"{name} must be an array, list or data frame, not {type(values).__name__}")
    _check_shape(array.shape, name)
    if hasattr(values, "_mask") and np.ma.is_masked(values) and np.ma.isMaskedArray(values):
        array = (
            np.where(values.mask, np.nan, array)
            if array.dtype.kind in "biuf"
            else (
                np.array(values.tolist(), dtype=object)  # None where masked
            )
        )
    if array.dtype == object:
        array = _from_objects(array, name)
    if array.dtype.kind not in "biufmMO":
        kind = {"c": "complex numbers", "V": "records"}.get(array.dtype.kind, "text")
        raise TypeError(
            f"{name} must hold real numbers, but holds {kind}, such as {array.flat[0]!r} in row 0. "
            "Convert it to float first."
        )
    return array


def _from_objects(array: Array, name: str) -> Array:
    """Python objects as floats or times. Integers stay objects, as they may be of any size."""
    items = array.ravel().tolist()
    kinds = set(map(type, items))
    if all(issubclass(kind, numbers.Integral) for kind in kinds):
        return np.array([int(item) for item in items], dtype=object).reshape(array.shape)
    missing = {kind for kind in kinds if kind.__name__ in ("NoneType", "NAType", "NaTType")}
    for kind, dtype in (datetime.date, "datetime64"), (datetime.timedelta, "timedelta64"):
        if kinds - missing and all(issubclass(each, kind) for each in kinds - missing):
            times = [None if type(item) in missing else _numpy_time(item) for item in items]
            return np.array(times, dtype=dtype).reshape(array.shape)
    unreal = {
        kind
        for kind in kinds - missing
        if not issubclass(kind, numbers.Real | np.bool_) and kind.__name__ != "Decimal"
    }
    if unreal:
        at = next(i for i, item in enumerate(items) if type(item) in unreal)
        raise TypeError(
            f"{name} must hold real numbers, but row {at // (array.size // len(array))} holds "
            f"{items[at]!r}. Convert it to float first."
        )
    numeric = [np.nan if type(item) in missing else item for item in items]
    return _as_float(np.array(numeric, dtype=object).reshape(array.shape), name)


def _numpy_time(time: Any) -> Any:
    if hasattr(time, "to_numpy"):  # pandas, which keeps nanoseconds
        return time.to_numpy()
    if getattr(time, "tzinfo", None) is not None:
        return time.astimezone(datetime.UTC).replace(tzinfo=None)
    return time


def _refuse_times(array: Array, name: str) -> None:
    if array.dtype.kind in "mM":
        since = f"({name} - {name}.min())" if array.dtype.kind == "M" else name
        raise TypeError(
            f"{name} holds dates or durations, and the result would depend on their hidden unit. "
            f"Choose one, as in {since} / np.timedelta64(1, 'D') for days. "
            "knnidw.average takes times for x as they are."
        )


def _as_float(array: Array, name: str) -> Floats:
    try:
        converted = array.astype(np.float64, copy=False)
    except OverflowError:
        raise ValueError(f"{name} holds a number too large for a float64: rescale it") from None
    return converted if converted.flags.aligned else converted.copy()


def _from_origin(array: Array, name: str, exact_gaps: bool) -> tuple[Floats, list[Any]]:
    table = array.reshape(len(array), -1)
    if array.dtype.kind in "mM":
        require_finite(np.where(np.isnat(array), np.nan, 0.0), name)
        lowest = table.min(axis=0)
        integers = table.astype(np.int64)
    elif array.dtype.kind in "iuO" and max(-int(array.min()), int(array.max())) > _EXACT_INTEGERS:
        lowest = table.min(axis=0).tolist()
        integers = table
    else:
        return _as_float(array, name), [0] * table.shape[1]
    offsets = integers - integers.min(axis=0)
    if offsets.dtype != object:
        offsets = offsets.astype(np.uint64)  # undoes any wrap-around
    values = _as_float(offsets, name)
    if exact_gaps and values.max() > _EXACT_INTEGERS:
        for column in offsets.T:
            _require_sharp_gaps(np.unique(column), name)
    return values.reshape(array.shape), list(lowest)


def _require_sharp_gaps(distinct: Array, name: str) -> None:
    exact = np.diff(distinct).astype(np.float64)
    blur = np.abs(np.diff(distinct.astype(np.float64)) - exact) / exact
    if blur.sum() > 1e-6 * len(blur):
        raise ValueError(
            f"{name} holds integers that span {distinct[-1]:.3g} but lie as close as "
            f"{exact.min():.3g}, which a float64 cannot resolve. Treat the distant parts one by "
            f"one, or accept the rounding with {name}.astype(float)."
        )
