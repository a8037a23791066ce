"""A regression on rows that are seen only if the outcome is not negative."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from .._errors import IdentificationError
from .._input import Array
from ._data import SAMPLING, Bounds, Column, Columns, Options, Sample, matched, read, read_bounds
from ._design import Scale, build_design
from ._formula import as_frame
from ._overlap import ASSUME, Wording
from ._prediction import Index
from ._result import Fit
from ._weights import Weights, fit_weights
from ._window import NARROW, fit_window

SHARED = "special", "exog", "instruments"  # by the sample and its population


def truncated_regression(
    y: Columns,
    special: Columns,
    exog: Columns = None,
    endog: Columns = None,
    instruments: Columns = None,
    *,
    population: Any,
    within: Bounds | None = None,
    **options: Unpack[Options],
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
    special, exog, endog, instruments
        As `knnidw.models` describes them.
    data, clusters, weights, counts, nan_policy, density, k, assume_support
        The `options` that every model takes, which are described in `knnidw.models`.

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
    sample = read(arguments := locals() | options)
    name, values, _ = sample.one("y")
    sample.require(values >= 0, values, "rows are seen only if y >= 0 (subtract any other limit)")
    build_design(sample)  # so that errors count the caller's columns
    both, seen = _with_population(sample, arguments)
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
    leans = abs(terms.sum()) > max(0.03, 4 * np.linalg.norm(terms))
    if leans and not options.get("assume_support"):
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


def _with_population(sample: Sample, arguments: dict[str, Any]) -> tuple[Sample, Array]:
    """The population's rows, which alone have mass, then the sample's; and the masses of those."""
    other = _read_population(sample, arguments)
    size, n = len(other.rows), len(sample.rows)

    # Outside the population's own columns, its rows get values that nothing uses.
    columns, fillers = {}, {"y": 0.0, "density": np.inf}
    for key in dict.fromkeys([*sample.columns, *SHARED]):
        theirs = [np.full(size, fillers.get(key, each.values[0])) for each in sample[key]]
        if key in SHARED:
            theirs = matched(other[key], sample[key], sample, f"the population's {key}")
        pairs = zip(theirs, sample[key], strict=True)
        columns[key] = [own._replace(values=np.append(new, own.values)) for new, own in pairs]
    places = _places(np.array([c.values for key in SHARED for c in columns[key]]), size)
    groups, y = np.arange(size) if other.groups is None else other.groups, sample["y"][0].values
    if places is None:
        own = groups.max() + 1 + (np.arange(n) if sample.groups is None else sample.groups)
    elif size == n and y.min() < 0.1 * y.max() * np.std(y / y.max()):
        raise ValueError(
            "population holds just the sample's rows: it must be from before truncation"
        )
    elif (sample.clusters and not other.clusters) or (sample["weights"] and not other["weights"]):
        raise ValueError(
            "population holds the sample's rows, so it needs clusters and weights as they do. "
            "Give data and population as data frames, and name those columns."
        )
    else:
        own = groups[places]
    mass, seen = np.append(other.mass, np.zeros(n)), np.append(np.zeros(size), sample.mass)
    rows, groups, mean = np.append(other.rows, sample.rows), np.append(groups, own), mass.mean()
    return replace(sample, columns=columns, mass=mass / mean, rows=rows, groups=groups), seen / mean


def _read_population(sample: Sample, arguments: dict[str, Any]) -> Sample:
    population, data = arguments["population"], None
    if isinstance(population, tuple | list) and len(population) == 3:
        given = dict(zip(SHARED, population, strict=True))
    elif isinstance(arguments["special"], str):
        data, given = as_frame(population), {key: arguments.get(key) for key in SHARED + SAMPLING}
        given |= sample.formula.coded(data, without="endog") if sample.formula else {}
    else:
        raise TypeError(
            "population must be (special, exog, instruments), or a data frame like data"
        )
    try:
        return read(given | {"data": data, "options": {"nan_policy": sample.options["nan_policy"]}})
    except ValueError as error:
        raise ValueError(f"in population, {error}") from None


def _places(table: Array, size: int) -> Array | None:
    """A place among the first `size` rows for each of the others, if all can be found there.

    A separate sample passes only if its rows repeat and the population is many times larger, and
    then the overlap makes no difference.
    """
    keys = np.ascontiguousarray(table.T + 0.0).view(f"V{table.itemsize * len(table)}").ravel()
    their_order, own_order = np.argsort(keys[:size]), np.argsort(keys[size:])
    theirs, own = keys[their_order], keys[size + own_order]
    ranks = theirs.searchsorted(own) + np.arange(len(own)) - own.searchsorted(own)
    if ranks.max() >= size or np.any(theirs[ranks] != own):
        return None
    return np.asarray(their_order[ranks][np.argsort(own_order)])
