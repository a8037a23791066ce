"""A y that is held until the next row, or constant over periods: sums of exact overlaps."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._input import Array, Floats
from . import answer as at
from .answer import Answer, integrate_boxes
from .sample import Sample


class Intervals(NamedTuple):
    """In order of group and then of position. Two of one group are equal or do not overlap."""

    lower: Floats
    upper: Floats
    group: Array

    def overlaps(self, others: Intervals) -> tuple[Array, Array, Intervals]:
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
    order, steps, shares, deviations = _steps(sample)
    step, interval, overlap = steps.overlaps(wanted)
    owner = part[interval]
    weights = (overlap.upper - overlap.lower) * shares[step] / sizes[owner]
    noise = weights[:, None] * deviations[step]

    answer = Answer.blank(sample, count, at.ANSWERED)
    table, supports = answer.table, answer.supports
    rows = np.bincount(owner, minlength=count)
    table[:] = 0
    table[..., at.VALUE] = _totals(np.add, weights[:, None] * sample.y[order[step]], owner, count)
    table[..., at.NOISE] = _totals(np.hypot, np.abs(noise), owner, count)
    table[..., at.FREEDOM] = np.maximum(rows - 1, 1)[:, None]
    supports[:, at.SIZE], supports[:, at.ROWS], supports[:, at.K] = sizes, rows, 1
    supports[:, at.EFFECTIVE_ROWS] = 1 / np.maximum(np.bincount(owner, weights**2, count), 1e-300)
    supports[part[::-1], at.BOUNDS], supports[part, at.BOUNDS + 1] = lower[::-1], upper
    if detail >= 0:
        own = owner == detail
        own_weights = np.bincount(order[step[own]], weights[own], len(order)).astype(float)
        answer = answer._replace(weights=own_weights, errors=noise[own].T)

    _, interval, gaps = _gaps(steps, sample.group_count).overlaps(wanted)
    if sample.request.hold:
        answer.refuse(part[interval], at.TOO_EARLY)
    elif len(interval):
        answer = _bridged(answer, sample, gaps, part[interval], detail)
    answer.refuse(~(sizes > 0), at.TOO_FEW_ROWS)
    table[..., : at.FREEDOM] *= 1 if sample.request.averaging else sizes[:, None, None]
    return answer


def _steps(sample: Sample) -> tuple[Array, Intervals, Floats, Floats]:
    """The rows in order, and for each its step, its share of that, and its error in y."""
    group, x = sample.row_groups, sample.x[:, 0]
    order = np.lexsort([x, group])  # stable, so that the last of several changes at once holds
    x, y, last = x[order], sample.y[order], np.diff(group, append=-1) != 0
    if sample.radii is None:
        ends = np.where(last, np.inf, np.roll(x, -1))
        return order, Intervals(x, ends, group), np.ones(len(x)), np.zeros_like(y)
    # The rows of one period share it, and their scatter is the error of their mean.
    period = np.cumsum(np.roll(last | (x != np.roll(x, -1)), 1)) - 1
    repeats = np.bincount(period)[period, None]
    deviations = y - _totals(np.add, y / repeats, period, len(x))[period]
    deviations *= np.sqrt(repeats / np.maximum(repeats - 1, 1))
    radii = sample.radii[order]
    return order, Intervals(x - radii, x + radii, group), 1 / repeats[:, 0], deviations


def _gaps(steps: Intervals, group_count: int) -> Intervals:
    """What no step covers: before each step, and after the last one of each group."""
    groups = np.arange(group_count)
    starts, stops = steps.group.searchsorted(groups), steps.group.searchsorted(groups, "right")
    lower, upper = np.insert(steps.upper, starts, -np.inf), np.insert(steps.lower, stops, np.inf)
    real = lower < upper
    return Intervals(lower[real], upper[real], np.insert(steps.group, starts, groups)[real])


def _bridged(answer: Answer, sample: Sample, gaps: Intervals, owner: Array, detail: int) -> Answer:
    """Adds the core's estimates for the stretches that no period covers, as if independent."""
    table, supports, weights, errors = answer
    sample = replace(sample, request=replace(sample.request, averaging=True))
    starts = gaps.group.searchsorted(np.arange(sample.group_count + 1))
    found = integrate_boxes(sample, gaps.lower, gaps.upper, starts, -1)
    lengths = gaps.upper - gaps.lower
    shares = lengths / supports[owner, at.SIZE]
    terms = found.table[..., : at.FREEDOM] * shares[:, None, None]
    # A period that was not seen has noise of its own, which is part of the truth.
    unseen = found.supports[:, at.EFFECTIVE_ROWS] * sample.request.axes[0].period / lengths
    own_noise = terms[..., at.NOISE] * np.sqrt(unseen)[:, None]
    terms[..., at.INTERPOLATION] = np.hypot(terms[..., at.INTERPOLATION], own_noise)
    np.add.at(table[..., at.VALUE], owner, terms[..., at.VALUE])
    np.hypot.at(table[..., at.NOISE : at.FREEDOM], owner, terms[..., at.NOISE :])
    np.maximum.at(table[..., at.FREEDOM], owner, found.table[..., at.FREEDOM])
    np.maximum.at(supports[:, at.VERDICT], owner, found.supports[:, at.VERDICT])
    if detail >= 0 and supports[detail, at.VERDICT] < at.TOO_FEW_ROWS:
        bridges = np.zeros((sample.y.shape[1], 1))
        for gap in np.flatnonzero(owner == detail):
            _, _, its_weights, its_errors = integrate_boxes(sample, *gaps[:2], starts, int(gap))
            weights, bridges = (
                weights + shares[gap] * its_weights,
                bridges + shares[gap] * its_errors,
            )
        errors = np.hstack([np.asarray(errors), bridges])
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
