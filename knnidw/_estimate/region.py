"""A support that a function describes."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .._dispatch import native
from .._input import Array, Axis, Floats
from .._input.axes import conversion
from .answer import SUPPORT, VALUE, Answer, Nodes, integrate_nodes
from .blocks import fitted, moments
from .box import as_list
from .globe import east_of, integrate_places, require_degrees
from .sample import Request, Sample
from .steps import integrate_steps
from .support import Support

BATCHES, BATCH = 16, 2**16  # of the points that measure a region
FEWEST_HITS = 200


class Region:
    """A support of any shape, described by a function and a box.

    Parameters
    ----------
    contains : callable
        Maps an (m, d) array of points to m booleans. It is called on about a million points when
        the region is first used, and must always give the same answer for a point. Dates reach it
        as `datetime64`, in UTC if they have a zone, and in an object array beside numbers.
    lower, upper : array_like
        The box, with a finite bound for each column of x. Only what lies in it counts.

    Examples
    --------
    >>> disc = Region(lambda x: (x**2).sum(axis=1) <= 1, [-1, -1], [1, 1])
    >>> round(disc.size, 2)
    3.14
    """

    def __init__(
        self, contains: Callable[[Array], ArrayLike], lower: object, upper: object
    ) -> None:
        if not callable(contains):
            raise TypeError(f"{_CONTAINS}, not {type(contains).__name__}")
        lows, highs = as_list(lower), as_list(upper)
        d = max(len(lows), len(highs))
        if {len(lows), len(highs)} - {1, d} or any(map(np.ndim, lows + highs)) or d == 0:
            raise ValueError(
                "lower and upper must each hold one number for each column of x, "
                f"but they are {lower!r} and {upper!r}"
            )
        lows, highs = lows * (d // len(lows)), highs * (d // len(highs))
        self.contains, self._axes = contains, list(map(Axis.starting_at, lows))
        sides = zip(self._axes, lows, highs, strict=True)
        self._box = np.transpose([(at.offset(a), at.offset(b, upper=True)) for at, a, b in sides])
        if not (np.isfinite(self._box).all() and (self._box[0] < self._box[1]).all()):
            raise ValueError(
                "a Region needs a finite box with lower below upper in each column, "
                f"but got {lower!r} and {upper!r}"
            )
        self.lower, self.upper = self._shown(self._box).copy()

    def __repr__(self) -> str:
        return f"Region({self.contains!r}, {self.lower.tolist()}, {self.upper.tolist()})"

    @property
    def size(self) -> float:
        """The length, area or volume, measured with quasi-random points. Times count in seconds."""
        if len(self._axes) == 1:
            return float(np.diff(self._intervals).sum())
        (least, most), shares, *_ = self._measure
        return float(np.prod(most - least) * shares.sum())

    @cached_property
    def _measure(self) -> tuple[Floats, Floats, Floats, float]:
        """Its least box, each block's share of that and centroid, and the size's relative error."""
        lower, upper = self._box
        d, ratio = len(lower), 2.0
        for _ in range(60):  # the golden ratio's analogue, whose powers spread points evenly
            ratio = (1 + ratio) ** (1 / (d + 1))
        hits, least, most, sums = [], upper, lower, np.zeros((1, d + 1))
        for batch in np.arange(BATCHES * BATCH).reshape(BATCHES, BATCH):
            shares = 0.5 + np.outer(ratio ** -np.arange(1.0, d + 1), batch).T
            points = lower + (shares - np.floor(shares)) * (upper - lower)
            found = np.asfortranarray(points[self._ask(points)])
            hits.append(len(found))
            sums = sums + moments(found, None, self._box)[1]
            least = np.minimum(least, found.min(axis=0, initial=np.inf))
            most = np.maximum(most, found.max(axis=0, initial=-np.inf))
        if sum(hits) < FEWEST_HITS:
            raise ValueError(_TOO_SMALL)
        margin = 2 * (BATCHES * BATCH) ** (-1 / d) * (upper - lower)
        least, most = np.maximum(least - margin, lower), np.minimum(most + margin, upper)
        shares = sums[:, 0] / (BATCHES * BATCH) / np.prod((most - least) / (upper - lower))
        error = float(np.std(hits) / np.mean(hits) / np.sqrt(BATCHES))
        return np.array([least, most]), shares, sums[:, 1:] / np.maximum(sums[:, :1], 1), error

    @cached_property
    def _intervals(self) -> Floats:
        """On the line, each interval's two ends, found on a grid and sharpened by bisection."""
        grid = np.linspace(self._box[0], self._box[1], BATCHES * BATCH + 1)
        inside = self._ask(grid)
        if not inside.any():
            raise ValueError(_TOO_SMALL)
        changes = np.flatnonzero(inside[1:] != inside[:-1])
        low, high = grid[changes], grid[changes + 1]
        for _ in range(40):
            middle = low + (high - low) / 2
            same = (self._ask(middle) == inside[changes])[:, None]
            low, high = np.where(same, middle, low), np.where(same, high, middle)
        ends = np.concatenate([grid[:1][inside[:1]], high, grid[-1:][inside[-1:]]]).reshape(-1, 2)
        return np.asarray(ends[ends[:, 0] < ends[:, 1]])

    def _shown(self, points: Floats) -> Array:
        if not any(axis.holds_times for axis in self._axes):
            return points
        columns = [axis.positions(at) for axis, at in zip(self._axes, points.T, strict=True)]
        if len({column.dtype for column in columns}) > 1:
            columns = [column.astype(object) for column in columns]
        return np.column_stack(columns)

    def _ask(self, points: Floats) -> Array:
        """Which points of the box lie in the region."""
        count = len(points)
        if count == 0:
            return np.zeros(0, bool)
        try:
            answers = np.asarray(self.contains(np.array(self._shown(points), order="C")))
        except (TypeError, ValueError) as error:
            error.add_note(_CONTAINS)
            raise
        if answers.shape not in ((count,), (count, 1)) or (answers != (answers != 0)).any():
            raise ValueError(f"{_CONTAINS}, not {answers.dtype} of shape {answers.shape}")
        return answers.ravel().astype(bool)


