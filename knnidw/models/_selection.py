"""An outcome that is seen only in rows selected by V and by unobservables."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _input
from ._data import (
    KnownDensity,
    prepare,
    read_column,
    read_special,
    read_yes_no,
    require_variation,
)
from ._design import Design, Scale
from ._identification import (
    ASSUME,
    HIGH,
    LOW,
    IdentificationError,
)
from ._moments import Moments, coefficients
from ._passes import Array, Mask, Rows
from ._profile import profile
from ._result import Fit, Report
from ._window import Window, plain_moments, window_moments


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
    _require_seen_everywhere(
        inside, exog=exog, endog=endog, instruments=instruments, controls=controls
    )
    data = prepare(read_special(special), rows, *covariates, density, k, curved=True)
    values = np.where(inside, outcome.values, outcome.values[inside.argmax()])
    _input.require_finite(np.where(inside, values, 0.0), "y, where selected,")
    require_variation(values, "y")
    scale, own = Scale.of(values), data.density.own
    window = Window(data.density, own, inside)
    lines = {"selected": profile(data, own, inside)}
    open_sides = [side for side in (LOW, HIGH) if window.is_open(side)]
    ends: tuple[float, ...] = (0, 1) if open_sides else (0,)
    note = f"{np.count_nonzero(inside):,} rows are selected"
    if assume_support or not open_sides:
        moments = window_moments(
            data.design, scale.apply(values), window, data.special, assume_support
        )
    else:
        certain, moments = _one_sided_moments(data.design, scale.apply(values), window, open_sides)
        note += f", one-sidedly; the {certain:,} nearly sure to be are used"
    parameters = coefficients(data.design, moments.solution, scale)
    report = Report("Selection", outcome.name, lines, assume_support, ends, note)
    return Fit(report, data, parameters, moments)


def _require_seen_everywhere(inside: Mask, **covariates: ArrayLike | None) -> None:
    """The usual advice for missing values, to fill or remove them, would bias the weights."""
    for name, values in covariates.items():
        if values is None or len(table := _input.floats(values, name)) != len(inside):
            continue
        unseen = np.isnan(table).reshape(len(inside), -1).any(axis=1) & ~inside
        if unseen.any():
            raise ValueError(
                f"{name} is missing in {unseen.sum()} row(s) that are not selected, first in row "
                f"{unseen.argmax()}. Only y may be: the density of special needs the covariates of "
                "all rows, and filling them in would bias it. Use columns that are seen whether or "
                "not a row is selected."
            )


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
    moments = plain_moments(design, outcome, used)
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
