"""A y that is held until the next row, or constant over periods: sums of exact overlaps."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from .._input import Array, Floats
from . import answer as at
from .answer import Answer, Nodes, integrate_nodes
from .sample import Sample

SPARE_NODES = 512  # gaps get a node for each missing period, up to so many more than the rows
GAP_FREEDOM = 8  # the error within one gap is judged from about so many rows beside it


class Intervals(NamedTuple):
    """In order of group and then of position. Two of one group are equal or do not overlap."""

    lower: Floats
    upper: Floats
    group: Array

    def overlaps(self, others: Self) -> tuple[Array, Array, "Intervals"]:
        """Each overlap of one of these with one of the others: their numbers, and the overlap."""
        starts, ends = _keys(self.group, self.lower), _keys(self.group, self.upper)
        first = ends.searchsorted(_keys(others.group, others.lower), "right")
        stop = starts.searchsorted(_keys(others.group, others.upper))
        theirs, ranks = spread(np.maximum(stop - first, 0) * (others.lower < others.upper))
        ours = first[theirs] + ranks
        lower = np.maximum(self.lower[ours], others.lower[theirs])
        upper = np.minimum(self.upper[ours], others.upper[theirs])
        real = lower < upper
        return ours[real], theirs[real], Intervals(lower[real], upper[real], self.group[ours[real]])


def spread(counts: Array) -> tuple[Array, Array]:
    """For `counts[i]` items of each owner i, every item's owner and its rank there."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


@np.errstate(invalid="ignore", divide="ignore", over="ignore")  # parts with no answer get NaN
def integrate_steps(
    sample: Sample, lower: Floats, upper: Floats, group: Array, part: Array, detail: int
) -> Answer:
    """The intervals from `lower` to `upper` each belong to a group, and to a part, in order."""
    wanted, count = Intervals(lower, upper, group), part[-1] + 1
    sizes = np.bincount(part, upper - lower)
    order, steps, shares, deviations, seen = _steps(sample)
    step, interval, overlap = steps.overlaps(wanted)
    owner = part[interval]
    weights = (overlap.upper - overlap.lower) * shares[step] / sizes[owner]
    noise = weights[:, None] * deviations[step]

    answer = Answer.blank(sample, count, at.ANSWERED)
    table, supports = answer.table, answer.supports
    rows = np.bincount(owner[seen[step]], minlength=count)
    table[:] = 0
    table[..., at.VALUE] = _totals(np.add, weights[:, None] * sample.y[order[step]], owner, count)
    cause, freedom = (at.INTERPOLATION, GAP_FREEDOM) if sample.request.hold else (at.NOISE, 1)
    table[..., cause] = _totals(np.hypot, np.abs(noise), owner, count)
    table[..., at.FREEDOM] = np.maximum(rows - 1, freedom)[:, None]
    supports[:, at.SIZE], supports[:, at.ROWS], supports[:, at.K] = sizes, rows, 1
    supports[:, at.EFFECTIVE_ROWS] = 1 / np.maximum(np.bincount(owner, weights**2, count), 1e-300)
    supports[part[::-1], at.BOUNDS], supports[part, at.BOUNDS + 1] = lower[::-1], upper
    table[..., : at.FREEDOM] *= 1 if sample.request.averaging else sizes[:, None, None]
    if detail >= 0:
        its_weights = np.bincount(order[step], weights * (owner == detail), len(sample.y))
        answer = Answer(table, supports, its_weights, noise[owner == detail].T)

    _, interval, gaps = _gaps(steps, sample.group_count).overlaps(wanted)
    if sample.request.hold:
        supports[owner[~seen[step]], at.VERDICT] = at.HELD_OVER
        answer.refuse(part[interval], at.TOO_EARLY)
    else:
        starts = gaps.group.searchsorted(np.arange(sample.group_count + 1))
        for each in sample.request.progress.steps(sample.group_count):
            own = slice(*starts[each : each + 2])
            if own.start < own.stop and len((its_rows := sample.group(each)).y):
                its_gaps = Intervals(*(field[own] for field in gaps))
                answer = _bridge(answer, its_rows, its_gaps, part[interval[own]], detail)
    answer.refuse(part[(np.diff(sample.starts)[group] == 0) | ~(sizes[part] > 0)], at.TOO_FEW_ROWS)
    return answer


