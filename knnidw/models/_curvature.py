"""Terms for a first stage that is not linear in the covariates.

The yes/no models have their fitted curve to fall back on. The others rest on the weights alone, so
their first stage takes in any second-order term that U is seen to depend on.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from ._design import Design, Term
from ._first_stage import CLIP
from ._passes import Array
from ._tails import chi_squared_tail

MOST_TERMS = 8
MOST_FOR_PRODUCTS = 10  # covariates; more would make the search quadratic in their number


def missing_term(design: Design, residual: Array) -> Term | None:
    """The term that best predicts U or its size, if it passes a score test at 1% over all terms."""
    basis, n = design.basis, len(residual)
    signed = residual.clip(-CLIP, CLIP)
    targets = np.array([signed, np.abs(signed)])
    targets -= (targets @ basis.T / n) @ basis
    squares = targets**2
    statistics = {}
    for term in _candidates(len(design.rotation)):
        values = term.of(basis)
        new = values - (basis @ values / n) @ basis
        if new @ new > 1e-6 * (values @ values):  # a dummy's square is nothing new
            statistics[term] = np.sum((targets @ new) ** 2 / (squares @ new**2 + 1e-300))
    best = max(statistics, key=statistics.__getitem__, default=None)
    if best is None or chi_squared_tail(statistics[best], 2) * len(statistics) > 0.01:
        return None
    return best


def _candidates(size: int) -> Iterator[Term]:
    for first, second in combinations_with_replacement(range(1, size), 2):
        if first == second or size <= MOST_FOR_PRODUCTS + 1:
            yield Term(first, second)
        if first == second:
            yield Term(first, second, damped=True)