_CONTAINS = "contains must be a function from one (m, d) array to one boolean for each point"
_TOO_SMALL = (
    "the Region is empty, or fills too little of its box to be measured. Check what contains "
    "returns, and draw lower and upper closely around the shape."
)


class RegionSupport(Support):
    def __init__(self, region: Region, request: Request) -> None:
        self.given = self.region = region
        self.scale, self.shift = conversion(region._axes, request.axes, "the Region")
        self.box = self._on_x(region._box)
        if request.lonlat:
            require_degrees(self.box, "the Region's box")

    def integrate_group(self, sample: Sample, detail: int) -> Answer:
        if len(self.scale) == 1:
            return self._integrate_line(sample, detail)
        corners, shares, centres, error = self.region._measure
        lower, upper = box = self._on_x(corners)
        x = east_of(lower[0], sample.x) if sample.request.lonlat else sample.x
        rows, sides = self._inside(x), upper - lower
        points, volumes = native.lay_nodes(x[rows].clip(lower, upper), lower, upper, shares.sum())
        kept = self._inside(points)
        points, volumes = fitted(points[kept], volumes[kept], self.box, shares, self._on_x(centres))
        nodes = Nodes(points / sides, volumes, rows)
        answer = integrate_places(sample, [nodes], sides, len(sides), detail, box.ravel())
        if not sample.request.averaging:  # a mean does not change with the size
            doubt = answer.table[..., SUPPORT]
            np.hypot(doubt, error * answer.table[..., VALUE], out=doubt)
        return answer

    def outline(self) -> list[Floats]:
        if len(self.scale) != 2:
            return list(self._on_x(self.region._intervals)) if len(self.scale) == 1 else []
        lower, upper = self.region._box
        grid = np.stack(np.meshgrid(*np.linspace(lower, upper, 500).T), axis=-1)
        inside = np.pad(self.region._ask(grid.reshape(-1, 2)).reshape(500, 500), 1)
        surrounded = inside[:-2, 1:-1] & inside[2:, 1:-1] & inside[1:-1, :-2] & inside[1:-1, 2:]
        return list(self._on_x(grid[inside[1:-1, 1:-1] & ~surrounded])[:, None])

    def _integrate_line(self, sample: Sample, detail: int) -> Answer:
        """Nodes are laid on the intervals joined end to end, so that their length is exact."""
        intervals = self._on_x(self.region._intervals)
        if sample.stepwise:
            first = np.zeros(len(intervals), np.intp)
            return integrate_steps(sample, intervals[:, 0], intervals[:, 1], first, first, detail)
        ends, joints = intervals.ravel(), np.r_[0, np.cumsum(np.diff(intervals)).repeat(2)[:-1]]
        rows = self._inside(sample.x)
        joined = np.interp(sample.x[rows], ends, joints)
        points, volumes = native.lay_nodes(joined, joints[:1], joints[-1:], 1.0)
        # Each node's cell is cut at the joints, so that none lies in two intervals.
        cuts = np.union1d(np.cumsum(volumes[points.argsort(axis=None)]) * joints[-1], joints)
        middles = np.interp(cuts[:-1] + np.diff(cuts) / 2, joints, ends)
        nodes = Nodes(middles[:, None], np.diff(cuts), rows)
        return integrate_nodes(sample, sample.x, [nodes], 1, detail, ends[[0, -1]])

    def _on_x(self, points: Floats) -> Floats:
        return np.asarray(points * self.scale + self.shift)

    def _inside(self, points: Floats) -> Array:
        """The numbers of the points that lie in the box and in the region."""
        near = np.flatnonzero(((points >= self.box[0]) & (points <= self.box[1])).all(axis=1))
        return near[self.region._ask((points[near] - self.shift) / self.scale)]
