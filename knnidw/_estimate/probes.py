"""Probes: evenly spread points that stand for a support in integrals over it.

All are in the unit cube, which stands for the support's box.
"""

from __future__ import annotations

from functools import lru_cache
from math import isqrt
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._dispatch import native
from .calibration import Polynomials

if TYPE_CHECKING:
    from .._input import Array, Floats
    from .support import Region

BATCH = 2**16
PARTS = 4
REPLICATES = 8  # independent surveys of a Region, whose scatter gives their error
ENOUGH_HITS = 2**14  # in each replicate
MOST_BATCHES = 8
FEWEST_HITS = 2**7


class Survey(NamedTuple):
    """A Region as quasi-random points see it."""

    share: float  # of its box
    shares: Floats  # by each replicate
    polynomials: Polynomials
    integrals: Floats  # of the polynomials over the Region, by each replicate
    probes: Floats
    lower: Floats  # the box that the points inside it fill
    upper: Floats


def halton(count: int, d: int, seed: int = 0) -> Floats:
    """The first points of Halton's sequence, with its digits permuted at random from `seed`.

    Every leading part of it is evenly spread. The permutations part the higher dimensions, which
    would move in step, and make each point uniform.
    """
    random = np.random.RandomState(seed)  # whose stream NumPy keeps fixed
    columns = np.empty((d, count))
    for column, base in zip(columns, _primes(d), strict=True):
        values, step = np.zeros(1), 1.0
        while len(values) < count:
            step /= base
            digits = random.permutation(base)[: -(-count // len(values))]
            values = (step * digits[:, None] + values).ravel()
        column[:] = values[:count] + step * random.random_sample()
    return np.ascontiguousarray(columns.T)


@lru_cache(maxsize=4)
def _few_probes(count: int, d: int) -> tuple[Floats, Array]:
    return in_parts(halton(count, d))


def cube_probes(count: int, d: int) -> tuple[Floats, Array]:
    """As `in_parts` gives them. The caller must not change them, as small sets are kept."""
    return _few_probes(count, d) if count * d <= BATCH else in_parts(halton(count, d))


def in_parts(probes: Floats) -> tuple[Floats, Array]:
    """Probes sorted on one column, for the cache's sake, and which of PARTS each is in."""
    order = native.sort(np.ascontiguousarray(probes[:, 0]))[1].astype(np.intp)
    return probes.take(order, axis=0), order * PARTS // len(order)


def region_probes(region: Region, count: int) -> Floats:
    """About `count` probes in the Region."""
    known = region._surveyed()
    if count <= len(known.probes):
        return known.probes[:count]
    return _hits(region, min(round(count / known.share), 64 * count), 0)


def survey(region: Region) -> Survey:
    d = len(region.lower)
    pilot = _hits(region, BATCH, 0)
    tries = min(BATCH * MOST_BATCHES, max(2 * BATCH, BATCH * ENOUGH_HITS // max(len(pilot), 1)))
    hits = [_hits(region, tries, seed) for seed in range(REPLICATES)]
    if min(map(len, hits)) < FEWEST_HITS:
        raise ValueError(
            f"the Region is empty or fills too little of its box: {sum(map(len, hits))} of "
            f"{REPLICATES * tries:,} points fell in it. Check contains, and fit lower and upper "
            "closely around it."
        )
    lower, upper = hits[0].min(axis=0), hits[0].max(axis=0)
    polynomials = Polynomials(d, lower, upper)
    integrals = np.array([polynomials.at(points).sum(axis=1) / tries for points in hits])
    shares = integrals[:, 0]
    probes = hits[0] if len(hits[0]) >= ENOUGH_HITS // 2 else np.concatenate(hits)
    return Survey(float(shares.mean()), shares, polynomials, integrals, probes, lower, upper)


def _hits(region: Region, tries: int, seed: int) -> Floats:
    points = halton(tries, len(region.lower), seed)
    inside = [
        region._holds(region.lower + (region.upper - region.lower) * points[start : start + BATCH])
        for start in range(0, tries, BATCH)
    ]
    return np.compress(np.concatenate(inside), points, axis=0)


def _primes(count: int) -> list[int]:
    primes, candidate = [2], 3
    while len(primes) < count:
        if all(candidate % factor for factor in range(3, isqrt(candidate) + 1, 2)):
            primes.append(candidate)
        candidate += 2
    return primes
