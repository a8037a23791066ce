"""Ties in V: its distinct levels, and the cell of the line that each stands for."""

from dataclasses import dataclass

import numpy as np

from ._passes import Array, Rows, pieces, ranks

GOLDEN = (5**0.5 - 1) / 2


@dataclass
class Levels:
    values: Array
    counts: Rows
    edges: Array  # level j's cell runs from edges[j] to edges[j + 1]

    def of(self, special: Array) -> Rows:
        return ranks(self.edges[1:-1], special)

    def cells(self, special: Array, spread: Array) -> tuple[Array, Array]:
        """How far each row's cell extends below and above it, in units of `spread`."""
        level = self.of(special)
        return (special - self.edges[level]) / spread, (self.edges[1:][level] - special) / spread

    @property
    def even(self) -> bool:
        """Whether V looks rounded: nearly all rows have cells of one width."""
        order = np.argsort(np.diff(self.edges))
        places = np.searchsorted(np.cumsum(self.counts[order]) / self.counts.sum(), [0.1, 0.9])
        narrow, wide = np.diff(self.edges)[order[places]]
        return bool(wide < 1.5 * narrow)

    def spread_out(self, special: Array, out: Array) -> None:
        """Moves each V to a place in its cell, so that ties fill the cell evenly.

        Places follow the golden-ratio sequence, and rows come in order of the residual. So any run
        of similar rows fills the cell evenly too, and the places do not depend on the user's order.
        """
        level = np.empty(len(special), np.min_scalar_type(len(self.values)))  # sorts by radix
        for part in pieces(len(level)):
            level[part] = self.of(special[part])
        order, widths = np.argsort(level, kind="stable"), np.diff(self.edges)
        for part in pieces(len(order)):
            rows = order[part]
            share = np.arange(part.start, part.start + len(rows), dtype=float) * GOLDEN
            cell = level.take(rows).astype(np.intp)
            out[rows] = self.edges[cell] + (share - np.floor(share)) * widths[cell]


def find_levels(ordered: Array, run: int) -> Levels | None:
    """The levels of sorted V, or None if no level holds more than `run` rows.

    A tight cluster, such as a price with rounding error on it, counts as one level.
    """
    breaks, tied = _breaks(ordered, run)
    first, last = np.append(0, breaks + 1), np.append(breaks, len(ordered) - 1)
    gaps = np.concatenate([[np.inf], ordered[breaks + 1] - ordered[breaks], [np.inf]])
    tight = 2 * (ordered[last] - ordered[first]) < np.minimum(gaps[:-1], gaps[1:])
    tight &= len(breaks) > 0
    if not tight.any() and not tied:
        return None
    new = np.diff(ordered) > 1e-15 * np.abs(ordered[1:])  # closer ones have no midpoint
    for start, stop in zip(first[tight], last[tight], strict=True):
        new[start:stop] = False
    starts = np.append(0, np.flatnonzero(new) + 1)
    counts = np.diff(starts, append=len(ordered))
    values = ordered[starts + counts // 2]
    between = (ordered[starts[1:] - 1] + ordered[starts[1:]]) / 2
    return Levels(values, counts, np.concatenate([values[:1], between, values[-1:]]))


def _breaks(ordered: Array, run: int) -> tuple[Rows, bool]:
    """The steps longer than both the `run` steps before and those after, and if any run is tied."""
    breaks, tied = [], False
    for rows in pieces(len(ordered) - run):
        part = ordered[rows.start : rows.stop + 2 * run + 1]
        steps, spans = np.diff(part)[run:-run], part[run:] - part[:-run]
        longer = (steps > spans[: -run - 1]) & (steps > spans[run + 1 :])
        breaks.append(np.flatnonzero(longer) + rows.start + run)
        tied |= spans.min() == 0
    return np.concatenate(breaks), tied
