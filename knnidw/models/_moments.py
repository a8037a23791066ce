"""From the moments' errors to the parameters' errors, in the user's units."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ._design import Design, Scale
from ._passes import Array
from ._two_stage import Solution


@dataclass
class Moments:
    solution: Solution
    values: Array  # the sums at the solution, which are zero unless overidentified
    influence: Array  # each row's part in the error of the sums, the first stage included
    allowances: list[Array]
    lost: Array | float = 0.0  # covariance that fitting took out of `influence`

    @cached_property
    def noise(self) -> Array:
        """The covariance of the sums under sampling."""
        total = self.influence.sum(axis=1)
        centring = np.outer(total, total) / self.influence.shape[1]
        return np.asarray(self.influence @ self.influence.T - centring + self.lost)

    @cached_property
    def covariance(self) -> Array:
        allowances = np.reshape(self.allowances, (-1, len(self.influence)))
        return np.asarray(self.noise + allowances.T @ allowances)


class Parameters(NamedTuple):
    """Estimates whose errors are `units * (gradient @ error in the moments)`.

    The units stay apart so that no variance overflows on data of extreme scale.
    """

    names: list[str]
    values: Array
    units: Array
    gradient: Array

    def take(self, places: list[int]) -> "Parameters":
        names = [self.names[j] for j in places]
        return Parameters(names, self.values[places], self.units[places], self.gradient[places])


def coefficients(design: Design, solution: Solution, outcome: Scale) -> Parameters:
    """The intercept and the slopes, with the scales of the outcome and the regressors undone."""
    scales = [design.scales[j] for j in design.regressors]
    unshift = np.eye(1 + len(scales))
    unshift[0, 1:] = [-scale.shift / scale.unit for scale in scales]
    with np.errstate(over="ignore", invalid="ignore"):
        units = outcome.unit / np.array([1.0, *(scale.unit for scale in scales)])
        values = units * (unshift @ solution.coefficients)
    values[0] += outcome.shift
    if not (np.isfinite(values).all() and units.min() > 0):
        raise ValueError("a float64 cannot hold the coefficients: rescale the columns")
    names = ["const", *design.regressor_names]
    return Parameters(names, values, units, unshift @ solution.response)
