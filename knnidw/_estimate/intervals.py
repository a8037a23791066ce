"""A Region of the line: its intervals are laid end to end, and treated as one stated support."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .. import _input
from .scalar import ScalarFit

if TYPE_CHECKING:
    from .._input import Floats
    from .support import Region

GRID = 2**20


class IntervalsFit(ScalarFit):
    def __init__(
        self, y: Floats, x: Floats, region: Region, k: int | None, averaging: bool, workers: int
    ) -> None:
        _input.require_finite(x, "x")
        self._given = x.reshape(-1, 1).copy()
        if region._interval_ends is None:
            region._interval_ends = _interval_ends(region)
        self._limits = region._interval_ends
        lengths = np.diff(self._limits)
        lengths[1::2] = 0
        self._joined_limits = np.r_[0, np.cumsum(lengths)]
        joined = np.interp(self._given[:, 0], self._limits, self._joined_limits)
        joined[~region._holds(self._given)] = -1
        super().__init__(
            y, joined, ([0.0], [self._joined_limits.item(-1)]), 0, k, averaging, workers
        )
        self.support = region

    def _at(self, value: float) -> str:
        return super()._at(np.interp(value, self._joined_limits, self._limits))

    def points(self) -> tuple[Floats, Floats]:
        return self._given[self._order.astype(np.intp)], self._order


def _interval_ends(region: Region) -> Floats:
    """Each interval's start and stop in turn, found on a grid and sharpened by bisection."""
    grid = np.linspace(region.lower[0], region.upper[0], GRID + 1)
    inside = region._holds(grid[:, None])
    if not inside.any():
        raise ValueError("the Region is empty: contains is false all over its box")
    changes = np.flatnonzero(inside[1:] != inside[:-1])
    low, high = grid[changes], grid[changes + 1]
    for _ in range(40):
        middle = (low + high) / 2
        same = region._holds(middle[:, None]) == inside[changes]
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    return np.concatenate([grid[:1][inside[:1]], high, grid[-1:][inside[-1:]]])
