"""The regressors and instruments, checked for rank and turned into an orthonormal basis."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ._passes import Array, Room, accumulate, cross, pieces

# A column counts as a combination of others when they leave less than this share of its variance.
COLLINEAR = 1e-12
ROUNDING = 1e-15  # relative; a column that varies by less is constant, as 0.1 + 0.2 is 0.3
# Besides S and the moments: V, ones, leverage, six for the density and three for T.
OTHER_VARIABLES = 12


class Column(NamedTuple):
    name: str
    values: Array
    origin: int = 0  # already subtracted from `values`


class Scale(NamedTuple):
    """The shift and unit that bring a column near zero, where sums neither overflow nor cancel."""

    centre: float
    unit: float
    origin: int = 0  # of the column

    @classmethod
    def of(cls, values: Array, origin: int = 0) -> "Scale":
        low, high = values.min(), values.max()
        unit = high / 2 - low / 2
        if unit == 0:
            return cls(float(low), 0.0)
        # Any typical value serves as the centre: only rounding depends on it.
        some = values[:: len(values) // 256 + 1]
        return cls(float(np.sort(some)[len(some) // 2]), float(unit), origin)

    @property
    def shift(self) -> float:
        return self.centre + self.origin

    def counted_from(self, origin: int) -> "Scale":
        """The same scale, for a column with another origin."""
        return Scale(self.centre + (self.origin - origin), self.unit, origin)

    def apply(self, values: Array, out: Array | None = None) -> Array:
        scaled: Array = np.subtract(values, self.centre, out=out)
        scaled /= self.unit
        return scaled


class Term(NamedTuple):
    """A product of two basis rows. Damped, it suits a spread that grows like a power."""

    first: int
    second: int
    damped: bool = False

    def of(self, basis: Array) -> Array:
        product: Array = basis[self.first] * basis[self.second]
        return np.log1p(product) if self.damped else product


def orthonormalise(gram: Array) -> tuple[Array, list[int]]:
    """Gram-Schmidt in order: each basis vector's coefficients, and the columns that add nothing."""
    basis = np.empty((0, len(gram)))
    redundant = []
    for j, vector in enumerate(np.eye(len(gram))):
        vector = vector - (basis @ gram[j]) @ basis
        left = vector @ gram @ vector
        if left > COLLINEAR * gram[j, j]:
            basis = np.vstack([basis, vector / np.sqrt(left)])
        else:
            redundant.append(j)
    return basis, redundant


@dataclass
class Design:
    """S as `basis`, with mean(basis_i basis_j) = [i == j].

    Its first row is ones, and its first `moments` rows span the instruments Z. The regressors X,
    on their `Scale` and with the intercept first, are `loadings @ basis`.
    """

    table: Array  # a row for V, which `prepare` fills, then the basis
    gram: Array  # sum basis basis', which is n times the identity but for rounding
    leverage: Array
    moments: int
    loadings: Array
    scales: list[Scale]  # of every column of S, in the order of `names`
    names: list[str]  # exog, instruments, endog, controls
    regressors: list[int]  # the places of exog and endog in `names`
    endogenous: int
    room: Room
    rotation: Array  # from a one and the scaled columns to the first rows of the basis
    terms: tuple[tuple[Term, Array], ...] = ()  # its other rows, and what makes each orthonormal

    @property
    def basis(self) -> Array:
        return self.table[1:]

    @property
    def instruments(self) -> Array:
        return self.basis[: self.moments]

    @property
    def regressor_names(self) -> list[str]:
        return [self.names[j] for j in self.regressors]

    def express(self, columns: list[Column], n: int) -> Array:
        """Another sample of the same columns, in this basis."""
        basis: Array = (
            self.rotation @ _stack(columns, self.scales, np.empty((2 + len(columns), n)))[1:]
        )
        for term, coefficients in self.terms:
            basis = np.vstack([basis, term.of(basis)])
            basis[-1] = coefficients @ basis
        return basis

    def with_term(self, term: Term) -> "Design":
        table = np.vstack([self.table, term.of(self.basis)])
        gram = table[1:] @ table[1:].T
        coefficients = orthonormalise(gram / table.shape[1])[0][-1]
        table[-1] = coefficients @ table[1:]
        return replace(
            self,
            table=table,
            gram=table[1:] @ table[1:].T,
            leverage=self.leverage + table[-1] ** 2 / table.shape[1],
            loadings=np.pad(self.loadings, [(0, 0), (0, 1)]),
            terms=(*self.terms, (term, coefficients)),
        )

    def closest_column(self, direction: Array) -> str:
        """The name of the column most correlated with `direction @ basis`."""
        columns = np.linalg.pinv(self.rotation)[1:, 1:]
        correlations = columns @ np.pad(direction, (0, len(self.rotation) - len(direction)))[1:]
        spreads = np.linalg.norm(columns, axis=1) + COLLINEAR
        return self.names[int(np.argmax(np.abs(correlations) / spreads))]


