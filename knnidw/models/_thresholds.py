"""From a yes/no outcome y = 1[V + W >= 0] to a variable T whose mean given S is that of W.

T = (y - P) w + m, where P is a fitted logit and m is the mean of W that it implies. With a step
for P, this is the transformation of Lewbel (2000).
"""

import numpy as np

from .._input import Array
from ._calibration import CENTRES, Calibration
from ._covariance import Moments, hidden_variance
from ._design import cross
from ._overlap import Wording, open_ends, overlap_variance, require_both_outcomes
from ._two_stage import instrument_strength, two_stage
from ._weights import Weights

STIFFNESS = 20.0
RARE = 5.0  # how much likelier than the logit says a rare outcome may be


def expit(t: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * t))


def fit_threshold(
    y: Array, weights: Weights, wording: Wording, bounds: tuple[float, float] = (-np.inf, np.inf)
) -> Moments:
    """The regression of T on X. `bounds` hold -W, the V at which a row's outcome changes."""
    design, mass, n = weights.design, weights.design.mass, len(y)
    strength, q = instrument_strength(design, mass, n * np.eye(len(design.basis))), design.moments
    params, inverse, t, p, most = _pilot_logit(y, weights)
    profile = weights.profile(mass * y)
    if not (steepness := params[0]) > 0:
        lead = f"if the outcome runs the other way, {wording.if_reversed}. If not, "
        raise wording.too_thin(profile, 1, lead)
    edges = np.array([weights.edges[0].min(), weights.edges[1].max()])
    rooms = np.maximum(steepness * (bounds - edges) * [-1, 1], 0)
    # Beyond an edge, what the logit misses there fades as the logit's own tail does.
    tails = [
        (np.logaddexp(0, depth) - np.logaddexp(0, depth - room)) / expit(depth)
        for depth, room in zip((CENTRES, -CENTRES), rooms, strict=True)
    ]
    calibration = Calibration(weights, steepness, t, tails, STIFFNESS)
    hidden = hidden_variance(calibration.instruments * mass, 10 * (p - p * p), most)

    mean, by_scale, by_covariates = _bounded_mean(steepness, steepness * edges, rooms, calibration)
    drift = np.column_stack([(by_scale - by_covariates @ params[1:]) / steepness, by_covariates])

    misfit = mass * (y - p)
    sums = design.basis[:q] @ (mass * mean) + calibration.instruments @ misfit
    solution = two_stage(design, n * np.eye(q, len(design.basis)), sums / steepness)
    mean -= steepness * solution.fitted
    influence = calibration.influence(misfit, mean)
    misfit *= weights.values > 0  # outliers of V have no part in the logit
    for row, response in zip(influence, drift @ inverse, strict=True):
        row += (response[1:] @ design.basis + response[0] * weights.special) * misfit
        row /= steepness
    overlap = np.zeros((q, q))
    if not weights.sample.options["assume_support"]:
        if np.any(open_ends(profile, 1) & np.isinf(bounds)):
            raise wording.too_thin(profile, 1)
        require_both_outcomes(y, weights, wording)
        overlap = overlap_variance(calibration, [mass * y, mass * (1 - y)], expit, rooms, wording)
    z = design.basis[:q] * mass if weights.sample["weights"] else design.basis[:q]
    errors = influence, z, hidden / steepness**2, overlap / steepness**2
    return Moments(solution, strength, {wording.outcome: profile}, *errors)


def _bounded_mean(steepness: float, edges: Array, rooms: Array, fit: Calibration) -> list[Array]:
    """m in units of t, with W held within `rooms` of the edges, and two derivatives of sum Z T.

    They are in the logit's scale and in its coefficients of S, and are near 0 on a wide range.
    """
    basis, mass, q = fit.weights.design[:3]
    mean = index = fit.t - steepness * fit.weights.special
    slopes = expit(CENTRES) * expit(-CENTRES)
    by_scale = -slopes * CENTRES @ fit.grams[..., 0]
    by_covariates = len(mass) * np.eye(q, len(basis)) - np.tensordot(slopes, fit.grams, 1)
    for j in np.flatnonzero(np.isfinite(rooms)):
        side = 2 * j - 1
        depth = -side * (index + edges[j]) - rooms[j]
        excess, beyond = np.logaddexp(0, depth), expit(depth)
        mean = mean + side * excess
        by_scale += side * basis[:q] @ (mass * (depth * beyond - excess))
        by_covariates -= cross(basis[:q], basis, mass * beyond)
    return [mean, by_scale, by_covariates]


def _pilot_logit(y: Array, weights: Weights) -> tuple[Array, ...]:
    """Its coefficients and their variance; each row's t, P and the most variance that y may have.

    For that last, a row's tails may be wider than the logit's, and never narrower. Their width is
    the square of that from one scoring step of a heteroskedastic logit, in S and the squared
    index. The ridge keeps small groups to the common width.
    """
    basis, mass = weights.design[:2]
    table, used = np.vstack([weights.special, basis]), mass * (weights.values > 0)
    # Each y moves toward 1/2 by its row's leverage, which keeps a perfect fit finite.
    leverage = np.einsum("ij,ij->j", basis, basis) * mass / len(y)
    params, inverse = fit_logit((y + leverage / 2) / (1 + leverage), table, used)
    p, index = expit(t := params @ table), params[2:] @ basis[1:]
    table[0] = index**2 / (params[2:] @ params[2:] + 1)
    information = cross(table, table, mass * (p - p * p) * t * t) + 30 * np.eye(len(table))
    step = np.linalg.solve(information, table @ (mass * (p - y) * t))
    rare = expit(t / np.exp((2 * step @ table).clip(0, 1.1)))
    return params, inverse, t, p, np.minimum(RARE * (rare - rare * rare), 0.25)


def fit_logit(y: Array, table: Array, mass: Array) -> tuple[Array, Array]:
    """The coefficients, by Newton's method, and the inverse of their information."""
    params, step, size = np.zeros(len(table)), np.zeros(len(table)), 0.0
    if len(y) > 20_000:  # start from a part of the rows, with any that a rare dummy rests on
        rows = np.r_[: len(y) : 17, np.flatnonzero(y - y * y > 0.002)[: len(y) // 4]]
        params = fit_logit(y[rows], table.take(rows, axis=1), mass[rows])[0]
    for _ in range(300):
        p = expit((params + step) @ table)
        score = table @ (mass * (y - p))
        if score @ step < -0.1 * size:  # the step went well past the best point on its line
            step, size = step / 2, size / 2
            continue
        information = cross(table, table, variances := mass * p * (1 - p))
        inverse = np.linalg.inv(information + np.diag(1e-9 * information.diagonal() + 1e-12))
        params, step = params + step, inverse @ score
        size, moves = score @ step, np.square(step @ table)
        if variances * moves @ moves < 1e-3:  # it bounds the next step's squared length in errors
            break
    return params + step, inverse
