"""The regressors and instruments, checked for rank and turned into an orthonormal basis."""

from typing import NamedTuple

import numpy as np

from .._errors import IdentificationError
from .._input import Array
from ._data import COVARIATES, Column, Sample, require_at_most

# A column counts as a combination of others when they leave less than this share of its variance.
COLLINEAR = 1e-12
ROUNDING = 1e-15  # relative; a column that varies by less is constant, as 0.1 + 0.2 is 0.3
MOST_COLUMNS = 500


class Scale(NamedTuple):
    """The shift and unit that bring a column near zero, where sums neither overflow nor cancel."""

    centre: float
    unit: float
    origin: int = 0  # of the column

    @classmethod
    def of(cls, column: Column) -> "Scale":
        # Any typical value serves as the centre: only rounding depends on it.
        values, some = column.values, np.sort(column.values[:: len(column.values) // 256 + 1])
        return cls(float(some[len(some) // 2]), values.max() / 2 - values.min() / 2, column.origin)

    @property
    def shift(self) -> float:
        return self.centre + self.origin

    def apply(self, column: Column) -> Array:
        return (column.values - (self.centre + (self.origin - column.origin))) / self.unit


def cross(left: Array, right: Array, weights: Array) -> Array:
    """The sum over rows of weight * left * right'. A table has shape (variables, rows)."""
    pieces = [slice(start, start + 4096) for start in range(0, len(weights), 4096)]  # for the cache
    return np.asarray(sum((left[:, rows] * weights[rows]) @ right[:, rows].T for rows in pieces))


def orthonormalise(gram: Array) -> tuple[Array, list[int]]:
    """Gram-Schmidt in order: each basis vector's coefficients, and the columns that add nothing."""
    basis = np.empty((0, len(gram)))
    redundant = []
    for j, vector in enumerate(np.eye(len(gram))):
        vector = vector - (basis @ gram[j]) @ basis
        left = vector @ gram @ vector
        if left > COLLINEAR * (gram[j, j] + gram[0, 0] / 100):  # a column of zeros has rounding too
            basis = np.vstack([basis, vector / np.sqrt(left)])
        else:
            redundant.append(j)
    return basis, redundant


class Design(NamedTuple):
    """The covariates S as `basis`, with mean(mass basis_i basis_j) = [i == j].

    Its first row is ones, and its first `moments` rows span the instruments Z.
    """

    basis: Array
    mass: Array
    moments: int
    endogenous: int
    names: list[str]  # of S: the intercept, exog, instruments, endog and controls
    loadings: Array  # S, on its `scales`, is loadings @ basis
    scales: list[Scale]
    places: list[int]  # of the intercept and the regressors X in S


def build_design(sample: Sample) -> Design:
    exog, endog, instruments, controls = (sample[name] for name in COVARIATES)
    if len(instruments) < len(endog):
        raise ValueError(
            f"too few instruments: endog has {len(endog)} column(s) and instruments has "
            f"{len(instruments)}. Give at least one excluded instrument for each endog column."
        )
    columns, n = exog + instruments + endog + controls, len(sample.mass)
    require_at_most(len(columns), MOST_COLUMNS, "covariates", "Merge rare categories.")
    if sample.nobs < (fewest := 20 + 5 * len(columns)):
        raise ValueError(f"too few rows: {sample.nobs}. {len(columns)} covariates need {fewest}.")
    names = ["const", *(column.name for column in columns)]
    scales = [Scale(0, 1), *map(Scale.of, columns)]
    table = np.ones((len(names), n))
    for column, scale, row in zip(columns, scales[1:], table[1:], strict=True):
        row[:] = scale.apply(column) if scale.unit > ROUNDING * abs(scale.centre) else 0.0
    gram, q = cross(table, table, sample.mass) / n, 1 + len(exog) + len(instruments)
    places = [*range(1 + len(exog)), *range(q, q + len(endog))]
    loadings = gram @ (rotation := orthonormalise(gram)[0]).T
    design = Design(rotation @ table, sample.mass, q, len(endog), names, loadings, scales, places)
    require_rank(design, gram)
    for j in places[1 + len(exog) :]:
        if orthonormalise(gram[np.ix_([*range(q), j], [*range(q), j])])[1]:
            raise ValueError(
                f"{names[j]!r} is its own instrument: exog and instruments determine it exactly. "
                "Pass it as exog if it is exogenous, or else use other instruments."
            )
    return design


def require_own_variation(sample: Sample) -> None:
    """Refuses a covariate that V determines, as age does its square.

    Along V, it is constant within ties, and most of its steps go the same way as the step before.
    With noise of its own only a third do, and none if it marks groups with separate ranges of V.
    """
    (special, v, _), n = sample.special, len(sample.rows)
    rows = np.random.default_rng(0).choice(n, min(n, 2000), replace=False)  # a stride could alias
    tied = np.diff(v[rows := rows[np.argsort(v[rows])]]) == 0
    for name, values, _ in (each for part in COVARIATES for each in sample[part]):
        moves = (steps := np.sign(np.diff(values[rows])))[~tied]
        if not steps[tied].any() and np.sum(moves[1:] * moves[:-1] > 0) > 0.7 * len(moves):
            raise IdentificationError(
                f"{name!r} is a function of {special!r}, which then cannot vary while the "
                "covariates stay fixed, so nothing is identified. Leave that column out."
            )


def require_rank(design: Design, gram: Array, where: str = "rank failure:") -> None:
    """Checks Z and X in a `gram` of S."""
    for among in [*range(design.moments)], design.places:
        if redundant := orthonormalise(gram[np.ix_(among, among)])[1]:
            raise ValueError(
                f"{where} {design.names[among[redundant[0]]]!r} is constant, or collinear with "
                "the columns before it. Drop it: the intercept is added for you, exog columns are "
                "instruments already, and a full set of dummies must leave one out."
            )