def build_design(
    n: int,
    exog: list[Column],
    endog: list[Column],
    instruments: list[Column],
    controls: list[Column],
) -> Design:
    if len(instruments) < len(endog):
        raise ValueError(
            f"too few instruments: endog has {len(endog)} column(s) and instruments has "
            f"{len(instruments)}. Give at least one excluded instrument for each endog column."
        )
    columns = exog + instruments + endog + controls
    names = [column.name for column in columns]
    fewest = 20 + 5 * len(columns)
    if n < fewest:
        raise ValueError(
            f"too few rows: {n}. A density and {len(columns)} covariate(s) need at least {fewest}."
        )
    scales = [Scale.of(column.values, column.origin) for column in columns]
    for name, scale in zip(names, scales, strict=True):
        if scale.unit <= ROUNDING * abs(scale.centre):
            raise ValueError(
                f"rank failure: {name!r} is constant, so it is collinear with the intercept, "
                "which is added for you. Drop that column."
            )
    moments = 1 + len(exog) + len(instruments)
    room = Room(len(columns) + moments + OTHER_VARIABLES, n)
    table = _stack(columns, scales, room.take(2 + len(columns)))
    scaled = table[1:]
    gram = cross(scaled, scaled, table[1]) / n
    rotation, redundant = orthonormalise(gram)
    regressors = [*range(len(exog)), *range(moments - 1, moments - 1 + len(endog))]
    places = [0, *(j + 1 for j in regressors)]
    # An endog column may be a combination of instruments, but not of other regressors.
    collinear = [j for j in redundant if j < moments]
    collinear += [places[j] for j in orthonormalise(gram[np.ix_(places, places)])[1]]
    if collinear:
        raise ValueError(
            f"rank failure: {names[collinear[0] - 1]!r} is collinear with the intercept and the "
            "columns before it. Drop it; exog columns are instruments already, and a full set "
            "of dummies must leave one out."
        )
    for j in places[1 + len(exog) :]:
        with_instruments = [*range(moments), j]
        if orthonormalise(gram[np.ix_(with_instruments, with_instruments)])[1]:
            raise ValueError(
                f"{names[j - 1]!r} is its own instrument: exog and instruments determine it "
                "exactly. Pass it as exog if it is exogenous, or else use other instruments."
            )
    leverage, size = room.take(1)[0], len(rotation)
    for rows in pieces(n):
        part = np.zeros((size, len(leverage[rows])))
        accumulate(part, rotation, table[1:, rows], table[1, rows])
        table[1 : 1 + size, rows] = part
        leverage[rows] = np.einsum("ij,ij->j", part, part) / n
    return Design(
        table[: 1 + size],
        n * rotation @ gram @ rotation.T,
        leverage,
        moments,
        gram[places] @ rotation.T,
        scales,
        names,
        regressors,
        len(endog),
        room,
        rotation,
    )


def _stack(columns: list[Column], scales: list[Scale], stacked: Array) -> Array:
    """Fills `stacked` with a spare row, a row of ones, and the scaled columns."""
    stacked[1] = 1.0
    for rows in pieces(stacked.shape[1]):
        for target, column, scale in zip(stacked[2:], columns, scales, strict=True):
            scale.counted_from(column.origin).apply(column.values[rows], out=target[rows])
    return stacked
