"""Weights for scalar x: sort, settle the support's pieces, and tile each with smoothed cells."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from math import inf, sqrt
from typing import TYPE_CHECKING, Any

import numpy as np

from .._dispatch import native
from .._errors import OutOfRangeError
from . import gaps as _gaps
from .gaps import LARGE_PART, LARGE_TOTAL, NEGLIGIBLE, Gap
from .ladder import with_rung
from .support import shown

if TYPE_CHECKING:
    from .._inputs import Floats
    from .._native import End, Piece
    from .ladder import Doubt
    from .support import Bounds, Support

TOP_K = 64  # beyond it, under 2% of the variance is left to gain


def default_k(n: int) -> int:
    """As large as the weights can follow a density that changes over sqrt(n) ranks."""
    return min(TOP_K, max(1, round(0.65 * sqrt(n))))


def sample_weights(x: Floats, k: int, workers: int = 1) -> Floats:
    """Estimates of 1 / (n f(x)) in the caller's row order, with no check on the support.

    x is a contiguous vector with two distinct values or more. Gaps of any width are bridged.
    """
    ordered, order = native.sort(x, workers)
    tied = native.count_levels(ordered) < len(x)
    before, after = (end["reach"] for end in native.describe_ends(ordered))
    pieces = [(0, len(x), before, after)]
    weights = np.empty(len(x))
    weights[order.astype(np.intp)], _ = native.scalar_terms(
        ordered, np.empty((0, len(x))), pieces, 1.0, tied, k
    )
    return weights


class ScalarFit:
    """See `ladder.Fit`."""

    def __init__(
        self, y: Floats, x: Floats, bounds: Bounds, origin: Any, k: int | None, averaging: bool,
        workers: int,
    ) -> None:  # fmt: skip
        (lower,), (upper,) = bounds
        self._all_rows, self._origin = len(x), origin
        self.doubts: list[Doubt] = []
        self.notes: list[str] = []
        self._sort(y, x, lower, upper, workers)
        x = self._x

        stated = lower > -inf or upper < inf
        gaps = _gaps.inner_gaps(x, in_tails=stated)
        holes, strays = _gaps.split_at_holes(x, gaps, lower == -inf, upper == inf)
        ends = self._lay_pieces([] if stated else holes, lower, upper)
        self._climb(k)

        if lower == -inf or upper == inf:
            self._refuse_strays(strays, averaging)
            self._doubt_ends(ends, lower, upper, averaging)
        if lower > -inf:
            gaps += _gaps.end_gap(ends[0][0], self.rows, 0, lower, x[0] - lower)
        if upper < inf:
            gaps += _gaps.end_gap(ends[-1][1], self.rows, self.rows, x[-1], upper - x[-1])
        if gaps and stated:
            self._refuse_empty_parts(gaps)
            self.doubts += _gaps.bridging_doubts(x, self._y, gaps, self.size)
        elif gaps:
            self._doubt_gaps(set(gaps).difference(holes))

    def _sort(self, y: Floats, x: Floats, lower: float, upper: float, workers: int) -> None:
        x, order = native.sort(x, workers)
        if x[0] < lower or x[-1] > upper:
            inside = slice(x.searchsorted(lower, "left"), x.searchsorted(upper, "right"))
            native.gather_columns(y, order)  # bad values are refused outside the support too
            x, order = x[inside], order[inside]
        if len(x) and not float(x[-1]) - float(x[0]) < inf:
            raise OutOfRangeError("x spans more than a float64 can hold: rescale it")
        self.rows = len(x)
        self._levels = native.count_levels(x) if len(x) else 0
        self._tied = self._levels < self.rows
        require_levels(self._levels, self.rows, lower > -inf and upper < inf, "x")
        self._x, self._order = x, order
        self._y, self.units = native.gather_columns(y, order)

    def _lay_pieces(self, holes: list[Gap], lower: float, upper: float) -> list[tuple[End, End]]:
        x = self._x
        self._pieces: list[Piece] = []
        ends, self.size, start = [], 0.0, 0
        for stop in [*[hole.row for hole in holes], self.rows]:
            low, high = native.describe_ends(x[start:stop] if holes else x)
            first, last = x.item(start), x.item(stop - 1)
            before = low["reach"] if lower == -inf else first - lower
            after = high["reach"] if upper == inf else upper - last
            self._pieces.append((start, stop, before, after))
            self.size += last - first + before + after
            ends.append((low, high))
            start = stop
        if not 1e-300 < self.size < inf:
            raise OutOfRangeError("the support's length is beyond a float64's range: rescale x")
        self.support: Support = (
            [x.item(0) - self._pieces[0][2] if lower == -inf else lower],
            [last + after if upper == inf else upper],
        )
        if holes:
            widest = max(holes, key=lambda hole: hole.length)
            self.notes.append(
                f"The support leaves out {len(holes)} hole{'s' * (len(holes) > 1)} in x, "
                f"the widest {self._place(widest)}."
            )
        return ends

    def _climb(self, k: int | None) -> None:
        self.ks, self.growth = _rungs(default_k(self.rows), k)
        self.ladders, bend = native.scalar_ladders(
            self._x, self._y, self._pieces, self.size, self._tied, self.ks
        )
        # The trapezoid rule's error is `bend` on a grid, and three times that at random spacing.
        self.doubts.append((0.0, [2 * error for error in bend]))

    def _doubt_ends(
        self, ends: list[tuple[End, End]], lower: float, upper: float, averaging: bool
    ) -> None:
        """Each guessed end errs by itself, but thin tails all go on further than they show."""
        thins, tail_share, tail_sums = False, 0.0, [0.0] * len(self.units)
        for (start, stop, _, _), (low, high) in zip(self._pieces, ends, strict=True):
            for end, row, bound in (low, start, lower), (high, stop - 2, upper):
                if abs(bound) < inf:
                    continue
                level = native.local_means(self._x, self._y, row, row + 2)
                share = end["spread"] / self.size
                self.doubts.append((share, [share * each for each in level]))
                if end["tail"]:
                    thins = thins or end["thinning"] > 1
                    share = end["tail"] / self.size
                    tail_share += share
                    tail_sums = [a + share * b for a, b in zip(tail_sums, level, strict=True)]
        self.doubts.append((tail_share, tail_sums))
        if not thins:
            return
        part = tail_share if averaging else self._largest_part(tail_sums)
        if part > 1.5:
            raise ValueError(
                f"a few far rows would decide the result: x runs from {self._at(self._x[0])} to "
                f"{self._at(self._x[-1])} but thins out long before, and "
                f"{'the support has no clear size' if averaging else 'y does not vanish there'}. "
                "Pass support=(lower, upper); rows outside it get no weight."
            )
        if part > LARGE_PART:
            self.notes.append(
                "x thins out towards an end where y still counts. The result covers only the "
                "support shown: pass support=(lower, upper) to choose it."
            )

    def _doubt_gaps(self, gaps: set[Gap]) -> None:
        """These gaps are counted in, but may lie outside the support."""
        share, sums = 0.0, np.zeros(len(self.units))
        for gap in sorted(gaps):
            share += gap.length / self.size
            sums += gap.length / self.size * np.array(_gaps.border_level(self._x, self._y, gap))
        self.doubts.append((float(share), sums.tolist()))

    def _refuse_strays(self, strays: list[Gap], averaging: bool) -> None:
        for gap in strays:
            if (gap.length / self.size if averaging else self._part_of_sum(gap)) > LARGE_PART:
                at = gap.row - 1 if 2 * gap.row <= self.rows else gap.row
                row = int(self._order[self._x == self._x[at]].min())
                raise ValueError(
                    f"x has a stray value, {self._at(self._x[at])} in row {row}, which would "
                    f"dominate the result: there is no data {self._place(gap)}. Correct it if it "
                    "is a mistake or a code for missing, or pass support=(lower, upper); rows "
                    "outside it get no weight."
                )

    def _refuse_empty_parts(self, gaps: list[Gap]) -> None:
        """A gap is excused in a design, and in a tail of x where y has died away."""
        designed = self._levels < _gaps.DESIGN_LEVELS and self.rows >= 2 * self._levels
        empty = [
            gap
            for gap in gaps
            if not (designed and 0 < gap.row < self.rows)
            and not (gap.in_tail and (not gap.is_hole or self._part_of_sum(gap) <= NEGLIGIBLE))
        ]
        total = sum(gap.length for gap in empty) / self.size
        large = any(gap.is_hole and gap.length / self.size > LARGE_PART + 1e-9 for gap in empty)
        if large or (total > LARGE_TOTAL and len(empty) > 3):
            raise ValueError(
                f"{total:.0%} of the support holds no data, so E[y|x] is unknown there. The widest "
                f"empty part runs {self._place(max(empty, key=lambda gap: gap.length))}. Pass a "
                "support that the data cover, or none to use just the parts that they do."
            )

    def _part_of_sum(self, gap: Gap) -> float:
        sizes = _gaps.border_size(self._x, self._y, gap)
        return self._largest_part((gap.length / self.size * sizes).tolist())

    def _largest_part(self, sums: list[float]) -> float:
        masses = [ladder[0]["mass"] for ladder in self.ladders]
        return max([abs(part) / (mass or inf) for part, mass in zip(sums, masses, strict=True)])

    def _at(self, value: float) -> str:
        place = shown(float(value), self._origin)
        return f"{place:.7g}" if isinstance(place, float) else str(place)

    def _place(self, gap: Gap) -> str:
        return f"from {self._at(gap.start)} to {self._at(gap.start + gap.length)}"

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


def require_levels(levels: int, rows: int, stated: bool, name: str) -> None:
    if rows == 0:
        raise ValueError("no row of x lies inside the support: check its bounds and their units")
    if levels == 1:
        raise ValueError(
            f"{name} takes only one value{' inside the support' * stated}, so there is nothing to "
            "integrate over. Use data in which it varies."
        )
    if not stated and levels < min(rows, _gaps.FEW_LEVELS):
        raise ValueError(
            f"{name} has only {levels} distinct values, which do not show where its support ends. "
            "Pass support=(lower, upper) with finite bounds, to interpolate between them."
        )


@lru_cache(maxsize=256)
def _rungs(top: int, k: int | None) -> tuple[list[int], list[float]]:
    """Up to four values of k from 1 to `top`, and the growth of a bias that goes as k^2."""
    ks = with_rung(sorted({round(top ** (step / 3)) for step in range(4)}), k)
    return ks, [min(1.0, low**2 / (high**2 - low**2)) for low, high in pairwise(ks)]
