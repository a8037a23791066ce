"""The options that most calls share."""

import numbers
import os
from typing import Any

import numpy as np

from .containers import Array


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
    return int(k)


def neighbour_counts(k: Any, n: int) -> int | Array:
    """One k as an int, or a sequence of them as the core reads it."""
    if isinstance(k, (int, str)) or not np.iterable(k):
        return neighbour_count(k, n)
    counts = np.array([neighbour_count(each, n) for each in k], dtype=np.uintp)
    if len(counts) == 0:
        raise ValueError("k is empty: give an integer, or a sequence of at least one")
    return counts


def positive(value: Any, name: str) -> float:
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be positive and finite, but it is {value}")
    return float(value)


def worker_count(workers: Any) -> int:
    if isinstance(workers, bool) or not isinstance(workers, (int, np.integer)):
        raise TypeError(f"workers must be an integer, not {workers!r}")
    if workers == -1:
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
        return min(allowed or os.cpu_count() or 1, 1024)
    if workers < 1:
        raise ValueError(f"workers must be at least 1, or -1 for every core, but it is {workers}")
    return min(int(workers), 1024)
