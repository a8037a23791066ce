"""Weights that satisfy their own identity in the sample.

Given S, the mean of w h(t) is the integral of h, for an index t = steepness * V + S'c. Calibration
makes that nearly exact for bumps h along t, times each covariate, times each instrument. It is
the same as fitting those functions to the integrand by ridge regression, integrating the fit, and
leaving only its residuals to the weights.
"""

import numpy as np

from .._input import Array
from ._weights import Weights

# t is on the scale of a standard logistic variable. Bins and bumps are even in t / hypot(t, BEND).
BEND, BINS, BUMPS = 6.0, 128, 13
LAST = 0.96  # the warped t beyond which the weights are left as they are
WARPED = np.linspace(-LAST, LAST, 2 * BINS + 1)
GRID = BEND * WARPED / np.sqrt(1 - WARPED**2)
CENTRES, WIDTHS, REACH = GRID[1::2], np.diff(GRID[::2]), GRID[-1]


class Bins:
    """The rows whose t is within `REACH`, in the order of their bins."""

    def __init__(self, t: Array, basis: Array, weights: Array) -> None:
        near = t[rows := np.flatnonzero(np.abs(t) < REACH)]
        warped = near / np.sqrt(near * near + BEND**2)
        bins = ((warped + LAST) * (BINS / 2 / LAST - 1e-9)).astype(np.uint8)
        self.rows = rows[np.argsort(bins, kind="stable")]
        self.basis, self.counts = basis.take(self.rows, axis=1), np.bincount(bins, minlength=BINS)
        runs = enumerate(zip(np.cumsum(self.counts).tolist(), self.counts.tolist(), strict=True))
        self.parts = [(j, slice(stop - count, stop)) for j, (stop, count) in runs if count]
        self.grams = self.sums(weights, len(basis))

    def sums(self, values: Array, columns: int) -> Array:
        """For each bin, the first `columns` of the sum of value * S S'."""
        sums, values = np.zeros((BINS, len(self.basis), columns)), values[self.rows]
        for j, part in self.parts:
            sums[j] = self.basis[:, part] @ (self.basis[:columns, part] * values[part]).T
        return sums

    def apply(self, factors: Array) -> Array:
        """At each of `rows`, its bin's vector or matrix times S."""
        products = np.empty((*factors.shape[1:-1], len(self.rows)))
        for j, part in self.parts:
            np.matmul(factors[j], self.basis[:, part], out=products[..., part])
        return products


class Calibration:
    """`instruments` takes the place of w Z, and is in units of t."""

    def __init__(
        self, weights: Weights, steepness: float, t: Array, tails: list[Array], stiffness: float
    ) -> None:
        """`tails` has, for each end and bin, the length over which the integrand goes on beyond an
        edge there. `stiffness` is its noise over the likely height of a bump, squared.
        """
        design, self.weights, self.t, self.tails = weights.design, weights, t, tails
        (m, n), q = design.basis.shape, design.moments
        peaks, step = np.linspace(-0.9, 0.9, min(BUMPS, 2500 // m), retstep=True)
        h = self._bumps = np.exp(-0.5 * ((WARPED[1::2] - peaks[:, None]) / (0.8 * step)) ** 2)
        self._areas, below = h @ WIDTHS, np.cumsum(h * WIDTHS, axis=1) - h * WIDTHS / 2
        self._beyond = below - h * tails[0], self._areas[:, None] - below - h * tails[1]
        target = np.multiply.outer(self._areas, n * np.eye(m, q))
        w, self.ends = weights.values * steepness, []
        # No row stands for over a tenth of a unit, unless most do: the bumps fill in for the rest.
        w = np.minimum(w, max(n / 10, 10 * np.median(w[weights.order[:: weights.k]])))
        for j, side in enumerate((-1, 1)):
            at_edge = t + steepness * (weights.edges[j] - weights.special)
            at_edge = np.minimum(at_edge, REACH - 1) if side < 0 else np.maximum(at_edge, 1 - REACH)
            self.ends.append(end := Bins(at_edge, design.basis, design.mass))
            target -= np.tensordot(self._beyond[j], end.grams[..., :q], 1)
            rows, shares = weights.outermost(side)  # they stand for the tail too
            w[rows] += shares * (tails[j] @ end.grams[:, 0, 0]) * (w[rows] > 0)
        bins = self._bins = Bins(t, design.basis, design.mass * w)
        imbalance = target - np.tensordot(h, bins.grams[..., :q], 1)

        # A bump's likely height falls in the tails, and the covariates share that of the intercept.
        envelope = 1 / np.cosh(BEND * peaks / np.sqrt(1 - peaks**2) / 2)
        # A dummy for few rows, with its high kurtosis, gets less: its values are large.
        kurtosis = np.array([(row * row) @ (row * row) for row in design.basis[1:]]) / n
        shares, near = np.append(1, 1 / np.maximum(m - 1, kurtosis / 4)), 1 / np.cosh(CENTRES / 2)
        typical = near @ bins.grams[:, 0, 0] / (near @ bins.counts + 1e-9) + 1e-9
        ridge = stiffness * typical / np.outer(envelope, shares).reshape(-1, 1)
        gram = np.tensordot(h[:, None] * h, bins.grams, 1).transpose(0, 2, 1, 3)
        self._inverse = np.linalg.inv(gram.reshape(len(ridge), -1) + np.diagflat(ridge))
        tilts = self._inverse @ imbalance.reshape(-1, q)
        by_bin = np.eye(q, m) + np.tensordot(h.T, tilts.reshape(len(h), m, q), 1).transpose(0, 2, 1)
        self._w, self.instruments = w, design.basis[:q].copy()
        for row, tilted in zip(self.instruments, bins.apply(by_bin), strict=True):
            row[bins.rows] = tilted
        self.instruments *= w
        self.grams = by_bin @ bins.grams  # by bin, the sum of mass * instruments * S'

        blocks = np.tensordot(h[:, None] * h, self._inverse.reshape(gram.shape), ([0, 1], [0, 2]))
        self._leverage = np.sum(blocks * bins.grams, axis=(1, 2)) / np.maximum(bins.counts, 1)
        # What is left of the imbalance is the error that a bump of unit height would cause.
        heights = np.outer(envelope, np.sqrt(shares)).reshape(-1, 1)
        left, whole = heights * ridge * tilts, heights * target.reshape(-1, q)
        self.imbalance = left.T @ left
        self.unbalanced = float(np.linalg.norm(left[:, 0]) / np.linalg.norm(whole[:, 0]))

    def influence(self, integrand: Array, known: Array | float = 0.0) -> Array:
        """Each row's part in the error of the sum of `instruments * integrand + mass * Z * known`.

        `integrand` is already multiplied by the masses.
        """
        bins, design, h = self._bins, self.weights.design, self._bumps
        sums = h @ bins.sums(self._w * integrand, 1)[..., 0]
        heights = (self._inverse @ sums.ravel()).reshape(len(h), -1)
        residuals, shrunk = integrand.copy(), np.maximum(1 - self._leverage, 0.3)
        fitted = design.mass[bins.rows] * bins.apply(h.T @ heights)
        residuals[bins.rows] = (integrand[bins.rows] - fitted) / shrunk.repeat(bins.counts)
        integrals = self._areas @ heights @ design.basis + known
        for end, beyond in zip(self.ends, self._beyond, strict=True):
            integrals[end.rows] -= end.apply(beyond.T @ heights)
        integrals *= design.mass
        influence = self.instruments * residuals
        for row, instrument in zip(influence, design.basis, strict=False):
            row += instrument * integrals
        return influence
