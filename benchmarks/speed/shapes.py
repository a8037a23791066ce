"""The shapes of data on which the search is timed."""

import numpy as np


def _clustered(rng, n, d):
    centres, spreads = 10 * rng.random((20, d)), 10 ** rng.uniform(-2, -0.5, (20, 1))
    cluster = rng.integers(0, 20, n)
    return centres[cluster] + spreads[cluster] * rng.standard_normal((n, d))


def _duplicates(rng, n, d):
    distinct = rng.standard_normal((max(n // 100, 2), d))
    return distinct[rng.integers(0, len(distinct), n)]


def _grid(rng, n, d):
    side = int(np.ceil(n ** (1 / d)))
    return rng.permutation(np.arange(n)[:, None] // float(side) ** np.arange(d) % side)


def _track(rng, n, d):
    """A wandering path, like that of a vehicle, in random order."""
    return rng.permutation(rng.standard_normal((n, d)).cumsum(axis=0))


SMOOTH = {
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "normal": lambda rng, n, d: rng.standard_normal((n, d)),
    "clustered": _clustered,
}
AWKWARD = {
    "heavy tails": lambda rng, n, d: rng.standard_cauchy((n, d)),
    "grid": _grid,
    "duplicates": _duplicates,
    "skewed": lambda rng, n, d: rng.gamma(2, size=(n, d)) @ rng.random((d, d)),
    "track": _track,
}
SHAPES = SMOOTH | AWKWARD


def samples(shape, n, d, points=50_000):
    """Enough samples to hold `points`, so that the branch predictor cannot learn one of them."""
    rng = np.random.default_rng([n, d])
    return [np.ascontiguousarray(SHAPES[shape](rng, n, d)) for _ in range(max(1, points // n))]
