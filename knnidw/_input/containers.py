"""Lists, data frames and object arrays as NumPy arrays of numbers or times, losing nothing."""

import datetime
import numbers
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._dispatch import native
from .._extras import import_extra
from .times import instant, period_ends, zone_of_type

Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

EXACT_INTEGERS = 2**53
FLOAT = np.dtype(np.float64)
BLANKS = ("NoneType", "NAType", "NaTType")  # the types that mean a missing value
_DUMMIES = "Turn labels into booleans, as y == 'yes' does, or into dummies with pandas.get_dummies."


class Part(NamedTuple):
    """Columns of one type. If that is object, they hold Python integers."""

    name: str
    values: Array
    zone: datetime.tzinfo | None = None
    ends: Array | None = None  # of periods, whose starts are the values


@lru_cache(256)
def family(kind: type) -> str:
    """Such as "pandas.Series", for a subclass too. Asking a class what it lacks is slow."""
    for base in kind.__mro__:
        package = base.__module__.partition(".")[0]
        if package in ("pandas", "polars", "pyarrow", "xarray"):
            return f"{package}.{base.__name__}"
    return ""


def column_names(values: Any) -> list[Any] | None:
    """The labels of a table's columns, or of a named series."""
    kind = values.__class__  # formulaic's matrices are proxies, which `type` would not see through
    if is_frame(values):
        return list(values.column_names if hasattr(kind, "column_names") else values.columns)
    if family(kind) == "xarray.DataArray" and values.ndim == 2:
        index = values.indexes.get(values.dims[1])
        return None if index is None else list(index)
    if issubclass(kind, np.ndarray):  # perhaps from patsy or formulaic
        design = getattr(values, "design_info", None) or getattr(values, "model_spec", None)
        return None if design is None else list(design.column_names)
    name = getattr(values, "name", None)
    return None if name is None or name == "" else [name]


def is_frame(values: Any) -> bool:
    return hasattr(values.__class__, "columns") and hasattr(values.__class__, "shape")


def ready_vector(values: Any) -> Floats | None:
    """The float64 vector that an array or a series holds, if it needs no other reading.

    The full reading, and even pandas' `to_numpy`, would take longer than a small search.
    """
    if type(values) is not np.ndarray:
        kind = family(values.__class__)
        if kind == "pandas.Series":
            values = getattr(values, "_values", None)
        elif kind == "polars.Series":
            values = values.to_numpy()
    ready = type(values) is np.ndarray and values.dtype is FLOAT and values.ndim == 1
    if ready and 0 < len(values) <= native.ROW_LIMIT:
        flags = values.flags
        return values if flags.c_contiguous and flags.aligned else None
    return None


def parts(values: Any, name: str) -> list[Part]:
    """The input by columns if their types can differ. The parts of a table have two axes."""
    if not is_frame(values):
        part = _part(values, name)
        if part.values.dtype != object:
            return [part]
        array = part.values
        columns = [array] if array.ndim == 1 else np.hsplit(array, array.shape[1])
        return [_from_objects(column, name) for column in columns]

    _check_shape(values.shape, name)
    labels = column_names(values) or []
    series = values.items() if hasattr(values, "iloc") else ((at, values[at]) for at in labels)
    found = []
    for label, column in series:
        vector, column_name = ready_vector(column), f"{name}[{label!r}]"
        part, *others = (
            parts(column, column_name) if vector is None else [Part(column_name, vector)]
        )
        if others or part.values.ndim > 1:
            raise TypeError(f"{part.name} holds lists or records: give each number its own column")
        found.append(Part(part.name, part.values[:, None], part.zone, part.ends))
    return found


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


