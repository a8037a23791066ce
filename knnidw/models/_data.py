"""A model's arguments as named float64 columns of its own, with each row's weight and cluster."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from .. import _input
from .._input import Array
from .._input.labels import read_groups
from .._report.tables import omission
from ._formula import Formula, as_frame, look_up

Columns: TypeAlias = ArrayLike | None
Bounds: TypeAlias = tuple[float | None, float | None]

COVARIATES = "exog", "endog", "instruments", "controls"
SAMPLING = "clusters", "weights", "counts"
OPTIONS = "k", "decreasing", "assume_support", "nan_policy"
MOST_COUNTED = 20_000_000


class Options(TypedDict, total=False):
    """The keywords that every model takes."""

    data: Any
    clusters: Columns
    weights: Columns
    counts: Columns
    nan_policy: Literal["raise", "omit"]
    density: Columns | Callable[[Any], ArrayLike]
    k: int | None
    assume_support: bool


class Column(NamedTuple):
    name: str
    values: Array
    origin: int = 0  # already subtracted from `values`, for integers too large for a float64


@dataclass
class Sample:
    """The rows that a model uses, and its options. A row with a count is repeated."""

    columns: dict[str, list[Column]]  # by argument, starting with the outcome and V
    mass: Array  # the survey weights, with mean 1
    rows: Array  # the caller's number for each row
    length: int  # of the caller's columns
    options: dict[str, Any]
    pandas: bool
    formula: Formula | None
    groups: Array | None = None  # rows of one group are dependent
    clusters: int = 0  # the number of the caller's own groups
    nobs: int = 0
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, argument: str) -> list[Column]:
        return self.columns.get(argument, [])

    @property
    def special(self) -> Column:
        return self.one("offer" if self["offer"] else "special")

    def one(self, argument: str, yes_no: bool = False) -> Column:
        """The single column of an argument, which must vary."""
        if len(self[argument]) != 1:
            raise ValueError(f"{argument} must be one column, but it has {len(self[argument])}")
        values = self[argument][0].values
        if yes_no:
            self.require(np.isin(values, (0, 1)), values, f"{argument} must hold only 0 and 1")
        if np.all(values == values[:1]):
            raise ValueError(f"{argument} never varies in the rows used, so nothing is identified")
        return self[argument][0]

    def require(self, valid: Array, values: Array, rule: str) -> None:
        if not valid[row := valid.argmin()]:
            raise ValueError(f"{rule}, but row {self.rows[row]} holds {values[row]:g}")

    def take(self, places: Array) -> "Sample":
        columns = {
            argument: [each._replace(values=each.values[places]) for each in table]
            for argument, table in self.columns.items()
        }
        mass, groups = self.mass[places], None if self.groups is None else self.groups[places]
        return replace(self, columns=columns, mass=mass, rows=self.rows[places], groups=groups)

    def copied(self, times: int, **values: Array) -> "Sample":
        """Each row several times, as one unit of sampling, with new values for some arguments."""
        copies = self.take(places := np.tile(np.arange(len(self.rows)), times))
        for name, new in values.items():
            copies.columns[name] = [self[name][0]._replace(values=new)]
        return replace(copies, groups=places) if self.groups is None else copies


def read(arguments: dict[str, Any], mend: Callable[[Sample], None] | None = None) -> Sample:
    """`arguments` are a model's own, by name. `mend` fills in what the model lets be missing."""
    if unknown := arguments["options"].keys() - (shared := [*Options.__annotations__]):
        raise TypeError(f"unexpected keyword {min(unknown)!r}: the shared options are {shared}")
    arguments = {"nan_policy": "raise"} | arguments | arguments["options"]
    if (policy := arguments["nan_policy"]) not in ("raise", "omit"):
        raise ValueError(f"nan_policy must be 'raise' or 'omit', not {policy!r}")
    outcome, data = "accepted" if "offer" in arguments else "y", as_frame(arguments.get("data"))
    names = outcome, "special", "offer", "selected", *COVARIATES, *SAMPLING, "density"
    given = {name: arguments[name] for name in names if arguments.get(name) is not None}
    formula = Formula(text) if isinstance(text := given.get(outcome), str) and "~" in text else None
    if formula:
        if given.keys() & COVARIATES[:3]:
            raise TypeError("a formula names all regressors: leave out exog, endog and instruments")
        given[outcome] = formula.outcome
    given = {name: look_up(values, name, data) for name, values in given.items()}
    density = given.pop("density") if np.ndim(given.get("density", [])) == 0 else None
    first, *_ = columns = {name: read_columns(values, name) for name, values in given.items()}
    _input.require_same_rows(**given, data=formula and data)
    n, pandas = len(given[first]), any(hasattr(each, "iloc") for each in given.values())
    options = {name: arguments.get(name) for name in OPTIONS}
    options["categories"] = getattr(getattr(given.get("y"), "dtype", None), "categories", None)
    sample = Sample(columns, np.ones(n), np.arange(n), n, options, pandas, formula)
    if formula:  # the formula's own columns are coded once the rows are known
        seen = data[formula.variables(data)].notna()
        columns["data"] = [Column(name, np.where(seen[name], 0, np.nan)) for name in seen]
    if mend:
        mend(sample)
    sample = _complete(sample)
    if formula:
        parts = formula.fit(data.iloc[sample.rows]) | {"data": None}
        sample.columns |= {name: read_columns(part, name) for name, part in parts.items()}
        sample = _complete(sample)
    sample = _weighted(sample)
    if density is not None:
        places = sample.special.values + float(sample.special.origin)
        known = np.broadcast_to(density(places) if callable(density) else density, places.shape)
        sample.columns["density"] = read_columns(known, "density")
    return sample


