"""The weights w = s(S) / f(U), from nearest neighbours of U, and what estimating them costs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._dispatch import native
from .._published import DISTANCE, kth_distance
from ._design import Design
from ._first_stage import FirstStage, fit_first_stage, scores
from ._levels import Levels, find_levels
from ._passes import Array, Mask, Rows, accumulate, cross, group_sums, pieces, ranks, sort_to
from ._tails import chi_squared_tail

FAR_OUT = 10.0  # in mean absolute deviations of U


class Points(NamedTuple):
    """Rows at which the weight is wanted."""

    special: Array
    basis: Array
    residual: Array  # U
    spread: Array  # s
    weights: Array
    block: Rows


@dataclass
class Density:
    """The density of V given S, as one sample shows it.

    U's line is cut at `edges` into blocks of about k rows, within which a mean given U is taken.
    """

    design: Design
    stage: FirstStage
    levels: Levels | None
    k: int
    ordered: Array  # U in order, with ties in V spread over their cells
    ranked: Array  # U in order, as it is
    covered: Array  # at each of `ordered`, the length of U that its weight stands for
    edges: Array
    counts: Rows  # in each block
    own: Points
    known: bool = False  # whether the user's own density has replaced the estimate

    @cached_property
    def reach(self) -> tuple[float, float]:
        """The range of U that the weights cover, which a long thin tail does not extend."""
        u, half = self.ordered, self.k // 2
        return (
            max(u[0], u[half] - self.covered[:half].sum()),
            min(u[-1], u[-half - 1] + self.covered[-half:].sum()),
        )

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The range of V itself."""
        return self.own.special.min(), self.own.special.max()

    def holes(self) -> list[tuple[float, float]]:
        """Stretches of U inside `reach` whose rows' weights cover under half of their length."""
        run = _run(self.k)
        starts = np.arange(run, len(self.ordered) - run, run)
        covered = np.add.reduceat(self.covered, starts)[:-1]
        low, high = self.ordered[starts[:-1]], self.ordered[starts[1:]]
        empty = high - low > 2 * covered
        return list(zip((low + covered / 2)[empty], (high - covered / 2)[empty], strict=True))

    def strays(self, points: Points) -> Mask:
        """The few rows, if any, that lie far from all the others."""
        low, high = self.ordered[[self.k, -self.k - 1]]
        return (points.residual < min(low, -FAR_OUT)) | (points.residual > max(high, FAR_OUT))

    @cached_property
    def own_strays(self) -> Mask:
        return self.strays(self.own)

    def at(self, special: Array, basis: Array) -> Points:
        """The weights at the rows of another sample."""
        residual, spread = self.stage.standardise(special, basis, np.empty((2, len(special))))
        centres, lengths = np.empty((2, len(special)))
        order = sort_to(residual, centres, np.empty(len(special)))
        lengths[order] = _lengths_at(
            self.ordered, self.k, centres, self.levels, special[order], spread[order]
        )
        block = ranks(self.edges[1:-1], residual)
        return Points(special, basis, residual, spread, lengths * spread * len(self.ordered), block)

    def add_influence(self, influence: Array, terms: Array, points: Points) -> None:
        """Add to `influence` each own row's effect, through the weights, on the sum of `terms`.

        `terms` has a row for each moment and a column for each of `points`, and is proportional
        to their weights. The two arrays may be one and the same.
        """
        if self.known:
            return
        own, n = self.own, len(self.ordered)
        sensitivity = self._sensitivity(terms, points)
        # One more row in a block lowers its weights: this is minus the mean of `terms` given U.
        sums = group_sums(terms, points.block, len(self.counts))
        crowding = sums.sum(axis=1, keepdims=True) / n - sums / np.maximum(self.counts, 1)
        # Taking out block means shrinks a variance by 1/k, while noise in the weights adds 1/k.
        factor = n / (n - len(self.counts))
        for rows in pieces(n):
            influence[:, rows] += crowding.take(own.block[rows], axis=1)
            influence[:, rows] *= factor
        self.add_stage_influence(influence, sensitivity)

    def add_stage_influence(self, influence: Array, sensitivity: Array) -> None:
        """Add each own row's effect on sums with the given derivatives in the first stage."""
        own = self.own
        responses = np.hsplit(sensitivity @ self.stage.inverse, 2)
        for rows in pieces(len(own.residual)):
            both = scores(
                own.residual[rows], own.spread[rows], self.design.leverage[rows], self.stage.params
            )
            for response, score in zip(responses, both, strict=True):
                accumulate(influence[:, rows], response, own.basis[:, rows], score)

    def _sensitivity(self, terms: Array, points: Points) -> Array:
        """The derivative of the sum of `terms` in the first stage's parameters.

        With f refitted, log w moves by (f'/f)(S/s - E[S/s]) for g, and by
        (1 + U f'/f)(S - E[S]) for log s.
        """
        n, edges = len(self.ordered), self.edges.clip(*self.reach)
        widths = np.maximum(np.diff(edges), 1e-3 * np.diff(self.edges))
        log_density = np.log(np.maximum(self.counts, 1) / widths)
        centres = np.cumsum(widths) - widths / 2
        place = np.arange(len(centres))
        before, after = np.maximum(place - 2, 0), np.minimum(place + 2, len(place) - 1)
        if len(place) == 1:
            return np.zeros((len(terms), len(self.stage.params)))
        slopes = (log_density[after] - log_density[before]) / (centres[after] - centres[before])
        mean = sum(self.own.basis[:, rows] @ (1 / self.own.spread[rows]) for rows in pieces(n)) / n
        of_location, of_spread = np.zeros((2, len(terms), len(points.basis)))
        for rows in pieces(len(points.block)):
            part, basis, slope = terms[:, rows], points.basis[:, rows], slopes[points.block[rows]]
            of_location += cross(part, basis, slope / points.spread[rows])
            of_location -= np.outer(part @ slope, mean)
            of_spread += cross(part, basis, 1 + points.residual[rows].clip(*self.reach) * slope)
        of_spread[:, 0] = 0.0  # the other rows of the basis have mean zero
        return np.hstack([of_location, of_spread])