def _part(values: Any, name: str) -> Part:
    """An array of numbers, times or objects, with its shape checked."""
    held = family(values.__class__)
    if held == "xarray.DataArray" and values.ndim == 1 and values.dtype.kind in "MO":
        return _part(values.to_index(), name)  # which knows its time zone
    if held.startswith("pandas") and hasattr(values, "array"):
        values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
        if hasattr(values.dtype, "pyarrow_dtype"):
            return _part(values.__arrow_array__(), name)
    dtype = getattr(values, "type" if held.startswith("pyarrow") else "dtype", None)
    if type(dtype).__name__.startswith(("Categorical", "Enum", "Dictionary")):
        raise TypeError(
            f"{name} holds categories. If they are quantities, convert them to float. {_DUMMIES}"
        )
    if type(dtype).__name__ == "PeriodDtype":
        _check_shape(values.shape, name)
        return Part(name, np.asarray(values.start_time), None, np.asarray((values + 1).start_time))
    zone, listed = zone_of_type(dtype), isinstance(values, list | tuple)
    if listed and values and hasattr(values[0], "_mask"):
        values = np.ma.stack(values)
    try:  # pandas would turn times with a zone into objects
        array = np.asarray(values, getattr(dtype, "base", None) if zone else None)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length: {error}") from None
    if array.ndim == 0 and array.dtype == object:
        raise TypeError(f"{name} must be an array, list or data frame, not {type(values).__name__}")
    _check_shape(array.shape, name)

    kind = array.dtype.kind
    if hasattr(type(values), "filled") and np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        blank = np.array("NaT", array.dtype) if kind in "mM" else np.array(None)
        array = np.where(values.mask, blank, array)
    may_round = kind == "f" and (listed or array.itemsize > 8)
    if kind in "USTcV" or (may_round and np.abs(np.asarray(values)).max() >= EXACT_INTEGERS):
        array = np.array(values, dtype=object)
    starts, ends = period_ends(array) or (array, None)
    return Part(name, starts, zone, ends)


def _from_objects(column: Array, name: str) -> Part:
    """One column of Python objects as times, floats, or integers that floats would round."""
    items = column.ravel().tolist()
    kinds = set(map(type, items))
    missing = {kind for kind in kinds if kind.__name__ in BLANKS}
    kinds -= missing
    items = [None if type(item) in missing else item for item in items] if missing else items
    if {kind.__name__ for kind in kinds} == {"Period"}:
        part = _part(import_extra("pandas", name).PeriodIndex(items), name)
        return part._replace(values=part.values.reshape(column.shape))
    for times, dtype in [
        ((datetime.date, np.datetime64), "datetime64"),
        ((datetime.timedelta, np.timedelta64), "timedelta64"),
    ]:
        if kinds and all(issubclass(kind, times) for kind in kinds):
            instants, zones = zip(*map(instant, items), strict=True)
            part = _part(np.array(instants, dtype=dtype).reshape(column.shape), name)
            return part._replace(zone=_common_zone(items, zones, name))
    if not all(map(_is_real, kinds)):
        raise _not_numbers(items, name)
    rounded = as_float(np.array(items, dtype=object), name)
    if EXACT_INTEGERS <= np.abs(rounded).max() < np.inf:
        integers = [int(item) for item in items]
        if integers == items and integers != rounded.tolist():
            return Part(name, np.array(integers, dtype=object).reshape(column.shape))
    return Part(name, rounded.reshape(column.shape))


def _common_zone(
    times: list[object], zones: tuple[datetime.tzinfo | None, ...], name: str
) -> datetime.tzinfo | None:
    zone = next(filter(None, zones), None)
    for row, time in enumerate(times if zone else []):
        if time is not None and zones[row] is None:
            raise ValueError(
                f"{name} holds times with a zone, but row {row} holds {time}, which has none. "
                "Give a zone to all or to none."
            )
    return zone


def _not_numbers(items: list[Any], name: str) -> TypeError:
    """Blames the cell that kept a column of text from being read as numbers, if there is one."""
    rows = [row for row, item in enumerate(items) if item is not None and not _is_real(type(item))]
    row = next((row for row in rows if not _spells_a_number(items[row])), rows[0])
    return TypeError(
        f"{name} must hold real numbers, but row {row} holds {items[row]!r}. Convert text to "
        f"float or to datetime64 first, and give each cell one real number. {_DUMMIES}"
    )


def _spells_a_number(item: Any) -> bool:
    try:
        return isinstance(item, str | bytes) and isinstance(float(item), float)
    except ValueError:
        return False


def _is_real(kind: type) -> bool:
    number = issubclass(kind, numbers.Real | np.bool_) or kind.__name__ == "Decimal"
    return number and kind is not np.timedelta64
