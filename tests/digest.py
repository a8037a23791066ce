"""Prints a digest of results, to compare their bits between platforms."""

import hashlib
import itertools

import numpy as np

import knnidw
from knnidw._dispatch import native

digest = hashlib.sha256()
rng = np.random.default_rng(0)
shapes = [*itertools.product([50, 700, 4000], [1, 2, 3, 5, 8, 20]), (100_000, 1), (40_000, 2)]
for (n, d), k in itertools.product(shapes, [1, 10, 45, range(1, 13)]):
    # Heavy tails from exactly rounded operations, so that the input has the same bits everywhere.
    x, y = (rng.random((n, d)) - 0.5) / rng.random((n, 1)), rng.random((n, 2)) - 0.5
    results = [knnidw.kth_distance(x.round(), k), knnidw.density(x, k), knnidw.theta_knn(y, x, k)]
    if d == 1:
        results.append(knnidw.theta_ordered(y, (100 * x).round(), k))
    for result in results:
        digest.update(result.tobytes())
for (n, d), heavy, support in itertools.product(shapes[::2], [0, 1], [None, (-0.4, 0.4)]):
    x = (rng.random((n, d)) - 0.5) / (rng.random((n, 1)) if heavy else 1)
    if support or d <= 3:
        result = knnidw.estimate(x[:, 0] * x[:, -1] + rng.random(n), x, support=support)
        digest.update(np.r_[result.value, result.standard_error, result.weights].tobytes())
print(native.INSTRUCTION_SET, digest.hexdigest()[:16])
