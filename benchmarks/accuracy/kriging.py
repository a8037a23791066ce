"""Block kriging from all the rows at once, with a Matern covariance and a nugget fitted to them."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from designs import Array
from records import centres
from scipy import linalg, stats
from scipy.spatial.distance import cdist

NODES_A_SIDE = {1: 4096, 2: 64}
RANGES = {1: np.geomspace(0.001, 2, 7), 2: np.geomspace(0.01, 2, 7)}
NUGGETS = np.geomspace(1e-6, 1e3, 55)  # over the sill


@dataclass
class Matern:
    smoothness: float  # 0.5 or 1.5
    range: float

    def __call__(self, distances: Array) -> Array:
        steps = distances * np.sqrt(2 * self.smoothness) / self.range
        return np.exp(-steps) * (1 + steps if self.smoothness > 1 else 1)


def fit(y: Array, x: Array) -> tuple[Matern, float, float]:
    """The curve, nugget and sill under which the contrasts of y are likeliest, which is REML."""
    contrasts, distances = linalg.helmert(len(y)), cdist(x, x)
    candidates = []
    for curve in (Matern(*each) for each in product([0.5, 1.5], RANGES[x.shape[1]])):
        spectrum, axes = np.linalg.eigh(contrasts @ curve(distances) @ contrasts.T)
        variances = np.add.outer(NUGGETS, spectrum.clip(0))
        sills = np.mean(np.square(contrasts @ y @ axes) / variances, axis=1) + 1e-300
        deviances = np.log(sills) + np.log(variances).mean(axis=1)
        best = deviances.argmin()
        candidates.append((deviances[best], curve, NUGGETS[best], sills[best]))
    return min(candidates, key=lambda candidate: candidate[0])[1:]


def within_block(curve: Matern, side: int, d: int) -> float:
    """The mean correlation of two nodes, summed over the lags of their grid."""
    lags = np.indices([2 * side - 1] * d).reshape(d, -1) + 1 - side
    shares = np.prod((side - np.abs(lags)) / side**2, axis=0)
    return float(shares @ curve(np.linalg.norm(lags, axis=0) / side))


def block_kriging(y: Array, x: Array) -> tuple[float, float, float]:
    """The mean over the unit cube, and the ends of its 95% interval."""
    (n, d), (curve, nugget, sill) = x.shape, fit(y, x)
    system = np.pad(curve(cdist(x, x)) + nugget * np.eye(n), (0, 1), constant_values=1)
    system[n, n] = 0
    target = np.append(curve(cdist(x, centres(NODES_A_SIDE[d], d))).mean(axis=1), 1)
    solution = np.linalg.solve(system, target)
    variance = sill * (within_block(curve, NODES_A_SIDE[d], d) - solution @ target)
    value, margin = solution[:n] @ y, stats.t.ppf(0.975, n - 1) * np.sqrt(max(variance, 0))
    return value, value - margin, value + margin
