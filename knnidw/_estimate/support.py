"""The support as the caller states it, and as a result reports it."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .. import _input
from .._input.axes import Axis

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike

    from .._input import Array, Floats
    from .probes import Survey

Bounds: TypeAlias = "tuple[list[float], list[float]]"  # for each column; infinite if unknown
Support: TypeAlias = "Bounds | Region"

_PLAIN = (int, float, np.float64)


class Region:
    """A support of any shape, inside the box from `lower` to `upper`.

    `contains` maps an (m, d) array of points to m booleans. It is called on about a million
    points when the region is first used, and must always give the same answer for a point.

    >>> disc = Region(lambda x: (x**2).sum(axis=1) <= 1, [-1, -1], [1, 1])
    >>> round(disc.size, 2)
    3.14
    """

    def __init__(
        self, contains: Callable[[Floats], ArrayLike], lower: ArrayLike, upper: ArrayLike
    ) -> None:
        if not callable(contains):
            raise TypeError(
                "contains must be a function from an (m, d) array of points to m booleans, "
                f"not {type(contains).__name__}"
            )
        low = _input.floats(np.atleast_1d(lower), "lower")
        high = _input.floats(np.atleast_1d(upper), "upper")
        if (
            low.ndim > 1
            or high.ndim > 1
            or (len(low) != len(high) and 1 not in (len(low), len(high)))
        ):
            raise ValueError(
                "lower and upper must each hold one number for each column of x, "
                f"but their shapes are {low.shape} and {high.shape}"
            )
        self.contains = contains
        self.lower, self.upper = (each.copy() for each in np.broadcast_arrays(low, high))
        if not (np.isfinite([self.lower, self.upper]).all() and (self.lower < self.upper).all()):
            raise ValueError(
                "a Region needs a finite box with lower below upper in each column, "
                f"but got {self.lower.tolist()} and {self.upper.tolist()}"
            )
        self._survey: Survey | None = None
        self._interval_ends: Floats | None = None  # on the line

    def __repr__(self) -> str:
        return f"Region({self.contains!r}, {self.lower.tolist()}, {self.upper.tolist()})"

    @property
    def size(self) -> float:
        """The length, area or volume, measured with quasi-random points."""
        return float(np.prod(self.upper - self.lower)) * self._surveyed().share

    def _surveyed(self) -> Survey:
        if self._survey is None:
            from .probes import survey

            self._survey = survey(self)
        return self._survey

    def _holds(self, points: Floats) -> Array:
        """Which points lie in the box and in the region. `contains` sees only the former."""
        inside = np.asarray(((points >= self.lower) & (points <= self.upper)).all(axis=1))
        count = int(inside.sum())
        if count == 0:
            return inside
        try:
            answers = np.asarray(self.contains(points[inside]))
        except (TypeError, ValueError) as error:
            error.add_note("A Region's contains gets one (m, d) array, and returns m booleans.")
            raise
        if answers.shape not in ((count,), (count, 1)) or not np.isin(answers, (0, 1)).all():
            raise ValueError(
                f"the Region's contains must return one boolean for each point, but for {count} "
                f"points it returned {answers.dtype} of shape {answers.shape}"
            )
        inside[inside] = answers.ravel()
        return inside


def stated_support(support: Any, x: Any, axes: list[Axis]) -> Support:
    """The `support` argument, with bounds counted from the origins of x's columns."""
    d, origins = len(axes), [axis.origin for axis in axes]
    if support is None:
        return [-inf] * d, [inf] * d
    if type(support) is tuple and len(support) == 2 and d == 1 and type(origins[0]) is int:
        low, high = support  # the commonest case, in a third of the time
        if type(low) in _PLAIN and type(high) in _PLAIN and -1e15 < low < high < 1e15:
            return [float(low - origins[0])], [float(high - origins[0])]
    if isinstance(support, Region):
        if len(support.lower) != d:
            raise ValueError(
                f"support is a Region in {len(support.lower)} dimensions, but x has {d} columns. "
                "Give its lower and upper one bound for each column."
            )
        if any(type(origin) is not int or origin for origin in origins):
            raise TypeError(
                "a Region needs x as floats, but x holds times or very large integers. "
                "Subtract a starting point from x and convert it, or pass support=(lower, upper)."
            )
        return support
    if isinstance(support, str | dict | set) or not np.iterable(support):
        raise TypeError(f"support must be (lower, upper) or a knnidw.Region, not {support!r}")
    sides = list(support)
    if len(sides) != 2:
        raise ValueError(
            f"support must be the pair (lower, upper), but it has {len(sides)} items. "
            "For vector x, lower and upper each hold one bound for each column."
        )
    lower, upper = _side(sides[0], x, axes, -inf), _side(sides[1], x, axes, inf)
    for low, high in zip(lower, upper, strict=True):
        if not low < high:
            raise ValueError(
                "support must be (lower, upper) with lower below upper in each column, "
                f"but it is {support!r}. A box is ([low_0, low_1, ...], [high_0, high_1, ...])."
            )
    return lower, upper


