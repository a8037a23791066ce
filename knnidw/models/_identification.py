"""Does V range widely enough? Either a refusal, or an allowance for what it leaves unseen.

An allowance is a plausible error in the sum of the moments. It enters the covariance as one more
row's influence would, so it widens each interval as far as that parameter depends on the unseen.
"""

from collections.abc import Iterator

import numpy as np

from ._curve import Curve, probability
from ._data import Data
from ._design import Design
from ._passes import Array, Mask, cross
from ._weights import Density, Points

MOST_OPEN = 0.15  # the share of rows in a window at an end of V, relative to its peak
MOST_IN_GAP = 0.6  # of the thresholds in one wide gap: past it, their place is a guess
MOST_GAPS = 50
ASSUME = "or pass assume_support=True to accept what the observed values imply about the rest"
LOW, HIGH = -1, 1


class IdentificationError(ValueError):
    """The special regressor does not range widely enough to identify the model."""


def outer_rows(density: Density, points: Points, side: int, size: int) -> Mask:
    """The points among or beyond the density's `size` outermost rows. Ties go together."""
    place = size - 1 if side == LOW else -size
    tied = density.levels is not None
    start = (np.partition(density.own.residual, place) if tied else density.ordered)[place]
    return np.asarray(points.residual <= start if side == LOW else points.residual >= start)


def gap_allowances(curve: Curve, data: Data) -> list[Array]:
    """For each gap inside V's range, the doubt about where in it the thresholds lie.

    Their mean place in it is taken as uniform, both overall and as a tilt along the index. That is
    damped by how little a Laplace density with their standard deviation varies over the gap.
    """
    density, z = data.density, data.design.instruments
    sd = np.sqrt(1 + curve.params[2:] @ curve.params[2:]) / curve.steepness
    allowances = []
    for low, high in _gaps(density, sd):
        index = curve.params[1:] @ density.own.basis
        below, above = (probability(curve.steepness * edge + index) for edge in (low, high))
        length, share = high - low, np.mean(above - below)
        if share > MOST_IN_GAP and np.mean(length) > 2 * sd:
            raise IdentificationError(
                f"the special regressor has a gap {np.mean(length) * data.scale.unit:.3g} wide, "
                f"with next to no rows in it, and the outcome changes inside it for {share:.0%} of "
                f"rows. Use a special regressor with values there, {ASSUME}."
            )
        doubt = (above - below) * length / (1 + 2 * (np.pi * sd / length) ** 2) / np.sqrt(12)
        allowances += [z @ doubt, z @ (doubt * _tilt(index))]
    return allowances


def _tilt(index: Array) -> Array:
    """The index in its own standard deviations, or zero if it is constant."""
    return (index - index.mean()) / index.std() if np.ptp(index) > 0 else np.zeros_like(index)


def _gaps(density: Density, least: float) -> Iterator[tuple[Array, Array]]:
    """Where V starts and stops, at each row, for each gap longer than `least`."""
    own = density.own
    if density.levels is not None:
        values = density.levels.values
        wide = np.flatnonzero(np.diff(values) > least)
        # A long tail holds many gaps, of which only those nearest the bulk can matter.
        nearest = wide[np.argsort(np.abs(values[wide]))[:MOST_GAPS]]
        yield from zip(values[nearest], values[nearest + 1], strict=True)
    for low, high in density.holes():
        if (high - low) * own.spread.mean() > least:
            start = own.special + (low - own.residual) * own.spread
            yield start, start + (high - low) * own.spread


def require_each_direction(
    design: Design, beyond: Mask, weights: Array, what: str, limit: float
) -> None:
    """Refuse if a share `limit` of some covariate's variation is in rows out of V's reach."""
    if not beyond.any():
        return
    z = design.instruments
    root = np.linalg.inv(np.linalg.cholesky(cross(z, z, weights)))
    shares, directions = np.linalg.eigh(root @ cross(z, z, weights * beyond) @ root.T)
    if shares[-1] > limit and design.moments > 1:
        name = design.closest_column(directions[:, -1] @ root)
        raise IdentificationError(
            f"the special regressor's range is too thin for the coefficient of {name!r}: "
            f"{shares[-1]:.0%} of its variation is in {np.count_nonzero(beyond)} row(s) where "
            f"{what}, first in row {beyond.argmax()}. Check those rows, drop or transform that "
            f"column, {ASSUME}."
        )


def require_both_outcomes(design: Design, y: Array, name: str) -> None:
    """Refuse if the covariates mark a group whose outcome is constant, beyond what chance gives."""
    basis, n = design.basis, len(y)
    ones = cross(basis, basis, y) / n
    shares, directions = np.linalg.eigh(ones)
    for value, constant in (0, shares < 1e-10), (1, shares > 1 - 1e-10):
        if not constant.any():
            continue
        leverage = np.sum((directions[:, constant].T @ basis) ** 2, axis=0) / n
        row = int(np.where(leverage > 0.01 / n, leverage, np.inf).argmin())
        size = round(1 / leverage[row])
        if np.mean(y == value) ** size < 1e-3:
            direction = directions[:, constant] @ (basis[:, row] @ directions[:, constant])
            raise IdentificationError(
                f"{name} never varies in a group marked by {design.closest_column(direction)!r}: "
                f"it is {value} in about {size} rows, such as row {row}. The special regressor's "
                f"range is too thin for that group. Drop it, {ASSUME}."
            )


def require_no_lever(design: Design, y: Array, name: str) -> None:
    """Refuse if a few far rows decide a slope, and their outcomes bound it on one side only."""
    if design.leverage.max() < 0.05:
        return
    for column, label in zip(
        design.loadings[1:] @ design.basis, design.regressor_names, strict=True
    ):
        deviations = column - np.median(column)
        order = np.argsort(-np.abs(deviations))
        squares = np.cumsum(deviations[order] ** 2)
        far, rest = np.split(order, [np.searchsorted(squares, 0.9 * squares[-1]) + 1])
        dummy = np.quantile(np.abs(deviations[rest]), 0.9) <= 1e-13 * abs(deviations[far[0]])
        agree = np.ptp(np.sign(deviations[far]) * (y[far] - 0.5)) == 0
        if agree and not dummy and len(far) <= len(y) / 20:
            raise IdentificationError(
                f"the coefficient of {label!r} rests on {len(far)} far-out row(s), such as row "
                f"{far[0]}, which hold 90% of its variation. There the special regressor's range "
                f"is not seen to change {name}. Check those rows, transform the column, {ASSUME}."
            )


def require_no_strays(terms: Array, strays: Mask, special: Array) -> None:
    """Refuse if a few rows far out in V outweigh all the others."""
    squares = np.where(strays, terms, 0.0) ** 2
    share = squares.sum() / max(terms @ terms, np.finfo(float).tiny)
    if share > 0.99:
        row = int(squares.argmax())
        raise IdentificationError(
            f"a few stray values of the special regressor, such as {special[row]:g} in row {row}, "
            f"would carry {share:.1%} of the variance: they lie far from the rest, with outcomes "
            "that go against the trend. If they are errors or codes for missing, remove them."
        )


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

    def openness(self, side: int) -> float:
        """The share inside at one end, relative to its peak, less a standard error."""
        rows, count = self.end(side)
        inside = np.count_nonzero(rows)
        return float(inside - np.sqrt(inside)) / count / self.peak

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
