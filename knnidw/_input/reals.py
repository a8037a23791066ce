"""Columns of numbers or times as float64."""

from typing import Any

import numpy as np

from .containers import EXACT_INTEGERS, Array, Floats, Part, as_float, parts, ready_vector

_CLOCK_UNITS = ("h", "m", "s", "ms", "us", "ns")


def floats(values: object, name: str) -> Floats:
    """Real numbers of shape (n,) or (n, p) as float64, in any layout. NaN marks what is missing."""
    vector = ready_vector(values)
    return as_table(parts(values, name)) if vector is None else vector


def as_table(columns: list[Part]) -> Floats:
    return joined([as_float(_timeless(part).values, part.name) for part in columns])


def coordinates(
    x: object, name: str = "x", *, gap_tolerance: float | None = None
) -> tuple[Floats, list[Any]]:
    """Points of shape (n,) or (n, d) as the core reads them, and the origin of each column.

    An origin is 0 unless it had to be subtracted from integers too large for a float64. They are
    refused if a float64 would still change a gap by over `gap_tolerance` of itself.
    """
    if (vector := ready_vector(x)) is not None:
        return vector, [0]
    shifted = [from_origin(_timeless(part), gap_tolerance) for part in parts(x, name)]
    points = joined([values for values, _ in shifted])
    origins = [origin for _, origins in shifted for origin in origins]
    return (points if len(origins) > 1 else np.ascontiguousarray(points)), origins


def require_finite(values: Floats, name: str, way_out: str = "") -> None:
    finite = np.isfinite(values)
    if finite.all():
        return
    bad_rows = np.flatnonzero(~finite.reshape(len(values), -1).all(axis=1))
    missing = np.isnan(values[bad_rows[0]]).any()
    raise ValueError(
        f"{name} has {'a missing' if missing else 'an infinite'} value in row {bad_rows[0]} (NaN "
        f"or infinite values are in {len(bad_rows)} of {len(values)} rows). No row is dropped for "
        f"you: remove or fill such rows in every argument{way_out if missing else ''}."
    ) from None


def joined(columns: list[Floats]) -> Floats:
    return columns[0] if len(columns) == 1 else np.concatenate([part.T for part in columns]).T


def from_origin(part: Part, tolerance: float | None = None) -> tuple[Floats, list[Any]]:
    """Times and very large integers counted from an origin for each column, and those origins."""
    array = part.values
    table = array.reshape(len(array), -1)
    times = array.dtype.kind in "mM"
    if times:
        lowest, missing = np.fmin.reduce(table), np.isnat(table)
        if array.dtype.kind == "M" and np.datetime_data(array.dtype)[0] in _CLOCK_UNITS:
            lowest = lowest.astype("M8[D]").astype(array.dtype)  # keeps round times exact as floats
        offsets = np.where(missing, lowest, table).astype(np.int64) - lowest.astype(np.int64)
    elif array.dtype.kind in "iuO" and max(-int(array.min()), int(array.max())) > EXACT_INTEGERS:
        lowest, offsets = table.min(axis=0).tolist(), table - table.min(axis=0)
    else:
        return as_float(array, part.name), [0] * table.shape[1]
    if offsets.dtype != object:
        offsets = offsets.astype(np.uint64)  # undoes any wrap-around
    values = as_float(offsets, part.name)
    if tolerance is not None and values.max() > EXACT_INTEGERS:
        for column in offsets.T:
            _require_sharp_gaps(np.unique(column), part.name, tolerance)
    if times:
        values[missing] = np.nan
    return values.reshape(array.shape), list(lowest)


def _timeless(part: Part) -> Part:
    name, kind = part.name, part.values.dtype.kind
    if kind in "mM":
        since = f"({name} - {name}.min())" if kind == "M" else name
        raise TypeError(
            f"{name} holds dates or durations, and the result would depend on their hidden unit. "
            f"Choose one, as in {since} / np.timedelta64(1, 'D') for days. "
            "knnidw.average and knnidw.estimate take times for x as they are."
        )
    return part


def _require_sharp_gaps(distinct: Array, name: str, tolerance: float) -> None:
    exact = np.diff(distinct).astype(np.float64)
    blur = np.abs(np.diff(distinct.astype(np.float64)) - exact) / exact
    if blur.max(initial=0) > tolerance:
        raise ValueError(
            f"{name} holds integers that span {distinct[-1]:.3g} but lie as close as "
            f"{exact.min():.3g}, which a float64 cannot resolve. Treat the distant parts one by "
            f"one, or accept the rounding with {name}.astype(float)."
        )
