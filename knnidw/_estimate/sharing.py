"""From the sites' cells to their weights at any k. core/sharing.pxd does the arithmetic."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._dispatch import native

if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._input import Array, Floats
    from .sites import Interpolation, Sites

MOST_ENTRIES = 2**23  # in a table of neighbours for a large k


class Sharing:
    def __init__(self, sites: Sites, among: Interpolation, cells: Floats, workers: int) -> None:
        self._sites, self._among, self._cells, self._workers = sites, among, cells, workers
        sizes, count = np.abs(cells), among.neighbours.shape[1]
        around = (sizes + count * among.local_mean(sizes)) / (
            sites.rows + count * among.local_mean(sites.rows)
        )
        self.typical: Floats = np.maximum(around, 1e-30)  # a smooth, positive 1 / (n f)
        self._table = np.stack([cells, sites.rows, self.typical], axis=1)

    def at(self, k: int, twice: bool = False) -> Floats:
        """A second pass takes off the noise of having fewer probes than sites."""
        weights = self._cells.copy()
        for _ in range(0 if k == 1 else 1 + twice):
            self._table[:, 0] = weights / self._sites.rows
            for first, neighbours in self._neighbours(min(k, len(weights)) - 1):
                native.share_cells(self._table, first, neighbours, k, weights)
        return weights

    def sharpened(self) -> Floats:
        """The cells less the interpolant's bias, as its errors at the sites left out show it."""
        # A site's error left out grows with its cell, so the cell itself would overstate the bias.
        weights = (self._cells + self.at(2)) / 2
        return self._cells + weights - self._among.credit(weights)

    def _neighbours(self, count: int) -> Iterator[tuple[int, Array]]:
        """At least `count` for each site, nearest first, in batches with their first site."""
        if count <= self._among.neighbours.shape[1]:
            yield 0, self._among.neighbours
            return
        points = self._sites.points
        batch = max(MOST_ENTRIES, 8 * len(points)) // count + 1
        for first in range(0, len(points), batch):
            queries = points[first : first + batch]
            neighbours = native.neighbours(points, count + 1, self._workers, queries)
            native.order_neighbours(points, queries, neighbours)
            yield first, np.ascontiguousarray(neighbours[:, 1:])
