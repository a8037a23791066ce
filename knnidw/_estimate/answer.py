"""One call of the core, and what it returns."""

from typing import Any, NamedTuple, Self

import numpy as np

from .._dispatch import native
from .._input import Array, Floats
from .sample import Sample

# The last axis of `Answer.table`. Between the value and the degrees of freedom lie the standard
# deviations of the variance components.
VALUE, NOISE, INTERPOLATION, BIAS, SUPPORT, FREEDOM = range(6)
CAUSES = slice(NOISE, FREEDOM)
COMPONENTS = ("noise", "interpolation", "bias", "support")

# The columns of `Answer.supports`. The lower and then the upper bounds start at BOUNDS.
VERDICT, SIZE, ROWS, K, EFFECTIVE_ROWS, STRAYS, BOUNDS = range(7)

# The verdicts. From TOO_FEW_ROWS on there is no answer; the last three are not the core's.
ANSWERED, WIDENED, TOO_FEW_ROWS, TOO_FAR, NO_SUPPORT, TOO_EARLY, OUT_OF_RANGE, MISSING = range(8)
HELD_OVER = -1  # an answer, which is not the core's either
NOTES = (
    "",
    "The interval was widened: the rows may be too few to trace y's curve, or the sampling may "
    "follow y. Only if it does, pass hold=True for a log of changes, or use a driver of y as x, "
    "with a knnidw.Population of all its values as the support.",
    "There are too few rows with a value, at distinct places, to show how y varies. Add rows, "
    "merge small groups, or use fewer columns of x.",
    "The support reaches so far beyond the data that nothing is known of y at that distance. "
    "State a support nearer to the rows, or check its units.",
    "The support cannot be worked out: x has a constant column, lies on a line, or has more than "
    "3 columns and does not fill a box. State support=(lower, upper) or a knnidw.Region, or drop "
    "the column.",
    "With hold=True, y is unknown before the first row. Start the support there or later, or add "
    "a row with the state at the start.",
    "The result is beyond a float64's range: rescale x or y.",
    "A value is missing, and nan_policy is 'propagate'. Pass nan_policy='omit' to use the rest.",
    "Where y is missing the last value was held, and the interval allows for any other in the log.",
)


class Answer(NamedTuple):
    """The figures for P parts, each a support with one result, and p columns of y."""

    table: Floats  # (P, p, 6)
    supports: Floats  # (P, 6 + 2 d)
    weights: Any = None  # for the part asked for in detail; they sum to 1
    errors: Any = None  # for that part; the columns' errors are correlated as its rows

    @classmethod
    def blank(cls, sample: Sample, parts: int, verdict: int) -> Self:
        supports = np.zeros((parts, BOUNDS + 2 * sample.x.shape[1]))
        supports[:, VERDICT], supports[:, SIZE], supports[:, BOUNDS:] = verdict, np.nan, np.nan
        return cls(np.full((parts, sample.y.shape[1], 6), np.nan), supports)

    def refuse(self, parts: Array, verdict: int) -> None:
        self.table[parts], self.supports[parts, VERDICT] = np.nan, verdict

    def enlarged(self, factor: float, sample: Sample) -> Self:
        """Changed in place to measure the supports in a unit that is `factor` times smaller."""
        with np.errstate(over="ignore", invalid="ignore"):
            self.supports[:, SIZE] *= factor
            self.table[..., :FREEDOM] *= 1 if sample.request.averaging else factor
        return self


def sized(errors: Floats, figures: Floats) -> Floats:
    """One part's `errors`, with each column of y's as long as its standard error."""
    lengths = np.hypot.reduce(np.abs(errors), axis=1, keepdims=True, initial=0)
    deviations = np.hypot.reduce(figures[:, CAUSES], axis=1, keepdims=True)
    return np.asarray(errors / np.where(lengths > 0, lengths, 1) * deviations)


def integrate_boxes(
    sample: Sample, lower: Floats, upper: Floats, group: Array, detail: int
) -> Answer:
    """Each box is a part, and belongs to a group. The groups are in order."""
    if len(sample.y) == 0:
        return Answer.blank(sample, len(group), TOO_FEW_ROWS)
    groups = sample.starts, group.searchsorted(np.arange(len(sample.starts)))
    return _integrate(sample, sample.x, lower, upper, groups=groups, detail=detail)


class Nodes(NamedTuple):
    """One part, as points that each stand for a volume."""

    points: Floats
    volumes: Floats
    rows: Array  # those that lie in it


def integrate_nodes(
    sample: Sample, x: Floats, parts: list[Nodes], dimension: int, detail: int, bounds: Any
) -> Answer:
    """One group, at `x` in the nodes' coordinates, where distance is alike in each direction.

    The `bounds` of each part are on the axes of the sample, and are only reported.
    """
    answer = Answer.blank(sample, len(parts), TOO_FEW_ROWS)
    points, volumes, rows = map(np.concatenate, zip(*parts, strict=True))
    if len(x):
        inside = np.zeros(len(x), bool)
        inside[rows] = True
        starts = np.cumsum([0] + [len(part.volumes) for part in parts], dtype=np.intp)
        nodes = np.ascontiguousarray(points), volumes, starts, inside, dimension
        found = _integrate(sample, np.ascontiguousarray(x), None, None, nodes=nodes, detail=detail)
        answer.supports[:, :BOUNDS] = found.supports[:, :BOUNDS]
        answer = found._replace(supports=answer.supports)
    answer.supports[:, BOUNDS:] = bounds
    answer.supports[:, SIZE] = [part.volumes.sum() for part in parts]
    answer.supports[:, ROWS] = [len(part.rows) for part in parts]
    return answer


def _integrate(sample: Sample, x: Floats, lower: Any, upper: Any, **parts: Any) -> Answer:
    request, axes = sample.request, sample.request.axes
    dates = len(axes) == 1 and axes[0].holds_dates
    day = float(axes[0].length(np.timedelta64(1, "D"))) if dates else 0.0
    options = request.k, request.workers, request.averaging, day
    parts["progress"] = request.progress if request.progress.active else None
    return Answer(*native.integrate(sample.y, x, lower, upper, *options, **parts))
