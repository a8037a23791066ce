"""Models of a threshold that V crosses: binary choice and ordered choice."""

from typing import Unpack

import numpy as np

from ._covariance import Moments
from ._data import Columns, Options, read, require_at_most
from ._overlap import Wording
from ._prediction import Index
from ._result import Fit
from ._thresholds import fit_threshold
from ._weights import Profile, fit_weights

MOST_CATEGORIES = 30
MERGE = "Merge that category with the next, use a special regressor with a wider range"


def binary_choice(
    y: Columns,
    special: Columns,
    exog: Columns = None,
    endog: Columns = None,
    instruments: Columns = None,
    *,
    decreasing: bool = False,
    controls: Columns = None,
    **options: Unpack[Options],
) -> Fit:
    """Fit y = 1[V + X'b + e >= 0], where e has any distribution (after Lewbel, 2000).

    Parameters
    ----------
    y : array of 0 and 1, or a formula such as "own ~ income + [educ ~ near]"
        The outcome.
    special, exog, endog, instruments, decreasing, controls
        As `knnidw.models` describes them.
    data, clusters, weights, counts, nan_policy, density, k, assume_support
        The `options` that every model takes, which are described in `knnidw.models`.

    Returns
    -------
    Fit
        `params` is the intercept, then the `exog` and the `endog` columns, in units of V.

    Examples
    --------
    >>> v, x, e = np.random.default_rng(0).standard_normal((3, 20_000)) * [[3], [1], [1]]
    >>> binary_choice(v + 1 + 2 * x + e >= 0, v, x).params.round(1)
    array([1., 2.])
    """
    sample = read(locals())
    (name, values, _), fitted = sample.one("y", yes_no=True), fit_weights(sample)
    moments = fit_threshold(values, fitted, Wording(f"{name} = 1"))
    parameters = moments.solution.coefficients(fitted.scale.unit, -fitted.scale.shift)
    index = Index(sample, parameters.values[1:], outcomes=values[None])
    return Fit("Binary choice", parameters, index, moments)


def ordered_choice(
    y: Columns,
    special: Columns,
    exog: Columns = None,
    endog: Columns = None,
    instruments: Columns = None,
    *,
    decreasing: bool = False,
    controls: Columns = None,
    **options: Unpack[Options],
) -> Fit:
    """Fit 1[y >= j] = 1[V + X'b + e >= cut j], for each value j of `y` but the lowest.

    Parameters
    ----------
    y : array or formula
        Ordered pandas categories, or numbers, of which only the order matters.
    special, exog, endog, instruments, decreasing, controls
        As `knnidw.models` describes them.
    data, clusters, weights, counts, nan_policy, density, k, assume_support
        The `options` that every model takes, which are described in `knnidw.models`.

    Returns
    -------
    Fit
        `params` is the cuts, then the `exog` and the `endog` columns, in units of V.

    Examples
    --------
    >>> v, x, e = np.random.default_rng(0).standard_normal((3, 20_000)) * [[3], [1], [1]]
    >>> ordered_choice(np.digitize(v + 2 * x + e, [-1, 1]), v, x).params.round(1)
    array([-1.,  1.,  2.])
    """
    sample = read(locals())
    (name, values, _), names = sample.one("y"), sample.options["categories"]
    levels = np.unique(values)
    require_at_most(len(levels), MOST_CATEGORIES, "values of y", "Merge some, or use latent_index.")
    labels = [f"{level:.16g}" if names is None else str(names[int(level)]) for level in levels]
    fitted, above = fit_weights(sample), values >= levels[1:, None]
    cuts, q, n = len(above), fitted.design.moments, len(values)
    # A cut that few rows cross says little about the slopes, so each counts by its variance.
    variances = np.dot(above, sample.mass) * np.dot(~above, sample.mass)
    shares = variances / variances.sum()

    # The moments are those of the averaged T, and then the sum of each cut's own T.
    influence, (hidden, overlap) = np.zeros((q + cuts, n)), np.zeros((2, q + cuts, q + cuts))
    pooled, means, lines = np.zeros(q), np.zeros(cuts), dict[str, Profile]()
    for j, share in enumerate(shares):
        wording = Wording(f"{name} >= {labels[j + 1]}", MERGE)
        own = fit_threshold(1.0 * above[j], fitted, wording)
        lines |= own.lines
        pooled += share * own.solution.values
        means[j] = sample.mass @ own.solution.fitted / n
        influence[:q] += share * own.influence
        influence[q + j] = own.influence[0]
        places = np.vstack([share * np.eye(q), np.outer(np.eye(cuts)[j], np.eye(q)[0])])
        hidden += places @ own.hidden @ places.T
        overlap += places @ own.overlap @ places.T
    response = own.solution.response @ np.eye(q, q + cuts)
    solution = own.solution._replace(values=pooled, response=response)
    errors = influence, own.instruments, hidden, overlap
    moments, sums = Moments(solution, own.strength, lines, *errors), np.eye(q + cuts)
    # Each cut is minus the intercept of its own T, given the common slopes.
    common = solution.coefficients(fitted.scale.unit, -fitted.scale.shift)
    parameters = common.take([0] * cuts + [*range(1, len(common.names))])
    parameters.names[:cuts] = [f"cut {label}" for label in labels[1:]]
    parameters.values[:cuts] = -common.values[0] - (means - shares @ means) * fitted.scale.unit
    parameters.response[:cuts] = (sums[0] - sums[q:]) / n - common.response[0]
    index = Index(sample, common.values[1:], outcomes=above, categories=labels)
    return Fit("Ordered choice", parameters, index, moments)
