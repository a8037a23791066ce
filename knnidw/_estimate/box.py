"""A support given as (lower, upper), or left to be worked out."""

from typing import Any

import numpy as np

from .._input import Floats
from .._input.containers import column_names, is_frame
from .answer import Answer, integrate_boxes
from .sample import Request, Sample
from .steps import integrate_steps
from .support import Support


class Box(Support):
    """An infinite bound is worked out from each group's rows."""

    def __init__(self, lower: Floats, upper: Floats) -> None:
        self.lower, self.upper = lower, upper

    def integrate(self, sample: Sample, detail: int) -> Answer:
        each = np.arange(sample.group_count)
        if sample.stepwise:
            return integrate_steps(sample, *self.extents(sample), each, each, detail)
        lower, upper = (at[None].repeat(len(each), axis=0) for at in (self.lower, self.upper))
        return integrate_boxes(sample, lower, upper, each, detail)

    def extents(self, sample: Sample) -> tuple[Floats, Floats]:
        """For scalar x, each group's bounds, with its first or last row, or NaN, if infinite."""
        x, radii = sample.x[:, 0], 0 if sample.radii is None else sample.radii
        first, last = np.full((2, sample.group_count), np.nan)
        filled = np.flatnonzero(np.diff(sample.starts))
        starts = np.where(np.isnan(sample.y).all(1), np.nan, x) if sample.request.hold else x
        first[filled] = np.fmin.reduceat(starts - radii, sample.starts[filled])
        last[filled] = np.fmax.reduceat(x + radii, sample.starts[filled])
        lower, upper = self.lower, self.upper
        return np.where(np.isinf(lower), first, lower), np.where(np.isinf(upper), last, upper)


def read_bounds(support: Any, sample: Sample) -> tuple[Floats, Floats]:
    """The two sides on the axes of x, in whatever order they lie."""
    paired = np.iterable(support) and not isinstance(support, str | bytes | set)
    sides = list(support) if paired else [None, None] * (support is None)
    if len(sides) != 2 or hasattr(type(sides[0]), "__geo_interface__"):
        raise (ValueError if paired else TypeError)(
            "support must be the pair (lower, upper), each with one bound or one for each column "
            "of x; or a polygon, a knnidw.Region or a knnidw.Population; or several of those in a "
            f"dict. Its type is {type(support).__name__}, with {len(sides)} items. Wrap known "
            "places in a Population, and reshape total_bounds to (2, 2)."
        )
    lower, upper = _side(sides[0], sample.request, False), _side(sides[1], sample.request, True)
    _refuse_bounds_by_column(sample.x, lower, upper)
    return lower, upper


def read_box(support: Any, sample: Sample) -> Box:
    lower, upper = read_bounds(support, sample)
    if not (lower < upper).all():
        raise ValueError(
            "support must be (lower, upper) with lower below upper in each column, "
            f"but it is {support!r}. A box is ([low_0, low_1, ...], [high_0, high_1, ...])."
        )
    return Box(lower, upper)


def _refuse_bounds_by_column(x: Floats, lower: Floats, upper: Floats) -> None:
    """In the plane, a (low, high) for each column can pass for (lower, upper). The data tell."""
    if len(lower) != 2 or lower[1] == upper[0] or not np.isfinite([lower, upper]).all():
        return
    for column, (low, high) in zip(x.T, (lower, upper), strict=True):
        margin = 0.1 * high - 0.1 * low
        least, most = np.fmin.reduce(column), np.fmax.reduce(column)
        if not (low <= least <= low + margin and high - margin <= most <= high):
            return
    lows, highs = np.transpose([lower, upper]).tolist()
    raise ValueError(
        "support seems to hold a (low, high) for each column, as x fills that box. It must be "
        f"(lower, upper), each with a bound for each column: ({lows}, {highs}). "
        "If you did mean the smaller box, pass only the rows inside it."
    )


def as_list(bounds: Any, count: int = 1) -> list[Any]:
    """A bound for each column. A lone one serves `count` of them."""
    return [bounds] * count if isinstance(bounds, str) or not np.iterable(bounds) else list(bounds)


def _side(bounds: Any, request: Request, upper: bool) -> Floats:
    axes, names = request.axes, request.x_names or []
    if is_frame(bounds) and len(bounds) == 1:  # as polars gives for frame.min()
        bounds = {label: next(iter(bounds[label])) for label in column_names(bounds) or []}
    if hasattr(bounds, "keys"):
        labels = list(bounds.keys())
        if len(names) == len(labels) == len(set(labels)) and set(names) == set(labels):
            bounds = [bounds[name] for name in names]
        elif isinstance(bounds, dict):
            raise ValueError(f"support has bounds for {labels}, but the columns of x are {names}")
    items = as_list(bounds, len(axes))
    if len(items) != len(axes):
        raise ValueError(
            f"support has {len(items)} bounds on one side, but x has {len(axes)} columns. "
            "Pass support=(lower, upper), each a number or one number for each column."
        )
    return np.array([axis.offset(at, upper=upper) for at, axis in zip(items, axes, strict=True)])
