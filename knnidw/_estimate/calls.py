"""The two public calls: read the input, fit the ladder of k, choose a rung."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _input
from .._dispatch import native
from .._errors import NotFiniteError
from .._input.axes import Axis
from .._input.containers import parts
from .._input.reals import from_origin, joined
from .ladder import choose
from .result import Estimate
from .scalar import ScalarFit
from .support import Region, refuse_bounds_by_column, stated_support

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from .ladder import Fit

_FLOAT = np.dtype(np.float64)


def estimate(
    y: ArrayLike, x: ArrayLike, *, k: int | None = None, support: Any = None, workers: int = 1
) -> Estimate:
    """The integral of E[Y|X=x] over the support of X, which is E[Y / f(X)], with its error.

    `y` has shape (n,) or (n, p), and `x` has shape (n,) or (n, d). The estimate is a weighted sum
    of y; all columns of y share the weights.

    `support` is `(lower, upper)`, with numbers or one number for each column of x, or a `Region`.
    It is integrated over in full, and rows outside it get no weight. An infinite bound is worked
    out from the data, as every bound is by default.

    `k` is the number of rows over which the weights are evened out: a larger k lowers the
    variance and may add bias. By default it is chosen from the data. `workers` is a number of
    threads, or -1 for every core, and never changes the result.

    Raises ValueError, with the cause and the way out, if the data cannot answer: when a large part
    of the support is empty, or a support that is not stated cannot be worked out.

    >>> result = estimate([0, 1, 2, 3, 4], [0, 1, 2, 3, 4], support=(0, 4))
    >>> result.value
    8.0
    """
    return _fitted(y, x, k, support, workers, averaging=False)


def average(
    y: ArrayLike, x: ArrayLike, *, k: int | None = None, support: Any = None, workers: int = 1
) -> Estimate:
    """The mean of E[Y|X=x] over the support of X, however unevenly X was sampled.

    This is `estimate` divided by the size of the support, and takes the same arguments. `x` and
    `support` may also hold dates or durations.

    >>> average([0, 1, 2, 3, 4], [0, 1, 2, 3, 4], support=(0, 4)).value
    2.0
    """
    return _fitted(y, x, k, support, workers, averaging=True)


def _is_plain(values: Any) -> bool:
    """A vector that needs no conversion, which would be a sixth of a small call's time."""
    return (
        type(values) is np.ndarray
        and values.dtype is _FLOAT
        and values.ndim == 1
        and values.flags.carray
        and 0 < len(values) <= native.ROW_LIMIT
    )


def _fitted(y: Any, x: Any, k: Any, support: Any, workers: Any, averaging: bool) -> Estimate:
    names: tuple[list[Any] | None, list[Any] | None] = None, None
    columns = []
    if _is_plain(x) and _is_plain(y) and len(x) == len(y):
        points, values, origins = x, y, [0]
    else:
        names = _input.column_names(y), _input.column_names(x)
        columns = parts(x, "x")
        if not averaging:
            _input.coordinates(x)
        shifted = [from_origin(part) for part in columns]
        points = np.ascontiguousarray(joined([values for values, _ in shifted]))
        origins = [origin for _, origins in shifted for origin in origins]
        values = _input.floats(y, "y")
        _input.require_same_rows(y=y, x=x)
    if k is not None:
        k = _input.neighbour_count(k, len(points))
    zone = next(filter(None, (part.zone for part in columns)), None)
    support = stated_support(support, x, [Axis(origin, zone) for origin in origins])
    if len(origins) == 2:
        refuse_bounds_by_column(points, support)
    workers = _input.worker_count(workers)

    fit: Fit
    try:
        if len(origins) > 1:
            from .vector import VectorFit

            fit = VectorFit(values, points, support, origins, k, averaging, workers)
        elif isinstance(support, Region):
            from .intervals import IntervalsFit

            fit = IntervalsFit(values, points, support, k, averaging, workers)
        else:
            fit = ScalarFit(values, points, support, origins[0], k, averaging, workers)
    except NotFiniteError:
        _input.require_finite(points, "x")
        _input.require_finite(values, "y")
        raise

    rung, bias = choose(fit)
    if k is not None:
        rung = fit.ks.index(k)
    return Estimate(fit, bias, rung, averaging, values.ndim == 1, names, origins)
