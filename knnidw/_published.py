"""The formulas of Jacho-Chávez (2008), exactly as published."""

from collections.abc import Iterable, Sequence
from typing import Any, Never, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _input
from ._dispatch import native
from ._errors import NotFiniteError, ZeroDistanceError
from ._input import Floats

Vector: TypeAlias = Sequence[float] | np.ndarray[tuple[int], np.dtype[Any]]
# Only an array whose shape the type checker does not know matches this. It would match Vector.
AnyShape: TypeAlias = np.ndarray[tuple[Never], np.dtype[Any]]
OneK: TypeAlias = int | np.integer[Any]
K: TypeAlias = OneK | Iterable[OneK]

DISTANCE, DENSITY, THETA, ORDERED = range(4)  # Quantity, in core/request.pxd


def kth_distance(x: ArrayLike, k: K, *, workers: int = 1) -> Floats:
    """The Euclidean distance from each row of `x` to its k-th nearest other row.

    Parameters
    ----------
    x : array_like of shape (n,) or (n, d)
        The points, one in each row.
    k : int or sequence of int
        The number of neighbours, from 1 to n - 1. A sequence adds a last axis to the result.
    workers : int, default 1
        The number of threads, or -1 for every core. It never changes the result.

    Returns
    -------
    ndarray of shape (n,) or (n, len(k))
        The exact distances, in the order of the rows.

    Examples
    --------
    >>> kth_distance([0, 1, 3, 7], k=1)
    array([1., 1., 2., 4.])
    """
    return _answer(DISTANCE, None, x, k, workers)


def density(x: ArrayLike, k: K, *, workers: int = 1) -> Floats:
    """The k-nearest-neighbour density at each row of `x`: k / (n c_d R^d), formula (1.3).

    R is ``kth_distance(x, k)``, and c_d is the volume of the unit ball in d dimensions.

    Parameters
    ----------
    x : array_like of shape (n,) or (n, d)
        The points, one in each row.
    k : int or sequence of int
        The number of neighbours, from 1 to n - 1. A sequence adds a last axis to the result.
    workers : int, default 1
        The number of threads, or -1 for every core. It never changes the result.

    Returns
    -------
    ndarray of shape (n,) or (n, len(k))
        The densities, in the order of the rows.

    Raises
    ------
    ValueError
        If more than k rows of `x` are equal, so that the density is infinite.

    Examples
    --------
    >>> density([0, 1, 3, 7], k=1)
    array([0.125  , 0.125  , 0.0625 , 0.03125])
    """
    return _answer(DENSITY, None, x, k, workers)


@overload
def theta_knn(y: AnyShape, x: ArrayLike, k: OneK, *, workers: int = 1) -> Any: ...
@overload
def theta_knn(y: Vector, x: ArrayLike, k: OneK, *, workers: int = 1) -> float: ...
@overload
def theta_knn(y: ArrayLike, x: ArrayLike, k: Iterable[OneK], *, workers: int = 1) -> Floats: ...
@overload
def theta_knn(y: ArrayLike, x: ArrayLike, k: K, *, workers: int = 1) -> float | Floats: ...
def theta_knn(y: ArrayLike, x: ArrayLike, k: K, *, workers: int = 1) -> float | Floats:
    """The k-nearest-neighbour estimate of E[Y / f(X)]: (c_d / k) sum(y R^d), formula (1.4).

    R and c_d are as in `density`. The formula is biased where E[Y|X] is not zero at the edge of
    the support; `knnidw.estimate` corrects for that.

    Parameters
    ----------
    y : array_like of shape (n,) or (n, p)
        The value at each point, or p columns of values.
    x : array_like of shape (n,) or (n, d)
        The points, one in each row.
    k : int or sequence of int
        The number of neighbours, from 1 to n - 1. A sequence adds a last axis to the result.
    workers : int, default 1
        The number of threads, or -1 for every core. It never changes the result.

    Returns
    -------
    float or ndarray
        A float, unless `y` has columns or `k` is a sequence.

    Raises
    ------
    ValueError
        If more than k rows of `x` are equal, so that the density is infinite.

    Examples
    --------
    >>> theta_knn([1, 1, 1, 0], [0, 1, 3, 7], k=1)
    8.0
    """
    return _answer(THETA, y, x, k, workers)


