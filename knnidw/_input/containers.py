"""Lists, data frames and object arrays as NumPy arrays of numbers or times, losing nothing."""

from __future__ import annotations

import datetime
import numbers
import re
from typing import Any, TypeAlias

import numpy as np

from .._dispatch import native

Floats: TypeAlias = "np.ndarray[Any, np.dtype[np.float64]]"
Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"

EXACT_INTEGERS = 2**53
_CONVERT = "Convert it first: numbers to float, dates to datetime64, and labels to dummies."


def column_names(values: Any) -> list[Any] | None:
    """The labels of a data frame's columns, or of a named series."""
    if is_frame(values):
        return list(getattr(values, "column_names", values.columns))
    name = getattr(values, "name", None)
    return None if name is None or name == "" else [name]


def is_frame(values: Any) -> bool:
    return hasattr(type(values), "columns") and hasattr(type(values), "shape")


def time_zone(times: Any) -> Any:
    """The zone of a time, of an array of times, or of the first column that has one; or None."""
    if is_frame(times):
        return next(filter(None, map(_zone_of_type, times.dtypes)), None)
    if isinstance(times, list | tuple) or (type(times) is np.ndarray and times.dtype == object):
        return time_zone(times[0])
    if isinstance(times, str):
        offset = re.search(r"[T ][\d:.]+ ?(Z|[+-][\d:]+)$", times)
        return offset and offset[1]
    return getattr(times, "tzinfo", None) or _zone_of_type(getattr(times, "dtype", None))


def _zone_of_type(dtype: Any) -> Any:
    return getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None)


def parts(values: Any, name: str) -> list[tuple[str, Array]]:
    """The input as named arrays of one type each: by columns if their types can differ.

    The parts of a table have two axes. One of dtype object holds Python integers.
    """
    if not is_frame(values):
        array = _array(values, name)
        if array.dtype != object:
            return [(name, array)]
        columns = [array] if array.ndim == 1 else np.hsplit(array, array.shape[1])
        return [(name, _from_objects(column, name)) for column in columns]

    _check_shape(values.shape, name)
    labels = column_names(values) or []
    series = values.items() if hasattr(values, "iloc") else ((at, values[at]) for at in labels)
    found = [part for label, column in series for part in parts(column, f"{name}[{label!r}]")]
    for label, array in found:
        if array.ndim > 1:
            raise TypeError(f"{label} holds lists or records: give each number a column of its own")
    return [(label, array[:, None]) for label, array in found]


def as_float(array: Array, name: str) -> Floats:
    try:
        # A 64-bit long double, as on Windows and ARM Macs, keeps its own type through `astype`.
        converted = array.astype(np.float64, copy=False).view(np.float64)
    except OverflowError:
        raise ValueError(f"{name} holds a number too large for a float64: rescale it") from None
    return converted if converted.flags.aligned else converted.copy()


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
    """An array of numbers, times or objects, with its shape checked."""
    dtype = None if type(values) is np.ndarray else getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and hasattr(type(values), "to_numpy"):
        values, dtype = values.to_numpy(), None  # pandas is slow to say what it lacks
    elif getattr(dtype, "name", None) == "category":
        raise TypeError(
            f"{name} holds categories. If they are quantities, convert them with .astype(float)."
        )
    listed = isinstance(values, list | tuple)
    if listed and values and hasattr(values[0], "_mask"):
        values = np.ma.stack(values)
    try:  # pandas would turn times with a zone into objects
        array = np.asarray(values, dtype.base if hasattr(dtype, "tz") and dtype else None)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length: {error}") from None
    if array.ndim == 0 and array.dtype == object:
        raise TypeError(f"{name} must be an array, list or data frame, not {type(values).__name__}")
    _check_shape(array.shape, name)

    kind = array.dtype.kind
    if hasattr(type(values), "filled") and np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        return np.array(values.tolist(), dtype=object)  # None where masked
    may_round = kind == "f" and (listed or array.itemsize > 8)
    if (listed and kind in "US") or (may_round and np.abs(array).max() >= EXACT_INTEGERS):
        return np.array(values, dtype=object)
    if kind not in "biufmMO":
        held = {"c": "complex numbers", "V": "records"}.get(kind, "text")
        raise TypeError(
            f"{name} must hold real numbers, but holds {held}, such as {array.flat[0]!r} in row 0. "
            + _CONVERT
        )
    return array


def _from_objects(column: Array, name: str) -> Array:
    """One column of Python objects as times, floats, or integers that floats would round."""
    items = column.ravel().tolist()
    kinds = set(map(type, items))
    missing = {kind for kind in kinds if kind.__name__ in ("NoneType", "NAType", "NaTType")}
    kinds -= missing
    for times, dtype in [
        ((datetime.date, np.datetime64), "datetime64"),
        ((datetime.timedelta, np.timedelta64), "timedelta64"),
    ]:
        if kinds and all(issubclass(kind, times) for kind in kinds):
            items = [None if type(item) in missing else numpy_time(item) for item in items]
            return np.array(items, dtype=dtype).reshape(column.shape)
    for row, item in enumerate([] if all(map(_is_real, kinds)) else items):
        if type(item) in kinds and not _is_real(type(item)):
            raise TypeError(
                f"{name} must hold real numbers, but row {row} holds {item!r}. {_CONVERT}"
            )
    items = [np.nan if type(item) in missing else item for item in items]
    rounded = as_float(np.array(items, dtype=object), name)
    if EXACT_INTEGERS <= np.abs(rounded).max() < np.inf:
        integers = [int(item) for item in items]
        if integers == items and integers != rounded.tolist():
            return np.array(integers, dtype=object).reshape(column.shape)
    return rounded.reshape(column.shape)


def _is_real(kind: type) -> bool:
    number = issubclass(kind, numbers.Real | np.bool_) or kind.__name__ == "Decimal"
    return number and kind is not np.timedelta64


def numpy_time(time: Any) -> Any:
    if hasattr(time, "to_numpy"):  # pandas, which keeps nanoseconds
        return time.to_numpy()
    if getattr(time, "tzinfo", None) is not None:
        return time.astimezone(datetime.UTC).replace(tzinfo=None)
    return time
