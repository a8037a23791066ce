"""What a type checker tells users about the published formulas. `mypy` checks this file."""

from typing import Any, assert_type

import numpy as np

from knnidw import density, simulation, theta_kernel, theta_knn, theta_ordered
from knnidw._input import Floats

vector, matrix = np.zeros(9), np.zeros((9, 2))
of_unknown_shape = np.random.default_rng(0).random((9, 2))

assert_type(theta_knn([1, 2.5], vector, 1), float)
assert_type(theta_knn(vector, matrix, np.int64(1)), float)
assert_type(theta_knn(vector, vector, range(1, 4)), Floats)
assert_type(theta_knn(matrix, vector, 1), float | Floats)
assert_type(theta_knn(of_unknown_shape, vector, 1), Any)
assert_type(theta_ordered(vector, vector, 1), float)
assert_type(theta_ordered(vector, vector, [1, 2]), Floats)
assert_type(theta_kernel(vector, vector), float)
assert_type(density(matrix, 1), Floats)
assert_type(simulation.run(sizes=50, seed=None).mse, Floats)

# Strict mypy reports an `ignore` that is not needed.
theta_knn(vector, vector, 2.5)  # type: ignore[call-overload]
simulation.run(sizes="50")  # type: ignore[arg-type]
