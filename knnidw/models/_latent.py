"""An outcome that is an unknown function of the index."""

from typing import Unpack

from ._data import Bounds, Columns, Options, read, read_bounds
from ._overlap import Wording
from ._prediction import Index
from ._result import Fit
from ._weights import fit_weights
from ._window import NARROW, fit_window


def latent_index(
    y: Columns,
    special: Columns,
    exog: Columns = None,
    endog: Columns = None,
    instruments: Columns = None,
    *,
    within: Bounds,
    decreasing: bool = False,
    controls: Columns = None,
    **options: Unpack[Options],
) -> Fit:
    """Fit the slopes of y = L(V + X'b + e), where L is unknown (after Lewbel, 1998).

    Parameters
    ----------
    y : array or formula
        The outcome.
    within : (low, high)
        Rows count if their y lies here, bounds included. The least and greatest values of y never
        count, as they may stand for any index, however far out.
    special, exog, endog, instruments, decreasing, controls
        As `knnidw.models` describes them.
    data, clusters, weights, counts, nan_policy, density, k, assume_support
        The `options` that every model takes, which are described in `knnidw.models`.

    Returns
    -------
    Fit
        `params` is the `exog`, then the `endog` columns, in units of V.

    Examples
    --------
    >>> import numpy as np
    >>> v, x, e = np.random.default_rng(0).standard_normal((3, 20_000)) * [[4], [1], [1]]
    >>> latent_index(np.exp(v + 2 * x + e), v, x, within=(0.5, 2)).params.round(1)
    array([2.])
    """
    sample = read(locals())
    (name, values, _), (low, high) = sample.one("y"), read_bounds(within, "within")
    inside = (values >= low) & (values <= high) & (values > values.min()) & (values < values.max())
    if not inside.any():
        raise ValueError(
            f"within=({low:g}, {high:g}) holds no y strictly between its least and greatest "
            f"values, {values.min():g} and {values.max():g}. Widen it; if y has only two values, "
            "use binary_choice."
        )
    if not sample["exog"] + sample["endog"]:
        raise ValueError("latent_index identifies slopes only: give exog or endog")
    fitted, window = fit_weights(sample), f"{name} within ({low:g}, {high:g})"
    sample.notes.append(f"{inside.sum():,} rows have {window}")
    wording, mass = Wording(window, NARROW), inside * sample.mass
    moments = fit_window(-fitted.special, mass, fitted, wording, fitted.design)
    parameters = moments.solution.coefficients(fitted.scale.unit, 0)
    parameters = parameters.take([*range(1, len(parameters.names))])
    index = Index(sample, parameters.values)
    return Fit("Latent index", parameters, index, moments)
