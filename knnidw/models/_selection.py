"""An outcome that is seen only in rows selected by V and by unobservables."""

from typing import Unpack

import numpy as np

from .._input import Array
from ._covariance import Moments, hidden_variance
from ._data import COVARIATES, Column, Columns, Options, Sample, read
from ._design import Design, Scale, cross
from ._overlap import Wording, open_ends
from ._prediction import Index
from ._result import Fit
from ._two_stage import instrument_strength, two_stage
from ._weights import Profile, Weights, fit_weights
from ._window import fit_window


def selection(
    y: Columns,
    special: Columns,
    exog: Columns = None,
    endog: Columns = None,
    instruments: Columns = None,
    *,
    selected: Columns,
    decreasing: bool = False,
    controls: Columns = None,
    **options: Unpack[Options],
) -> Fit:
    """Fit y = X'b + e, where y is seen if a0 <= M + V <= a1 for some M (after Lewbel, 2007).

    If selection is one-sided, only the rows at the end of V where nearly all are selected count.

    Parameters
    ----------
    y : array or formula
        The outcome, which may be missing where it is not selected.
    selected : array of 0 and 1
        Marks the rows where y is seen.
    special, exog, endog, instruments, decreasing, controls
        As `knnidw.models` describes them.
    data, clusters, weights, counts, nan_policy, density, k, assume_support
        The `options` that every model takes, which are described in `knnidw.models`.

    Returns
    -------
    Fit
        `params` is the intercept, then the `exog` and the `endog` columns.

    Examples
    --------
    >>> v, x, e = np.random.default_rng(0).standard_normal((3, 20_000)) * [[3], [1], [1]]
    >>> selection(1 + 2 * x + e, v, x, selected=abs(v + e - 1) < 2).params.round(1)
    array([1., 2.])
    """
    sample = read(locals(), _excuse_y)
    inside, seen = sample.one("selected", yes_no=True).values, sample["seen"][0].values
    scale = Scale.of(sample.take(np.flatnonzero(seen)).one("y"))
    fitted, wording, outcome = fit_weights(sample), Wording("selected = 1"), sample["y"][0]
    values, line = scale.apply(outcome) * seen, fitted.profile(inside * sample.mass)
    sides = [] if options.get("assume_support") else np.array([-1, 1])[open_ends(line, 0)].tolist()
    sample.notes.append(f"{inside.sum():,.0f} rows are selected, and {seen.sum():,.0f} have y")
    if sides:
        sure = np.any([_sure_rows(inside, fitted, side) for side in sides], axis=0) * seen
        if not sure.any():
            raise wording.too_thin(line, 1, "selection is one-sided, and nowhere nearly sure, so ")
        moments = _fit_sure_rows(values, sure * sample.mass, fitted.design, line)
        sample.notes.append(f"Selection is one-sided: the {sure.sum():,.0f} surest rows are used")
    else:
        moments = fit_window(values, seen * sample.mass, fitted, wording, fitted.design)
    parameters = moments.solution.coefficients(scale.unit, scale.shift)
    index = Index(sample, parameters.values[1:], 0, parameters.values[0])
    return Fit("Selection", parameters, index, moments)


def _excuse_y(sample: Sample) -> None:
    """Rows without y still tell V's density, so to leave them out would bias the weights."""
    y, unseen = sample["y"][0].values, sample["selected"][0].values == 0
    for name, values, _ in (each for part in (*COVARIATES, "data") for each in sample[part]):
        missing = np.isnan(values)
        chance = np.sqrt(len(y) * missing.var() * unseen.var())
        if missing @ (unseen - unseen.mean()) > 4 * chance + 1:
            raise ValueError(
                f"{name} is missing mostly in rows that are not selected, but V's density needs "
                "those rows too. Use columns that are seen whether or not a row is selected."
            )
    unseen |= np.isnan(y) & (sample.options["nan_policy"] == "omit")
    y[unseen], sample.columns["seen"] = 0.0, [Column("selected", 1.0 - unseen)]


def _sure_rows(inside: Array, weights: Weights, side: int) -> Array:
    """The rows at one end of U, as far as they hold too few unselected ones to bias the rest.

    Among m rows, a miss moves the mean by up to about 2 sd / m, so sqrt(m) / 12 of them move it by
    a sixth of its error. The last fifth of the longest such run is left out, as it is where the
    run was lucky; so is the whole of a short one.
    """
    order, ordered = (each[::-side] for each in (weights.order, weights.ordered))
    sizes = np.arange(1, len(order))
    longest = sizes[np.cumsum(1 - inside[order[:-1]]) <= np.sqrt(sizes) / 12].max(initial=0)
    fewest = max(64, 1.5 * weights.k, 10 * weights.design.moments)
    cuts = sizes[(np.diff(ordered) != 0) & (sizes <= longest) & (sizes >= fewest)]
    sure = np.zeros(len(order), bool)
    if len(cuts):
        sure[order[: cuts[np.argmin(np.abs(cuts - 0.8 * longest))]]] = True
    return sure


def _fit_sure_rows(outcome: Array, used: Array, design: Design, line: Profile) -> Moments:
    """2SLS on the rows `used`, calibrated to the covariates of all rows.

    Given S, they are a random sample but for the few missed.
    """
    basis, q = design.basis, design.moments
    strength = instrument_strength(design, used, gram := cross(basis, basis, used))
    projection = np.linalg.pinv(gram, 1e-10, hermitian=True) @ basis * used
    z = len(used) * projection[:q]
    solution = two_stage(design, z @ basis.T, z @ outcome)
    residuals = outcome - solution.fitted
    explained = projection @ residuals @ basis
    influence = z * (residuals - explained) + basis[:q] * design.mass * explained
    hidden = hidden_variance(z, 1, used @ residuals**2 / used.sum())
    return Moments(solution, strength, {"selected": line}, influence, z, hidden, 0 * hidden)
