"""Models of a threshold that V crosses: binary choice and ordered choice."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._data import (
    Data,
    KnownDensity,
    prepare,
    read_column,
    read_special,
    read_yes_no,
    require_variation,
)
from ._design import Column, Scale
from ._effects import average_marginal_effects
from ._moments import Moments, Parameters, coefficients
from ._passes import Array, cross, pieces
from ._profile import profile
from ._result import Fit, Report
from ._thresholds import Threshold, Wording, check_range, examine_ends, transform
from ._two_stage import Solution, two_stage

MOST_CATEGORIES = 30
WIDER = "Use a special regressor with a wider range"


def binary_choice(
    y: ArrayLike,
    special: ArrayLike,
    exog: ArrayLike | None = None,
    endog: ArrayLike | None = None,
    instruments: ArrayLike | None = None,
    *,
    controls: ArrayLike | None = None,
    density: KnownDensity = None,
    k: int | None = None,
    assume_support: bool = False,
) -> Fit:
    """Fit y = 1[V + X'b + e >= 0], where e has any distribution (after Lewbel, 2000).

    `y` is 0 or 1, and rises with `special`, V. `params` is the intercept, then the `exog` and the
    `endog` columns, in units of V. `knnidw.models` describes the arguments that all models share.
    """
    outcome = read_yes_no(y, "y")
    rows = {"y": y, "special": special}
    data = prepare(read_special(special), rows, exog, endog, instruments, controls, density, k)
    threshold = _checked(outcome.values, data, outcome.name, WIDER, assume_support)
    moments = threshold_moments(threshold, data)
    parameters = coefficients(data.design, moments.solution, index_scale(data))
    lines = {outcome.name: profile(data, data.density.own, outcome.values)}
    effects = partial(average_marginal_effects, outcome.values, data, parameters, moments)
    report = Report("Binary choice", outcome.name, lines, assume_support, effects=effects)
    return Fit(report, data, parameters, moments)


def ordered_choice(
    y: ArrayLike,
    special: ArrayLike,
    exog: ArrayLike | None = None,
    endog: ArrayLike | None = None,
    instruments: ArrayLike | None = None,
    *,
    controls: ArrayLike | None = None,
    density: KnownDensity = None,
    k: int | None = None,
    assume_support: bool = False,
) -> Fit:
    """Fit 1[y >= j] = 1[V + X'b + e >= cut j], for each value j of `y` but the lowest.

    `y` holds ordered pandas categories, or numbers, of which only the order matters. `params` is
    the cuts, then the `exog` and the `endog` columns. `knnidw.models` describes the arguments that
    all models share.
    """
    outcome, labels = _read_ordered(y)
    categories = np.unique(outcome.values)[1:]
    if len(categories) >= MOST_CATEGORIES:
        raise ValueError(
            f"y has {len(categories) + 1} distinct values, past the limit of {MOST_CATEGORIES}. "
            "Merge categories, or use latent_index."
        )
    rows = {"y": y, "special": special}
    data = prepare(read_special(special), rows, exog, endog, instruments, controls, density, k)
    way_out = "Merge that category with the next, use a special regressor with a wider range"
    thresholds, shares, lines = [], [], {}
    names = [f"{each:.16g}" if labels is None else str(labels[int(each)]) for each in categories]
    for category, label in zip(categories, names, strict=True):
        name, above = f"{outcome.name} >= {label}", 1.0 * (outcome.values >= category)
        thresholds.append(_checked(above, data, name, way_out, assume_support))
        shares.append(above.var())
        lines[name] = profile(data, data.density.own, above)
    # A cut that few rows cross says little about the slopes, so each counts by its variance.
    moments = _pooled_moments(thresholds, np.array(shares) / sum(shares), data)
    parameters = _cuts_and_slopes(thresholds, names, moments, data)
    return Fit(
        Report("Ordered choice", outcome.name, lines, assume_support), data, parameters, moments
    )


def index_scale(data: Data) -> Scale:
    """The scale of W in V + W, given that of V."""
    return Scale(-data.scale.shift, data.scale.unit)


def threshold_moments(threshold: Threshold, data: Data) -> Moments:
    own, z = data.density.own, data.design.instruments
    solution = two_stage(data.design, threshold.outcome)
    influence = np.multiply(z, threshold.residuals * own.weights, out=data.design.room.take(len(z)))
    data.density.add_influence(influence, influence, own)
    for rows in pieces(len(own.weights)):
        fitted = threshold.outcome[rows] - solution.residuals[rows]
        influence[:, rows] += z[:, rows] * (threshold.index[rows] - fitted)
    threshold.add_curve_influence(influence, data)
    return Moments(
        solution, z @ solution.residuals, influence, threshold.allowances, _lost(data, solution)
    )


def _read_ordered(y: Any) -> tuple[Column, list[Any] | None]:
    """The outcome as numbers, and the label of each if they are the codes of ordered categories."""
    labels = None
    if getattr(getattr(y, "dtype", None), "ordered", False):
        categorical = getattr(y, "cat", y)
        labels, codes = list(categorical.categories), np.asarray(categorical.codes)
        outcome = read_column(np.where(codes < 0, np.nan, codes), "y")
        outcome = outcome._replace(name=str(getattr(y, "name", None) or "y"))
    else:
        outcome = read_column(y, "y")
    require_variation(outcome.values, "y")
    return outcome, labels


def _checked(y: Array, data: Data, name: str, way_out: str, assume_support: bool) -> Threshold:
    wording = Wording(name, "the special regressor", "If so, pass -special.", way_out)
    threshold = transform(y, data, wording)
    ends = examine_ends(y, threshold, data)
    for end in ends:
        threshold.trim_tail(end, data)
    if not assume_support:
        check_range(y, threshold, data, ends, wording)
    return threshold


def _pooled_moments(thresholds: list[Threshold], shares: Array, data: Data) -> Moments:
    """The moments of the averaged T, followed by the sum of each threshold's own T."""
    own, z, q = data.density.own, data.design.instruments, data.design.moments

    def averaged(parts: list[Array]) -> Array:
        return np.asarray(sum(share * part for share, part in zip(shares, parts, strict=True)))

    outcome = averaged([each.outcome for each in thresholds])
    solution = two_stage(data.design, outcome)
    residuals = [each.residuals for each in thresholds]
    influence = np.vstack([z * averaged(residuals), *residuals]) * own.weights
    data.density.add_influence(influence, influence, own)
    index = averaged([each.index for each in thresholds])
    fitted = outcome - solution.residuals
    influence[:q] += z * (index - fitted)
    allowances = []
    for j, (share, each) in enumerate(zip(shares, thresholds, strict=True)):
        influence[q + j] += each.index - fitted
        each.add_curve_influence(influence[:q], data, share)
        each.add_curve_influence(influence[q + j : q + j + 1], data)
        only = np.eye(len(shares))[j]
        allowances += [np.append(share * part, part[0] * only) for part in each.allowances]
    lost = np.pad(_lost(data, solution), (0, len(shares)))
    return Moments(solution, z @ solution.residuals, influence, allowances, lost)


def _lost(data: Data, solution: Solution) -> Array:
    """A row with leverage h hides a share h of its variance: all of it, if a dummy marks it."""
    z, residuals = data.design.instruments, solution.residuals
    return cross(z, z, data.design.leverage) * float(residuals @ residuals / len(residuals))


def _cuts_and_slopes(
    thresholds: list[Threshold], labels: list[str], moments: Moments, data: Data
) -> Parameters:
    """Each cut is minus the intercept of its own T, given the common slopes."""
    solution, count = moments.solution, len(thresholds)
    common = coefficients(data.design, solution, index_scale(data))
    means = data.design.loadings[:, 0]
    shifts = np.array([each.outcome.mean() for each in thresholds]) - means @ solution.coefficients
    of_moments = np.tile(means @ solution.response - common.gradient[0], (count, 1))
    of_cuts = np.hstack([of_moments, -np.eye(count) / len(solution.residuals)])
    return Parameters(
        [f"cut {label}" for label in labels] + common.names[1:],
        np.append(-common.values[0] - shifts * common.units[0], common.values[1:]),
        np.append(np.full(count, common.units[0]), common.units[1:]),
        np.vstack([of_cuts, np.pad(common.gradient[1:], [(0, 0), (0, count)])]),
    )
