"""Models whose rows count only inside a window of the index, which the weights make uniform."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _inputs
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
    read_yes_no,
    require_variation,
    with_known_density,
)
from ._design import Column, Design, Scale, build_design
from ._identification import (
    ASSUME,
    HIGH,
    LOW,
    MOST_OPEN,
    IdentificationError,
    Window,
    outer_rows,
    require_no_strays,
)
from ._moments import Moments, coefficients
from ._passes import Array, Rows
from ._profile import profile
from ._result import Fit, Report
from ._two_stage import restored_residuals, two_stage
from ._weights import Density, Points


def latent_index(
    y: ArrayLike,
    special: ArrayLike,
    exog: ArrayLike | None = None,
    endog: ArrayLike | None = None,
    instruments: ArrayLike | None = None,
    *,
    within: tuple[float, float],
    controls: ArrayLike | None = None,
    density: KnownDensity = None,
    k: int | None = None,
    assume_support: bool = False,
) -> Fit:
    """Fit the slopes of y = L(V + X'b + e), where L is unknown (after Lewbel, 1998).

    Rows count if `within` = (low, high) holds their y, bounds included. The least and greatest
    values of y never count, as they may stand for any index, however far out. `params` is the
    `exog`, then the `endog` columns. `knnidw.models` describes the arguments that all models share.
    """
    outcome = read_column(y, "y")
    require_variation(outcome.values, "y")
    low, high = read_bounds(within, "within")
    values = outcome.values
    inside = (values >= low) & (values <= high) & (values > values.min()) & (values < values.max())
    if not inside.any():
        raise ValueError(
            f"within=({low:g}, {high:g}) holds no y strictly between its least and greatest "
            f"values, {values.min():g} and {values.max():g}. Widen it; if y has only two values, "
            "use binary_choice."
        )
    if exog is None and endog is None:
        raise ValueError("latent_index identifies slopes only: give exog or endog")
    rows = {"y": y, "special": special}
    covariates = exog, endog, instruments, controls
    data = prepare(read_special(special), rows, *covariates, density, k, curved=True)
    own = data.density.own
    window = Window(data.density, own, inside)
    if not assume_support:
        _require_closed(window, f"with y within ({low:g}, {high:g})")
    moments = _window_moments(data.design, -own.special, window, data.special, assume_support)
    parameters = coefficients(data.design, moments.solution, data.scale)
    parameters = parameters.take(list(range(1, len(parameters.names))))
    lines = {f"{outcome.name} within bounds": profile(data, own, inside)}
    note = f"{np.count_nonzero(inside):,} rows have y within ({low:g}, {high:g})"
    report = Report("Latent index", outcome.name, lines, assume_support, (0,), note)
    return Fit(report, data, parameters, moments)


def selection(
    y: ArrayLike,
    special: ArrayLike,
    exog: ArrayLike | None = None,
    endog: ArrayLike | None = None,
    instruments: ArrayLike | None = None,
    *,
    selected: ArrayLike,
    controls: ArrayLike | None = None,
    density: KnownDensity = None,
    k: int | None = None,
    assume_support: bool = False,
) -> Fit:
    """Fit y = X'b + e, where y is seen if a0 <= M + V <= a1 for some M (after Lewbel, 2007).

    `selected` marks the rows where y is seen; elsewhere it may be missing. If selection is
    one-sided, only the rows at the end of V where nearly all are selected count. `params` is the
    intercept, then the `exog` and the `endog` columns. `knnidw.models` describes the arguments that
    all models share.
    """
    outcome = read_column(y, "y", missing=True)
    inside = read_yes_no(selected, "selected").values == 1
    rows = {"y": y, "special": special, "selected": selected}
    covariates = exog, endog, instruments, controls
    data = prepare(read_special(special), rows, *covariates, density, k, curved=True)
    values = np.where(inside, outcome.values, outcome.values[inside.argmax()])
    _inputs.require_finite(np.where(inside, values, 0.0), "y, where selected,")
    require_variation(values, "y")
    scale, own = Scale.of(values), data.density.own
    window = Window(data.density, own, inside)
    lines = {"selected": profile(data, own, inside)}
    open_sides = [side for side in (LOW, HIGH) if window.openness(side) > MOST_OPEN]
    ends: tuple[float, ...] = (0, 1) if open_sides else (0,)
    note = f"{np.count_nonzero(inside):,} rows are selected"
    if assume_support or not open_sides:
        moments = _window_moments(
            data.design, scale.apply(values), window, data.special, assume_support
        )
    else:
        certain, moments = _one_sided_moments(data.design, scale.apply(values), window, open_sides)
        note += f", one-sidedly; the {certain:,} nearly sure to be are used"
    parameters = coefficients(data.design, moments.solution, scale)
    report = Report("Selection", outcome.name, lines, assume_support, ends, note)
    return Fit(report, data, parameters, moments)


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
    _inputs.require_same_rows(**arguments, density=density if hasattr(density, "iloc") else None)
    n = len(outcome.values)
    build_design(n, exogenous, endogenous, excluded, [])  # so that errors count the user's columns
    data, others = _read_population(population, exogenous, excluded, k)
    given = exogenous + excluded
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
        _require_closed(window, f"with y within ({low:.4g}, {high:.4g})")

    # The weights make y uniform and independent of X and e, so it can be V's instrument.
    capped = Column(outcome.name, outcome.values.clip(low, high))
    design = build_design(n, exogenous, [*endogenous, own_special], [*excluded, capped], [])
    scale = Scale.of(capped.values)
    shared = _shared_rows([own_special, *given], others)
    moments = _window_moments(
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


def _require_closed(window: Window, what: str) -> None:
    if max(window.openness(LOW), window.openness(HIGH)) > MOST_OPEN:
        raise IdentificationError(
            f"the special regressor's range is too thin: {window.figures(what)}. Narrow `within`, "
            f"use a special regressor with a wider range, {ASSUME}."
        )


def _window_moments(
    design: Design,
    outcome: Array,
    window: Window,
    special: Column,
    assume_support: bool,
    shared: Rows | None = None,
) -> Moments:
    """Weighted 2SLS. `shared` places the rows in the density's sample, if that is a larger one."""
    density, points = window.density, window.points
    moments = _plain_moments(design, outcome, window.weights)
    terms, residuals = moments.influence, moments.solution.residuals
    require_no_strays(terms[0], density.strays(points), special.values)
    if not assume_support:
        window.require_fine_levels()
        window.require_each_direction(design)
        moments.allowances = window.allowances(design, residuals)
    if points is density.own:
        density.add_influence(terms, terms, points)
        return moments
    of_population = np.zeros((len(terms), len(density.ordered)))
    if shared is not None:
        of_population[:, shared] = terms
    density.add_influence(of_population, terms, points)
    moments.influence = np.hstack([terms, of_population]) if shared is None else of_population
    return moments


def _plain_moments(design: Design, outcome: Array, weights: Array) -> Moments:
    solution = two_stage(design, outcome, weights)
    terms = design.instruments * (weights * restored_residuals(design, solution, weights))
    return Moments(solution, design.instruments @ (weights * solution.residuals), terms, [])


def _one_sided_moments(
    design: Design, outcome: Array, window: Window, open_sides: list[int]
) -> tuple[int, Moments]:
    """Unweighted 2SLS on the rows whose U makes selection nearly sure, and their number.

    U is independent of all else, so those rows are a random sample but for the few missed.
    """
    density, own = window.density, window.points
    orders = {side: np.argsort(-side * own.residual) for side in open_sides}
    sizes = {side: _sure_run(window, order, design) for side, order in orders.items()}
    ends = {side: orders[side][:size] for side, size in sizes.items() if size}
    if not ends:
        raise IdentificationError(
            f"selection is one-sided or the special regressor's range is too thin: "
            f"{window.figures('selected')}, or reach 1 at one end. The estimate would be biased "
            f"toward the selected rows. Use a special regressor with a wider range, {ASSUME}."
        )
    used = np.zeros(len(outcome))
    used[np.concatenate(list(ends.values()))] = 1.0
    used *= window.inside
    moments = _plain_moments(design, outcome, used)
    # An error in the first stage carries rows across the cut, as many as the density there.
    sensitivity = np.zeros((design.moments, len(density.stage.params)))
    for side, rows in ends.items():
        near = own.residual[orders[side][len(rows) - density.k // 2 :][: density.k]]
        crossing = -side * len(near) / np.ptp(near) / len(rows)
        basis = own.basis[:, rows]
        moves = np.vstack([basis / own.spread[rows], basis * near.mean()])
        sensitivity += crossing * moments.influence[:, rows] @ moves.T
    density.add_stage_influence(moments.influence, sensitivity)
    return int(used.sum()), moments


def _sure_run(window: Window, order: Rows, design: Design) -> int:
    """How many of the rows in `order` hold too few unselected ones to bias the rest.

    Among m rows, a miss moves the mean by up to about 2 sd / m, so sqrt(m) / 12 of them move it by
    a sixth of its error. The last fifth of the longest such run is left out, as it is where the
    run was lucky; so is the whole of a short one.
    """
    sizes = np.arange(1, len(order))
    few = np.cumsum(~window.inside[order[:-1]]) <= np.sqrt(sizes) / 12
    # Cuts fall between blocks, so that they do not part a level of V by its covariates.
    cuts = sizes[np.diff(window.points.block[order]) != 0]
    longest = sizes[few].max(initial=0)
    cuts = cuts[(cuts <= longest) & (cuts >= max(64, 1.5 * window.density.k, 10 * design.moments))]
    return int(cuts[np.argmin(np.abs(cuts - 0.8 * longest))]) if len(cuts) else 0


def _read_population(
    population: Any, exog: list[Column], instruments: list[Column], k: int | None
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
        names, own_names = ([column.name for column in each] for each in (theirs, own))
        if len(theirs) != len(own) or (names != own_names and set(names) & set(own_names)):
            raise ValueError(
                f"population's {name} must have the sample's columns in the same order, "
                f"{own_names}, but it has {names}"
            )
        columns += theirs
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
