"""A regression on rows that are seen only if the outcome is not negative."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._errors import IdentificationError
from .._input import Array
from ._data import Bounds, Column, Columns, KnownDensity, NanPolicy, read, read_bounds
from ._design import Scale, build_design
from ._overlap import ASSUME, Wording
from ._population import with_population
from ._prediction import Index
from ._result import Fit
from ._weights import Weights, fit_weights
from ._window import NARROW, fit_window


def truncated_regression(
    y: Columns,
    special: Columns,
    exog: Columns = None,
    endog: Columns = None,
    instruments: Columns = None,
    *,
    population: Any,
    within: Bounds | None = None,
    data: Any = None,
    clusters: Columns = None,
    weights: Columns = None,
    counts: Columns = None,
    nan_policy: NanPolicy = "raise",
    density: KnownDensity = None,
    k: int | None = None,
    assume_support: bool = False,
) -> Fit:
    """Fit y = aV + X'b + e, from rows seen only if y >= 0 (after Khan and Lewbel, 2007).

    Parameters
    ----------
    y : array or formula
        The outcome.
    population : (special, exog, instruments), or a data frame
        A sample from before truncation, with None for a part not used. From a frame, the columns
        are read by the names that they have in `data`, with any clusters, weights and counts.
    within : (low, high), optional
        Rows count if their y lies here. The default suits V's range.
    special, exog, endog, instruments, data, clusters, weights, counts
        As `knnidw.models` describes them, with the other keywords.

    Returns
    -------
    Fit
        `params` is the intercept, a, then the `exog` and the `endog` columns.

    Examples
    --------
    >>> v, x, e = np.random.default_rng(0).standard_normal((3, 50_000)) * [[3], [1], [1]]
    >>> seen = (y := 1 + v + 2 * x + e) >= 0
    >>> truncated_regression(y[seen], v[seen], x[seen], population=(v, x, None)).params.round(1)
    array([1., 1., 2.])
    """
    sample = read(arguments := locals().copy())
    name, values, _ = sample.one("y")
    sample.require(values >= 0, values, "rows are seen only if y >= 0 (subtract any other limit)")
    build_design(sample)  # so that errors count the caller's columns
    both, seen = with_population(sample, arguments)
    fitted = fit_weights(replace(both, columns=both.columns | {"endog": []}))
    values = both["y"][0].values
    low, high = _widest_window(values, fitted) if within is None else read_bounds(within, "within")
    # Zeros can only be censored rows, which stand for an unbounded range of the index.
    inside = (values > 0) & (values >= low) & (values <= high)
    if len(np.unique(values[inside])) < 2:
        raise ValueError(f"within=({low:g}, {high:g}) holds no range of y above 0. Widen it.")
    scale, window = Scale.of(Column(name, values[inside])), f"{name} within ({low:.4g}, {high:.4g})"
    scaled = scale.apply(Column(name, values.clip(low, high)))
    sample.notes.append(f"{inside.sum():,} rows have {window}")

    # The weights make y uniform and independent of X and e, so it can be V's instrument.
    uniform = (scaled - scaled[inside].min() - 1) * 3**0.5 * inside
    more = {"endog": both["endog"] + both["special"]}
    more["instruments"] = [*both["instruments"], Column(name, scaled)]
    design = build_design(replace(both, columns=both.columns | more, mass=seen / seen.mean()))
    moments = fit_window(scaled, inside * seen, fitted, Wording(window, NARROW), design, uniform)
    terms = (used := inside * seen * fitted.values) / used.sum() * uniform / 12**0.5
    if not assume_support and abs(terms.sum()) > max(0.03, 4 * np.linalg.norm(terms)):
        raise IdentificationError(
            "weighted by the population's density, y should average the middle of its bounds, but "
            f"it lies {0.5 + terms.sum():.0%} of the way along. Either `population` is not from "
            f"before truncation, or V's range is too thin. {NARROW}, {ASSUME}."
        )
    *others, last = range(len(design.places))
    parameters = moments.solution.coefficients(scale.unit, scale.shift).take([0, last, *others[1:]])
    index = Index(both, parameters.values[2:], *parameters.values[1::-1])
    return Fit("Truncated regression", parameters, index, moments)


def _widest_window(y: Array, weights: Weights) -> tuple[float, float]:
    """Bounds on y that leave out all but one of the rows at each end of V.

    They keep enough rows for a to be well determined, and stop at the 80th percentile, past which
    rows are sparse and their weights rough.
    """
    k, y, u = weights.k, y[weights.order], weights.ordered
    counted, positive = weights.counted, y > 0
    ends = y[positive & (u <= counted[k - 1])], y[positive & (u >= counted[-k])]
    bottom, top = (np.sort(end) for end in sorted(ends, key=lambda end: end.sum()))
    low = 0.0
    if len(bottom) > k / 10 * positive.sum() / len(counted) + 2:  # truncation is mild
        low = min(np.nextafter(bottom[-2], np.inf), np.quantile(y[positive], 1 / 3))
    least, most = np.quantile(y[positive & (y >= low)], [0.5, 0.8])
    high = np.clip(np.nextafter(top[1], 0), least, most) if len(top) > 1 else most
    return float(low), float(high)
