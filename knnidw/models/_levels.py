"""Ties in V: its distinct levels, and the cell of the line that each stands for."""

from dataclasses import dataclass

import numpy as np

from ._passes import Array, Rows

GOLDEN = (5**0.5 - 1) / 2


@dataclass
class Levels:
    values: Array
    counts: Rows
    edges: Array  # level j's cell runs from edges[j] to edges[j + 1]

    def of(self, special: Array) -> Rows:
        return np.searchsorted(self.edges[1:-1], special)

    def cells(self, level: Rows, special: Array, spread: Array) -> tuple[Array, Array]:
        """How far each row's cell extends below and above it, in units of `spread`."""
        return (special - self.edges[level]) / spread, (self.edges[1:][level] - special) / spread

    @property
    def even(self) -> bool:
        """Whether V looks rounded: nearly all rows have cells of one width."""
        order = np.argsort(np.diff(self.edges))
        places = np.searchsorted(np.cumsum(self.counts[order]) / self.counts.sum(), [0.1, 0.9])
        narrow, wide = np.diff(self.edges)[order[places]]
        return bool(wide < 1.5 * narrow)

    def spread_out(self, level: Rows, residual: Array) -> Array:
        """Each V moved to a place in its cell, so that ties fill the cell evenly.

        Places follow the golden-ratio sequence in order of the residual. So any run of similar
        rows fills the cell evenly too, and the set of places does not depend on row order.
        """
        order = np.argsort(residual)
        small = level.astype(np.min_scalar_type(len(self.values)))  # which NumPy sorts by radix
        order = order[np.argsort(small[order], kind="stable")]
        share = np.arange(len(order)) * GOLDEN
        share[order] = share - np.floor(share)
        return np.asarray(self.edges[level] + share * np.diff(self.edges)[level])


def find_levels(ordered: Array, run: int) -> Levels | None:
    """The levels of sorted V, or None if no level holds more than `run` rows.

    A tight cluster, such as a price with rounding error on it, counts as one level.
    """
    steps = np.diff(ordered)
    spans = ordered[run:] - ordered[:-run]
    # A break is a step longer than the `run` steps before it, and than the `run` steps after it.
    inner = steps[run:-run]
    breaks = np.flatnonzero((inner > spans[: -run - 1]) & (inner > spans[run + 1 :])) + run
    first, last = np.append(0, breaks + 1), np.append(breaks, len(ordered) - 1)
    gaps = np.concatenate([[np.inf], steps[breaks], [np.inf]])
    tight = 2 * (ordered[last] - ordered[first]) < np.minimum(gaps[:-1], gaps[1:])
    tight &= len(breaks) > 0
    if not tight.any() and spans.min() > 0:
        return None
    new = steps > 0
    for start, stop in zip(first[tight], last[tight], strict=True):
        new[start:stop] = False
    starts = np.append(0, np.flatnonzero(new) + 1)
    counts = np.diff(starts, append=len(ordered))
    values = ordered[starts + counts // 2]
    between = (ordered[starts[1:] - 1] + ordered[starts[1:]]) / 2
    return Levels(values, counts, np.concatenate([values[:1], between, values[-1:]]))
