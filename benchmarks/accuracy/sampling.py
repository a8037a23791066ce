"""Uneven ways to choose about n places on a piece of a record."""

from itertools import product
from typing import Any

import numpy as np
from designs import Array
from numpy.random import Generator
from records import Piece, centres, cut
from scipy import stats

CANDIDATES = 20  # for each place that is kept


def favouring(rng: Generator, odds: Array, n: int) -> Array:
    return rng.choice(len(odds), n, replace=False, p=odds / odds.sum())


def mirrored(x: Array) -> Array:
    return 1 - np.abs(1 - np.abs(x))


def random(rng: Generator, piece: Piece, n: int) -> Array:
    return rng.random((n, piece.d))


def grid(rng: Generator, piece: Piece, n: int) -> Array:
    side = round(n ** (1 / piece.d))
    return centres(side, piece.d) + rng.uniform(-0.5, 0.5, piece.d) / side


def outages(rng: Generator, piece: Piece, n: int) -> Array:
    """A grid with three holes, each of up to a fifth of the support."""
    x = grid(rng, piece, round(1.3 * n))
    for share in rng.uniform(0.03, 0.2, 3):
        x = x[np.abs(x - rng.random(piece.d)).max(axis=1) > share ** (1 / piece.d) / 2]
    return x


def clusters(rng: Generator, piece: Piece, n: int) -> Array:
    """Four to ten campaigns."""
    sites = rng.random((rng.integers(4, 11), piece.d))
    return mirrored(rng.choice(sites, n) + rng.normal(0, 0.025 * piece.d, (n, piece.d)))


def lines(rng: Generator, piece: Piece, n: int) -> Array:
    """Four to eight parallel survey lines."""
    count = rng.integers(4, 9)
    across = (np.arange(count) + rng.random()) / count
    return np.c_[rng.random(n), across[np.arange(n) % count]]


def drifting(rng: Generator, piece: Piece, n: int) -> Array:
    """The density falls twentyfold from one side to the other."""
    x = random(rng, piece, CANDIDATES * n)
    return x[favouring(rng, 20.0 ** -x[:, 0], n)]


def infill(rng: Generator, piece: Piece, n: int) -> Array:
    """Half the places on a grid, and the rest beside the highest quarter of those."""
    first = grid(rng, piece, n // 2)
    richest = first[np.argsort(-piece(first), kind="stable")[: len(first) // 4]]
    spacing, more = len(first) ** (-1 / piece.d), n - len(first)
    beside = rng.choice(richest, more) + spacing * rng.uniform(-0.5, 0.5, (more, piece.d))
    return np.r_[first, mirrored(beside)]


def following(rng: Generator, piece: Piece, n: int) -> Array:
    """The highest values are ten times as likely to be visited as the lowest."""
    x = random(rng, piece, CANDIDATES * n)
    return x[favouring(rng, 10 ** (stats.rankdata(piece(x)) / len(x)), n)]


FOLLOWING = "Following y"
ANYWHERE = {
    "Random": random,
    "Grid": grid,
    "Outages": outages,
    "Clusters": clusters,
    "Drifting density": drifting,
    "Infill": infill,
}
SCHEMES = {
    1: ANYWHERE | {FOLLOWING: following},
    2: ANYWHERE | {"Survey lines": lines, FOLLOWING: following},
}
SIZES = [30, 100, 300]


def survey(rng: Generator, case: int, d: int) -> tuple[Piece, Array, Array, dict[str, Any]]:
    """A piece, y, x and their description. The cases take the schemes, sizes and noise in turn."""
    kinds = list(product(SCHEMES[d], SIZES, [False, True]))
    scheme, size, noisy = kinds[case % len(kinds)]
    piece = cut(rng, d)
    x = SCHEMES[d][scheme](rng, piece, size)
    about = {"record": piece.record, "scheme": scheme, "size": size, "noisy": noisy}
    return piece, piece.measured(rng, x, noisy), x, about
