"""A regression on rows that are seen only if the outcome is not negative."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _input
from ._data import (
    Data,
    KnownDensity,
    any_pandas,
    prepare,
    read_bounds,
    read_column,
    read_columns,
    read_density,
    read_special,
    require_variation,
    with_known_density,
)
from ._design import Column, Scale, build_design
from ._identification import (
    ASSUME,
    HIGH,
    LOW,
    IdentificationError,
    outer_rows,
)
from ._moments import coefficients
from ._passes import Array, Rows
from ._profile import profile
from ._result import Fit, Report
from ._weights import Density, Points
from ._window import Window, window_moments


def truncated_regression(
    y: ArrayLike,
    special: ArrayLike,
    exog: ArrayLike | None = None,
    endog: ArrayLike | None = None,
    instruments: ArrayLike | None = None,
    *,
    population: tuple[ArrayLike, ArrayLike | None, ArrayLike | None],
    within: tuple[float, float] | None = None,
    density: KnownDensity = None,
    k: int | None = None,
    assume_support: bool = False,
) -> Fit:
    """Fit y = aV + X'b + e, from rows seen only if y >= 0 (after Khan and Lewbel, 2007).

    `population` = (special, exog, instruments) is a sample from before truncation, with None for a
    part not used. Rows count if `within` = (low, high) holds their y; the default suits V's range.
    `params` is the intercept, a, then the `exog` and the `endog` columns. `knnidw.models` describes
    the arguments that all models share.
    """
    outcome, own_special = read_column(y, "y"), read_special(special)
    require_variation(outcome.values, "y")
    if outcome.values.min() < 0:
        row = int(outcome.values.argmin())
        raise ValueError(
            f"y is {outcome.values[row]:g} in row {row}, but rows are seen only if y >= 0. "
            "If the limit is another value, subtract it from y."
        )
    arguments = {"y": y, "special": special, "exog": exog, "endog": endog}
    arguments["instruments"] = instruments
    exogenous, endogenous, excluded = (
        read_columns(arguments[name], name) for name in ("exog", "endog", "instruments")
    )
    known = read_density(density, own_special)
    _input.require_same_rows(**arguments, density=density if hasattr(density, "iloc") else None)
    n = len(outcome.values)
    build_design(n, exogenous, endogenous, excluded, [])  # so that errors count the user's columns
    data, others = _read_population(population, own_special, exogenous, excluded, k)
    given = exogenous + excluded
    shared = _shared_rows([own_special, *given], others)
    cut_off = _reaches_zero(outcome.values)
    if shared is not None and len(others[0].values) == n and cut_off:
        raise ValueError(
            "population holds just the rows of the truncated sample, whose density would bias the "
            "estimate. It must be a sample from before truncation."
        )
    scaled = data.scale.counted_from(own_special.origin).apply(own_special.values)
    points = data.density.at(scaled, data.design.express(given, n))
    if known is not None:
        points = with_known_density(points, known * data.scale.unit)
        data.density.known = True
    if within is None:
        low, high = _widest_window(outcome.values, data.density, points)
    else:
        low, high = read_bounds(within, "within")
    # Zeros can only be censored rows, which stand for an unbounded range of the index.
    inside = (outcome.values > 0) & (outcome.values >= low) & (outcome.values <= high)
    if len(np.unique(outcome.values[inside])) < 2:
        raise ValueError(f"within=({low:g}, {high:g}) holds no range of y above 0. Widen it.")
    window = Window(data.density, points, inside)
    if not assume_support:
        window.require_closed(f"with y within ({low:.4g}, {high:.4g})")
        _require_uniform(outcome.values[inside], points.weights[inside])

    # The weights make y uniform and independent of X and e, so it can be V's instrument.
    capped = Column(outcome.name, outcome.values.clip(low, high))
    design = build_design(n, exogenous, [*endogenous, own_special], [*excluded, capped], [])
    scale = Scale.of(capped.values)
    moments = window_moments(
        design, scale.apply(capped.values), window, own_special, assume_support, shared
    )
    parameters = coefficients(design, moments.solution, scale)
    last = len(parameters.names) - 1
    parameters = parameters.take([0, last, *range(1, last)])
    lines = {f"{outcome.name} within bounds": profile(data, points, inside)}
    note = f"{np.count_nonzero(inside):,} rows have y within ({low:.4g}, {high:.4g})"
    report = Report("Truncated regression", outcome.name, lines, assume_support, (0,), note)
    data = replace(data, special=own_special, pandas=any_pandas(arguments))
    return Fit(report, data, parameters, moments)


def _reaches_zero(y: Array) -> bool:
    shares = y / y.max()  # whose squares a float64 holds
    return bool(shares.min() < 0.1 * shares.std())


def _read_population(
    population: Any, special: Column, exog: list[Column], instruments: list[Column], k: int | None
) -> tuple[Data, list[Column]]:
    """The population's first stage, and its columns with V first."""
    if not isinstance(population, tuple | list) or len(population) != 3:
        raise TypeError(
            "population must be (special, exog, instruments), with None for a part not used"
        )
    parts = dict(zip(("special", "exog", "instruments"), population, strict=True))
    columns = [read_special(parts["special"], "population's special")]
    for name, own in ("exog", exog), ("instruments", instruments):
        theirs = read_columns(parts[name], f"population's {name}")
        if len(theirs) != len(own):
            raise ValueError(
                f"population's {name} must have the sample's columns, "
                f"{[column.name for column in own]}, but it has {len(theirs)} column(s)"
            )
        columns += theirs
    names, own_names = (
        [each.name for each in side] for side in (columns, [special, *exog, *instruments])
    )
    if any(name != own and name in own_names for name, own in zip(names, own_names, strict=True)):
        raise ValueError(
            f"population must have the sample's columns in the same order, {own_names}, "
            f"but it has {names}"
        )
    rows = {"population's special": parts["special"]}
    data = prepare(columns[0], rows, parts["exog"], None, parts["instruments"], k=k, curved=True)
    return data, columns


