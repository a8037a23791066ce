"""Draws the samples and runs both estimators on each."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._input import Array, Floats, neighbour_counts
from .._published import theta_knn, theta_ordered
from ._study import Study

Design: TypeAlias = Callable[[np.random.Generator, int], tuple[ArrayLike, ArrayLike]]

_BATCH = 250  # samples to a random stream, so that the result cannot depend on the executor


def paper_design(rng: np.random.Generator, n: int) -> tuple[Floats, Floats]:
    """Draws one sample of the paper's design, whose theta is 1.

    y is 2 x (1 + e) for 0 < x < 1 and 0 elsewhere, where x and e are standard normal.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of the random numbers.
    n : int
        The number of rows.

    Returns
    -------
    y, x : ndarray of shape (n,)

    Examples
    --------
    >>> y, x = paper_design(np.random.default_rng(0), 100_000)
    >>> round(theta_knn(y, x, k=10), 1)
    1.0
    """
    x, noise = rng.standard_normal((2, n))
    return 2 * x * (1 + noise) * ((x > 0) & (x < 1)), x


def run(
    design: Design = paper_design,
    truth: float | None = None,
    *,
    sizes: int | Iterable[int] = (200, 400, 600),
    ks: int | Iterable[int] = range(1, 41),
    samples: int = 10_000,
    seed: int | None = 0,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Study:
    """Measures the errors of the published estimators over many random samples.

    Parameters
    ----------
    design : callable, default `paper_design`
        ``design(rng, n)`` returns one sample ``(y, x)`` of n rows. For vector x the ordered
        estimator is left out.
    truth : float, optional
        The design's theta. It is needed for any design but the paper's.
    sizes : int or sequence of int, default (200, 400, 600)
        The numbers of rows, n.
    ks : int or sequence of int, default 1 to 40
        The numbers of neighbours, each less than every n.
    samples : int, default 10,000
        How many samples are drawn for each n.
    seed : int or None, default 0
        None takes a new seed from the system. The study's `seed` then repeats it.
    executor : concurrent.futures.Executor, optional
        Shares out the samples, and does not change the result. A Dask client's
        ``get_executor()`` is one.
    progress : callable, optional
        ``progress(done, total)`` is called as samples finish.

    Returns
    -------
    Study
        The bias, variance and mean squared error for each estimator, n and k.

    Examples
    --------
    >>> study = run(sizes=200, ks=[1, 10, 40], samples=100)
    >>> study.estimators, study.mse.shape
    (('knn', 'ordered'), (2, 1, 3))
    """
    if truth is None:
        if design is not paper_design:
            raise ValueError("truth is needed with your own design: pass its value of E[Y/f(X)]")
        truth = 1.0
    if not (isinstance(np.asarray(truth)[()], Real) and np.isfinite(float(truth))):
        raise ValueError(f"truth must be a finite number, not {truth!r}")
    if not callable(design):
        raise TypeError(f"design must be a function of (rng, n), not {design!r}")
    if not (progress is None or callable(progress)):
        raise TypeError(f"progress must be a function of (done, total), not {progress!r}")
    if not (executor is None or hasattr(executor, "map")):
        raise TypeError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
    sizes = tuple(_integer(n, "sizes", 2) for n in (sizes if np.iterable(sizes) else [sizes]))
    if not sizes:
        raise ValueError("sizes must hold at least one number of rows")
    samples = _integer(samples, "samples", 2)
    seed = _integer(np.random.default_rng().integers(2**63) if seed is None else seed, "seed", 0)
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
    variance = np.maximum(mse - bias**2, 0)
    return Study(names, sizes, tuple(counts.tolist()), samples, bias, variance, mse, seed)


def _integer(value: object, name: str, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
    return int(value)


def _error_sums(
    design: Design, truth: float, ks: Array, samples: int, seed: int, batch: tuple[int, int]
) -> Floats:
    """The sums of one batch's errors and of their squares, by estimator and k."""
    n, first = batch
    rng = np.random.default_rng([seed, n, first])
    estimates = []
    for _ in range(min(_BATCH, samples - first)):
        drawn = design(rng, n)
        sample = tuple(drawn) if np.iterable(drawn) else ()
        if len(sample) != 2 or np.ndim(sample[0]) != 1:
            raise ValueError("design must return a pair (y, x), where y has shape (n,)")
        y, x = sample
        estimates.append([theta_knn(y, x, ks)])
        if np.size(x) == np.size(y):
            estimates[-1].append(theta_ordered(y, x, ks))
    errors = np.array(estimates) - truth
    return np.array([errors.sum(axis=0), (errors**2).sum(axis=0)])
