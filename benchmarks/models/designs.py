"""Simulated designs with known parameters. Each maps (rng, n) to (fit it, true parameters)."""

from functools import partial

import numpy as np

from knnidw import models


def covariates(rng, n):
    """An exogenous x, an endogenous d with its instrument z, and a skewed error e."""
    x, z = rng.uniform(-1, 1, n), rng.standard_normal(n)
    shared = rng.uniform(-1, 1, n)
    e = shared + 0.6 * (rng.gamma(4, 0.5, n) - 2)
    return x, 0.7 * z + shared, z, e


# Each kind of V maps (rng, x, z) to V and its distance from zero. None is normal.
def logistic(rng, x, z):
    return 0.5 * x + rng.logistic(0, 2, len(x)), 0.0


def integer(rng, x, z):
    return np.round(rng.logistic(0, 2, len(x))), 0.0


def rounded(rng, x, z):
    return np.round(logistic(rng, x, z)[0] + 0.5 * z), 0.0


def spread(rng, x, z):
    return 0.5 * z + np.exp(0.4 * x + 0.15 * z) * rng.logistic(0, 2.2, len(x)), 0.0


def far(rng, x, z):
    return 1000 + logistic(rng, x, z)[0], 1000.0


def uniform(rng, x, z):
    return 0.3 * z + rng.uniform(-8, 8, len(x)), 0.0


def heavy(rng, x, z):
    return 3 * rng.standard_t(2, len(x)), 0.0


def skewed(rng, x, z):
    return 0.5 * x + rng.gamma(5, 2, len(x)) - 10, 0.0


def narrow_uniform(rng, x, z):
    return rng.uniform(-2, 2, len(x)), 0.0


def narrow_normal(rng, x, z):
    return rng.standard_normal(len(x)), 0.0


def short_above(rng, x, z):
    return rng.uniform(-8, 1.5, len(x)), 0.0


def nearly_enough(rng, x, z):
    return rng.uniform(-3.5, 3.5, len(x)), 0.0


SOUND = [logistic, integer, rounded, spread, far, uniform, heavy, skewed]
THIN = [narrow_uniform, narrow_normal, short_above, nearly_enough]


def _draw(kind, rng, n):
    x, d, z, e = covariates(rng, n)
    v, offset = kind(rng, x, z)
    return v, x, d, z, e, offset, v - offset + 0.5 - 0.5 * x + d + e


def binary(kind, rng, n):
    v, x, d, z, _, offset, index = _draw(kind, rng, n)
    return partial(models.binary_choice, index >= 0, v, x, d, z), [0.5 - offset, -0.5, 1]


def ordered(kind, rng, n):
    v, x, d, z, _, offset, index = _draw(kind, rng, n)
    cuts = np.array([-0.5, 0.5, 1.5])
    y = np.searchsorted(cuts, index)
    return partial(models.ordered_choice, y, v, x, d, z), [*(cuts - 0.5 + offset), -0.5, 1]


def latent(kind, rng, n):
    v, x, d, z, _, _, index = _draw(kind, rng, n)
    y = np.arctan(index)
    return partial(models.latent_index, y, v, x, d, z, within=(-0.8, 1.1)), [-0.5, 1]


def selection(kind, rng, n):
    v, x, d, z, e, offset, _ = _draw(kind, rng, n)
    seen = np.abs(v - offset + 0.5 * d + e) <= 2
    y = np.where(seen, 0.5 - 0.5 * x + d + e, np.nan)
    return partial(models.selection, y, v, x, d, z, selected=seen), [0.5, -0.5, 1]


def one_sided(kind, rng, n):
    v, x, d, z, e, offset, _ = _draw(kind, rng, n)
    seen = v - offset + 0.5 * d + e >= 0
    y = np.where(seen, 0.5 - 0.5 * x + d + e, np.nan)
    return partial(models.selection, y, v, x, d, z, selected=seen), [0.5, -0.5, 1]


def truncated(kind, rng, n, separate=False):
    """n rows before truncation, of which about half are seen."""
    v, x, d, z, _, offset, y = _draw(kind, rng, n)
    population = (v, x, z)
    if separate:
        other = _draw(kind, rng, n)
        population = (other[0], other[1], other[3])
    columns = (column[y >= 0] for column in (y, v, x, d, z))
    fit = partial(models.truncated_regression, *columns, population=population)
    return fit, [0.5 - offset, 1, -0.5, 1]


def truncated_apart(kind, rng, n):
    return truncated(kind, rng, n, separate=True)


def threshold(kind, rng, n):
    offer, offset = kind(rng, rng.uniform(-1, 1, n), rng.standard_normal(n))
    accepted = offset + rng.gamma(3, 0.8, n) - 2 >= offer
    return partial(models.mean_threshold, accepted, offer), [offset + 0.4]


MODELS = [binary, ordered, latent, selection, one_sided, truncated, truncated_apart, threshold]


def lewbel(name, rng, n):
    """y = 1[V + 1 + x + e > 0], as (y, V, exog, endog, instruments)."""
    e1 = rng.uniform(-(3**0.5), 3**0.5, n)
    e2, e3, e4 = rng.standard_normal((3, n))
    e4 = np.where(rng.random(n) < 0.75, -0.3 + 0.91**0.5 * e4, 0.9 + 0.19**0.5 * e4)
    if name == "clean":
        x, v, e = e1, 2 * e2, e3
    elif name == "thin":
        x, v, e = e1 + e4, 2 * e2 + e4, e1 + e3
    else:
        x = 1.0 * (e4 + e1 > 0)
        v, e = x / 2 + e4 / 2 + 3 * e2, 0.7 * e1 + 0.7 * e3 * (1 + x / 2)
    y = v + 1 + x + e > 0
    return (y, v, x, None, None) if name == "clean" else (y, v, None, x, e4)
