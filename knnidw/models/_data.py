"""A model's arguments as named float64 columns, and the first stage that all models share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _input
from ._curvature import MOST_TERMS, missing_term
from ._design import Column, Design, Scale, build_design
from ._passes import Array
from ._weights import Density, Points, fit_density

KnownDensity = ArrayLike | Callable[[Any], ArrayLike] | None


def read_columns(values: Any, argument: str) -> list[Column]:
    """Regressors, with integers too large for a float64 counted from an origin."""
    if values is None:
        return []
    table, origins = _input.coordinates(values, argument)
    columns = table.reshape(len(table), -1).T.copy()
    _input.require_finite(columns.T, argument)
    numbered = [f"{argument}{j}" for j in range(len(columns))] if table.ndim > 1 else [argument]
    names = map(str, _input.column_names(values) or numbered)
    return [Column(*parts) for parts in zip(names, columns, origins, strict=True)]


def read_column(values: Any, argument: str, *, missing: bool = False) -> Column:
    """An outcome, or another single column whose values stand as they are."""
    table = _input.floats(values, argument)
    _require_one_column(table.size // len(table), argument)
    if not missing:
        _input.require_finite(table, argument)
    (name,) = _input.column_names(values) or [argument]
    return Column(str(name), table.flatten())


def _require_one_column(count: int, argument: str) -> None:
    if count != 1:
        raise ValueError(f"{argument} must be one column, but it has {count}")


def read_yes_no(values: Any, argument: str) -> Column:
    column = read_column(values, argument)
    other = (column.values != 0) & (column.values != 1)
    if other.any():
        row = int(other.argmax())
        raise ValueError(
            f"{argument} must hold only 0 and 1, or booleans, but row {row} holds "
            f"{column.values[row]:g}. Recode it, as in {argument} == yes."
        )
    require_variation(column.values, argument)
    return column


def require_variation(values: Array, argument: str) -> None:
    if values.min() == values.max():
        raise ValueError(
            f"{argument} never varies: it is {values[0]:g} in every row used, so nothing is "
            "identified. Check its coding, or use rows where it takes other values too."
        )


def read_special(values: Any, argument: str = "special") -> Column:
    columns = read_columns(values, argument)
    _require_one_column(len(columns), argument)
    require_variation(columns[0].values, argument)
    return columns[0]


def read_bounds(bounds: Any, argument: str) -> tuple[float, float]:
    """(low, high), where None is no bound."""
    ends = bounds
    if isinstance(bounds, tuple | list) and len(bounds) == 2:
        ends = [
            -np.inf if bounds[0] is None else bounds[0],
            np.inf if bounds[1] is None else bounds[1],
        ]
    values = _input.floats(ends, argument)
    if values.shape != (2,) or not values[0] <= values[1]:
        raise ValueError(f"{argument} must be (low, high) with low <= high, but it is {bounds!r}")
    return float(values[0]), float(values[1])


@dataclass
class Data:
    """V, the covariates, and the density of one given the other."""

    special: Column
    scale: Scale  # of V; the density and all that follows from it work on this scale
    design: Design
    density: Density
    pandas: bool  # whether results carry pandas labels


def prepare(
    special: Column,
    others: dict[str, Any],
    exog: Any = None,
    endog: Any = None,
    instruments: Any = None,
    controls: Any = None,
    density: KnownDensity = None,
    k: int | None = None,
    curved: bool = False,
) -> Data:
    """Fit the first stage, with second-order terms if `curved` and the data call for them.

    `others` holds the user's remaining arguments, to match their rows.
    """
    covariates = {"exog": exog, "endog": endog, "instruments": instruments, "controls": controls}
    columns = [read_columns(values, argument) for argument, values in covariates.items()]
    known = read_density(density, special)
    arguments = others | covariates | {"density": density if hasattr(density, "iloc") else None}
    _input.require_same_rows(**arguments)
    n = len(special.values)
    design = build_design(n, *columns)
    if isinstance(k, int | np.integer) and not 4 <= k <= n // 4:
        raise ValueError(f"k must be from 4 to {n // 4}, a quarter of the rows, but it is {k}")
    k = None if k is None else _input.neighbour_count(k, n)
    scale = Scale.of(special.values, special.origin)
    scale.apply(special.values, out=design.table[0])
    fitted = fit_density(design, k)
    while curved and known is None and len(design.terms) < MOST_TERMS:
        if (term := missing_term(design, fitted.own.residual)) is None:
            break
        design = design.with_term(term)
        fitted = fit_density(design, k)
    if known is not None:
        fitted.own = with_known_density(fitted.own, known * scale.unit)
        fitted.known = True
    return Data(special, scale, design, fitted, any_pandas(arguments))


def any_pandas(arguments: dict[str, Any]) -> bool:
    return any(hasattr(values, "iloc") for values in arguments.values())


def read_density(density: KnownDensity, special: Column) -> Array | None:
    if density is None:
        return None
    given = density(special.values + float(special.origin)) if callable(density) else density
    if np.ndim(given) == 0:
        given = np.full(len(special.values), given)
    values = read_column(given, "density").values
    _input.require_same_rows(special=special.values, density=values)
    if values.min() <= 0:
        row = int(values.argmin())
        raise ValueError(
            f"density must be positive at every row, but it is {values[row]:g} in row {row}. "
            "A value of special that was drawn cannot have had no chance."
        )
    return values


def with_known_density(points: Points, density: Array) -> Points:
    """Swap in the user's density, unless the sample contradicts it."""
    low, high = np.quantile(points.residual, [0.1, 0.9])
    central = (points.residual >= low) & (points.residual <= high)
    ratio = points.weights[central].sum() / (1 / density[central]).sum()
    if abs(np.log(ratio)) > 0.2 + 4 / np.sqrt(len(density)):
        raise ValueError(
            f"density is {ratio:.3g} times what the sample shows. It must be the density of "
            "special, per unit of special. For a level, divide its probability by the width of "
            "its cell, which runs halfway to the next level on each side."
        )
    return points._replace(weights=1 / density)
