from types import SimpleNamespace

import numpy as np
import pytest

from knnidw import models


def _sample(seed, n=2000, special=None):
    """index = V + 0.5 - 0.5 x + d + e, where d is endogenous and z its instrument."""
    rng = np.random.default_rng(seed)
    x, z, shared = rng.uniform(-1, 1, n), rng.standard_normal(n), rng.uniform(-1, 1, n)
    d, e = 0.7 * z + shared, shared + 0.6 * (rng.exponential(1, n) - 1)
    v = 0.5 * x + rng.logistic(0, 2, n) if special is None else special(rng, x, z)
    rest = 0.5 - 0.5 * x + d + e
    return SimpleNamespace(rng=rng, x=x, z=z, d=d, e=e, v=v, rest=rest, index=v + rest)


def _truncated(s, **options):
    seen = (column[s.index >= 0] for column in (s.index, s.v, s.x, s.d, s.z))
    return models.truncated_regression(*seen, population=(s.v, s.x, s.z), **options)


# Each model's fit to a sample, and its true parameters.
MODELS = {
    "binary": (
        lambda s, **options: models.binary_choice(s.index >= 0, s.v, s.x, s.d, s.z, **options),
        [0.5, -0.5, 1],
    ),
    "ordered": (
        lambda s, **options: models.ordered_choice(
            np.searchsorted([0, 1.5], s.index), s.v, s.x, s.d, s.z, **options
        ),
        [-0.5, 1, -0.5, 1],
    ),
    "latent": (
        lambda s, **options: models.latent_index(
            -np.arctan(s.index), s.v, s.x, s.d, s.z, within=(-1.1, 0.7), **options
        ),
        [-0.5, 1],
    ),
    "selection": (
        lambda s, **options: models.selection(
            s.rest, s.v, s.x, s.d, s.z, selected=np.abs(s.index - 0.5) < 2, **options
        ),
        [0.5, -0.5, 1],
    ),
    "truncated": (_truncated, [0.5, 1, -0.5, 1]),
}


@pytest.fixture
def sample():
    return _sample


@pytest.fixture(params=MODELS)
def model(request):
    fit, truth = MODELS[request.param]
    return SimpleNamespace(name=request.param, fit=fit, truth=np.array(truth))