def fit_density(design: Design, k: int | None) -> Density:
    special, n = design.table[0], design.table.shape[1]
    k = max(round(n**0.5), 4) if k is None else k
    residual, spread, weights, ranked, ordered, covered = kept = design.room.take(6)
    ordered[:] = special
    ordered.sort()
    levels = find_levels(ordered, _run(k))
    stage = _choose_first_stage(special, design, levels)
    stage.standardise(special, design.basis, kept[:2])
    spare = design.room.borrow(4)
    order = sort_to(residual, ranked, spare[0])
    if levels is None:
        ordered, lengths, radii = ranked, covered, kth_distance(ranked, k)
        for rows in pieces(n):
            covered[rows] = _length(ordered, ordered[rows], radii[rows], radii[rows]) / k
        cuts = np.linspace(0, n, n // k + 1).astype(np.intp)[1:-1]
        inner = (ordered[cuts - 1] + ordered[cuts]) / 2
        block = np.empty(n, np.intp)
        block[order] = np.repeat(np.arange(n // k), np.diff(cuts, prepend=0, append=n))
    else:
        v, s, moved = _gather(special, order, spare[1]), _gather(spread, order, spare[2]), weights
        levels.spread_out(v, moved)
        for rows in pieces(n):
            moved[rows] = ranked[rows] + (moved[rows] - v[rows]) / s[rows]
        places = sort_to(moved, ordered, spare[3])
        lengths = _lengths_at(ordered, k, ranked, levels, v, s)
        _gather(lengths, places, covered)
        # Blocks end where cells do, so that rows of one level are not parted by their covariates.
        centre = (special.sum() - residual @ spread) / n
        bounds = (levels.edges[1:-1] - centre) / spread.mean()
        below = np.searchsorted(ranked, bounds)
        inner = bounds[(np.diff(below // k, prepend=0) > 0) & (below <= n - k // 2)]
        cuts, block = np.searchsorted(ranked, inner, "right"), ranks(inner, residual)
    counts = np.diff(cuts, prepend=0, append=n)
    edges = np.concatenate([ordered[:1], inner, ordered[-1:]])
    weights[order] = lengths
    weights *= spread
    weights *= n
    own = Points(special, design.basis, residual, spread, weights, block)
    return Density(design, stage, levels, k, ordered, ranked, covered, edges, counts, own)


def _gather(values: Array, rows: Rows, out: Array) -> Array:
    return values.take(rows, out=out, mode="clip")  # the default mode would fill a buffer first


def _run(k: int) -> int:
    """The fewest rows that tell a tie, a cluster or a hole from chance."""
    return max(k // 4, 4)


def _choose_first_stage(special: Array, design: Design, levels: Levels | None) -> FirstStage:
    """The fitted first stage; or none, if V has uneven levels and shows no link with S.

    Such levels were set by design, and noise in a fitted g would smear the narrow cells.
    """
    m, n = design.basis.shape
    if levels is None or levels.even:
        return fit_first_stage(special, design)
    rank = ((np.cumsum(levels.counts) - levels.counts / 2) / n - 0.5)[levels.of(special)]
    shapes, _ = np.linalg.qr(np.column_stack([np.ones(n), rank, np.abs(rank)]))
    if m > 1 and chi_squared_tail(np.sum((design.basis[1:] @ shapes) ** 2), 2 * m - 2) < 0.01:
        return fit_first_stage(special, design)
    params = np.zeros(2 * m)
    params[0] = special.mean()
    params[m] = np.log(np.abs(special - params[0]).mean())
    return FirstStage(params, np.zeros((2 * m, 2 * m)))


def _length(ordered: Array, centres: Array, below: Array, above: Array) -> Array:
    """The length of each window, less what lies beyond both the sample and the window's centre."""
    lengths: Array = (centres - ordered[0]).clip(0, below) + (ordered[-1] - centres).clip(0, above)
    return lengths


def _lengths_at(
    ordered: Array, k: int, centres: Array, levels: Levels | None, special: Array, spread: Array
) -> Array:
    """1 / (n f(U)): the length of a window around each ascending U, over the `ordered` in it.

    The window is the ball that holds k neighbours, widened to the row's own cell if V is tied.
    """
    lengths: Array = native.answer(DISTANCE, None, ordered, k, 1, centres)  # radii, at first
    if levels is None:
        return _length(ordered, centres, lengths, lengths) / k
    step = 1 + k // 128  # counting in steps keeps the search in cache, and errs by under 1%
    marks = ordered[::step].copy()
    for rows in pieces(len(centres)):
        # Rounding must not decide whether the k-th neighbour is inside.
        u, radii = centres[rows], lengths[rows] * (1 + 1e-9)
        below, above = (
            np.maximum(cell, radii) for cell in levels.cells(special[rows], spread[rows])
        )
        inside = step * (ranks(marks, u + above) - ranks(marks, u - below))
        lengths[rows] = _length(ordered, u, below, above) / np.maximum(inside, k)
    return lengths