def read_columns(values: Any, argument: str) -> list[Column]:
    if values is None:
        return []
    labels, origins = _input.column_names(values), None
    if argument in SAMPLING and (np.ndim(values) == 0 or np.shape(values)[1:] not in ((), (1,))):
        raise ValueError(f"{argument} must be one column, but its shape is {np.shape(values)}")
    if argument == "clusters":
        codes = read_groups(np.ravel(values) if np.ndim(values) > 1 else values)[0]
        table = np.where(codes < 0, np.nan, codes)
    elif argument == "y" and getattr(getattr(values, "dtype", None), "ordered", False):
        table = np.where((codes := getattr(values, "cat", values).codes) < 0, np.nan, codes)
    elif argument in ("y", "accepted") and str in map(type, np.ravel(values)[:100].tolist()):
        raise TypeError(f"{argument} holds text. Pass {argument} == 'yes', or ordered categories.")
    elif argument in (*COVARIATES, "special", "offer"):
        table, origins = _input.coordinates(values, argument)
    else:
        table = _input.floats(values, argument)
    columns = [column.copy() for column in table.reshape(len(table), -1).T]
    numbered = [f"{argument}{j}" for j in range(len(columns))] if table.ndim > 1 else [argument]
    return [*map(Column, map(str, labels or numbered), columns, origins or [0] * len(columns))]


def require_at_most(count: float, limit: int, things: str, way_out: str) -> None:
    if count > limit:
        raise ValueError(f"{count:,.0f} {things} are past the limit of {limit:,}. {way_out}")


def matched(columns: list[Column], own: list[Column], sample: Sample, argument: str) -> list[Array]:
    """New rows for the sample's `own` columns: by name if they have its names, or else in order."""
    theirs, names = ([each.name for each in side] for side in (columns, own))
    known = {each.name for table in sample.columns.values() for each in table}
    if sorted(theirs) != sorted(names) and (len(theirs) != len(names) or known & set(theirs)):
        raise ValueError(f"{argument} must have the columns {names}, but it has {theirs}")
    if theirs != names and set(theirs) == set(names):
        columns = [columns[theirs.index(name)] for name in names]
    return [new.values + (new.origin - old.origin) for new, old in zip(columns, own, strict=True)]


def read_bounds(bounds: Any, argument: str) -> tuple[float, float]:
    """(low, high), where None is no bound."""
    ends = bounds
    if isinstance(bounds, tuple | list) and len(bounds) == 2:
        ends = [(-np.inf, np.inf)[j] if end is None else end for j, end in enumerate(bounds)]
    values = _input.floats(ends, argument)
    if values.shape != (2,) or not values[0] <= values[1]:
        raise ValueError(f"{argument} must be (low, high) with low <= high, but it is {bounds!r}")
    return float(values[0]), float(values[1])


def _complete(sample: Sample) -> Sample:
    """Without the rows of weight or count zero, and without those that `nan_policy` omits."""
    missing, counted = np.zeros(len(sample.rows), bool), np.ones(len(sample.rows), bool)
    for _, values, _ in sample["weights"] + sample["counts"]:
        counted &= values != 0
    for argument, table in sample.columns.items():
        for name, values, _ in (each for each in table if not np.isfinite(each.values).all()):
            missing |= (absent := np.isnan(values) & counted)
            judged = counted & ~(absent & (sample.options["nan_policy"] == "omit"))
            # In the caller's rows, so that the error gives their number.
            given: Array = np.bincount(sample.rows[judged], values[judged], sample.length)
            label = argument if name == argument else f"column {name!r} of {argument}"
            _input.require_finite(given, label, ", or pass nan_policy='omit'")
    if missing.any():
        sample.notes.append(omission(int(missing.sum())))
    if not (kept := counted & ~missing).any():
        raise ValueError("no row is left: each has a missing value, or a weight or count of zero")
    return sample if kept.all() else sample.take(np.flatnonzero(kept))


def _weighted(sample: Sample) -> Sample:
    """Moves the weights, counts and clusters from the columns onto the rows."""
    for name, values, _ in sample["weights"] + sample["counts"]:
        sample.require(values > 0, values, f"as weights or counts, {name!r} must not be negative")
    for _, counts, _ in sample["counts"]:
        sample.require(counts % 1 == 0, counts, "counts must be whole numbers, unlike weights")
        require_at_most(counts.sum(), MOST_COUNTED, "counted rows", "Pass a part of them.")
        sample = sample.take(np.repeat(np.arange(len(counts)), counts.astype(np.intp)))
    for _, weights, _ in sample["weights"]:
        sample.mass = weights / weights.max() / np.mean(weights / weights.max())
        sample.notes.append("Rows have survey weights")
    for _, codes, _ in sample.columns.pop("clusters", []):
        sample.groups = codes.astype(np.intp)
        sample.clusters = int(np.count_nonzero(np.bincount(sample.groups)))
        sample.notes.append(f"Errors allow for {sample.clusters:,} clusters")
    return replace(sample, nobs=len(sample.rows))
