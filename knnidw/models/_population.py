"""The sample from before truncation, and how the truncated rows sit in it."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._input import Array
from ._data import SAMPLING, Sample, matched, read
from ._formula import as_frame

SHARED = "special", "exog", "instruments"


def with_population(sample: Sample, arguments: dict[str, Any]) -> tuple[Sample, Array]:
    """The population's rows, which alone have mass, then the sample's; and the masses of those."""
    other = _read(sample, arguments)
    size, n = len(other.rows), len(sample.rows)

    # Outside the population's own columns, its rows get values that nothing uses.
    columns, fillers = {}, {"y": 0.0, "density": np.inf}
    for key in dict.fromkeys([*sample.columns, *SHARED]):
        theirs = [np.full(size, fillers.get(key, each.values[0])) for each in sample[key]]
        if key in SHARED:
            theirs = matched(other[key], sample[key], sample, f"the population's {key}")
        pairs = zip(theirs, sample[key], strict=True)
        columns[key] = [own._replace(values=np.append(new, own.values)) for new, own in pairs]
    places = _places(np.array([c.values for key in SHARED for c in columns[key]]), size)
    groups, y = np.arange(size) if other.groups is None else other.groups, sample["y"][0].values
    if places is None:
        own = groups.max() + 1 + (np.arange(n) if sample.groups is None else sample.groups)
    elif size == n and y.min() < 0.1 * y.max() * np.std(y / y.max()):
        raise ValueError(
            "population holds just the sample's rows: it must be from before truncation"
        )
    elif (sample.clusters and not other.clusters) or (sample["weights"] and not other["weights"]):
        raise ValueError(
            "population holds the sample's rows, so it needs clusters and weights as they do. "
            "Give data and population as data frames, and name those columns."
        )
    else:
        own = groups[places]
    mass, seen = np.append(other.mass, np.zeros(n)), np.append(np.zeros(size), sample.mass)
    rows, groups, mean = np.append(other.rows, sample.rows), np.append(groups, own), mass.mean()
    return replace(sample, columns=columns, mass=mass / mean, rows=rows, groups=groups), seen / mean


def _read(sample: Sample, arguments: dict[str, Any]) -> Sample:
    population, data = arguments["population"], None
    if isinstance(population, tuple | list) and len(population) == 3:
        given = dict(zip(SHARED, population, strict=True))
    elif isinstance(arguments["special"], str):
        data, given = as_frame(population), {name: arguments[name] for name in SHARED + SAMPLING}
        given |= sample.formula.coded(data, without="endog") if sample.formula else {}
    else:
        raise TypeError(
            "population must be (special, exog, instruments), or a data frame like data"
        )
    try:
        return read(given | {"data": data, "nan_policy": arguments["nan_policy"]})
    except ValueError as error:
        raise ValueError(f"in population, {error}") from None


def _places(table: Array, size: int) -> Array | None:
    """A place among the first `size` rows for each of the others, if all can be found there.

    A separate sample passes only if its rows repeat and the population is many times larger, and
    then the overlap makes no difference.
    """
    if not np.isin(table[0, size:][:16], table[0, :size]).all():
        return None
    keys = np.ascontiguousarray(table.T + 0.0).view(f"V{table.itemsize * len(table)}").ravel()
    their_order, own_order = np.argsort(keys[:size]), np.argsort(keys[size:])
    theirs, own = keys[their_order], keys[size + own_order]
    ranks = theirs.searchsorted(own) + np.arange(len(own)) - own.searchsorted(own)
    if ranks.max() >= size or np.any(theirs[ranks] != own):
        return None
    return np.asarray(their_order[ranks][np.argsort(own_order)])
