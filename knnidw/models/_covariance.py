"""From each row's influence on the moments to the covariance of the estimates."""

from typing import NamedTuple

import numpy as np

from .._errors import IdentificationError
from .._input import Array
from ._data import Sample
from ._design import cross
from ._two_stage import Solution
from ._weights import Profile

FEWEST_CLUSTERS = 5


class Covariance(NamedTuple):
    total: Array
    overlap: Array  # the part of `total` for what V does not reach
    freedom: Array  # of each variance


class Moments(NamedTuple):
    """The solved moment conditions, and the errors in their sums."""

    solution: Solution
    strength: float | None  # the first-stage F
    lines: dict[str, Profile]  # the outcome along V's residual, by name
    influence: Array  # each row's part in the error of each sum
    instruments: Array  # each row's weight in the first sums
    hidden: Array  # covariance that `influence` cannot show
    overlap: Array  # the variance component for what V does not reach

    def extended(self, influence: Array) -> "Moments":
        """With more sums, which the solution does not use."""
        more = 0, len(influence)
        solution = self.solution._replace(response=np.pad(self.solution.response, [(0, 0), more]))
        rest = self.instruments, np.pad(self.hidden, more), np.pad(self.overlap, more)
        return Moments(solution, *self[1:3], np.vstack([self.influence, influence]), *rest)

    def covariance(self, response: Array, sample: Sample) -> Covariance:
        """Of `response @ sums`. An estimate that rests on about two clusters or fewer gets NaN."""
        influence, freedom, groups = self.influence, np.full(len(response), np.inf), sample.groups
        if groups is not None:
            influence = _by_group(influence, groups)
        noise = response @ (influence @ influence.T) @ response.T
        if groups is not None and sample.clusters:
            # Any further sum weighs the rows as the first does.
            q = len(self.instruments)
            loadings = response[:, :q] + np.outer(response[:, q:].sum(axis=1), np.eye(q)[0])
            squares = _by_group(np.square(parts := loadings @ self.instruments, out=parts), groups)
            leverage = squares / (squares.sum(axis=1, keepdims=True) + 1e-300)
            # A cluster hides the share of its variance that it has in the estimate, and the
            # variance is known as well as from that many equal clusters (after Bell and McCaffrey).
            errors = response @ influence / np.sqrt(np.maximum(1 - leverage, 1e-9))
            freedom = 1 / np.maximum(np.sum(leverage**2, axis=1), 1e-9) - 1
            if (count := sample.clusters) < FEWEST_CLUSTERS or freedom.max() < 1.5:
                raise IdentificationError(
                    f"too few clusters: {count}, worth {freedom.max() + 1:.1f} of equal size. At "
                    f"least {FEWEST_CLUSTERS} are needed, and no two may hold nearly all rows. "
                    "Cluster at a finer level, if those clusters are independent."
                )
            errors[freedom < 1.5] = np.nan
            noise, freedom = errors @ errors.T, np.maximum(freedom, 1)
        hidden, overlap = (response @ each @ response.T for each in (self.hidden, self.overlap))
        return Covariance(noise + hidden + overlap, overlap, freedom)


def _by_group(table: Array, groups: Array) -> Array:
    return np.array([np.bincount(groups, row) for row in table])


def hidden_variance(weights: Array, typical: Array | float, most: Array | float) -> Array:
    """What residuals cannot show: the variance of rows that weigh as much as all the others.

    The terms `weights * error` have `typical` variances. Each row adds its share of their sum,
    which is all of it if a dummy marks the row, times the `most` that its variance may be.
    """
    sizes = np.einsum("ij,ij->j", weights, weights)
    shares = np.minimum(sizes * (len(weights) / (np.sum(sizes * typical) + 1e-300)), 1)
    return cross(weights, weights, shares * most)
