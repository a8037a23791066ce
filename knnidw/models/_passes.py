"""Passes over the rows, in pieces small enough that their temporaries stay in cache."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dispatch import native

Array = NDArray[Any]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Equations = Callable[..., tuple[Array, Array]]
Parts = list[list[Array]]

# A table has shape (variables, rows). These three are its products with small matrices.
cross, accumulate, quadratic = native.cross, native.accumulate, native.quadratic
ranks, group_sums, sort_to = native.ranks, native.group_sums, native.sort_to

PIECE = 16384
SMALL = 32768  # rows, up to which equations are solved to the last digits
MOST_STEPS = 100


def pieces(n: int) -> Iterator[slice]:
    return (slice(start, start + PIECE) for start in range(0, n, PIECE))


class Room:
    """One block of memory, from which a fit takes its tables.

    An allocator keeps a large freed block for the next call, but hands many smaller ones back to
    the system, and faulting their pages in again would take a third of a fit's time.
    """

    def __init__(self, variables: int, n: int) -> None:
        self._free = np.empty((variables, n))

    def borrow(self, variables: int) -> Array:
        """An unfilled table that lasts until the next call; a new one if the block has run out."""
        if variables > len(self._free):
            return np.empty((variables, self._free.shape[1]))
        return self._free[:variables]

    def take(self, variables: int) -> Array:
        """An unfilled table to keep."""
        taken, self._free = self.borrow(variables), self._free[variables:]
        return taken


def invert(matrix: Array) -> Array:
    """The inverse, with zero for any parameter that the rows say nothing about."""
    scale = np.sqrt(np.abs(matrix.diagonal()))
    scale[scale <= 1e-9 * scale.max()] = np.inf
    scales = np.outer(scale, scale)
    return np.asarray(np.linalg.inv(matrix / scales + 1e-12 * np.eye(len(scale))) / scales)


def newton(
    equations: Equations, start: Array, *tables: Array, margins: Callable[..., Array] | None = None
) -> tuple[Array, Array]:
    """Solve score = 0, and return the solution and the inverse of minus the Jacobian.

    `equations(params, inverse, *tables)` gives the score and minus its Jacobian over some rows;
    `inverse` is that of the step before, or zero. A large sample is first solved on a few evenly
    spread rows. If they prove typical, one step on all rows comes well within the sampling error.

    A row adds nothing to either sum where `margins(params, *tables)` is over 1. If few rows are
    near that, as when an outcome is almost perfectly predicted, the rest are only checked.
    """

    def summed(params: Array, inverse: Array, parts: Parts) -> tuple[Array, Array]:
        sums = [equations(params, inverse, *part) for part in parts]
        return np.sum([each[0] for each in sums], 0), np.sum([each[1] for each in sums], 0)

    def iterate(params: Array, parts: Parts, tolerance: float) -> tuple[Array, Array]:
        step, size, inverse = np.zeros_like(params), np.inf, np.zeros((len(params), len(params)))
        for _ in range(MOST_STEPS):
            score, jacobian = summed(params + step, inverse, parts)
            if not abs(score @ inverse @ score) <= 2 * size:  # the step made matters worse
                step, size = step / 2, size * 2
                continue
            params, inverse = params + step, invert(jacobian)
            step = inverse @ score
            size = abs(float(step @ score))  # about the step's squared length in standard errors
            if size < tolerance:
                return params + step, inverse
        return params, inverse

    n = tables[0].shape[-1]
    everything = [[table[..., rows] for table in tables] for rows in pieces(n)]
    if n <= SMALL:
        return iterate(start, everything, 1e-14)
    stride = int(n**0.5 / 20) | 1
    few = [table[..., ::stride].copy() for table in tables]
    params, inverse = iterate(start, [few], 1.0)
    if margins and np.mean(margins(params, *few) < 2) < 0.25:
        near = margins(params, *tables) < 2
        solved = iterate(params, [[table.compress(near, -1) for table in tables]], 1e-4)
        if (near | (margins(solved[0], *tables) > 1)).all():
            return solved
    score, jacobian = summed(params, np.zeros_like(inverse), everything)
    if np.abs(np.linalg.eigvals(inverse @ jacobian) / stride - 1).max() > 0.25:
        return iterate(start, everything, 1e-4)
    inverse = invert(jacobian)
    return params + inverse @ score, inverse
