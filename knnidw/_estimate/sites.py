"""The distinct points of vector x, and interpolation among them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._dispatch import native

if TYPE_CHECKING:
    from .._input import Array, Floats

REACH = 1.5  # the covariance halves at this multiple of the neighbours' distance
NUGGET = 0.01
RESOLUTION = 2.0**-32


def neighbour_count(sites: Floats) -> int:
    """Fewer in a large sample of the plane, whose neighbourhoods are too small to bend much."""
    return 8 if sites.shape[1] == 2 and len(sites) > 2**15 else 12


class Sites:
    """Sorted, so that nothing built on them can depend on the order of the rows."""

    def __init__(self, points: Floats, workers: int) -> None:
        # On a grid, rounding error would otherwise choose among equally near neighbours.
        points = np.rint(points / RESOLUTION) * RESOLUTION
        first, order = native.sort(np.ascontiguousarray(points[:, 0]), workers)
        self.order = order.astype(np.intp)
        self.points = points.take(self.order, axis=0)
        self.rows = np.ones(len(points))
        self.of_row: Array | slice = slice(None)  # the site of each row, in sorted order
        tied = np.flatnonzero(first[1:] == first[:-1])
        if len(tied):
            self._merge_ties(tied)

    def _merge_ties(self, tied: Array) -> None:
        shared = np.zeros(len(self.order), bool)
        shared[tied] = shared[tied + 1] = True
        within = np.lexsort(self.points[shared].T[::-1])
        self.order[shared], self.points[shared] = (
            self.order[shared][within],
            self.points[shared][within],
        )
        new = np.ones(len(self.order), bool)
        new[tied + 1] = (self.points[tied + 1] != self.points[tied]).any(axis=1)
        if not new.all():
            self.of_row = np.cumsum(new) - 1
            self.points, self.rows = self.points[new], np.bincount(self.of_row).astype(float)

    def means(self, values: Floats) -> Floats:
        """Each site's mean, for each row of `values`."""
        if isinstance(self.of_row, slice):
            return values
        return np.array([np.bincount(self.of_row, each) / self.rows for each in values])


class Interpolation:
    """Kriging from the nearest sites to `queries`, or by default to each site from the others."""

    def __init__(self, sites: Floats, workers: int, queries: Floats | None = None) -> None:
        self._count = len(sites)
        size = min(neighbour_count(sites), len(sites) - (queries is None))
        self.neighbours = native.neighbours(sites, size, workers, queries)
        queries = sites if queries is None else queries
        self.nearest, self.radius = native.order_neighbours(sites, queries, self.neighbours).T
        self.coefficients = native.kriging_coefficients(
            sites, queries, self.neighbours, REACH, NUGGET
        )

    def of(self, values: Floats) -> Floats:
        return native.blend_values(self.coefficients, self.neighbours, values)

    def local_mean(self, values: Floats) -> Floats:
        size = self.neighbours.shape[1]
        return native.blend_values(np.full(size, 1 / size), self.neighbours, values)

    def credit(self, amounts: Floats) -> Floats:
        """What each site gets of the queries' amounts."""
        totals = np.zeros(self._count)
        native.spread_amounts(self.coefficients, self.neighbours, amounts, totals)
        return totals