def refuse_bounds_by_column(points: Floats, support: Support) -> None:
    """In the plane, a (low, high) for each column can pass for (lower, upper). The data tell."""
    if isinstance(support, Region) or support[0][1] == support[1][0]:
        return
    lows, highs = np.transpose(support)
    if not (np.isfinite(support).all() and ((lows <= points[0]) & (points[0] <= highs)).all()):
        return
    for column, low, high in zip(points.T, lows, highs, strict=True):
        margin = 0.1 * (high - low)
        if not (low <= column.min() <= low + margin and high - margin <= column.max() <= high):
            return
    raise ValueError(
        "support seems to hold a (low, high) for each column, as x fills that box. It must be "
        f"(lower, upper), each with a bound for each column: ({lows.tolist()}, {highs.tolist()}). "
        "If you did mean the smaller box, pass only the rows inside it."
    )


def rounding_slack(lower: float, upper: float, precision: float = 2.0**-23) -> float:
    """How far a value meant to be on a bound may miss it. One of them must be finite."""
    scale = max(abs(lower) if lower > -inf else 0, abs(upper) if upper < inf else 0)
    return min(precision * scale, 1e-4 * (upper - lower))


def onto_bounds(column: Floats, lower: float, upper: float) -> None:
    """Moves in the values that miss a bound only as 3 * 0.1, or 0.3 in a float32, misses 0.3."""
    misses = np.maximum(lower - column, column - upper)
    rows = np.flatnonzero((misses > 0) & (misses <= rounding_slack(lower, upper)))
    if len(rows) == 0:
        return
    bounds = column[rows].clip(lower, upper)
    rounded = misses[rows] <= rounding_slack(lower, upper, 2.0**-50)
    with np.errstate(over="ignore"):
        if (column.astype(np.float32) == column).all():
            rounded |= column[rows] == bounds.astype(np.float32)
    column[rows[rounded]] = bounds[rounded]


def shown(value: float, origin: Any) -> Any:
    """A position counted from `origin`, in the caller's own terms."""
    if isinstance(origin, int):
        return origin + round(value) if origin else value
    unit, count = np.datetime_data(origin.dtype)
    return origin + np.timedelta64(round(value) * count, unit)  # type: ignore[call-overload]


def _side(bounds: Any, x: Any, origins: list[Axis], unknown: float) -> list[float]:
    if isinstance(bounds, float | int | str) or not np.iterable(bounds):
        bounds = [bounds[()] if isinstance(bounds, np.ndarray) else bounds] * len(origins)
    elif len(bounds := _in_column_order(bounds, x)) != len(origins):
        raise ValueError(
            f"support has {len(bounds)} bounds on one side, but x has {len(origins)} columns. "
            "Pass support=(lower, upper), each a number or one number for each column."
        )
    return [at.offset(bound, upper=unknown > 0) for bound, at in zip(bounds, origins, strict=True)]


def _in_column_order(bounds: Any, x: Any) -> list[Any]:
    """Bounds in a dict or Series with the labels of x's columns are matched by label."""
    if hasattr(bounds, "keys"):
        names, labels = _input.column_names(x) or [], list(bounds.keys())
        if len(names) == len(labels) == len(set(labels)) and set(names) == set(labels):
            return [bounds[name] for name in names]
        if isinstance(bounds, dict):
            raise ValueError(f"support has bounds for {labels}, but the columns of x are {names}")
    return list(bounds)
