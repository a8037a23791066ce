"""Data of many shapes, and the brute-force distances to check searches against."""

import numpy as np
from hypothesis import strategies as st


def _clusters(rng, shape):
    centres = rng.random((5, shape[1]))
    return centres[rng.integers(0, 5, shape[0])] + 1e-7 * rng.standard_normal(shape)


SHAPES = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape) ** 3,
    "clusters": _clusters,
    "rounded": lambda rng, shape: rng.standard_normal(shape).round(1),
    "few values": lambda rng, shape: rng.integers(0, 3, shape).astype(float),
    "half zeros": lambda rng, shape: rng.random(shape) * rng.integers(0, 2, (shape[0], 1)),
    "rare dummies": lambda rng, shape: np.where(rng.random(shape) < 0.02, 1.0, 0),
    "all equal": lambda rng, shape: np.full(shape, 2.5),
    "offset": lambda rng, shape: 1e8 + rng.random(shape),
    "ascending": lambda rng, shape: np.sort(rng.random(shape), axis=0),
    "descending": lambda rng, shape: -np.sort(rng.random(shape), axis=0),
    "all magnitudes": lambda rng, shape: (
        rng.standard_normal(shape) * 10 ** rng.uniform(-200, 140, (shape[0], 1))
    ),
}


def sample(shape, n, d, seed=0):
    return SHAPES[shape](np.random.default_rng(seed), (n, d))


@st.composite
def points(draw, dimensions=(1, 1, 2, 3, 4, 6, 9, 17, 40), most=300):
    shape = draw(st.sampled_from(list(SHAPES)))
    n, d = draw(st.integers(2, most)), draw(st.sampled_from(dimensions))
    scale = draw(st.sampled_from([1, 1, 1e160, 1e-170])) if shape != "all magnitudes" else 1
    return sample(shape, n, d, draw(st.integers(0, 2**32))) * scale


def distances(queries, x):
    """Every distance, by `hypot`, which neither overflows nor underflows."""
    return np.hypot.reduce(np.abs(queries[:, None, :] - x), axis=2)


def nearest(x, rows=slice(None)):
    """Column k holds the k-th distances of `rows`; column 0 is each row's own."""
    return np.sort(distances(x[rows], x), axis=1)
