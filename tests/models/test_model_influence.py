"""Each row's influence against a jackknife, group by group, so that every term of it shows."""

import numpy as np
import pytest

from knnidw import models
from knnidw.models._covariance import Moments
from knnidw.models._effects import mean_slope

N, GROUPS = 12_000, 24
rng = np.random.default_rng(0)
GROUP = np.arange(N) % GROUPS
X, Z, NOISE = rng.uniform(-1, 1, N), rng.standard_normal(N), rng.standard_normal(N)
V = rng.uniform(-7, 7, N)
SHOCK = rng.uniform(-2, 2, N)
D, E = 0.7 * Z + SHOCK, SHOCK + 0.3 * NOISE
INDEX = V + 0.5 * X + D + E
LUMPY = 2.5 * np.sign(NOISE + 1.5 * X) + 0.3 * Z  # far from any logit


def binary(rows):
    return models.binary_choice(
        INDEX[rows] >= 0, V[rows], X[rows], D[rows], Z[rows], density=1 / 14
    )


def misfitted(rows):
    return models.binary_choice((V + LUMPY)[rows] >= 0, V[rows], X[rows], density=1 / 14)


def short_range(rows):
    y = (V / 5 + 2 * X + 0.6 * NOISE)[rows] >= 0
    return models.binary_choice(y, V[rows], X[rows], density=1 / 14, assume_support=True)


def open_window(rows):
    columns = (each[rows] for each in (D + E, V, X, D, Z))
    selected = np.abs(V + 2 * D - 4)[rows] < 3
    return models.selection(*columns, selected=selected, density=1 / 14, assume_support=True)


def ordered(rows):
    y = np.digitize(INDEX[rows], [-1, 1])
    return models.ordered_choice(y, V[rows], X[rows], D[rows], Z[rows], density=1 / 14)


def latent(rows):
    columns = (each[rows] for each in (INDEX, V, X, D, Z))
    return models.latent_index(*columns, within=(-1, 1), density=1 / 14)


def selection(rows):
    columns = (each[rows] for each in (X + D + E, V, X, D, Z))
    return models.selection(*columns, selected=np.abs(V + E)[rows] < 2, density=1 / 14)


def one_sided(rows):
    v = np.where(V < 0, V // 2, 20.0)  # so that the sure rows are the same in every fit
    columns = (each[rows] for each in (X + D + E, v, X, D, Z))
    return models.selection(*columns, selected=(v + E)[rows] > 0)


def truncated(rows):
    seen = rows & (INDEX >= 0)
    columns, population = (each[seen] for each in (INDEX, V, X, D, Z)), (V[rows], X[rows], Z[rows])
    return models.truncated_regression(
        *columns, population=population, within=(0, 2), density=1 / 14
    )


def threshold(rows):
    accepted = (4 * X + 0.5 * NOISE >= V)[rows]
    return models.mean_threshold(accepted, V[rows], X[rows], density=1 / 14)


def bounded_threshold(rows):
    accepted, offer = (3 * X + 2 * NOISE).clip(-3, 3) >= V / 4, V / 4
    return models.mean_threshold(accepted[rows], offer[rows], X[rows], support=(-3, 3))


def effects(rows):
    v, x = 3 * Z[rows], X[rows]
    return models.binary_choice(v + 2 * x + SHOCK[rows] >= 0, v, 4 * x + v / 2).marginal_effects()


def few_rows(rows):
    """So few that the calibration's leverage matters."""
    rows = rows & (np.arange(N) < 480)
    exog = np.column_stack([X, D, Z, NOISE**2, X * Z])[rows]
    return models.latent_index(INDEX[rows], V[rows], exog, within=(-2, 2), density=1 / 14)


# How far the two may differ, as a share of the jackknife's length: in direction, and in length.
# The jackknife magnifies the steps that bins cause, most of all in the marginal effects.
TOLERANCES = {
    binary: (0.06, 0.05),
    misfitted: (0.1, 0.05),
    short_range: (0.2, 0.1),
    open_window: (0.18, 0.05),
    ordered: (0.06, 0.05),
    latent: (0.12, 0.05),
    selection: (0.12, 0.06),
    one_sided: (0.02, 0.01),
    truncated: (0.3, 0.08),
    threshold: (0.04, 0.03),
    bounded_threshold: (0.15, 0.08),
    effects: (0.3, 0.1),
    few_rows: (0.35, 0.18),
}


@pytest.mark.parametrize("fit", TOLERANCES)
def test_influence_agrees_with_the_jackknife(fit, monkeypatch):
    left_out = np.array([fit(group != GROUP).params for group in range(GROUPS)])
    jackknife = (left_out.mean(axis=0) - left_out).T * (GROUPS - 1) / GROUPS
    found, covariance = [], Moments.covariance

    def spy(moments, response, sample):
        rows = sample.rows if sample.groups is None else sample.groups
        found.append([np.bincount(GROUP[rows], row) for row in response @ moments.influence])
        return covariance(moments, response, sample)

    monkeypatch.setattr(Moments, "covariance", spy)
    result = fit(np.full(N, True))
    influence = result._units[:, None] * found[-1]
    influence -= influence.mean(axis=1, keepdims=True)
    length = np.linalg.norm(jackknife, axis=1)
    assert np.all(np.linalg.norm(influence - jackknife, axis=1) < TOLERANCES[fit][0] * length)
    np.testing.assert_allclose(np.linalg.norm(influence, axis=1), length, rtol=TOLERANCES[fit][1])


def test_influence_on_the_mean_slope_is_its_derivative():
    y = 1.0 * (Z + SHOCK > 0)
    slope, influence = mean_slope(y, Z, np.ones(N), 0.4)
    masses = [1 + 1e-4 * ((group == GROUP) - 1 / GROUPS) for group in range(GROUPS)]
    derivatives = np.array([mean_slope(y, Z, mass, 0.4)[0] - slope for mass in masses]) / 1e-4
    gaps = np.bincount(GROUP, influence - influence.mean()) - derivatives
    assert np.linalg.norm(gaps) < 0.2 * np.linalg.norm(derivatives)
