"""Weights for scalar x: each piece of the `line` is tiled with smoothed cells (core/cells.pxd)."""

from __future__ import annotations

from math import sqrt
from typing import TYPE_CHECKING, Any

import numpy as np

from .._dispatch import native
from .gaps import DESIGN_LEVELS, design_doubt, is_design
from .ladder import rungs
from .line import Line

if TYPE_CHECKING:
    from collections.abc import Container

    from .._input import Floats
    from .._native import Misfits
    from .support import Bounds

TOP_K = 64  # beyond it, under 2% of the variance is left to gain


def default_k(n: int) -> int:
    """As large as the weights can follow a density that changes over sqrt(n) ranks."""
    return min(TOP_K, max(1, round(0.65 * sqrt(n))))


class ScalarFit(Line):
    """See `ladder.Fit`."""

    biased: Container[int] = ()

    def __init__(
        self,
        y: Floats,
        x: Floats,
        bounds: Bounds,
        origin: Any,
        k: int | None,
        averaging: bool,
        workers: int,
    ) -> None:
        super().__init__(y, x, bounds[0][0], bounds[1][0], origin, workers)
        self._all_rows = len(x)
        # A design's levels are meant to be interpolated, and their repeats have evened them out.
        repeated = self._levels < DESIGN_LEVELS and self.rows >= 5 * self._levels
        self.ks, self.growth = rungs(1 if repeated else default_k(self.rows), k, 2)
        self.ladders, misfits = native.scalar_ladders(
            self._x, self._y, self._pieces, self.size, self._tied, self.ks
        )
        self._doubt_interpolation(misfits)
        self.judge([ladder[0]["mass"] for ladder in self.ladders], averaging)

    def _doubt_interpolation(self, misfits: list[Misfits]) -> None:
        # The trapezoid rule's error is `bend` on a grid, and three times that at random spacing.
        self.doubts.append((0.0, [2 * each["bend"] for each in misfits]))
        if not self._tied:
            return
        # Rows taken at one place and time often share an error, which their scatter cannot show.
        shared = [
            sqrt(each["excess"]) if each["excess"] > sqrt(8 * each["excess_squares"]) else 0.0
            for each in misfits
        ]
        self.doubts.append((0.0, shared))
        if self._levels > 2 and is_design(self._levels, self.rows) and not self._evenly_spaced():
            self.doubts.append(design_doubt(self._x, self._y, self.size))

    def _evenly_spaced(self) -> bool:
        half_step = (self._x.item(-1) - self._x.item(0)) / (self._levels - 1) / 2
        return all(abs(end["half_gap"] / half_step - 1) < 0.01 for end in self._ends[0])

    def _sorted_terms(self, y: Floats, k: int) -> tuple[Floats, Floats]:
        return native.scalar_terms(self._x, y, self._pieces, self.size, self._tied, k)

    def weights(self, k: int) -> Floats:
        weights = np.zeros(self._all_rows)
        weights[self._order.astype(np.intp)], _ = self._sorted_terms(self._y[:0], k)
        return weights

    def noise(self, k: int) -> Floats:
        weights, residuals = self._sorted_terms(self._y, k)
        return weights * residuals

    def terms(self, k: int) -> Floats:
        return self._y * self._sorted_terms(self._y[:0], k)[0]

    def points(self) -> tuple[Floats, Floats]:
        return self._x[:, None], self._order
