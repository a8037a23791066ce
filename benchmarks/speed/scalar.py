"""Scalar x: the whole of `theta_knn` beside NumPy's sort alone, and beside the best peer."""

import numpy as np
from peers import scalar_distances
from shapes import SHAPES, samples
from timing import QUICK, power_of_ten, publish, ratio, seconds

import knnidw

SIZES = [200, 10**4, 10**5] if QUICK else [30, 200, 10**4, 10**5, 10**6, 10**7]


def _row(n):
    y = np.random.default_rng(0).random(n)

    def ours(k):
        return lambda x: knnidw.theta_knn(y, x, k)

    def peer(x):
        order, radii = scalar_distances(x, 10)
        return 2 / 10 * (y[order] @ radii)

    def drawn(shape):
        return [x.ravel() for x in samples(shape, n, 1, points=200_000)]

    normal = drawn("normal")
    np.testing.assert_allclose(ours(10)(normal[0]), peer(normal[0]), rtol=1e-9)
    others = {  # ties are refused, so duplicates are left out
        shape: ratio(ours(10), np.argsort, drawn(shape))
        for shape in SHAPES
        if shape not in ("normal", "duplicates")
    }
    slowest = max(others, key=others.get)
    return [
        power_of_ten(n),
        f"{seconds(ours(10), normal) / n * 1e9:.1f}",
        *(f"{ratio(ours(k), np.argsort, normal):.2f}" for k in (1, 10, min(150, n - 1))),
        f"{others[slowest]:.2f} ({slowest})",
        f"{ratio(peer, ours(10), normal):.1f}",
    ]


def main():
    header = ["n", "ns a point", "k = 1", "k = 10", "k = 150", "Slowest shape", "Speed-up"]
    publish("scalar", header, [_row(n) for n in SIZES])
