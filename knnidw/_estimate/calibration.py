"""Calibration: the least change to weights that makes them integrate polynomials exactly."""

from __future__ import annotations

from itertools import combinations_with_replacement
from math import comb, prod
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from .._input import Floats

BLOCK = 4096
MOST_TERMS = 64
SITES_PER_TERM = 25  # each term adds about 1 / n to the variance, so 4% in all


class Polynomials:
    """Monomials up to degree 3 in order of degree, on a box mapped to [-1, 1] in each column."""

    def __init__(self, d: int, lower: Floats, upper: Floats) -> None:
        self.centre, self.radius = (lower + upper) / 2, (upper - lower) / 2
        self.counts = [comb(d + top, d) for top in range(4) if comb(d + top, d) <= MOST_TERMS]
        self.terms = [
            term
            for degree in range(len(self.counts))
            for term in combinations_with_replacement(range(d), degree)
        ]

    def at(self, points: Floats, count: int | None = None) -> Floats:
        """A row for each of the first `count` terms."""
        terms = self.terms[:count]
        rows = np.empty((len(terms), len(points)))
        rows[0] = 1
        for row, term in zip(rows[1:], terms[1:], strict=True):
            if len(term) == 1:
                row[:] = (points[:, term[0]] - self.centre[term[0]]) / self.radius[term[0]]
            else:
                np.multiply(rows[terms.index(term[:-1])], rows[1 + term[-1]], out=row)
        return rows

    def box_means(self) -> Floats:
        powers = [[term.count(column) for column in set(term)] for term in self.terms]
        return np.array([prod(0 if p % 2 else 1 / (p + 1) for p in each) for each in powers], float)

    def affordable(self, sites: int, rows: int) -> int:
        """How many terms to use. A plane is worth its cost as soon as it can be fitted."""
        plane = self.counts[1] if len(self.counts) > 1 else 1
        most = min(max(rows // SITES_PER_TERM, min(plane, rows // 4)), sites // 2)
        return max(count for count in self.counts if count <= max(most, 1))


class Bumps(Polynomials):
    """The same times a bell about the bulk of the sites, for a y that dies away in their tails."""

    def __init__(self, sites: Floats) -> None:
        low, middle, high = np.quantile(sites, [0.25, 0.5, 0.75], axis=0)
        radius = np.where(high > low, high - low, np.ptp(sites, axis=0) / 2 + 1e-9) / 2
        super().__init__(len(middle), middle - radius, middle + radius)

    def at(self, points: Floats, count: int | None = None) -> Floats:
        near = np.clip(points, self.centre - 30 * self.radius, self.centre + 30 * self.radius)
        bell = np.exp(-0.5 * (((near - self.centre) / self.radius) ** 2).sum(axis=1))
        return np.asarray(super().at(near, count) * bell)


class Calibration:
    """Weighted least squares at sites with positive `typical` weights.

    `basis` has a row for each function, and `counts` says after which rows it may be cut short.
    """

    def __init__(self, basis: Floats, counts: list[int], typical: Floats) -> None:
        blocks = [slice(start, start + BLOCK) for start in range(0, len(typical), BLOCK)]
        gram = np.sum([basis[:, block] * typical[block] @ basis[:, block].T for block in blocks], 0)
        # A design with few levels, or a thin region, cannot tell the higher terms apart.
        scale = np.sqrt(np.diag(gram)) + 1e-300
        alike = gram / scale / scale[:, None]
        count = max(
            [1, *(c for c in counts if c <= len(basis) and np.linalg.cond(alike[:c, :c]) < 1e8)]
        )
        self.count, self._basis, self._typical = count, basis[:count], typical
        self._inverse = np.linalg.inv(alike[:count, :count]) / scale[:count] / scale[:count, None]

    def adjust(self, weights: Floats, means: Floats) -> None:
        """Makes each row of `weights` give the polynomials' `means` over the support."""
        for row in weights:
            shortfall = means[: self.count] - self._basis @ row
            row += shortfall @ self._inverse @ self._basis * self._typical

    def trend(self, y: Floats) -> tuple[Floats, Floats]:
        """The coefficients for each row of y, and what they leave of it."""
        coefficients = y * self._typical @ self._basis.T @ self._inverse
        return coefficients, y - coefficients @ self._basis