def _widest_window(y: Array, density: Density, points: Points) -> tuple[float, float]:
    """Bounds on y that leave out all but one of the rows at each end of V.

    They keep enough rows for a to be well determined, and stop at the upper quartile, past which
    rows are sparse and their weights rough.
    """
    positive = y > 0
    ends = (y[outer_rows(density, points, side, density.k) & positive] for side in (LOW, HIGH))
    bottom, top = (np.sort(end) for end in sorted(ends, key=lambda end: end.sum()))
    low = 0.0
    if len(bottom) > density.k / 10 * len(y) / len(density.ordered) + 2:  # truncation is mild
        low = min(np.nextafter(bottom[-2], np.inf), np.quantile(y[positive], 1 / 3))
    least, most = np.quantile(y[positive & (y >= low)], [0.5, 0.75])
    high = np.clip(np.nextafter(top[1], 0), least, most) if len(top) > 1 else most
    return float(low), float(high)


def _require_uniform(y: Array, weights: Array) -> None:
    """The right weights make y uniform. Refuse a lean that is both sure and large."""
    places = (y - y.min()) / np.ptp(y) - 0.5
    shares = weights / weights.sum()
    lean = shares @ places
    if abs(lean) > max(0.03, 4 * np.linalg.norm(shares * places)):
        raise IdentificationError(
            f"weighted by the population's density, y should average the middle of its bounds, but "
            f"it lies {0.5 + lean:.0%} of the way along. Either `population` is not a sample from "
            "before truncation, or the special regressor's range is too thin. Check the first, "
            f"narrow `within`, {ASSUME}."
        )


def _shared_rows(sample: list[Column], population: list[Column]) -> Rows | None:
    """A place in the population for each row, if all of them can be found in it.

    A separate sample passes only if its rows repeat and the population is many times larger, and
    then the overlap makes no difference.
    """

    def sorted_keys(columns: list[Column]) -> tuple[Array, Rows]:
        table = np.column_stack([column.values for column in columns])
        keys = table.view(f"V{table.itemsize * len(columns)}").ravel()
        order = np.argsort(keys)
        return keys[order], order

    if not np.isin(sample[0].values[:16], population[0].values).all():
        return None
    (own, own_order), (theirs, their_order) = sorted_keys(sample), sorted_keys(population)
    places = theirs.searchsorted(own) + np.arange(len(own)) - own.searchsorted(own)
    if places.max() >= len(theirs) or np.any(theirs[places] != own):
        return None
    shared = np.empty(len(own), np.intp)
    shared[own_order] = their_order[places]
    return shared
