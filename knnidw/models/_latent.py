"""An outcome that is an unknown function of the index."""

import numpy as np
from numpy.typing import ArrayLike

from ._data import (
    KnownDensity,
    prepare,
    read_bounds,
    read_column,
    read_special,
    require_variation,
)
from ._moments import coefficients
from ._profile import profile
from ._result import Fit, Report
from ._window import Window, window_moments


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
        window.require_closed(f"with y within ({low:g}, {high:g})")
    moments = window_moments(data.design, -own.special, window, data.special, assume_support)
    parameters = coefficients(data.design, moments.solution, data.scale)
    parameters = parameters.take(list(range(1, len(parameters.names))))
    lines = {f"{outcome.name} within bounds": profile(data, own, inside)}
    note = f"{np.count_nonzero(inside):,} rows have y within ({low:g}, {high:g})"
    report = Report("Latent index", outcome.name, lines, assume_support, (0,), note)
    return Fit(report, data, parameters, moments)