def _steps(sample: Sample) -> tuple[Array, Intervals, Floats, Floats, Array]:
    """For each step in order: its row, its extent, the row's share, its error, and if y is seen."""
    group, x = sample.row_groups, sample.x[:, 0]
    order = np.lexsort([x, group])  # stable, so that the last of several changes at once holds
    x, y, last = x[order], sample.y[order], np.diff(group, append=-1) != 0
    radii, seen = 0 if sample.radii is None else sample.radii[order], ~np.isnan(y[:, 0])
    if sample.request.hold:  # a state starts with its period
        steps = x - radii, np.where(last, np.inf, np.roll(x - radii, -1)), group
        # Where y is missing the last state stays, but any other in the log may be the true one.
        source = np.maximum.accumulate(np.where(seen, np.arange(len(x)), -1))
        kept = source >= sample.starts[group]
        low, high = (_totals(op, y, group, sample.group_count)[group] for op in (np.fmin, np.fmax))
        reach = np.where(y[source] - low > high - y[source], low, high) - y[source]
        errors, held = np.where(seen[:, None], 0, reach / 2), Intervals(*(a[kept] for a in steps))
        return order[source[kept]], held, np.ones(len(x)), errors[kept], seen[kept]
    # The rows of one period share it, and their scatter is the error of their mean.
    period = np.cumsum(np.roll(last | (x != np.roll(x, -1)), 1)) - 1
    repeats = np.bincount(period)[period, None]
    deviations = y - _totals(np.add, y / repeats, period, len(x))[period]
    deviations *= np.sqrt(repeats / np.maximum(repeats - 1, 1))
    return order, Intervals(x - radii, x + radii, group), 1 / repeats[:, 0], deviations, seen


def _gaps(steps: Intervals, group_count: int) -> Intervals:
    """What no step covers: before each step, and after the last one of each group."""
    groups = np.arange(group_count)
    starts, stops = steps.group.searchsorted(groups), steps.group.searchsorted(groups, "right")
    lower, upper = np.insert(steps.upper, starts, -np.inf), np.insert(steps.lower, stops, np.inf)
    real = lower < upper
    return Intervals(lower[real], upper[real], np.insert(steps.group, starts, groups)[real])


def _bridge(answer: Answer, sample: Sample, gaps: Intervals, owner: Array, detail: int) -> Answer:
    """Adds to one group's parts the core's estimates for what no period covers.

    A part's gaps are estimated together, as their errors have much in common.
    """
    table, supports, weights, errors = answer
    lengths, period = gaps.upper - gaps.lower, 2 * float(np.mean(np.asarray(sample.radii)))
    width = max(period, lengths.sum() / (SPARE_NODES + len(sample.x)))
    counts = np.maximum(np.round(lengths / width), 1).astype(np.intp)
    gap, rank = spread(counts)
    widths = (lengths / counts)[gap]
    points = (gaps.lower[gap] + (rank + 0.5) * widths)[:, None]
    parts, starts = np.unique(owner[gap], return_index=True)
    nodes = [Nodes(points[a:b], widths[a:b], gap[:0]) for a, b in pairwise([*starts, len(gap)])]
    nodes[0] = nodes[0]._replace(rows=np.arange(len(sample.x)))  # so that every row informs
    wanted = int(parts.searchsorted(detail)) if detail in parts else -1
    found = integrate_nodes(sample, sample.x, nodes, 1, wanted, np.nan)

    sizes = found.supports[:, at.SIZE]
    shares = sizes / supports[parts, at.SIZE]
    terms = found.table * (shares[:, None, None] if sample.request.averaging else 1)
    # A period that was not seen has noise of its own, which is part of the truth.
    unseen = np.sqrt(found.supports[:, at.EFFECTIVE_ROWS] * period / sizes)[:, None]
    interpolation = terms[..., at.INTERPOLATION]
    np.hypot(interpolation, terms[..., at.NOISE] * unseen, out=interpolation)
    if found.weights is not None:
        weights = weights + shares[wanted] * found.weights
        errors = np.hstack([at.sized(errors, table[detail]), at.sized(found.errors, terms[wanted])])
    table[parts, :, at.VALUE] += terms[..., at.VALUE]
    table[parts, :, at.CAUSES] = np.hypot(table[parts, :, at.CAUSES], terms[..., at.CAUSES])
    gap_count = (sizes**2 / np.bincount(owner, lengths**2)[parts])[:, None]  # as if all were alike
    table[parts, :, at.FREEDOM] = np.minimum(found.table[..., at.FREEDOM], GAP_FREEDOM * gap_count)
    supports[parts, at.VERDICT] = found.supports[:, at.VERDICT]
    return Answer(table, supports, weights, errors)


def _keys(group: Array, position: Floats) -> Array:
    """Complex numbers, which NumPy orders by their real and then their imaginary part."""
    return np.column_stack([group, position]).view(np.complex128).ravel()


def _totals(operation: np.ufunc, terms: Floats, owner: Array, count: int) -> Floats:
    """The rows of `terms` combined for each owner. The owners are in order."""
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    totals = np.zeros((count, terms.shape[1]))
    totals[owner[starts]] = operation.reduceat(terms, starts)
    return totals
