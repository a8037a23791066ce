"""Rows that count only inside a window of the index, which the weights make uniform."""

import numpy as np

from ._design import Column, Design
from ._identification import (
    ASSUME,
    HIGH,
    LOW,
    MOST_IN_GAP,
    IdentificationError,
    outer_rows,
    require_each_direction,
    require_no_strays,
)
from ._moments import Moments
from ._passes import Array, Mask, Rows, cross
from ._two_stage import restored_residuals, two_stage
from ._weights import Density, Points

MOST_OPEN = 0.15  # the share of rows inside at an end of V, relative to its peak


class Window:
    """The rows `inside` a bounded range of the index, which V must carry them into and out of."""

    def __init__(self, density: Density, points: Points, inside: Mask) -> None:
        self.density, self.points, self.inside = density, points, inside
        hits = np.bincount(points.block, inside, len(density.counts))
        groups = np.arange(len(hits)) * min(len(hits), 12) // len(hits)
        rows = np.maximum(np.bincount(groups, density.counts), 1)
        self.peak = float(np.max(np.bincount(groups, hits) / rows))
        self.weights = points.weights * inside

    def end(self, side: int) -> tuple[Mask, int]:
        """The points inside at one end, and the number of the density's rows there."""
        density = self.density
        size = int(max(density.k, min(10 / self.peak, len(density.ordered) // 10)))
        count = np.count_nonzero(outer_rows(density, density.own, side, size))
        return outer_rows(density, self.points, side, size) & self.inside, int(count)

    def is_open(self, side: int) -> bool:
        """Whether too many rows are inside at one end, even with a standard error taken off."""
        rows, count = self.end(side)
        inside = np.count_nonzero(rows)
        return bool((inside - np.sqrt(inside)) / count > MOST_OPEN * self.peak)

    def require_closed(self, what: str) -> None:
        if self.is_open(LOW) or self.is_open(HIGH):
            raise IdentificationError(
                f"the special regressor's range is too thin: {self.figures(what)}. "
                f"Narrow `within`, use a special regressor with a wider range, {ASSUME}."
            )

    def figures(self, what: str) -> str:
        ends = [np.count_nonzero(rows) / count for rows, count in map(self.end, (LOW, HIGH))]
        return (
            f"the share of rows {what} is {ends[0]:.2f} at the low end of the special regressor's "
            f"residual and {ends[1]:.2f} at the high end, against a peak of {self.peak:.2f}, "
            "and it must fall to near 0 at both"
        )

    def allowances(self, design: Design, residuals: Array) -> list[Array]:
        """For each end and hole, the weight that is missing times the moments of rows next to it.

        Beyond an end the share inside is taken to decay exponentially over the window's standard
        deviation in U, which is the slowest that a log-concave curve can.
        """
        points, weights, n = self.points, self.weights, len(self.density.ordered)
        u, z = points.residual, design.instruments
        used = np.flatnonzero(self.inside)
        used = used[np.argsort(u[used])]
        near = min(max(self.density.k // 2, 10), len(used))
        sd = np.sqrt(np.cov(u[used], aweights=weights[used], ddof=0))

        def moments(rows: Array) -> Array:
            return np.asarray(z[:, rows] @ (residuals[rows] * points.spread[rows]) / len(rows))

        allowances = []
        for side, rows in (LOW, used[:near]), (HIGH, used[-near:]):
            at_end, count = self.end(side)
            allowances.append(n * np.count_nonzero(at_end) / count * sd * moments(rows))
        ordered = u[used]
        for low, high in self.density.holes():
            place = int(np.searchsorted(self.density.ordered, low))
            around = self.density.ordered[[max(place - near, 0), min(place + near, n - 1)]]
            rows = used[slice(*np.searchsorted(ordered, around))]
            if len(rows):
                share = len(rows) / (2 * near)
                missing = n * share * (high - low)
                length = missing * points.spread[rows].mean()
                if length / (length + weights.sum()) > MOST_IN_GAP:
                    raise IdentificationError(
                        "the special regressor has a gap, given the covariates, where most of the "
                        f"window would lie. Use a special regressor with values there, {ASSUME}."
                    )
                allowances.append(missing * moments(rows))
        return allowances

    def require_fine_levels(self) -> None:
        """Refuse if V's levels are too far apart for a sum over them to stand for an integral."""
        levels = self.density.levels
        if levels is None:
            return
        special, weights = self.points.special[self.inside], self.weights[self.inside]
        step = np.average(np.diff(levels.edges)[levels.of(special)], weights=weights)
        residual = (self.points.residual * self.points.spread)[self.inside]
        if step > 2 * np.sqrt(np.cov(residual, aweights=weights, ddof=0)):
            raise IdentificationError(
                "the special regressor is too coarse: the rows used have just "
                f"{len(np.unique(levels.of(special)))} of its levels, and their spread is under "
                f"half of a step. Use a special regressor with finer steps, {ASSUME}."
            )

    def require_each_direction(self, design: Design) -> None:
        z, u = design.instruments, self.points.residual
        centres = np.linalg.solve(cross(z, z, self.weights), z @ (self.weights * u)) @ z
        sd = np.sqrt(self.weights @ (u - centres) ** 2 / self.weights.sum())
        low, high = self.density.reach
        beyond = self.inside & ((centres < low + sd) | (centres > high - sd))
        require_each_direction(design, beyond, self.weights, "the window lies at its end", 0.5)


def window_moments(
    design: Design,
    outcome: Array,
    window: Window,
    special: Column,
    assume_support: bool,
    shared: Rows | None = None,
) -> Moments:
    """Weighted 2SLS. `shared` places the rows in the density's sample, if that is a larger one."""
    density, points = window.density, window.points
    moments = plain_moments(design, outcome, window.weights)
    terms, residuals = moments.influence, moments.solution.residuals
    require_no_strays(terms[0], density.strays(points), special.values)
    if not assume_support:
        window.require_fine_levels()
        window.require_each_direction(design)
        moments.allowances = window.allowances(design, residuals)
    if points is density.own:
        density.add_influence(terms, terms, points)
        return moments
    of_population = np.zeros((len(terms), len(density.ordered)))
    if shared is not None:
        of_population[:, shared] = terms
    density.add_influence(of_population, terms, points)
    moments.influence = np.hstack([terms, of_population]) if shared is None else of_population
    return moments


def plain_moments(design: Design, outcome: Array, weights: Array) -> Moments:
    solution = two_stage(design, outcome, weights)
    terms = design.instruments * (weights * restored_residuals(design, solution, weights))
    return Moments(solution, design.instruments @ (weights * solution.residuals), terms, [])
