"""Repeated samples with a known truth."""

from typing import NamedTuple

import numpy as np


class Record(NamedTuple):
    coverage: float
    bias: float
    rmse: float
    standard_error: float  # the median


def repeated(trial, truth=None, samples=60):
    """`trial` takes a generator and returns a result, or a result and its own truth."""
    rows = []
    for seed in range(samples):
        found = trial(np.random.default_rng(seed))
        result, value = found if truth is None else (found, truth)
        low, high = result.confidence_interval()
        rows.append((low <= value <= high, result.value - value, result.standard_error))
    covered, errors, standard_errors = np.transpose(rows)
    rmse = np.sqrt(np.mean(errors**2))
    return Record(covered.mean(), errors.mean(), rmse, np.median(standard_errors))


def within(rng, keep, n, d=2):
    """n uniform points of the unit cube, of those that `keep` accepts."""
    x = rng.random((12 * n, d))
    return x[keep(x)][:n]


def rough(rng, d, reach, waves=200):
    """A random field with an exponential covariance, as a function and its mean over the cube."""
    frequencies = rng.standard_normal((waves, d)) / np.abs(rng.standard_normal((waves, 1))) / reach
    amplitudes = np.exp(2j * np.pi * rng.random(waves)) * np.sqrt(2 / waves)
    means = np.prod(np.expm1(1j * frequencies) / (1j * frequencies), axis=1)

    def field(x):
        return (np.exp(1j * x.reshape(len(x), d) @ frequencies.T) @ amplitudes).real

    return field, (means @ amplitudes).real