@overload
def theta_ordered(y: AnyShape, x: ArrayLike, k: OneK) -> Any: ...
@overload
def theta_ordered(y: Vector, x: ArrayLike, k: OneK) -> float: ...
@overload
def theta_ordered(y: ArrayLike, x: ArrayLike, k: Iterable[OneK]) -> Floats: ...
@overload
def theta_ordered(y: ArrayLike, x: ArrayLike, k: K) -> float | Floats: ...
def theta_ordered(y: ArrayLike, x: ArrayLike, k: K) -> float | Floats:
    """The estimate of E[Y / f(X)] of Lewbel and Schennach (2007) for scalar x, formula (1.5).

    It is sum(y[i] (x[i + k] - x[i])) / k over the rows sorted by x, averaged over all ways to
    break ties.

    Parameters
    ----------
    y : array_like of shape (n,) or (n, p)
        The value at each point, or p columns of values.
    x : array_like of shape (n,)
        The points.
    k : int or sequence of int
        The number of neighbours, from 1 to n - 1. A sequence adds a last axis to the result.

    Returns
    -------
    float or ndarray
        A float, unless `y` has columns or `k` is a sequence.

    Examples
    --------
    >>> theta_ordered([1, 1, 1, 0], [0, 1, 3, 7], k=1)
    7.0
    """
    return _answer(ORDERED, y, x, k, 1)


def _answer(quantity: int, y: Any, x: Any, k: Any, workers: Any) -> Floats:
    """Asks the core at once, so that clean input pays for no check. One sum comes as a float."""
    try:
        result: Floats = native.answer(quantity, y, x, k, workers)
        if result is None:  # they must be read first
            if quantity in (THETA, ORDERED):
                y, x = read_terms(y, x, "theta_ordered" * (quantity == ORDERED))
            else:
                x, _ = _input.coordinates(x, gap_tolerance=1e-9)
            k = _input.neighbour_counts(k, len(x))
            result = native.answer(quantity, y, x, k, _input.worker_count(workers))
    except (NotFiniteError, ZeroDistanceError):
        _input.require_finite(x, "x")
        if y is not None:
            _input.require_finite(y, "y")
        raise _ties_error(x, int(np.min(k))) from None
    return result


def read_terms(y: Any, x: Any, scalar_for: str = "") -> tuple[Floats, Floats]:
    """y and x for a sum, in which the rounding of gaps averages out."""
    points, origins = _input.coordinates(x, gap_tolerance=1e-3)
    values = np.ascontiguousarray(_input.floats(y, "y"))
    _input.require_same_rows(y=y, x=x)
    if scalar_for and len(origins) > 1:
        raise ValueError(
            f"{scalar_for} needs scalar x, but x has {len(origins)} columns: use theta_knn"
        )
    return values, points


def _ties_error(x: Floats, k: int) -> ValueError:
    table = x.reshape(len(x), -1)
    order = np.lexsort(table.T)
    ordered = table[order]
    starts = np.flatnonzero(np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)])
    sizes = np.diff(starts, append=len(x))
    row = order[starts[sizes > k]].min()
    most = sizes.max()
    larger_k = f"The smallest k that works is {most}" if most < len(x) else "No k works"
    return ValueError(
        f"x has ties: up to {most} rows are equal, so at k={k} the distance to the k-th neighbour "
        f"is zero for {sizes[sizes > k].sum()} rows, first in row {row}. {larger_k}. "
        "knnidw.estimate handles ties."
    )
