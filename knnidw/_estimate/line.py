"""The support of scalar x: its pieces and ends, what is refused, and what is left in doubt."""

from __future__ import annotations

from math import fsum, inf
from typing import TYPE_CHECKING, Any

import numpy as np

from .._dispatch import native
from .._errors import OutOfRangeError
from . import gaps as _gaps
from .gaps import LARGE_PART, LARGE_TOTAL, NEAR_ROWS, NEGLIGIBLE, Gap
from .support import onto_bounds, rounding_slack, shown

if TYPE_CHECKING:
    from .._input import Floats
    from .._native import End, Piece
    from .ladder import Doubt
    from .support import Support

TAIL_ROWS = 14  # beside an end's last two, for a steadier level of y


class Line:
    """The rows inside the support in order of x, and the intervals that they stand for."""

    name = "x"
    _lattice_gap = 0.0

    def __init__(
        self, y: Floats, x: Floats, lower: float, upper: float, origin: Any, workers: int
    ) -> None:
        self._lower, self._upper, self._origin = lower, upper, origin
        self._stated = lower > -inf or upper < inf
        self.doubts: list[Doubt] = []
        self.notes: list[str] = []
        self._sort(y, x, lower, upper, workers)
        self._gaps = _gaps.inner_gaps(self._x, in_tails=self._stated)
        if len(self._gaps) > 2 and _gaps.merge_bursts(self._x):
            self._count_levels(lower, upper)
            self._gaps = _gaps.inner_gaps(self._x, in_tails=self._stated)
        if len(self._gaps) > 3:
            self._lattice_gap = self._widest_lattice_gap()
            self._gaps = [gap for gap in self._gaps if gap.length > self._lattice_gap]
        holes, self._strays = _gaps.split_at_holes(self._x, self._gaps, lower == -inf, upper == inf)
        self.holes = [] if self._stated else holes
        self._ends = self._lay_pieces(self.holes, lower, upper)

    def judge(self, masses: list[float], averaging: bool) -> None:
        """Refuses or doubts what has no data, by its part in each column's sum of |w y|."""
        self._masses = masses
        x, lower, upper, gaps = self._x, self._lower, self._upper, self._gaps
        if lower == -inf or upper == inf:
            self._refuse_strays(self._strays, averaging)
            self._doubt_ends(self._ends, lower, upper, averaging)
        if lower > -inf:
            gaps += _gaps.end_gap(self._ends[0][0], self.rows, 0, lower, x.item(0) - lower)
        if upper < inf:
            last = x.item(-1)
            gaps += _gaps.end_gap(self._ends[-1][1], self.rows, self.rows, last, upper - last)
        if self._lattice_gap:
            gaps = [gap for gap in gaps if gap.length > self._lattice_gap]
        if gaps and self._stated:
            faded = {gap for gap in gaps if gap.in_tail and self._part_of_sum(gap) <= NEGLIGIBLE}
            bridged = [gap for gap in gaps if gap not in faded]
            self._refuse_empty_parts(bridged)
            self.doubts += _gaps.bridging_doubts(x, self._y, bridged, self.size)
            self.doubts.append((0.0, self._border_sums(faded)))
        elif gaps:
            self._doubt_bridges(set(gaps).difference(self.holes), averaging)
        if self._tied:
            self._doubt_truncation()

    def _sort(self, y: Floats, x: Floats, lower: float, upper: float, workers: int) -> None:
        x, order = native.sort(x, workers)
        if x[0] < lower or x[-1] > upper:
            inside = _between(x, lower, upper)
            native.gather_columns(y, order)  # bad values are refused outside the support too
            x, order = x[inside], order[inside]
        if len(x) and not float(x[-1]) - float(x[0]) < inf:
            raise OutOfRangeError("x spans more than a float64 can hold: rescale it")
        self.rows, self._x, self._order = len(x), x, order
        self._count_levels(lower, upper)
        self._y, self.units = native.gather_columns(y, order)

    def _count_levels(self, lower: float, upper: float) -> None:
        self._levels = native.count_levels(self._x) if self.rows else 0
        self._tied = self._levels < self.rows
        require_levels(self._levels, self.rows, lower > -inf and upper < inf, self.name)

    def _lay_pieces(self, holes: list[Gap], lower: float, upper: float) -> list[tuple[End, End]]:
        x = self._x
        self._pieces: list[Piece] = []
        ends, self.size, start = [], 0.0, 0
        for stop in [*[hole.row for hole in holes], self.rows]:
            low, high = native.describe_ends(x[start:stop] if holes else x)
            if self._lattice_gap:  # as on an exact grid, the support goes on for half a step
                for end in low, high:
                    end["reach"] = max(end["reach"], self._lattice_gap / 4)
                    end["spread"] = max(end["spread"], self._lattice_gap / 4)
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

    def _doubt_ends(
        self, ends: list[tuple[End, End]], lower: float, upper: float, averaging: bool
    ) -> None:
        """Each guessed end errs by itself, but thin tails all go on further than they show."""
        thins, tail_share, tail_sums = False, 0.0, [0.0] * len(self.units)
        further: list[Doubt] = []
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
                    if end["thinning"] > 2 and (averaging or any(level)):
                        rows = max(start, row - TAIL_ROWS), min(stop, row + 2 + TAIL_ROWS)
                        further.append(self._steep_tail(end, rows, level))
        whole_share, whole_sums = tail_share, tail_sums
        for share, sums in further:
            whole_share += share
            whole_sums = [a + b for a, b in zip(whole_sums, sums, strict=True)]
        self.doubts.append((whole_share, whole_sums))
        if not thins:
            return
        part = tail_share if averaging else self._largest_part(tail_sums)
        if part > 1:
            raise ValueError(
                f"a few far rows would decide the result: {self.name} runs from "
                f"{self._at(self._x[0])} to {self._at(self._x[-1])} but thins out long before, and "
                f"{'the support has no clear size' if averaging else 'y does not vanish there'}. "
                "Pass support=(lower, upper); rows outside it get no weight."
            )
        if part > LARGE_PART:
            self.notes.append(
                f"{self.name} thins out towards an end where y still counts. The result covers "
                "only the support shown: pass support=(lower, upper) to choose it."
            )

    def _doubt_bridges(self, gaps: set[Gap], averaging: bool) -> None:
        """Gaps that are counted in may be no part of the support."""
        share = fsum(gap.length for gap in gaps) / self.size
        factor = 1 / (1 - share) if averaging else 1.0  # without them, it is over the rest
        sums = self._border_sums(gaps, rows=2 if share > LARGE_TOTAL else NEAR_ROWS)
        self.doubts.append((share * factor, [each * factor for each in sums]))
        if share > LARGE_TOTAL:
            self.notes.append(
                f"Gaps in {self.name} make up {share:.0%} of the support, and are bridged. "
                "To leave them out, pass a knnidw.Region."
            )

    def _doubt_truncation(self) -> None:
        """Levels from one bound to a step short of the other look like age in whole years."""
        x, (low, high) = self._x, self._ends[0]
        step = (x.item(-1) - x.item(0)) / (self._levels - 1)
        near, far = sorted([x.item(0) - self._lower, self._upper - x.item(-1)])
        even = low["regular"] and high["regular"] and self.rows >= 2 * self._levels
        if not (even and near < 0.01 * step and abs(far - step) < 0.01 * step):
            return
        first, last = (native.local_means(x, self._y, row, row + 1) for row in (0, self.rows - 1))
        share = step / 2 / self.size
        self.doubts.append((0.0, [share * (b - a) for a, b in zip(first, last, strict=True)]))
        self.notes.append(
            f"{self.name} looks rounded to one side, and the interval allows for that. "
            "If it is, move each value to the middle of its step."
        )

    def _steep_tail(self, end: End, rows: tuple[int, int], level: list[float]) -> Doubt:
        """The faster x thins out, the more of the support it hides, up to as much again.

        More `rows` must confirm the `level` of y, which in a noisy tail is mostly noise.
        """
        share = min(end["thinning"] / 2 - 1, 1.0) * end["tail"] / self.size
        wider = native.local_means(self._x, self._y, *rows)
        return share, [share * min(a, b, key=abs) for a, b in zip(level, wider, strict=True)]

    def _border_sums(self, gaps: set[Gap], rows: int = NEAR_ROWS) -> list[float]:
        """What the gaps add to each column, at the level of y in so many rows beside them."""
        sums = np.zeros(len(self.units))
        for gap in sorted(gaps):
            level = native.local_means(self._x, self._y, gap.row - rows // 2, gap.row + rows // 2)
            sums += gap.length / self.size * np.array(level)
        return list(sums.tolist())

    def _refuse_strays(self, strays: list[Gap], averaging: bool) -> None:
        for gap in strays:
            if (gap.length / self.size if averaging else self._part_of_sum(gap)) > LARGE_PART:
                at = gap.row - 1 if 2 * gap.row <= self.rows else gap.row
                row = self._callers_row(int(self._order[self._x == self._x[at]].min()))
                raise ValueError(
                    f"{self.name} has a stray value, {self._at(self._x[at])} in row {row}, which "
                    f"would dominate the result: there is no data {self._place(gap)}. Correct it "
                    "if it is a mistake or a code for missing, or pass support=(lower, upper); "
                    "rows outside it get no weight."
                )

    def _refuse_empty_parts(self, gaps: list[Gap]) -> None:
        """A gap is excused between the levels of a design, and in a tail unless it is a hole."""
        designed = _gaps.is_design(self._levels, self.rows)
        empty = [
            gap
            for gap in gaps
            if not (designed and 0 < gap.row < self.rows) and (gap.is_hole or not gap.in_tail)
        ]
        total = sum(gap.length for gap in empty) / self.size
        large = any(gap.is_hole and gap.length / self.size > LARGE_PART + 1e-9 for gap in empty)
        if large or (total > LARGE_TOTAL and len(empty) > 3):
            widest = max(empty, key=lambda gap: gap.length)
            raise ValueError(
                f"{total:.0%} of the support holds no data, so E[y|x] is unknown there. The widest "
                f"empty part of {self.name} runs {self._place(widest)}. Pass a support that "
                f"the data cover, or {'none to skip the holes' if large else 'a knnidw.Region'}."
            )

    def _part_of_sum(self, gap: Gap) -> float:
        sizes = _gaps.border_size(self._x, self._y, gap)
        return self._largest_part((gap.length / self.size * sizes).tolist())

    def _largest_part(self, sums: list[float]) -> float:
        return max(
            [abs(part) / (mass or inf) for part, mass in zip(sums, self._masses, strict=True)]
        )

    def _widest_lattice_gap(self) -> float:
        """The width up to which recurring gaps leave nothing empty."""
        return 0.0

    def _callers_row(self, row: int) -> int:
        return row

    def _at(self, value: float) -> str:
        place = shown(float(value), self._origin)
        return f"{place:.7g}" if isinstance(place, float) else str(place)

    def _place(self, gap: Gap) -> str:
        return f"from {self._at(gap.start)} to {self._at(gap.start + gap.length)}"


def _between(x: Floats, lower: float, upper: float) -> slice:
    """The sorted rows in the support, after moving in those that miss it by rounding alone."""
    start, stop = x.searchsorted(lower, "left"), x.searchsorted(upper, "right")
    for row, bound in (start - 1, lower), (stop, upper):
        if 0 <= row < len(x) and abs(x.item(row) - bound) <= rounding_slack(lower, upper):
            onto_bounds(x, lower, upper)
            return slice(x.searchsorted(lower, "left"), x.searchsorted(upper, "right"))
    return slice(start, stop)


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
