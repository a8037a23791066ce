"""The stretches of the line that hold no data: which are holes, and what they leave in doubt.

Among n random rows the widest gap is about log n spacings. A gap is *doubtful* from log n + 3,
which chance reaches in one sample of twenty, and a *hole* from 3 log n, which it does not reach.
"""

from __future__ import annotations

from itertools import pairwise
from math import log, sqrt
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._dispatch import native

if TYPE_CHECKING:
    from .._input import Floats
    from .._native import End
    from .ladder import Doubt

FEW_LEVELS = 10  # fewer distinct values say nothing about the support's ends
DESIGN_LEVELS = 20  # fewer, each repeated, are a design whose gaps are meant
PIECE_LEVELS = 4  # fewer, cut off by a hole, are strays and not a piece of the support
NEAR_ROWS = 4  # averaged for the level of y at a place
LARGE_PART = 0.05  # of the support, or of the sum, in one place
LARGE_TOTAL = 0.2  # of the support, in many places
NEGLIGIBLE = 0.01  # of the sum


class Gap(NamedTuple):
    row: int  # the first row above it: 0 and n stand for the support's ends
    start: float
    length: float
    is_hole: bool
    in_tail: bool  # x thins out beside it


def doubtful_width(n: int) -> float:
    return log(n) + 3


def hole_width(n: int) -> float:
    return 3 * log(max(n, 100))  # a small sample measures its own spacing poorly


def inner_gaps(x: Floats, in_tails: bool) -> list[Gap]:
    """The doubtful gaps between rows. Where x thins out, gaps are expected to grow as much."""
    n = len(x)
    if n < FEW_LEVELS:
        return []
    return [
        Gap(row, x[row - 1], x[row] - x[row - 1], width > hole_width(n) * thinning, thinning > 1)
        for row, width, thinning in native.wide_gaps(x, doubtful_width(n))
        if in_tails or thinning == 1 or width > doubtful_width(n) * thinning
    ]


def end_gap(end: End, n: int, row: int, start: float, length: float) -> list[Gap]:
    """The gap between a stated bound and the data, if doubtful. Half a step is a level's own."""
    spacings = (length - end["half_gap"]) / end["row_spacing"]
    if spacings <= doubtful_width(n):
        return []
    length -= end["half_gap"]
    start += end["half_gap"] if row else 0
    return [Gap(row, start, length, spacings > hole_width(n), end["thinning"] > 1)]


def merge_bursts(x: Floats) -> bool:
    """If the rows come in tight bursts, as replicates do, moves each to its mean: it is a level."""
    steps = np.diff(x)
    ordered = np.sort(steps)
    usual = ordered[np.cumsum(ordered).searchsorted((x[-1] - x[0]) / 2)]  # around a random point
    starts = np.r_[0, 1 + np.flatnonzero(steps > usual / 100)]
    sizes = np.diff(starts, append=len(x))
    widths = x[starts + sizes - 1] - x[starts]
    if widths.max() > usual / 20 or 2 * len(starts) > len(x) or 2 * sizes.max() > len(x):
        return False
    firsts = np.repeat(x[starts], sizes)
    x[:] = firsts + np.repeat(np.add.reduceat(x - firsts, starts) / sizes, sizes)
    return True


def level_count(x: Floats) -> int:
    return 1 + int(np.count_nonzero(x[1:] != x[:-1]))


def split_at_holes(
    x: Floats, gaps: list[Gap], open_below: bool, open_above: bool
) -> tuple[list[Gap], list[Gap]]:
    """The holes that part two pieces of an unstated support, and those that cut off strays."""
    holes = [gap for gap in gaps if gap.is_hole]
    if not holes:
        return [], []
    rows = [0, *(gap.row for gap in holes), len(x)]
    small = [level_count(x[a:b]) < PIECE_LEVELS for a, b in pairwise(rows)]
    small[0] &= open_below
    small[-1] &= open_above
    strays = [gap for j, gap in enumerate(holes) if small[j] or small[j + 1]]
    return [gap for j, gap in enumerate(holes) if not (small[j] or small[j + 1])], strays


def border_size(x: Floats, y: Floats, gap: Gap) -> Floats:
    """Each column's mean of |y| beside a gap."""
    start = x.searchsorted(x[max(gap.row - NEAR_ROWS // 2, 0)], "left")
    stop = x.searchsorted(x[min(gap.row + NEAR_ROWS // 2, len(x)) - 1], "right")
    sizes: Floats = np.abs(y[:, start:stop]).mean(axis=1)
    return sizes


def is_design(levels: int, rows: int) -> bool:
    return levels < DESIGN_LEVELS and rows >= 2 * levels


def design_doubt(x: Floats, y: Floats, size: float) -> Doubt:
    levels, starts, counts = np.unique(x, return_index=True, return_counts=True)
    errors = corners_cut(np.diff(levels) / size, np.add.reduceat(y, starts, axis=1) / counts)
    return 0.0, errors.sum(axis=1).tolist()


def corners_cut(steps: Floats, means: Floats) -> Floats:
    """What straight lines between a few levels cut off, gap by gap, as parabolas through them show.

    It is never more than a steady rise or fall across the gap could hide.
    """
    rises = np.diff(means)
    bends = 2 * np.diff(rises / steps) / (steps[1:] + steps[:-1])
    bends = np.pad(bends, [(0, 0), (1, 1)], "edge")
    most = steps * np.abs(rises) / sqrt(12)
    return np.asarray(np.clip(steps**3 * (bends[:, 1:] + bends[:, :-1]) / 24, -most, most))


def bridging_doubts(x: Floats, y: Floats, gaps: list[Gap], size: float) -> list[Doubt]:
    """What may be missed by carrying y across gaps, judged by how it moves over such a distance.

    Each gap adds the error of a random walk's integral, tied at both ends or at one. The curves
    that straight bridges cut off may all bend one way, so they add up as one error.
    """
    n = len(x)

    def below(place: float) -> Floats:
        row = max(int(x.searchsorted(place, "right")), 1)
        return np.array(native.local_means(x, y, row - NEAR_ROWS, row))

    def above(place: float) -> Floats:
        row = min(int(x.searchsorted(place, "left")), n - 1)
        return np.array(native.local_means(x, y, row, row + NEAR_ROWS))

    doubts: list[Doubt] = []
    bend = np.zeros(len(y))
    for gap in gaps:
        share = gap.length / size
        if gap.row == 0:
            error = above(x[0]) - above(x[0] + gap.length)
        elif gap.row == n:
            error = below(x[-1]) - below(x[-1] - gap.length)
        else:
            left, right = below(x[gap.row - 1]), above(x[gap.row])
            error = (right - left) / sqrt(12)
            outer = below(x[gap.row - 1] - gap.length) + above(x[gap.row] + gap.length)
            bend += share * (outer - left - right) / 12
        doubts.append((0.0, (share * error).tolist()))
    return [*doubts, (0.0, bend.tolist())]
