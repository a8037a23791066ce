"""Samples of a noisy surface in the unit box, laid out in four ways that real data are."""

import numpy as np


def _clustered(rng, n, d):
    """Half of the rows lie in 20 tight clusters, and the others are even."""
    clusters = rng.random((20, d))[rng.integers(0, 20, n)] + rng.normal(0, 0.01, (n, d))
    return np.where(rng.random((n, 1)) < 0.5, clusters % 1, rng.random((n, d)))


def _gapped(rng, n, d):
    """Even, but for five empty cubes, each with 2% of the volume."""
    side = 0.02 ** (1 / d)
    x = rng.random((2 * n + 50, d))
    for corner in rng.uniform(0, 1 - side, (5, d)):
        x = x[~((corner < x) & (x < corner + side)).all(axis=1)]
    return x[:n]


def _tracked(rng, n, d):
    """In order along a path: a logger's jittered clock, or a vehicle that turns at the walls."""
    if d == 1:
        return (np.arange(n)[:, None] + rng.uniform(0.3, 0.7, (n, 1))) / n
    headings = rng.standard_normal((n // 50 + 1, d)).repeat(50, axis=0)[:n]
    headings += rng.normal(0, 0.1, (n, d))
    steps = headings / np.linalg.norm(headings, axis=1, keepdims=True) * n ** (-1 / d) / 2
    return np.abs((rng.random(d) + steps.cumsum(axis=0)) % 2 - 1)


LAYOUTS = {
    "Even": lambda rng, n, d: rng.random((n, d)),
    "Clustered": _clustered,
    "Gapped": _gapped,
    "Tracked": _tracked,
}


def survey(layout, n, d, seed=0):
    """y and x, which has one axis if d is 1."""
    rng = np.random.default_rng([n, d, seed])
    x = LAYOUTS[layout](rng, n, d)
    y = np.sin(5 * x).sum(axis=1) + rng.normal(0, 0.3, n)
    return y, x.ravel() if d == 1 else x


def unit_box(d):
    return (0, 1) if d == 1 else ([0] * d, [1] * d)
