"""Time zones, periods and units of time. A time with a zone is held as its instant in UTC."""

import datetime
import re
from typing import Any

import numpy as np

_ZONED_TEXT = r"(.*[T ][\d:.]+) ?(?:Z|UTC|GMT|(?:UTC|GMT)?([+-]\d\d?):?(\d\d)?)"
_FIXED_UNITS = ("W", "D", "h", "m", "s", "ms", "us", "ns")
_UNIT_NAMES = {
    **dict.fromkeys(["w", "week", "weeks"], "W"),
    **dict.fromkeys(["d", "day", "days"], "D"),
    **dict.fromkeys(["H", "hr", "hour", "hours"], "h"),
    **dict.fromkeys(["min", "minute", "minutes"], "m"),
    **dict.fromkeys(["sec", "second", "seconds"], "s"),
}


def zone_of_type(dtype: object) -> datetime.tzinfo | None:
    """The zone of a pandas, polars or Arrow type. The last two hold it by name."""
    zone = getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None)
    if not isinstance(zone, str):
        return zone
    if zone == "UTC":  # which needs no database of zones
        return datetime.UTC
    if zone[0] in "+-":
        return datetime.datetime.strptime(zone, "%z").tzinfo
    from zoneinfo import ZoneInfo

    return ZoneInfo(zone)


def instant(time: Any) -> tuple[Any, datetime.tzinfo | None]:
    """One time or duration in a form that NumPy reads, and the zone that it had."""
    if isinstance(time, str):
        spelled = re.fullmatch(r"(\d*) ?([A-Za-z]+)", time)
        if spelled and (unit := _UNIT_NAMES.get(spelled[2], spelled[2])) in _FIXED_UNITS:
            return np.timedelta64(int(spelled[1] or 1), unit), None  # type: ignore[call-overload]
        if not (match := re.fullmatch(_ZONED_TEXT, time.strip(), re.IGNORECASE)):
            return time, None
        clock, hours, minutes = match.groups("0")
        ahead = datetime.timedelta(hours=abs(int(hours)), minutes=int(minutes))
        ahead *= -1 if hours[0] == "-" else 1
        return np.datetime64(clock) - np.timedelta64(ahead, "m"), datetime.timezone(ahead)
    zone = getattr(time, "tzinfo", None)
    if hasattr(time, "to_numpy"):  # pandas, which keeps nanoseconds
        return time.to_numpy(), zone
    return (time.astimezone(datetime.UTC).replace(tzinfo=None) if zone else time), zone


def period_ends(times: Any) -> tuple[Any, Any] | None:
    """The starts and the ends of a pandas Period, or of NumPy's months and years."""
    if hasattr(type(times), "start_time"):
        return times.start_time.to_numpy(), (times + 1).start_time.to_numpy()
    dtype = getattr(times, "dtype", None)
    if dtype is not None and dtype.kind == "M" and np.datetime_data(dtype)[0] in ("Y", "M"):
        return times.astype("M8[D]"), (times + tick(times)).astype("M8[D]")
    return None


def tick(times: Any) -> "np.timedelta64[Any]":
    """The unit in which NumPy counts these times."""
    unit, count = np.datetime_data(times.dtype)
    return np.timedelta64(count, unit)  # type: ignore[call-overload, no-any-return]


def duration(given: object, name: str) -> "np.timedelta64[Any]":
    """A fixed, positive length of time, from text such as "h" or "15min", or from a duration."""
    length = instant(given)[0] if isinstance(given, str | datetime.timedelta) else given
    length = np.timedelta64(length) if isinstance(length, datetime.timedelta) else length
    fixed = isinstance(length, np.timedelta64) and np.datetime_data(length.dtype)[0]
    if fixed in (False, "Y", "M", "generic") or not np.asarray(length).astype(np.int64) > 0:
        raise ValueError(
            f"{name} must be a fixed, positive length of time, such as 'h', 'D' or "
            f"datetime.timedelta(days=365.25), not {given!r}"
        )
    return length  # type: ignore[return-value]
