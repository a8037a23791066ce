"""The weights w = 1 / f(V | S): the core's scalar weights on the first stage's residual U."""

from bisect import bisect
from typing import NamedTuple

import numpy as np

from .._dispatch import native
from .._input import Array, neighbour_count
from ._data import Sample
from ._design import Design, Scale, build_design, require_own_variation
from ._first_stage import location_and_spread

FAR_OUT = 10.0  # in mean absolute deviations of U
STRETCHES = 20


class Profile(NamedTuple):
    """An outcome's mean over stretches of U, of which the first and last hold about k rows."""

    places: Array
    share: Array
    rows: Array


class Weights(NamedTuple):
    """Given S, the mean of `values` * g(V) is the integral of g between `edges`."""

    sample: Sample
    design: Design
    special: Array  # V, on its `scale`
    scale: Scale
    k: int
    values: Array  # zero for the few outliers that lie far from all other rows
    edges: list[Array]  # at each row, or one value for all
    order: Array
    ordered: Array  # U
    counted: Array  # the same, for the rows that have mass
    axis: Scale  # puts U in V's own terms, at its mean location and spread

    def outermost(self, side: int) -> tuple[Array, Array]:
        """The rows at one end, with shares that fade over 2k rows and average their masses to 1."""
        inward = -side * self.counted[::-side][: 2 * self.k]
        size = bisect(self.ordered[::-side], inward[-1], key=lambda u: -side * u)
        rows = self.order[::-side][:size]
        shares = 1.0 - inward.searchsorted(-side * self.ordered[::-side][:size]) / len(inward)
        return rows, shares / (shares @ self.design.mass[rows])

    def profile(self, outcome: Array) -> Profile:
        """`outcome` is already multiplied by the masses. Ties go together, to the nearer end."""
        n, mass = len(self.counted), self.design.mass[self.order]
        ranks = np.linspace(self.k, n - self.k, min(STRETCHES, n // self.k) - 1).astype(np.intp)
        above = np.nextafter(self.counted[ranks - 1], np.inf)
        cuts = np.where(2 * ranks < n, above, self.counted[ranks])
        starts = np.unique([0, *self.ordered.searchsorted(cuts), len(mass)])[:-1]
        terms = mass, mass * self.ordered, outcome[self.order]
        sums = np.array([np.add.reduceat(each, starts) for each in terms])
        rows = np.diff(self.counted.searchsorted(self.ordered[starts]), append=n)
        u, share = sums[1:, rows > 0] / sums[0, rows > 0]
        return Profile(self.axis.centre + self.axis.unit * u, share, rows[rows > 0])


def fit_weights(sample: Sample) -> Weights:
    """Rows of mass zero say nothing of the density, but they get a weight from it."""
    given, design, k = sample.special, build_design(sample), sample.options["k"]
    n, count = len(design.mass), int(np.count_nonzero(design.mass))
    if isinstance(k, int | np.integer) and not 4 <= k <= count // 4:
        raise ValueError(f"k must be from 4 to {count // 4}, a quarter of the rows, but it is {k}")
    k = max(round(count**0.5), 4) if k is None else neighbour_count(k, count)
    sample.options["k"] = k
    if sample.options["decreasing"]:
        given = given._replace(values=-given.values, origin=-given.origin)
    v = (scale := Scale.of(given)).apply(given)
    location, spread = location_and_spread(v, design)
    require_own_variation(sample)
    ordered, rows = native.sort((v - location) / spread, 1)
    mass = design.mass[order := rows.astype(np.intp, copy=False)]
    counted = ordered if count == n else ordered[mass > 0]
    inner = (ordered >= min(counted[k], -FAR_OUT)) & (ordered <= max(counted[-k - 1], FAR_OUT))
    u, mass = (each[inner & (mass > 0)] for each in (ordered, mass))
    # A weak link with S smears each level of V into a cluster, which the smoothing must span.
    width = max(k, _typical_tie(v)) if spread.size > 1 else k
    step = max(k // 32, 1)  # so wide a smoothing needs only some of the rows
    some = u[step // 2 :: step].copy()
    lengths = native.line_weights(some, u[0], u[-1], width // step) * (len(some) / len(u))
    # A length is shared out by mass, of which the mean is taken over runs of k rows.
    sizes = np.diff(starts := np.unique(u.searchsorted(u[: 1 - k : k])), append=len(u))
    lengths /= np.repeat(np.add.reduceat(mass, starts) / sizes, sizes)[step // 2 :: step]
    values = np.empty(n)
    values[order] = np.interp(ordered, some, lengths)
    values *= n * spread
    if sample["density"]:
        values = _from_density(sample, values, scale.unit, order[np.abs(ordered) < 2])
    values[order[~inner]] = 0.0
    if not inner.all():
        sample.notes.append(f"{n - inner.sum():,} outlier(s) of V stand for none of its range")
    edges = [(location + spread * end).clip(v.min(), v.max()) for end in (u[0], u[-1])]
    axis = Scale(location.mean() * scale.unit + scale.shift, spread.mean() * scale.unit)
    return Weights(sample, design, v, scale, k, values, edges, order, ordered, counted, axis)


def _typical_tie(special: Array) -> int:
    """The number of rows at the level of the median row, when rows are ranked by that number."""
    counts = np.sort(np.unique(special, return_counts=True)[1])
    return int(counts[np.cumsum(counts).searchsorted(len(special) / 2)])


def _from_density(sample: Sample, fitted: Array, unit: float, central: Array) -> Array:
    """The weights from the caller's density, unless the sample contradicts it."""
    density = sample["density"][0].values
    sample.require(density > 0, density, "density must be positive at every row")
    weights = np.where(np.isinf(density), fitted, 1 / (density * unit))
    ratio = fitted[central].sum() / weights[central].sum()
    if abs(np.log(ratio)) > 0.2 + 4 / np.sqrt(len(density)):
        raise ValueError(
            f"density is {ratio:.3g} times what the sample shows. It must be the density of "
            "special, per unit of special. For a level, divide its probability by the width of "
            "its cell, which runs halfway to the next level on each side."
        )
    return weights
