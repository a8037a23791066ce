"""A column of x as the core sees it: floats that count from an origin."""

import datetime
import numbers
from contextlib import suppress
from math import inf, isnan
from typing import Any, NamedTuple, Self

import numpy as np

from .._errors import OutOfRangeError
from .containers import Array, Floats, as_float
from .reals import floats
from .times import instant, period_ends, tick

_CONTENTS = {int: "numbers", np.datetime64: "dates", np.timedelta64: "durations"}


class Axis(NamedTuple):
    """Converts between the caller's positions and the core's. Times count in the origin's unit."""

    origin: Any = 0  # an int, a datetime64 or a timedelta64
    zone: datetime.tzinfo | None = None
    period: float = 0.0  # the shortest, if the column holds periods

    @classmethod
    def starting_at(cls, bound: Any) -> Self:
        """An axis for positions like `bound`. Times count in seconds."""
        if isinstance(bound, datetime.timedelta | np.timedelta64):
            return cls(np.timedelta64(0, "s"))
        if not (isinstance(bound, str | datetime.date | np.datetime64) or period_ends(bound)):
            return cls()
        time, zone = instant((period_ends(bound) or [bound])[0])
        return cls(np.datetime64(time).astype("M8[s]"), zone)

    @property
    def holds_times(self) -> bool:
        return type(self.origin) is not int

    @property
    def holds_dates(self) -> bool:
        return type(self.origin) is np.datetime64

    def length(self, duration: Any) -> Any:
        """A duration, or an array of them, in this axis's unit."""
        return duration / tick(self.origin)

    def offset(self, bound: Any, *, upper: bool = False) -> float:
        """Where a bound lies. None is infinitely far, and a period is included whole."""
        if isinstance(bound, np.ndarray) or hasattr(type(bound), "dims"):
            bound = np.asarray(bound)[()]
        bound = bound.as_py() if hasattr(bound, "as_py") else bound
        if bound is None:
            return inf if upper else -inf
        if isinstance(bound, float) and abs(bound) == inf:
            return float(bound)
        if self.holds_times:
            offset = self._time_offset(bound, upper)
        elif isinstance(bound, int | np.integer) and not isinstance(bound, np.timedelta64):
            offset = float(as_float(np.array(int(bound) - self.origin, object), "support"))
        elif isinstance(bound, datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64):
            raise TypeError(f"x holds numbers, so support must hold numbers too, not {bound!r}")
        else:
            number = bound if isinstance(bound, float) else floats([bound], "support").item()
            offset = float(number - self.origin)
        if isnan(offset):
            raise ValueError("support has a missing bound. Use None for a side that is not known.")
        return offset

    def positions(self, offsets: Floats) -> Array:
        """Offsets in the caller's terms. Times come in UTC, to the microsecond or finer."""
        if not self.holds_times:
            return self.origin + offsets if self.origin else offsets
        origin = self.origin
        if np.datetime_data(origin.dtype)[0] not in ("Y", "M"):
            origin = origin + np.timedelta64(0, "us")
        ticks = np.round(offsets * (tick(self.origin) / tick(origin)))
        return np.asarray(origin + ticks.astype(np.int64) * tick(origin))

    def position(self, offset: float) -> Any:
        """One offset in the caller's terms, and in x's own unit if that can hold it."""
        if not self.holds_times:
            return self.origin + round(offset) if self.origin else offset
        return self.in_own_unit(self.positions(np.array(offset)))[()]

    def in_own_unit(self, times: Array) -> Array:
        coarse = times.astype(self.origin.dtype)
        return coarse if (coarse == times).all() else times

    def require_same_clock(self, zone: datetime.tzinfo | None, what: str) -> None:
        """Times with a zone are compared in UTC, where a time without one has no sure place."""
        if zone and not self.zone:
            raise ValueError(
                f"{what} has a time zone, but x has none. Give a zone to both or to neither."
            )
        # This offset is 0 for every spelling of UTC, but not for a zone that agrees only in winter.
        if self.zone and not zone and self.zone.utcoffset(None) != datetime.timedelta(0):
            raise ValueError(
                f"x is in the time zone {self.zone}, but {what} has none. Give it one, as in "
                f"pandas.Timestamp('2024-06-30', tz='{self.zone}')."
            )

    def _time_offset(self, bound: Any, upper: bool) -> float:
        kind = type(self.origin)
        if isinstance(bound, numbers.Real) and not isinstance(bound, np.timedelta64):
            raise TypeError(f"x holds times, so support must hold {kind.__name__}, not {bound!r}")
        text = isinstance(bound, str)
        if text and bound.isdigit() and len(bound) > 4:
            raise ValueError(f"the bound {bound!r} would be read as a year: write it as 2021-06-30")
        try:
            time, zone = instant(ends[upper] if (ends := period_ends(bound)) else bound)
            time = kind(time)
        except (TypeError, ValueError) as error:
            raise TypeError(f"support must hold {kind.__name__}, as x does: {error}") from None
        if self.holds_dates:
            self.require_same_clock(zone, f"the bound {bound} of support")
            start, end = period_ends(time) or (time, time + tick(time))
            # Text that names one of x's periods, or several, stands for all of it.
            whole = text and upper and 0 < self.period <= self.length(end - start)
            time = end if whole else start
        _require_in_range(time, self.origin)
        return float(self.length(time - self.origin))


def conversion(source: list[Axis], target: list[Axis], what: str) -> Floats:
    """The scale and the shift of each column that turn offsets on a support's axes into x's."""
    if len(source) != len(target):
        raise ValueError(
            f"{what} has {len(source)} columns, but x has {len(target)}. Give it a coordinate, "
            "or a lower and an upper bound, for each column of x."
        )
    terms = []
    for old, new in zip(source, target, strict=True):
        if (held := _CONTENTS[type(old.origin)]) != (wanted := _CONTENTS[type(new.origin)]):
            raise TypeError(f"x holds {wanted}, so {what} must too, but it holds {held}")
        new.require_same_clock(old.zone, what)
        gap = old.origin - new.origin
        terms.append(
            (new.length(tick(old.origin)), new.length(gap)) if new.holds_times else (1, gap)
        )
    return np.array(terms, float).T


def _require_in_range(time: Any, origin: Any) -> None:
    """Times count in 64 bits of the finer unit, and NumPy may let them wrap around."""
    finer = np.promote_types(time.dtype, origin.dtype)
    with suppress(OverflowError):
        both = [each.astype(finer) for each in (time, origin)]
        first, second = (int(each.astype(np.int64)) for each in both)
        kept = both[0].astype(time.dtype) == time and both[1].astype(origin.dtype) == origin
        if np.isnat(time) or (kept and abs(first - second) < 2**63):
            return
    raise OutOfRangeError(
        f"the bound {time} of support is too far from x for {finer}. Pass a nearer one, or None "
        "for a side that is not known."
    )
