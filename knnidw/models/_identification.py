"""Does V range widely enough? Either a refusal, or an allowance for what it leaves unseen.

An allowance is a plausible error in the sum of the moments. It enters the covariance as one more
row's influence would, so it widens each interval as far as that parameter depends on the unseen.
"""

from collections.abc import Iterator

import numpy as np

from .._errors import IdentificationError as IdentificationError
from ._curve import Curve, probability
from ._data import Data
from ._design import Design
from ._passes import Array, Mask, cross, pieces
from ._weights import Density, Points

MOST_IN_GAP = 0.6  # of the thresholds in one wide gap: past it, their place is a guess
MOST_GAPS = 50
ASSUME = "or pass assume_support=True to accept what the observed values imply about the rest"
LOW, HIGH = -1, 1


def outer_rows(density: Density, points: Points, side: int, size: int) -> Mask:
    """The points among or beyond the density's `size` outermost rows. Ties go together."""
    start = density.ranked[size - 1 if side == LOW else -size]
    return np.asarray(points.residual <= start if side == LOW else points.residual >= start)


def gap_allowances(curve: Curve, data: Data) -> list[Array]:
    """For each gap inside V's range, the doubt about where in it the thresholds lie.

    Their mean place in it is taken as uniform, both overall and as a tilt along the index. That is
    damped by how little a Laplace density with their standard deviation varies over the gap.
    """
    density, z, n = data.density, data.design.instruments, len(data.special.values)
    # The basis is orthonormal, so these are the mean and standard deviation of the index.
    mean, spread = curve.params[1], np.linalg.norm(curve.params[2:])
    sd = np.sqrt(1 + spread**2) / curve.steepness
    farthest = spread * np.sqrt(n * data.design.leverage.max())
    allowances = []
    for low, high in _gaps(density, sd):
        extremes = curve.steepness * np.array([np.min(low), np.max(high)]) + mean
        if np.ptp(probability(extremes + farthest * np.array([-1, 1]))) == 0:
            continue  # the curve is flat there for every row
        width, share, overall, tilted = np.mean(high - low), 0.0, *np.zeros((2, len(z)))
        for rows in pieces(n):
            index = curve.params[1:] @ density.own.basis[:, rows]
            start, stop = (edge[rows] if np.ndim(edge) else edge for edge in (low, high))
            inside = probability(curve.steepness * stop + index)
            inside -= probability(curve.steepness * start + index)
            share += inside.sum() / n
            length = stop - start
            doubt = inside * (length / (1 + 2 * (np.pi * sd / length) ** 2) / np.sqrt(12))
            overall += z[:, rows] @ doubt
            tilted += z[:, rows] @ (doubt * (index - mean)) / (spread or np.inf)
        if share > MOST_IN_GAP and width > 2 * sd:
            raise IdentificationError(
                f"the special regressor has a gap {width * data.scale.unit:.3g} wide, "
                f"with next to no rows in it, and the outcome changes inside it for {share:.0%} of "
                f"rows. Use a special regressor with values there, {ASSUME}."
            )
        allowances += [overall, tilted]
    return allowances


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
    design: Design, beyond: Mask, weights: Array | None, what: str, limit: float
) -> None:
    """Refuse if a share `limit` of some covariate's variation is in rows out of V's reach."""
    if not beyond.any():
        return
    z, q = design.instruments, design.moments
    if weights is None:
        gram, part = design.gram[:q, :q], cross(z, z, beyond.astype(float))
    else:
        gram, part = cross(z, z, weights), cross(z, z, weights * beyond)
    root = np.linalg.inv(np.linalg.cholesky(gram))
    shares, directions = np.linalg.eigh(root @ part @ root.T)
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
