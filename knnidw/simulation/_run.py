"""Draws the samples and runs both estimators on each."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from .._input import Array, Floats, neighbour_counts
from .._published import theta_knn, theta_ordered
from ._study import Study

Design: TypeAlias = Callable[[np.random.Generator, int], tuple[Any, Any]]

_BATCH = 250  # samples to a random stream, so that the result cannot depend on the executor


def paper_design(rng: np.random.Generator, n: int) -> tuple[Floats, Floats]:
    """y = 2 x (1 + e) for 0 < x < 1 and 0 elsewhere, with standard normal x and e: theta = 1."""
    x, noise = rng.standard_normal((2, n))
    return 2 * x * (1 + noise) * ((x > 0) & (x < 1)), x


def run(
    design: Design = paper_design,
    truth: float | None = None,
    *,
    sizes: Iterable[int] = (200, 400, 600),
    ks: Iterable[int] = range(1, 41),
    samples: int = 10_000,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Study:
    """The bias, variance and mean squared error of the published estimators, for each n and k.

    `design(rng, n)` returns one sample `(y, x)`, and `truth` is its theta. For vector x the
    ordered estimator is left out. `executor` is any `concurrent.futures.Executor`, such as a Dask
    client's `get_executor()`, and does not change the result. `progress(done, total)` is called
    as samples finish.
    """
    if truth is None:
        if design is not paper_design:
            raise ValueError("truth is needed with your own design: pass its value of E[Y/f(X)]")
        truth = 1.0
    if not np.isfinite(truth):
        raise ValueError(f"truth must be finite, but it is {truth}")
    sizes = tuple(sizes)
    if not sizes or not all(isinstance(n, Integral) and n >= 2 for n in (*sizes, samples)):
        raise ValueError(f"sizes {sizes} and samples {samples} must be integers of at least 2")
    if seed < 0:
        raise ValueError(f"seed must not be negative, but it is {seed}")
    counts = np.atleast_1d(neighbour_counts(ks, min(sizes))).astype(np.uintp)

    batches = [(n, first) for n in sizes for first in range(0, samples, _BATCH)]
    simulate = partial(_error_sums, design, truth, counts, samples, seed)
    sums = []
    for batch_sums in (executor.map if executor else map)(simulate, batches):
        sums.append(batch_sums)
        if progress:
            progress(len(sums) * samples * len(sizes) // len(batches), samples * len(sizes))

    by_size = np.reshape(sums, (len(sizes), -1, *sums[0].shape)).sum(axis=1)
    bias, mse = by_size.transpose(1, 2, 0, 3) / samples
    names = ("knn", "ordered")[: len(bias)]
    return Study(
        names, sizes, tuple(counts.tolist()), samples, bias, np.maximum(mse - bias**2, 0), mse
    )


def _error_sums(
    design: Design, truth: float, ks: Array, samples: int, seed: int, batch: tuple[int, int]
) -> Floats:
    """The sums of one batch's errors and of their squares, by estimator and k."""
    n, first = batch
    rng = np.random.default_rng([seed, n, first])
    estimates = []
    for _ in range(min(_BATCH, samples - first)):
        y, x = design(rng, n)
        if np.ndim(y) != 1:
            raise ValueError(f"design must return y of shape (n,), but it has {np.shape(y)}")
        estimators = (theta_knn, theta_ordered) if np.size(x) == len(x) else (theta_knn,)
        estimates.append([estimator(y, x, ks) for estimator in estimators])
    errors = np.array(estimates) - truth
    return np.array([errors.sum(axis=0), (errors**2).sum(axis=0)])
