"""The calls that users make, beside what they would run instead, on four layouts of x."""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import alternatives
import numpy as np
import shapely
from memory import bytes_a_row_and_seconds
from surveys import LAYOUTS, survey, unit_box
from timing import QUICK, by_turns, power_of_ten, publish

import knnidw
from knnidw import models


class Task(NamedTuple):
    """Both functions take one sample, which `draw(layout, n, d, seed)` makes."""

    name: str
    against: str
    n: int
    d: int
    ours: Callable
    theirs: Callable
    draw: Callable = survey
    clock: Callable = time.process_time


def _in_box(d, call=knnidw.average, **options):
    return partial(call, support=unit_box(d), **options)


def _polygon_of_1000_corners(y, x):
    angles = np.linspace(0, 2 * np.pi, 1000, endpoint=False)
    radii = 0.44 + 0.04 * np.sin(7 * angles) + 0.02 * np.sin(61 * angles)
    corners = 0.5 + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    return knnidw.average(y, x, support=shapely.Polygon(corners))


def _hundred_districts():
    square = shapely.box(0, 0, 1, 1)
    towns = shapely.multipoints(np.random.default_rng(0).random((100, 2)))
    cells = shapely.voronoi_polygons(towns, extend_to=square).geoms
    return {i: cell & square for i, cell in enumerate(cells)}


def _groups_of_100(layout, n, d, seed):
    """The groups take turns, as the readings of many sensors do."""
    y, x = np.array([survey(layout, 100, d, group) for group in range(n // 100)]).transpose(1, 2, 0)
    return y.ravel(), x.ravel(), np.tile(np.arange(n // 100), 100)


def _choices(layout, n, d, seed):
    """The special regressor has the layout, stretched to logistic tails."""
    rng, position = np.random.default_rng(seed), survey(layout, n, d, seed)[1]
    special, exog = 4 * np.log(position / (1 - position)), rng.standard_normal((n, 2))
    instrument, error, noise = rng.standard_normal((3, n))
    endog = 0.5 * (instrument + error)
    chosen = special + 0.5 * exog.sum(axis=1) + endog + 0.5 * error + noise >= 0
    return 1.0 * chosen, special, exog, endog, instrument


def _tasks():
    def theta(y, x, *_):
        return knnidw.theta_knn(y, x, 10)

    def by_group(y, x, labels):
        return knnidw.average(y, x, support=(0, 1), by=labels)

    line, plane = _in_box(1, knnidw.estimate), _in_box(2)
    yield Task("`estimate`", "Sort, then `np.trapezoid`", 10, 1, line, alternatives.trapezoid)
    yield Task("`estimate`", "`np.argsort(x)`", 200, 1, line, lambda y, x: np.argsort(x))
    for n in (10**5, 10**6):
        yield Task("`estimate`", "`theta_knn`", n, 1, line, theta)
    for n in (10, 200, 2000, 10**5, 10**6):
        yield Task("`average`", "Thiessen weights", n, 2, plane, alternatives.thiessen)
    for n in (200, 1000):
        yield Task("`average`", "PyKrige", n, 2, plane, alternatives.kriging)
    yield Task("`k=2000`", "The default k", 20_000, 2, _in_box(2, k=2000), plane)
    yield Task("A polygon of 1,000 corners", "A box", 2000, 2, _polygon_of_1000_corners, plane)
    districts = partial(knnidw.average, support=_hundred_districts())
    yield Task("100 polygons", "One box", 10**5, 2, districts, plane)

    n = 10**5 if QUICK else 10**6
    for against, pandas in [
        ("pandas' `apply`", alternatives.trapezoid_by_apply),
        ("A loop over pandas' groups", alternatives.trapezoid_by_loop),
    ]:
        yield Task("`by`, in groups of 100", against, n, 1, by_group, pandas, _groups_of_100)
    yield Task(
        "`every`, 100 rows a window", "One window", n, 1, _in_box(1, every=100 / n), _in_box(1)
    )
    for n, d in [(10**5, 1), (10**6, 1), (10**5, 2)]:
        two, one = (_in_box(d, knnidw.estimate, workers=workers) for workers in (2, 1))
        yield Task("`workers=2`", "One worker", n, d, two, one, clock=time.perf_counter)
    for name, clusters in [("`binary_choice`", None), ("With `clusters`", np.arange(10**5) // 20)]:
        fit = partial(models.binary_choice, clusters=clusters)
        yield Task(name, "`theta_knn`", 10**5, 1, fit, theta, _choices)


def _share_refused(call, sample):
    """A call with many results refuses a part of them by NaN."""
    try:
        return np.isnan(getattr(call(*sample), "value", 0)).mean()
    except knnidw.IdentificationError:
        return 1


def _cell(task, layout):
    """Our time, and the text. A sample that is refused is counted there, and not timed."""
    rows = 40_000 if task.d == 1 else 4000  # enough that the branch predictor cannot learn them
    seeds = range(min(200, max(1, rows // task.n)))
    samples = [task.draw(layout, task.n, task.d, seed) for seed in seeds]
    refused = np.array([_share_refused(task.ours, sample) for sample in samples])
    answered = [sample for sample, share in zip(samples, refused, strict=True) if share < 1]
    if not answered:
        return np.nan, "refused"
    calls = [lambda sample, call=call: call(*sample) for call in (task.ours, task.theirs)]
    ours, theirs = by_turns(calls, answered, 0.1 if QUICK else 0.25, task.clock)
    remark = f" ({100 * refused.mean():.2g}% refused)" if refused.any() else ""
    return ours, f"{_rounded(ours / theirs)}{remark}"


def _rounded(value):
    return np.format_float_positional(value, 2 if value < 1 else 3, fractional=False, trim="-")


def _bytes_a_row(layout, d):
    try:
        return f"{bytes_a_row_and_seconds('estimate', layout, 10**5, d, timed=False)[0]:.0f}"
    except knnidw.IdentificationError:
        return "refused"


def main():
    rows = []
    for task in _tasks():
        if QUICK and task.n > 10**5:
            continue
        times, cells = zip(*(_cell(task, layout) for layout in LAYOUTS), strict=True)
        size = power_of_ten(task.n)
        rows.append([task.name, task.d, size, _rounded(1e3 * times[0]), task.against, *cells])
        print(*rows[-1], sep="  ", flush=True)
    publish("tasks", ["Call", "d", "n", "ms, if even", "Against", *LAYOUTS], rows)
    dimensions = [2] if QUICK else [2, 3, 5]
    rows = [[d, *(_bytes_a_row(layout, d) for layout in LAYOUTS)] for d in dimensions]
    publish("memory", ["d", *LAYOUTS], rows)
