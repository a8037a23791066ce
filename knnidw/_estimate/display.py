"""An `Estimate` as text and as a figure."""

from __future__ import annotations

import textwrap
from math import floor, log10
from typing import TYPE_CHECKING, Any

import numpy as np

from .support import Region

if TYPE_CHECKING:
    from .result import Estimate

MOST_MARKERS = 20_000


def summary(result: Estimate) -> str:
    columns = np.atleast_1d(
        result.value, result.standard_error, *result.confidence_interval(), result.largest_share
    )
    table = [["", "estimate", "std. error", "95% interval", "largest term"]]
    for label, value, error, low, high, share in zip(_labels(result), *columns, strict=True):
        value, low, high, error = _rounded([value, low, high, error], error)
        table.append([label, value, error, f"{low} to {high}", f"{share:.1%}"])
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    lines = [
        "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for label, *cells in table
    ]
    rows, inside = len(result.weights), result._fit.rows
    counted = f"{rows:,} rows" if inside == rows else f"{inside:,} of {rows:,} rows in the support"
    return "\n".join([
        f"{result._title}, support {_support(result)}",
        *lines,
        f"k = {result.k}, {counted}, effective sample size {result.effective_sample_size:,.0f}",
        *(textwrap.fill(note, 88) for note in result._fit.notes),
    ])  # fmt: skip


def plot(result: Estimate) -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plot() needs matplotlib: pip install matplotlib") from error
    figure, (by_k, by_x) = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
    _plot_ladder(result, by_k)
    _plot_weights(result, by_x)
    return figure


def _plot_ladder(result: Estimate, axes: Any) -> None:
    ks = [k for k in result._fit.ks if k]
    intervals = np.array([result._interval(result._fit.ks.index(k), 0.95) for k in ks])
    columns = intervals.reshape(len(ks), 2, -1).T
    lines = []
    for low, high in columns:
        lines += axes.plot(ks, (low + high) / 2, "o-")
        axes.fill_between(ks, low, high, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
    lines.append(axes.axvline(result.k, color="0.4", linestyle=":"))
    axes.legend(lines, [*map(_literal, _labels(result)), f"k = {result.k}"])
    axes.set(xscale="log", xlabel="k", title=f"{result._title} and 95% interval")
    axes.set_xticks(ks, map(str, ks))
    axes.minorticks_off()


def _plot_weights(result: Estimate, axes: Any) -> None:
    points, rows = result._fit.points()
    weights = result.weights[rows.astype(np.intp)]
    # An even sample for the shape, and the heaviest rows, which are what one looks for.
    stride = 1 + len(rows) // MOST_MARKERS
    kept = np.union1d(np.arange(0, len(rows), stride), np.argsort(weights)[-500:])
    places = [
        origin
        + (column if isinstance(origin, int) else column.round().astype((origin - origin).dtype))
        for column, origin in zip(points[kept].T[:2], result._origins, strict=False)
    ]
    names = result._x_names or (["x"] if len(places) == 1 else ["x[0]", "x[1]"])
    axes.set(xlabel=_literal(str(names[0])), title="Weights")
    if places[0].dtype.kind == "M":
        axes.tick_params(axis="x", labelrotation=40)
    if len(places) == 1:
        axes.plot(places[0], weights[kept], ".", markersize=4)
        axes.set_ylim(bottom=0)
        axes.set_ylabel("weight")
    else:
        markers = axes.scatter(*places, c=weights[kept], s=12)
        axes.set_ylabel(_literal(str(names[1])))
        axes.figure.colorbar(markers, label="weight")


def _literal(text: str) -> str:
    return text.replace("$", r"\$")  # matplotlib would read a pair as mathematics


def _labels(result: Estimate) -> list[str]:
    if result.names is not None:
        return [str(name) for name in result.names]
    return ["y"] if result._single else [f"y[{j}]" for j in range(len(result.value))]


def _support(result: Estimate) -> str:
    support = result.support
    if isinstance(support, Region):
        return f"a Region of size {result.support_size:.5g}"
    lower, upper = (list(side) if np.ndim(side) else [side] for side in support)
    return " x ".join(_range(low, high) for low, high in zip(lower, upper, strict=True))


def _range(low: Any, high: Any) -> str:
    if isinstance(low, float):
        digits = 4 + max(0, floor(log10(max(abs(low), abs(high)) / (high - low) + 1)))
        return f"[{low:.{digits + 1}g}, {high:.{digits + 1}g}]"
    if isinstance(low, np.datetime64):
        low, high = np.datetime_as_string(np.array([low, high]), unit="auto")
    return f"[{low}, {high}]"


def _rounded(numbers: list[float], error: float) -> list[str]:
    """To the error's second digit, or to ten digits where the error is smaller than that."""
    largest = max(map(abs, numbers))
    if error <= 1e-10 * largest:
        return [f"{number:.10g}" for number in numbers[:-1]] + [f"{error:.2g}"]
    place = floor(log10(error)) - 1
    if place >= -8 and largest < 1e10:
        return [f"{number:.{max(0, -place)}f}" for number in numbers]
    digits = floor(log10(largest)) - place
    return [f"{number:.{digits}e}" for number in numbers[:-1]] + [f"{error:.1e}"]
